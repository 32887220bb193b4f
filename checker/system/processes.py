"""Starts and ends whole trees of processes, and handles the requests to end our own."""

import contextlib
import io
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, Any, TypeAlias

from checker.core.errors import CasesUnsupportedError
from checker.system.native import children, folders, own_process

Stream: TypeAlias = int | IO[Any] | None
Process: TypeAlias = "subprocess.Popen[bytes]"

CLEAN_UP_SECONDS = 10.0

locked = folders.locked

_running: dict[Process, children.Tree] = {}


def spawn(
    command: Sequence[str],
    *,
    cwd: Path,
    env: Mapping[str, str],
    stdin: Stream = subprocess.DEVNULL,
    stdout: Stream = subprocess.PIPE,
    stderr: Stream = subprocess.PIPE,
) -> Process:
    """Start `command`, which is looked up on the PATH of `env`. Every caller must `reap` it.

    A command means the same on every system: `npx` finds `npx.cmd` on Windows, and `cmd /c npx`
    starts `npx` where there is no `cmd`.
    """
    tree = children.Tree(command, cwd, env, stdin=stdin, stdout=stdout, stderr=stderr)
    _running[tree.process] = tree
    return tree.process


def reap(process: Process, grace: float = 1.0) -> None:
    """Ask the process and all that it started to end, and kill them after `grace` seconds."""
    if (tree := _running.get(process)) is None:
        return
    if process.poll() is None:
        tree.ask_to_end()
        wait(process, grace)
    tree.kill()
    process.wait()
    _running.pop(process, None)


def reap_all() -> None:
    """End every process that is still running, for example before exiting after Ctrl-C."""
    for tree in list(_running.values()):
        tree.ask_to_end()
    for process in list(_running):
        reap(process, grace=0.2)


def killed_with_us(process: Process) -> contextlib.AbstractContextManager[None]:
    """Have the process's tree killed if we die within the block, even if we are killed."""
    return _running[process].killed_with_us()


@contextlib.contextmanager
def passing_on_signals(process: Process) -> Iterator[None]:
    """Within the block, a request to end goes to the process's tree and does not interrupt us."""
    tree = _running[process]
    before = {number: signal.getsignal(number) for number in own_process.INTERRUPTS}
    for number in before:
        signal.signal(number, lambda received, _: tree.pass_on(received))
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
    """Make every request to end unwind the stack as Ctrl-C does, so that clean-ups run.

    Further signals are ignored for a while, because they would cut those clean-ups short.
    """
    quiet_until = 0.0

    def interrupt(*_: object) -> None:
        nonlocal quiet_until
        if time.monotonic() >= quiet_until:
            quiet_until = time.monotonic() + CLEAN_UP_SECONDS
            raise KeyboardInterrupt

    for number in own_process.INTERRUPTS:
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, interrupt)


def ignore_interrupts() -> None:
    for number in own_process.INTERRUPTS:
        signal.signal(number, signal.SIG_IGN)


def set_up_own() -> None:
    """Set up the output, the signals and the memory of our own process, as it starts."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            own_process.set_up_output(stream)
    interrupt_on_termination()
    own_process.fit_threads_under_memory_cap()


def require_support_for_cases() -> None:
    if not own_process.RUNS_CASES:
        fix = "Run this in WSL. `checker verify --no-cases` checks the rest here."
        raise CasesUnsupportedError("the cases need WSL on Windows, so none is run", fix=fix)
