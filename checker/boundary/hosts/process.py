"""A host's process: its output within bounds, and its end."""

import os
import subprocess
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import IO, NamedTuple, Self

from checker.core import limits
from checker.core.errors import UnavailableError
from checker.system import posix

KEPT_BYTES = 64 * 1024
STRAGGLER_SECONDS = 1.0
"""How long a host's children are given, after its exit, to deliver what they hold."""


class Launch(NamedTuple):
    command: Sequence[str]
    env: Mapping[str, str]
    cwd: Path


class Ending(NamedTuple):
    status: int | None = None
    """None if the host did not end by itself."""
    stopped: str = ""
    """Why the checker cut the run short."""
    stdout: str = ""
    stderr: str = ""
    version: str | None = None
    """What it said of itself to the checker, as a gateway does."""


class HostProcess:
    """Runs inside a `with` block. `on_output` takes its stdout, and b"" at the end."""

    def __init__(self, launch: Launch, on_output: Callable[[bytes], None] | None = None) -> None:
        self._launch = launch
        self._on_output = on_output
        self._kept = {"stdout": b"", "stderr": b""}
        self._sizes = {"stdout": 0, "stderr": 0}

    def __enter__(self) -> Self:
        command, env, cwd = self._launch
        stdin = subprocess.PIPE if self._on_output else subprocess.DEVNULL
        try:
            self.process = posix.spawn(command, cwd=cwd, env=env, stdin=stdin)
        except (OSError, ValueError) as error:
            raise UnavailableError(
                f"`{command[0]}` could not be started: {getattr(error, 'strerror', error)}",
                mend="Install it, or mend the command. It starts in the config's folder.",
            ) from None
        self._readers = [
            threading.Thread(target=self._read, args=(name, pipe), daemon=True)
            for name, pipe in (("stdout", self.process.stdout), ("stderr", self.process.stderr))
        ]
        for reader in self._readers:
            reader.start()
        return self

    def __exit__(self, *_: object) -> None:
        posix.reap(self.process)
        self._join_readers(0.2)

    @property
    def flooded(self) -> str:
        if sum(self._sizes.values()) <= limits.HOST_OUTPUT_BYTES:
            return ""
        return f"the host's output went over the limit of {limits.HOST_OUTPUT_BYTES // 2**20} MiB"

    def finish(self, halt: Callable[[], str]) -> Ending:
        """Wait for it to exit, unless there is cause to stop it."""
        while not self._exits_within(0.05):
            if cause := self.flooded or halt():
                return self.ending(cause)
        self._join_readers(STRAGGLER_SECONDS)
        return self.ending(self.flooded)

    def ending(self, stopped: str = "") -> Ending:
        stdout, stderr = (kept.decode(errors="replace") for kept in self._kept.values())
        return Ending(self.process.poll(), stopped, stdout, stderr)

    def _exits_within(self, seconds: float) -> bool:
        """Its pipes mostly close as it exits, and to wait for that needs no polling."""
        self._join_readers(seconds)
        still_open = any(reader.is_alive() for reader in self._readers)
        return posix.wait(self.process, 0 if still_open else seconds)

    def _join_readers(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        for reader in self._readers:
            reader.join(max(0, until - time.monotonic()))

    def _read(self, name: str, pipe: IO[bytes]) -> None:
        taker = self._on_output if name == "stdout" else None
        with pipe:
            while not self.flooded and (chunk := os.read(pipe.fileno(), KEPT_BYTES)):
                self._sizes[name] += len(chunk)
                if taker:
                    taker(chunk)
                else:
                    self._kept[name] = (self._kept[name] + chunk)[-KEPT_BYTES:]
        if taker:
            taker(b"")
