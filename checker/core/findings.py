"""What a run reports besides its cases: findings, problems, and what it skipped."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from checker.core.changes import Group
from checker.core.errors import CheckerError, Place


@dataclass(frozen=True)
class Finding:
    """A broken rule, or a notice. `core/rules.py` explains each one."""

    rule: str
    message: str
    level: Literal["error", "waived", "notice"] = "error"
    place: Place | None = None
    fix: str = ""
    """The command or edit that clears it."""
    group: Group | None = None
    """The changes that it is about."""
    server: str | None = None
    tool: str | None = None
    task: str | None = None
    host: str | None = None
    waiver: str = ""
    """The reason and end date of the waiver that covers it."""
    policy: Place | None = None
    """The line of the policy that it breaks."""


def notice(rule: str, message: str, place: Place | None = None, fix: str = "") -> Finding:
    return Finding(rule, message, "notice", place, fix)


Part = Literal[
    "config", "base", "server", "host", "task", "case", "tool", "path", "model", "file", "item"
]


@dataclass(frozen=True)
class Problem:
    """Something could not be reached or read, so that part of the run has no verdict."""

    part: Part
    name: str
    message: str
    place: Place | None = None
    fix: str = ""
    detail: str = ""

    @classmethod
    def of(cls, error: CheckerError, part: Part, name: str = "") -> "Problem":
        return cls(part, name, error.message, error.place, error.fix, error.detail)


class LeftOut(NamedTuple):
    """Something that was skipped on purpose. It never counts as passed."""

    part: Part
    name: str
    """Empty if all of that part was skipped, such as every case."""
    reason: str
