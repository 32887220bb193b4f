"""The result of trying to read one server's catalogue."""

from dataclasses import dataclass
from typing import Literal

from checker.core.catalogue import Catalogue
from checker.core.findings import Finding, Problem


@dataclass(frozen=True)
class Listing:
    server: str
    status: Literal["read", "not-checked", "failed"]
    catalogue: Catalogue | None = None
    """Set only if the status is `read`. A catalogue is never read in part."""
    reason: str = ""
    """Why it was not checked."""
    problem: Problem | None = None
    """Why it failed."""
    notices: tuple[Finding, ...] = ()
    seconds: float = 0
    is_absent: bool = False
    """Whether it failed in a way that `discover: if-possible` would excuse."""


class SignInProblem(Problem):
    """The server was not read, and `checker login` would change that."""


class OutdatedProblem(Problem):
    """The server was not read, and its recorded catalogue is of another definition."""


class RefusedProblem(Problem):
    """The server was not read with the credentials that it has here. Elsewhere it may have none."""
