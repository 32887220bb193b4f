"""The errors that end a command with a message and an exit code, not with a traceback."""

from typing import NamedTuple


class Place(NamedTuple):
    """A file, by its path from the working directory, and a line counted from 1."""

    file: str
    line: int | None = None

    def __str__(self) -> str:
        return self.file if self.line is None else f"{self.file}:{self.line}"


class CheckerError(Exception):
    """An expected failure: what is wrong, where it is, and how to fix it."""

    exit_code = 2

    def __init__(
        self, message: str, *, place: Place | None = None, fix: str = "", detail: str = ""
    ) -> None:
        super().__init__(message)
        self.message = message
        self.place = place
        self.fix = fix
        self.detail = detail
        """Lines from someone else's program, such as the end of its stderr."""


class UsageError(CheckerError):
    """The command line, the configuration or a file that it names is wrong."""


class NewerFormatError(UsageError):
    """A stored file was written by a later release."""


class UnavailableError(CheckerError):
    """A server, a host or the base commit is not available, so the check is inconclusive."""

    exit_code = 3


class CasesUnsupportedError(UnavailableError):
    """This operating system cannot run the cases."""
