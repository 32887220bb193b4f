"""What the checker's own process can do here, and how it is set up."""

import contextlib
import ctypes
import io
import msvcrt
import signal
import sys
from ctypes.wintypes import DWORD

from checker.system.windows import kernel32

assert sys.platform == "win32"

INTERRUPTS = (signal.SIGINT, signal.SIGTERM, signal.SIGBREAK)
RUNS_CASES = False
"""A run's host is started through shell scripts and symbolic links."""

_ESCAPE_SEQUENCES = 0x4


def set_up_output(stream: io.TextIOWrapper) -> None:
    """Write the same bytes as on other systems, and have a console obey the codes for colour."""
    stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    with contextlib.suppress(OSError):
        console, mode = msvcrt.get_osfhandle(stream.fileno()), DWORD()
        kernel32.get_console_mode(console, ctypes.byref(mode))
        kernel32.set_console_mode(console, mode.value | _ESCAPE_SEQUENCES)


def fit_threads_under_memory_cap() -> None:
    pass
