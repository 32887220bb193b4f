"""The terminal: colour, progress and errors."""

import contextlib
import os
import sys
import threading
from collections.abc import Iterator
from typing import TextIO

import click

from checker.core.errors import CheckerError, UnavailableError, UsageError
from checker.core.findings import Problem
from checker.core.progress import Progress, silent

_BAR = 24


def colour(stream: TextIO | None = None) -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    is_terminal = (stream or sys.stdout).isatty() and os.environ.get("TERM") != "dumb"
    return is_terminal or os.environ.get("FORCE_COLOR", "0") not in ("", "0")


def show(text: str, *, err: bool = False) -> None:
    try:
        if text:
            click.echo(text.rstrip("\n"), err=err, color=True)
    except BrokenPipeError:
        # The reader has seen enough, as `head` has. The exit code is still the verdict.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2 if err else 1)


def show_problem(problem: Problem) -> None:
    from checker.reports import terminal

    show(terminal.render_problem(problem, colour(sys.stderr)), err=True)


def show_error(error: CheckerError) -> None:
    show_problem(Problem.of(error, "config"))


def confirm(question: str) -> bool:
    try:
        return click.confirm(question)
    except click.Abort as abort:
        if isinstance(abort.__context__, KeyboardInterrupt):
            raise
        click.echo()
        raise UsageError("there was nobody to ask", mend="Pass --yes to go on.") from None


def as_error(cause: Exception) -> CheckerError:
    """A fault of our own gives no verdict, and above all not a pass or a finding."""
    if isinstance(cause, CheckerError):
        return cause
    if os.environ.get("CHECKER_DEBUG"):
        raise cause
    if isinstance(cause, MemoryError):
        mend = "Give it more, or less to read: `--server`, or a server's `ignore`."
        return UnavailableError("the checker ran out of memory", mend=mend)
    if isinstance(cause, OSError):
        return UnavailableError(f"the system refused: {cause}", mend="Mend that and try again.")
    return UnavailableError(
        f"internal error: {type(cause).__name__}: {cause}",
        mend="This is a fault in the checker. Run it with CHECKER_DEBUG=1 and report the output.",
    )


@contextlib.contextmanager
def progress() -> Iterator[Progress]:
    """One line on a terminal's stderr, gone when the work is done."""
    if not sys.stderr.isatty() or os.environ.get("TERM") == "dumb":
        yield silent
        return
    lock = threading.Lock()

    def draw(label: str, done: int, total: int) -> None:
        filled = _BAR * done // total if total else _BAR
        with lock:
            sys.stderr.write(f"\r\x1b[K{label} [{'#' * filled:-<{_BAR}}] {done}/{total}")
            sys.stderr.flush()

    try:
        yield draw
    finally:
        sys.stderr.write("\r\x1b[K")
        sys.stderr.flush()
