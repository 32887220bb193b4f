"""A child process and its pipes: an MCP server, a gateway or a host."""

import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, NamedTuple, Self

from checker.core.text import describe_exit
from checker.protocol.faults import UnreachableError
from checker.system import processes
from checker.system.native import descriptors

_CHUNK_BYTES = 2**16
_TAIL_BYTES = 2**16
_FLUSH_SECONDS = 0.001
"""The pause between two tries at writing to a full stdin."""
_GRACE_SECONDS = 0.5
"""How long a process has to end by itself, before it is killed or reported as still running."""


class Launch(NamedTuple):
    """How to start a program. It inherits no variable beyond those in `env`."""

    command: Sequence[str]
    env: Mapping[str, str]
    cwd: Path


class ChildProcess:
    """A running program. Leaving its `with` block ends it, with everything that it started.

    The end of its stderr is kept. With `speaks_stdio`, the caller exchanges messages with it
    through `write` and `read`. Otherwise the end of its stdout is kept too, and its stdin is
    empty; `open_stdin` holds that open, for a server that would exit at the end of its input.
    One thread may use the pipes, and any thread may call `stop`.
    """

    def __init__(
        self, launch: Launch, *, speaks_stdio: bool = False, open_stdin: bool = False
    ) -> None:
        self._launch = launch
        self._speaks_stdio = speaks_stdio
        self._stdin_kind = subprocess.PIPE if speaks_stdio or open_stdin else subprocess.DEVNULL
        self._lock = threading.Lock()
        self._stopped = False
        self._start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self.stdout.follow()  # This closes the pipe once it is empty.

    @property
    def status(self) -> int | None:
        """The exit status, or None while it is running."""
        return self._process.poll()

    def write(self, data: bytes) -> None:
        """Send to its stdin without blocking. What does not fit now is sent during `read`."""
        self._unsent += data
        self._flush()

    def read(self, seconds: float) -> bytes | None:
        """Return some of its stdout: b"" if nothing came in time, or None if it has closed."""
        self._flush()
        return self.stdout.read(min(seconds, _FLUSH_SECONDS) if self._unsent else seconds)

    def hang_up(self) -> None:
        """Close its stdin, and from now on treat its stdout as a log."""
        self._close_stdin()
        self.stdout.follow()

    def wait(self, seconds: float) -> bool:
        """Return whether it has exited within `seconds`."""
        # The pipes usually close as it exits, and waiting for that needs no polling.
        return processes.wait(self._process, seconds if self.wait_for_output(seconds) else 0)

    def wait_for_output(self, seconds: float) -> bool:
        """Return whether it and its children have closed their logs within `seconds`."""
        deadline = time.monotonic() + seconds
        return all(log.wait(deadline - time.monotonic()) for log in (self.stdout, self.stderr))

    def describe_end(self) -> str:
        """Say how it ended, once it has exited or closed its stdout."""
        processes.wait(self._process, _GRACE_SECONDS)
        status = self.status
        return "closed its stdout" if status is None else f"ended with {describe_exit(status)}"

    def restart(self) -> None:
        with self._lock:
            if self._stopped:
                raise UnreachableError("was stopped")
            self._end()
            self.stdout.follow()
            self._start()

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            self._end()

    def _start(self) -> None:
        command, env, cwd = self._launch
        try:
            process = processes.spawn(command, cwd=cwd, env=env, stdin=self._stdin_kind)
        except (OSError, ValueError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            raise UnreachableError(f"could not be started: `{command[0]}`: {cause}") from None
        assert process.stdout and process.stderr
        self._process = process
        self._unsent = bytearray()
        self._stdin = descriptors.Writer(process.stdin) if process.stdin else None
        self.stdout, self.stderr = OutputPipe(process.stdout), OutputPipe(process.stderr)
        self.stderr.follow()
        if not self._speaks_stdio:
            self.stdout.follow()

    def _flush(self) -> None:
        if self._unsent and self._stdin:
            del self._unsent[: self._stdin.offer(self._unsent)]

    def _close_stdin(self) -> None:
        if self._stdin:
            self._stdin.close()

    def _end(self) -> None:
        self._close_stdin()
        processes.reap(self._process, _GRACE_SECONDS)


class OutputPipe:
    """A process's stdout or stderr. Either the caller reads it, or a thread keeps its end."""

    def __init__(self, pipe: IO[bytes]) -> None:
        self.size = 0
        """How many bytes have come so far."""
        self._pipe = pipe
        self._reader = descriptors.Reader(pipe)
        self._tail = b""
        self._lock = threading.Lock()
        self._follower: threading.Thread | None = None

    def read(self, seconds: float) -> bytes | None:
        """Return the next bytes: b"" if none came in time, or None if the pipe has closed."""
        self._reader.wait(seconds)
        return self._take()

    def follow(self) -> None:
        """Keep the pipe empty from now on, so that the process never blocks on it."""
        if self._follower is None:
            self._follower = threading.Thread(target=self._follow, daemon=True)
            self._follower.start()

    def wait(self, seconds: float) -> bool:
        """Return whether following has ended within `seconds`, or never began."""
        if self._follower:
            self._follower.join(max(0, seconds))
        return not (self._follower and self._follower.is_alive())

    def tail(self) -> str:
        """Return the last 64 KiB that were followed, from the start of a line if there is one."""
        if self._follower:
            self._keep_more()  # The thread may not yet have seen what was written last.
        tail = self._tail
        if len(tail) == _TAIL_BYTES:
            tail = tail.partition(b"\n")[2] or tail
        return tail.decode(errors="replace")

    def _follow(self) -> None:
        while self._keep_more():
            self._reader.wait()
        with self._lock:
            self._pipe.close()

    def _keep_more(self) -> bool:
        """Add what is waiting to the tail, and return whether the pipe is still open."""
        with self._lock:
            chunk = None if self._pipe.closed else self._take()
            self._tail = (self._tail + (chunk or b""))[-_TAIL_BYTES:]
        return chunk is not None

    def _take(self) -> bytes | None:
        chunk = self._reader.take(_CHUNK_BYTES)
        self.size += len(chunk or b"")
        return chunk
