"""A policy after loading. Each rule keeps its line, for the findings."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import NamedTuple

from checker.access.names import cleaned, cleaned_pattern
from checker.control.policy.identity import Identity, Part
from checker.control.policy.schema import Requirement
from checker.control.policy.selectors import Selector
from checker.core.errors import Place
from checker.core.jsonvalue import JsonObject
from checker.core.patterns import PathPatterns
from checker.core.text import glob_matches


class AllowList(NamedTuple):
    place: Place
    selectors: Sequence[Selector]


class Denial(NamedTuple):
    place: Place
    selector: Selector


class NeverUnasked(NamedTuple):
    place: Place
    selector: Selector | None
    tool: str
    """A pattern."""
    only_destructive: bool

    def is_about(self, server: Identity) -> bool:
        return self.selector is None or self.selector.may_cover(server)

    def names(self, tool: str) -> bool:
        """Whether the tool fits, in any spelling that an agent may give its name."""
        pattern, tool = self.tool.casefold(), tool.casefold()
        return glob_matches(pattern, tool) or glob_matches(cleaned_pattern(pattern), cleaned(tool))


class Subject(NamedTuple):
    """What breaks a rule, in the terms that an exception can name."""

    server: Identity
    parts: Sequence[Part]
    files: Sequence[str]
    """The files that bring it about, by their paths from the top of the repository."""
    tool: str = ""


class Exemption(NamedTuple):
    """One of the policy's `exceptions`."""

    place: Place
    selector: Selector | None
    path: PathPatterns | None
    repository: str | None
    tool: str | None
    why: str
    until: date | None

    def is_about(self, subject: Subject) -> bool:
        selector, path = self.selector, self.path
        return (
            (not selector or any(selector.covers(subject.server, p) for p in subject.parts))
            and (not path or all(map(path.match, subject.files)))
            and (not self.tool or bool(subject.tool and glob_matches(self.tool, subject.tool)))
        )


@dataclass(frozen=True, eq=False)
class Policy:
    path: Path
    """Its real path."""
    name: str
    """Its path as messages show it."""
    entries: JsonObject
    """Its lists as they are written, by which an edit to it is judged."""
    allow: AllowList | None = None
    deny: Sequence[Denial] = ()
    never_unasked: Sequence[NeverUnasked] = ()
    require: dict[Requirement, Place] = field(default_factory=dict)
    exceptions: Sequence[Exemption] = ()
