"""Reads the `permission` and the older `tools` of opencode's config, or of one of its agents."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from checker.access.rules import ANY_SERVER, Level, Rule
from checker.agents.common.settings import Settings
from checker.core.errors import Place
from checker.core.jsonvalue import JsonPath
from checker.core.text import glob_matches

_LEVELS = {"allow": Level.UNASKED, "ask": Level.ASKS, "deny": Level.REFUSED}
_BUILT_IN = ("external_directory", "doom_loop", "apply_patch", "plan_enter", "plan_exit")


class _Permission(NamedTuple):
    pattern: str
    input: str
    """A pattern for what the tool is given. For an MCP tool that is always `*`."""
    level: Level
    place: Place


class Permissions:
    def __init__(self, tables: Iterable[tuple[Settings, JsonPath]]) -> None:
        """Merge these `permission` and `tools` tables. A pattern keeps its first position."""
        merged: dict[str, dict[str | None, _Permission]] = {}
        for file, at in tables:
            for pattern, by_input in _read(file, at):
                earlier = merged.get(pattern, {})
                merged[pattern] = by_input if None in (*earlier, *by_input) else earlier | by_input
        self._latest_first = [entry for each in merged.values() for entry in each.values()][::-1]

    def rules(self) -> list[Rule]:
        """Return those that can match an MCP tool. A final ` *` may stand for no text."""
        return [
            Rule(entry.level, ANY_SERVER, pattern, match="full-name", place=entry.place)
            for entry in self._latest_first
            for pattern in [entry.pattern.removesuffix(" *")]
            if glob_matches(entry.input, "*")
            and re.search("[_*?]", pattern)
            and pattern not in _BUILT_IN
        ]

    def to_start(self, agent: str, otherwise: Level) -> Level:
        """Return how freely the tool `task` may start that agent."""
        matching = (
            entry.level
            for entry in self._latest_first
            if glob_matches(entry.pattern, "task") and glob_matches(entry.input, agent)
        )
        return next(matching, otherwise)


def _read(file: Settings, table: JsonPath) -> Iterator[tuple[str, dict[str | None, _Permission]]]:
    """Yield each pattern with its entries by input. A plain one stands under None."""

    def entry(pattern: str, given: str, at: JsonPath) -> _Permission:
        if table[-1] == "tools":
            level = Level.UNASKED if file.flag(at) else Level.REFUSED
        else:
            level = _LEVELS[file.file.source.choice(at, tuple(_LEVELS))]
        return _Permission(pattern, given, level, file.place(at))

    if isinstance(file.take(table), str) and table[-1] == "permission":
        yield "*", {None: entry("*", "*", table)}
        return
    for pattern in file.keys(table):
        at = (*table, pattern)
        if isinstance(file.peek(*at), dict) and table[-1] == "permission":
            yield pattern, {given: entry(pattern, given, (*at, given)) for given in file.keys(at)}
        else:
            yield pattern, {None: entry(pattern, "*", at)}
