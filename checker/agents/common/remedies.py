"""The types with which an agent says how its settings can be made to allow less.

A remedy only proposes. `checker fix` keeps its edit if that needs no grant and closes a failure.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from checker.core.jsonvalue import Json, JsonObject
from checker.core.text import glob_matches


class Goal(NamedTuple):
    """What should run on one server. Its name is the one in the agent's files."""

    server: str
    tools: Sequence[str]
    """All that it lists today."""
    allowed: Sequence[str]
    """Those that may run with nobody asked."""
    read_only: Sequence[str]
    """Those that the baseline has as read-only."""

    @property
    def refused(self) -> list[str]:
        return [tool for tool in self.tools if tool not in self.allowed]


class Editable(NamedTuple):
    """A copy of the agent's settings in the project, which a remedy edits in place."""

    files: Mapping[str, JsonObject]
    entries: Sequence[JsonObject]
    """The server's entries in those files."""
    goal: Goal
    others: Sequence[Goal]
    """The goals for the agent's other servers."""


class Remedy(NamedTuple):
    edit: Callable[[Editable], None]
    effect: str
    """What changes for the team, as the end of a sentence that starts with the server's name.

    `{others}` stands for the tools that are not allowed.
    """


class Remedies(NamedTuple):
    in_settings: tuple[Remedy, ...]
    """In the order in which to try them: those that keep other tools usable come first.

    With none, the program's files are never edited.
    """
    elsewhere: Callable[[Goal], str] = lambda goal: ""
    """Says what to change in a place that is no project file."""


ASKS = (
    "runs only the allowed tools unasked, by name. "
    "Unless they are switched off, a person must approve {others}"
)
HIDES = "shows only the tools that are listed. That hides {others}"


def is_plain(tool: str) -> bool:
    """Whether a name can be written into a rule. A server must not get to write a wildcard."""
    return not re.search(r"[*?(),\s]", tool)


def show_only(settings: Editable, key: str, tools: Sequence[str]) -> None:
    """Set a server's filter to those of `tools` that it lets through now, unless none is left."""
    for entry in settings.entries:
        listed = entry.get(key)
        if isinstance(listed, list) and "*" not in listed:
            kept = [one for one in listed if one in tools or one not in settings.goal.tools]
        else:
            kept = [*filter(is_plain, tools)]
        if kept:
            entry[key] = kept


def by_name(
    rules: list[Json], goal: Goal, spell: Callable[[str], str], patterns: Callable[[str], list[str]]
) -> None:
    """Make a list of allow rules name the server's allowed tools, and none of its other tools.

    `spell` gives a tool's rule. `patterns` gives the globs for this server's tools that a rule
    holds, and none if it names one tool.
    """
    allowed = {tool: spell(tool) for tool in goal.allowed if is_plain(tool)}
    refused = {*map(spell, goal.refused)} - {*allowed.values()}
    edited: list[Json] = []
    for rule in rules:
        if globs := isinstance(rule, str) and patterns(rule):
            names = (allowed[one] for one in allowed if any(glob_matches(g, one) for g in globs))
            edited += [name for name in dict.fromkeys(names) if name not in (*rules, *edited)]
        elif not (isinstance(rule, str) and rule in refused):
            edited.append(rule)
    rules[:] = edited
