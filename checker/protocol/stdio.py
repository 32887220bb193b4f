"""The stdio transport, which carries one message on each line."""

import time
from collections import deque

from checker.core.jsonvalue import JsonObject
from checker.protocol import framing
from checker.protocol.faults import ProcessEndedError
from checker.protocol.process import ChildProcess
from checker.protocol.session import POLL_SECONDS


class StdioChannel:
    """Exchanges messages with a child process.

    A server is started again by `reopen`, and has ended once it exits. A gateway's run must be
    one process, so with `one_run` it is never started again, and it is heard until its stdout
    closes, since a child of it may still be passing on a call.
    """

    def __init__(self, process: ChildProcess, *, one_run: bool = False) -> None:
        self._process = process
        self._one_run = one_run
        self._splitter = framing.LineSplitter()
        self._lines: deque[bytes] = deque()
        self._has_spoken = False

    def send(self, message: JsonObject) -> None:
        self._process.write(framing.encode(message))

    def receive(self, until: float) -> bytes | None:
        while not self._lines:
            # Look for an exit before reading, so that all it wrote before exiting is read.
            exited = not self._one_run and self._process.status is not None
            chunk = self._process.read(0 if exited else min(POLL_SECONDS, until - time.monotonic()))
            if chunk is None or (exited and not chunk):
                return self._last_line()
            self._lines.extend(self._splitter.feed(chunk))
            if not self._lines and time.monotonic() >= until:
                return None
        line = self._lines.popleft()
        if not self._has_spoken and b'"jsonrpc"' in line:
            self._has_spoken = True
            banner, message = framing.split_banner(line)
            if banner:
                self._lines.appendleft(message)
                return banner
        return line

    def reopen(self) -> None:
        if not self._one_run:
            self._process.restart()
            self._splitter, self._has_spoken = framing.LineSplitter(), False
            self._lines.clear()

    def _last_line(self) -> bytes:
        """Return a whole last message that lacks its line end, or report that the process ended."""
        rest, self._splitter = self._splitter.unfinished().strip(), framing.LineSplitter()
        if rest and framing.is_whole(rest):
            return rest
        cut = ", in the middle of a line" if rest else ""
        raise ProcessEndedError(
            f"{self._process.describe_end()} before its catalogue was read{cut}",
            fix="Run the server's command yourself to see why. It inherits only a few "
            "environment variables, so add any others that it needs to its `env`.",
        )
