"""Moves lines between the host and the proxy, and runs the proxy for one message at a time.

Windows cannot wait for several pipes at once, so each side is read by a thread of its own. That
thread also writes to the other side, and so reads no faster than that side does. What it has for
its own side is written by a third thread, so neither side can stall the other.
"""

import math
import os
import threading
import time
from collections import deque
from collections.abc import Callable
from typing import IO

from checker.core import limits
from checker.core.errors import UnavailableError
from checker.guard.log import GuardLog
from checker.guard.messages import BadMessageError, too_long
from checker.guard.proxy import Proxy, ToServer
from checker.guard.recorded import Recorded
from checker.protocol.envelope import END_BYTES

GRACE_SECONDS = 10.0
"""How long the guard waits where no host is there to decide that."""
TICK_SECONDS = 0.1

_STDIN, _STDOUT = 0, 1
_CHUNK_BYTES = 2**16
_MOST_WAITING = 10_000
"""A side that sends this many bad messages without reading the answers is no longer read."""


class Outlet:
    """Writes lines to one side, in the order in which they were put."""

    def __init__(self, file: IO[bytes]) -> None:
        self.is_open = True
        self._file = file
        self._lines: deque[bytes | None] = deque()
        """None closes the file."""
        self.put = self._lines.append
        self._writing = threading.Lock()
        self._has_work = threading.Event()
        threading.Thread(target=self._write_for_others, daemon=True).start()

    def flush(self) -> None:
        """Write all that was put, and wait for the other side to take it."""
        while self._lines:
            with self._writing:
                self._write(self._lines.popleft() if self._lines else b"")

    def flush_soon(self) -> None:
        if len(self._lines) > _MOST_WAITING:
            self.flush()
        elif self._lines:
            self._has_work.set()

    def wait(self, seconds: float) -> None:
        """Give the other side this long to take what is left."""
        self.flush_soon()
        until = time.monotonic() + seconds
        while (self._lines or self._writing.locked()) and time.monotonic() < until:
            time.sleep(0.002)

    def _write(self, line: bytes | None) -> None:
        try:
            if line is None:
                self._file.close()
            elif self.is_open:
                self._file.write(line)
                self._file.flush()
        except (OSError, ValueError):
            self.is_open = False

    def _write_for_others(self) -> None:
        while self._has_work.wait():
            self._has_work.clear()
            self.flush()


class Relay:
    """`to_server` gets the server's messages. `outlet` is where it puts them, if that is a pipe."""

    def __init__(
        self,
        recorded: Recorded,
        on_drift: str,
        log: GuardLog,
        to_server: ToServer,
        outlet: Outlet | None = None,
    ) -> None:
        self._to_host, self._to_server = Outlet(_opened(_STDOUT, "wb")), outlet
        self.proxy = Proxy(recorded, on_drift, log, self._to_host.put, to_server)
        self._turn = threading.Lock()
        self._failure: BaseException | None = None
        self._has_input = True
        self._parent = os.getppid()

    @property
    def has_input(self) -> bool:
        """Whether the host may send more, and can still be answered."""
        return self._has_input and self._to_host.is_open

    def read_host(self) -> threading.Thread:
        def read() -> None:
            read_lines(_STDIN, self._from_host, self._refuse_from_host)
            self._has_input = False
            self.for_server(lambda: None)

        return self.start(read)

    def start(self, work: Callable[[], None]) -> threading.Thread:
        """Run `work` on a thread. `wait_until` raises what it raises."""

        def run() -> None:
            try:
                work()
            except BaseException as error:
                self.stop(error)

        thread = threading.Thread(target=run, daemon=True)
        thread.start()
        return thread

    def stop(self, error: BaseException) -> None:
        self._failure = self._failure or error

    def from_server(self, frame: bytes) -> None:
        self.for_server(self.proxy.from_server, frame)

    def for_server(self, step: Callable[..., object], *arguments: object) -> None:
        """Take one step of the proxy on the server's account, and send what comes of it."""
        with self._turn:
            step(*arguments)
            if self._to_server and not (self.has_input or self.proxy.is_listing):
                self._to_server.put(None)
        if self._to_server:
            self._to_server.flush_soon()
        self._to_host.flush()

    def wait_until(self, is_over: Callable[[float], bool]) -> bool:
        """Wait as long as the host does. Return False if it has gone, and the grace is up too.

        `is_over` may wait for the seconds that it is given.
        """
        until = math.inf
        while not is_over(TICK_SECONDS) and not self._failure:
            has_gone = os.getppid() != self._parent or not self._to_host.is_open
            if has_gone and not self.has_input:
                until = min(until, time.monotonic() + GRACE_SECONDS)
            if time.monotonic() >= until:
                return False
        if self._failure:
            raise self._failure
        return True

    def finish(self, fault: UnavailableError) -> None:
        """Answer each request that is still open, and let the host take what is left."""
        with self._turn:
            self.proxy.fail_all(fault)
        self._to_host.wait(GRACE_SECONDS)

    def _from_host(self, line: bytes) -> None:
        with self._turn:
            self.proxy.from_host(line)
        self._to_host.flush_soon()
        if self._to_server:
            self._to_server.flush()

    def _refuse_from_host(self, error: BadMessageError) -> None:
        self.for_server(self.proxy.refuse_from_host, error)


def read_lines(
    descriptor: int,
    on_line: Callable[[bytes], None],
    on_too_long: Callable[[BadMessageError], None],
) -> None:
    """Hand over each line until the input ends. One that is over the size limit is skipped."""
    file = _opened(descriptor, "rb")

    def read(most: int) -> bytes:
        try:
            return file.readline(most)
        except OSError:
            return b""

    while line := read(limits.MESSAGE_BYTES + 1):
        if len(line) <= limits.MESSAGE_BYTES or line.endswith(b"\n"):
            if not line.isspace():
                on_line(line)
            continue
        start, end = line[:END_BYTES], line[-END_BYTES:]
        while not end.endswith(b"\n") and (line := read(_CHUNK_BYTES)):
            end = (end + line)[-END_BYTES:]
        on_too_long(too_long(start + end))


def _opened(descriptor: int, mode: str) -> IO[bytes]:
    """Python locks its own standard streams as it exits, and a thread may still be using them."""
    return open(descriptor, mode, buffering=_CHUNK_BYTES, closefd=False)
