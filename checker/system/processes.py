"""Process groups, signals, locks and file owners: every call that only POSIX systems have."""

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
    """End every process that is still running, for example before exiting after Ctrl-C."""
    for process in list(_running):
        _signal_group(process, signal.SIGTERM)
    for process in list(_running):
        reap(process, grace=0.2)


@contextlib.contextmanager
def killed_with_us(process: Process) -> Iterator[None]:
    """Have the process's group killed if we die within the block, even by SIGKILL.

    A shell in another session waits for the end of a pipe that only we hold open.
    """
    script = f"read _; kill -s KILL -- -{process.pid}"
    quiet = subprocess.DEVNULL
    watcher = spawn(
        ["/bin/sh", "-c", script],
        cwd=Path("/"),
        env={},
        stdin=subprocess.PIPE,
        stdout=quiet,
        stderr=quiet,
    )
    try:
        yield
    finally:
        reap(watcher)


@contextlib.contextmanager
def passing_on_signals(process: Process) -> Iterator[None]:
    """Within the block, a request to end goes to the process's group and does not interrupt us."""
    before = {number: signal.getsignal(number) for number in _INTERRUPTS}
    for number in _INTERRUPTS:
        signal.signal(number, lambda received, _: _signal_group(process, received))
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def wait(process: Process, seconds: float) -> bool:
    """Return whether the process exits within `seconds`.

    `Popen.wait` sleeps for up to 50 ms between checks, which adds about 20 ms to every wait.
    """
    deadline = time.monotonic() + seconds
    while process.poll() is None:
        if time.monotonic() >= deadline:
            return False
        time.sleep(0.002)
    return True


def interrupt_on_termination() -> None:
    """Make SIGTERM and SIGHUP unwind the stack as Ctrl-C does, so that clean-ups run.

    Further signals are ignored for a while, because they would cut those clean-ups short.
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
    """Under `ulimit -v`, stop glibc from reserving 64 MB of address space for each thread.

    With a cap of 1 GB, only about 14 threads can start without this, and about 125 with it.
    """
    if resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY:
        import ctypes

        m_arena_max = -8
        with contextlib.suppress(AttributeError, OSError):
            ctypes.CDLL(None).mallopt(m_arena_max, 1)


@contextlib.contextmanager
def locked(folder: Path, on_wait: Callable[[], None]) -> Iterator[None]:
    """Wait for, and hold, an exclusive lock on `folder`. It is released if the process dies."""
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


def give_to_owner_of(reference: Path, path: Path) -> None:
    """When running as root, give `path` to the owner of `reference`. Otherwise do nothing."""
    if os.geteuid() == 0:
        owner = reference.stat()
        with contextlib.suppress(OSError):
            os.chown(path, owner.st_uid, owner.st_gid, follow_symlinks=False)


def give_tree_to_owner_of(reference: Path, folder: Path) -> None:
    if os.geteuid() == 0 and reference.stat().st_uid != 0:
        for path in (folder, *folder.rglob("*")):
            give_to_owner_of(reference, path)


def _signal_group(process: Process, number: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, number)
