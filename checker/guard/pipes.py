"""Starts the server, moves lines between it and the host, and ends it.

One loop serves both directions and never blocks on either, so neither side can stall the other.
"""

import contextlib
import math
import os
import select
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from checker.core import limits
from checker.core.errors import UnavailableError, UsageError
from checker.core.jsonvalue import JsonObject
from checker.guard.log import GuardLog
from checker.guard.messages import BadMessageError
from checker.guard.proxy import Proxy
from checker.guard.recorded import Recorded
from checker.protocol import framing
from checker.protocol.faults import MalformedError
from checker.system import processes

_STDIN, _STDOUT = 0, 1
_CHUNK_BYTES = 2**16
_BACKLOG_BYTES = 2**24
"""While this much waits to be written to one side, no more is read from the other."""
_TICK_SECONDS = 0.25
_GRACE_SECONDS = 0.5
"""How long the server has to exit by itself, first at the end of its input and then on SIGTERM."""
_LAST_REPLIES_SECONDS = 10.0
"""How long the server may be silent after the host's input has ended, while replies are owed."""


class Inbox:
    """Reads lines from a descriptor. A line over the size limit is skipped."""

    def __init__(
        self, descriptor: int, on_line: Callable[[bytes], None], on_too_long: Callable[[], None]
    ) -> None:
        self.descriptor = descriptor
        self.is_open = True
        self._on_line, self._on_too_long = on_line, on_too_long
        self._splitter = framing.LineSplitter()
        self._is_skipping = False

    def read(self) -> None:
        try:
            chunk = os.read(self.descriptor, _CHUNK_BYTES)
        except BlockingIOError:
            return
        except OSError:
            chunk = b""
        self.is_open = bool(chunk)
        for line in self._lines(chunk or b"\n"):
            if line.strip():
                self._on_line(line)

    def _lines(self, chunk: bytes) -> list[bytes]:
        if not self._is_skipping:
            try:
                return self._splitter.feed(chunk)
            except MalformedError:
                self._splitter = framing.LineSplitter()
                self._on_too_long()
        _, line_end, rest = chunk.partition(b"\n")
        self._is_skipping = not line_end
        return self._splitter.feed(rest)


class Outbox:
    """Writes messages to a descriptor, and keeps what does not fit yet."""

    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        self.is_open = True
        self.unsent = bytearray()

    def send(self, message: JsonObject) -> None:
        if self.is_open:
            self.unsent += framing.encode(message)
            self.flush()

    def flush(self) -> None:
        try:
            del self.unsent[: os.write(self.descriptor, self.unsent)]
        except BlockingIOError:
            pass
        except OSError:
            self.is_open = False
            self.unsent.clear()


def serve(command: Sequence[str], recorded: Recorded, on_drift: str, log: GuardLog) -> int:
    """Stand between the host and `command` until either ends.

    Return the server's exit code, or 0 if it did not exit by itself and had to be ended.
    """
    process = _start(command)
    with processes.killed_with_us(process), _not_blocking(_STDOUT):
        try:
            _Pipes(process, recorded, on_drift, log).run()
        finally:
            status = _end(process)
    return status if status >= 0 else 128 - status


class _Pipes:
    def __init__(
        self, process: processes.Process, recorded: Recorded, on_drift: str, log: GuardLog
    ) -> None:
        assert process.stdin and process.stdout
        self._process, self._close_input = process, process.stdin.close
        os.set_blocking(process.stdin.fileno(), False)
        self._to_host, self._to_server = Outbox(_STDOUT), Outbox(process.stdin.fileno())
        self._proxy = proxy = Proxy(
            recorded, on_drift, log, self._to_host.send, self._to_server.send
        )
        too_long = BadMessageError(f"it is over the {limits.SIZE_LIMIT}")
        self._host = Inbox(_STDIN, proxy.from_host, lambda: proxy.refuse_from_host(too_long))
        self._server = Inbox(process.stdout.fileno(), proxy.from_server, _stop_at_long_line)

    def run(self) -> None:
        until, was_busy = math.inf, False
        while self._server.is_open and self._to_host.is_open and time.monotonic() < until:
            # A child of the server may hold its pipe open. Look for an exit before the last read,
            # so that all that the server wrote is passed on.
            is_last = not (was_busy or self._to_host.unsent) and self._process.poll() is not None
            may_take_long = self._host.is_open or self._has_work_left()
            was_busy = self._turn(0 if is_last else _TICK_SECONDS)
            if is_last and not was_busy:
                break
            if self._host.is_open:
                continue
            if was_busy and may_take_long:
                seconds = _LAST_REPLIES_SECONDS if self._has_work_left() else _GRACE_SECONDS
                until = time.monotonic() + seconds
            if not (self._proxy.is_listing or self._to_server.unsent):
                self._to_server.is_open = False
                self._close_input()
        while self._to_host.unsent and select.select([], [_STDOUT], [], _LAST_REPLIES_SECONDS)[1]:
            self._to_host.flush()

    def _has_work_left(self) -> bool:
        return self._proxy.owes_replies or self._proxy.is_listing or bool(self._to_server.unsent)

    def _turn(self, seconds: float) -> bool:
        """Do whatever can be done within `seconds`, and return whether there was anything."""
        routes = ((self._host, self._to_server), (self._server, self._to_host))
        inboxes = [one for one, out in routes if one.is_open and len(out.unsent) < _BACKLOG_BYTES]
        outboxes = [out for _, out in routes if out.unsent]
        readable, writable, _ = select.select(
            [one.descriptor for one in inboxes], [one.descriptor for one in outboxes], [], seconds
        )
        for outbox in outboxes:
            if outbox.descriptor in writable:
                outbox.flush()
        # The server comes first, so that a change notice is seen before a call that follows it.
        for inbox in reversed(inboxes):
            if inbox.descriptor in readable:
                inbox.read()
        return bool(readable or writable)


def _start(command: Sequence[str]) -> processes.Process:
    try:
        return processes.spawn(
            command, cwd=Path(), env=os.environ, stdin=subprocess.PIPE, stderr=None
        )
    except OSError as error:
        raise UsageError(
            f"the server could not be started: `{command[0]}`: {error.strerror}",
            fix="Install the program, or correct the command after `--`.",
        ) from None


def _end(process: processes.Process) -> int:
    assert process.stdin
    process.stdin.close()
    has_exited = processes.wait(process, _GRACE_SECONDS)
    processes.reap(process, _GRACE_SECONDS)
    return process.returncode if has_exited else 0


@contextlib.contextmanager
def _not_blocking(descriptor: int) -> Iterator[None]:
    was_blocking = os.get_blocking(descriptor)
    os.set_blocking(descriptor, False)
    try:
        yield
    finally:
        os.set_blocking(descriptor, was_blocking)


def _stop_at_long_line() -> None:
    raise UnavailableError(
        f"the server sent a message that is over the {limits.SIZE_LIMIT}",
        fix="Make the server send less, and start it again.",
    )
