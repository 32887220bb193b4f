"""Every call that only POSIX systems have. A port to another system replaces this file."""

import contextlib
import fcntl
import os
import resource
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, Any, TypeAlias

Stream: TypeAlias = int | IO[Any] | None
Process: TypeAlias = "subprocess.Popen[bytes]"

CLEAN_UP_SECONDS = 10.0

_INTERRUPTS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_running: set[Process] = set()


def spawn(
    command: Sequence[str],
    *,
    cwd: Path,
    env: Mapping[str, str],
    stdin: Stream = subprocess.DEVNULL,
    stdout: Stream = subprocess.PIPE,
    stderr: Stream = subprocess.PIPE,
) -> Process:
    """Start `command` in a process group of its own. Every caller must `reap` it."""
    process = subprocess.Popen(
        command, cwd=cwd, env=env, stdin=stdin, stdout=stdout, stderr=stderr, start_new_session=True
    )
    _running.add(process)
    return process


def reap(process: Process, grace: float = 1.0) -> None:
    """End the process and its group: SIGTERM, then SIGKILL after `grace` seconds."""
    if process not in _running:
        return
    if process.poll() is None:
        _signal_group(process, signal.SIGTERM)
        wait(process, grace)
    _signal_group(process, signal.SIGKILL)
    process.wait()
    _running.discard(process)


def reap_all() -> None:
    """End whatever is still running, as on the way out after an interrupt."""
    for process in list(_running):
        _signal_group(process, signal.SIGTERM)
    for process in list(_running):
        reap(process, grace=0.2)


def wait(process: Process, seconds: float) -> bool:
    """Whether it has exited within `seconds`. Notices sooner than `Popen.wait` does."""
    deadline, pause = time.monotonic() + seconds, 0.0001
    while process.poll() is None:
        if time.monotonic() >= deadline:
            return False
        time.sleep(pause := min(2 * pause, 0.002))
    return True


def describe_exit(status: int) -> str:
    if status >= 0:
        return f"exit status {status}"
    return f"signal {-status} ({signal.strsignal(-status)})"


def interrupt_on_termination() -> None:
    """Make SIGTERM and SIGHUP unwind the stack as Ctrl-C does, so that clean-ups run.

    A signal that follows soon is dropped, as it would cut those clean-ups short.
    """
    quiet_until = 0.0

    def interrupt(*_: object) -> None:
        nonlocal quiet_until
        if time.monotonic() >= quiet_until:
            quiet_until = time.monotonic() + CLEAN_UP_SECONDS
            raise KeyboardInterrupt

    for number in _INTERRUPTS:
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, interrupt)


def ignore_interrupts() -> None:
    for number in _INTERRUPTS:
        signal.signal(number, signal.SIG_IGN)


def fit_threads_under_memory_cap() -> None:
    """Under `ulimit -v`, stop glibc from reserving 64 MB of address space for each thread."""
    if resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY:
        import ctypes

        m_arena_max = -8
        with contextlib.suppress(AttributeError, OSError):
            ctypes.CDLL(None).mallopt(m_arena_max, 1)


@contextlib.contextmanager
def locked(folder: Path, on_wait: Callable[[], None]) -> Iterator[None]:
    """Wait for, and hold, an exclusive lock on `folder`. It ends with the process."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            on_wait()
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def give_to_owner_of(model: Path, path: Path) -> None:
    """As root, hand `path` to whoever owns `model`. As anyone else, do nothing."""
    if os.geteuid() == 0:
        owner = model.stat()
        with contextlib.suppress(OSError):
            os.chown(path, owner.st_uid, owner.st_gid, follow_symlinks=False)


def give_tree_to_owner_of(model: Path, folder: Path) -> None:
    if os.geteuid() == 0 and model.stat().st_uid != 0:
        for path in (folder, *folder.rglob("*")):
            give_to_owner_of(model, path)


def _signal_group(process: Process, number: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, number)
