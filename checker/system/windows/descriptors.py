"""Reads and writes pipes without blocking. Windows cannot wait until a pipe is ready for either."""

import contextlib
import ctypes
import errno
import math
import msvcrt
import os
import queue
import sys
import threading
import time
from ctypes.wintypes import DWORD
from typing import IO

from checker.system.windows import kernel32

assert sys.platform == "win32"

_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.0002, 0.01


class Reader:
    def __init__(self, pipe: IO[bytes]) -> None:
        self._pipe = pipe
        self._handle = msvcrt.get_osfhandle(pipe.fileno())

    def wait(self, seconds: float | None = None) -> None:
        """Return once there is something to take, the pipe has closed or the time is over."""
        deadline = math.inf if seconds is None else time.monotonic() + seconds
        pause = _FIRST_PAUSE_SECONDS
        while self._waiting() == 0 and time.monotonic() < deadline:
            time.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)

    def take(self, size: int) -> bytes | None:
        """Return what is waiting, which may be b"", or None if the pipe has closed."""
        waiting = self._waiting()
        return None if waiting is None else os.read(self._pipe.fileno(), min(size, waiting))

    def _waiting(self) -> int | None:
        count = DWORD()
        try:
            kernel32.peek_pipe(self._handle, None, 0, None, ctypes.byref(count), None)
        except OSError:
            return None
        return count.value


class Writer:
    """A thread does the writing. It also closes the pipe, since that waits for a pending write."""

    def __init__(self, pipe: IO[bytes]) -> None:
        self._chunks: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        threading.Thread(target=self._write, args=(pipe,), daemon=True).start()

    def offer(self, data: bytearray) -> int:
        """Return how many of these bytes are dealt with."""
        self._chunks.put(bytes(data))
        return len(data)

    def close(self) -> None:
        self._chunks.put(None)

    def _write(self, pipe: IO[bytes]) -> None:
        with contextlib.suppress(OSError), pipe:
            while (chunk := self._chunks.get()) is not None:
                pipe.write(chunk)
                pipe.flush()


def is_closed_pipe(error: OSError) -> bool:
    """Return whether a write failed because the reader has gone."""
    return error.errno in (errno.EPIPE, errno.EINVAL)
