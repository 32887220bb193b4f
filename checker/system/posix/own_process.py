"""What the checker's own process can do here, and how it is set up."""

import contextlib
import io
import resource
import signal
import sys

assert sys.platform != "win32"

INTERRUPTS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
RUNS_CASES = True


def set_up_output(stream: io.TextIOWrapper) -> None:
    stream.reconfigure(errors="backslashreplace")


def fit_threads_under_memory_cap() -> None:
    """Under `ulimit -v`, stop glibc from reserving 64 MB of address space for each thread.

    With a cap of 1 GB, only about 14 threads can start without this, and about 125 with it.
    """
    if resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY:
        import ctypes

        m_arena_max = -8
        with contextlib.suppress(AttributeError, OSError):
            ctypes.CDLL(None).mallopt(m_arena_max, 1)
