"""Printing to the terminal: colour, questions, progress and errors."""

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
from checker.core.text import visible
from checker.reports.shared import plain_text
from checker.system.native import descriptors

_BAR_WIDTH = 24


def colour(stream: TextIO | None = None) -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    is_terminal = (stream or sys.stdout).isatty() and os.environ.get("TERM") != "dumb"
    return is_terminal or os.environ.get("FORCE_COLOR", "0") not in ("", "0")


def show(text: str, *, err: bool = False) -> None:
    try:
        if text:
            click.echo(text.rstrip("\n"), err=err, color=True)
    except OSError as error:
        if not descriptors.is_closed_pipe(error):
            raise
        # The reader, such as `head`, closed the pipe. The exit code must still be the verdict.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2 if err else 1)


def show_problem(problem: Problem) -> None:
    show(plain_text.of_problem(problem, "error", colour(sys.stderr)), err=True)


def show_error(error: CheckerError) -> None:
    show_problem(Problem.of(error, "config"))


def confirm(question: str) -> bool:
    try:
        return click.confirm(question)
    except click.Abort as abort:
        if isinstance(abort.__context__, KeyboardInterrupt):
            raise
        click.echo()
        raise UsageError(
            "this needs a confirmation, but there is no input to read it from",
            fix="Pass --yes to confirm.",
        ) from None


def offer(question: str) -> bool:
    """Ask about something optional. With no input left to read, the answer is no."""
    try:
        return confirm(question)
    except UsageError:
        return False


def as_error(cause: Exception) -> CheckerError:
    """Turn any exception into an error to print. An unexpected one makes the run inconclusive."""
    if isinstance(cause, CheckerError):
        return cause
    if os.environ.get("CHECKER_DEBUG"):
        raise cause
    if isinstance(cause, MemoryError):
        fix = "Give it more memory, or read less by using `--server` or a server's `ignore`."
        return UnavailableError("the checker ran out of memory", fix=fix)
    if isinstance(cause, OSError):
        return UnavailableError(
            f"the operating system reported an error: {cause}", fix="Fix that and try again."
        )
    return UnavailableError(
        f"internal error: {type(cause).__name__}: {cause}",
        fix="This is a bug in the checker. Run it with CHECKER_DEBUG=1 and report the output.",
    )


@contextlib.contextmanager
def progress() -> Iterator[Progress]:
    """Show a progress bar if stderr is a terminal, and erase it when the work is done."""
    if not sys.stderr.isatty() or os.environ.get("TERM") == "dumb":
        yield silent
        return
    lock = threading.Lock()

    def draw(label: str, done: int, total: int) -> None:
        bar = "#" * (_BAR_WIDTH * done // (total or 1))
        with lock:
            sys.stderr.write(f"\r\x1b[K{visible(label)}")
            sys.stderr.write(f" [{bar:-<{_BAR_WIDTH}}] {done}/{total}" if total else "")
            sys.stderr.flush()

    try:
        yield draw
    finally:
        sys.stderr.write("\r\x1b[K")
        sys.stderr.flush()
