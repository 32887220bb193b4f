"""Reads and writes pipes without blocking."""

import contextlib
import os
import selectors
import sys
from typing import IO

assert sys.platform != "win32"


class Reader:
    def __init__(self, pipe: IO[bytes]) -> None:
        self._pipe = pipe
        self._selector = selectors.PollSelector()
        self._selector.register(pipe, selectors.EVENT_READ)
        os.set_blocking(pipe.fileno(), False)

    def wait(self, seconds: float | None = None) -> None:
        """Return once there is something to take, the pipe has closed or the time is over."""
        self._selector.select(seconds)

    def take(self, size: int) -> bytes | None:
        """Return what is waiting, which may be b"", or None if the pipe has closed."""
        try:
            return os.read(self._pipe.fileno(), size) or None
        except BlockingIOError:
            return b""


class Writer:
    def __init__(self, pipe: IO[bytes]) -> None:
        self._pipe = pipe
        os.set_blocking(pipe.fileno(), False)

    def offer(self, data: bytearray) -> int:
        """Return how many of these bytes are dealt with. If nobody reads any more, all are."""
        try:
            return os.write(self._pipe.fileno(), data)
        except BlockingIOError:
            return 0
        except (OSError, ValueError):
            return len(data)

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._pipe.close()


def is_closed_pipe(error: OSError) -> bool:
    """Return whether a write failed because the reader has gone."""
    return isinstance(error, BrokenPipeError)
