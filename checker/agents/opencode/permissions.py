"""Reads the `permission` and the older `tools` of opencode's config, or of one of its agents."""

import re
from collections.abc import Iterator, Sequence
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
    def __init__(self, config: Settings | None, holders: Sequence[JsonPath]) -> None:
        """`holders` are the objects that hold the permissions. The later one wins."""
        found = [entry for at in holders for entry in _read(config, at)] if config else []
        self._latest_first = found[::-1]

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


def _read(config: Settings, holder: JsonPath) -> Iterator[_Permission]:
    """`permission` overrides `tools`, and a pattern keeps its first position."""
    tools, permission = (*holder, "tools"), (*holder, "permission")
    places = {pattern: (*tools, pattern) for pattern in config.keys(tools)}
    if isinstance(config.take(permission), str):
        places["*"] = permission
    else:
        places |= {pattern: (*permission, pattern) for pattern in config.keys(permission)}
    for pattern, at in places.items():
        if at[: len(tools)] == tools:
            level = Level.UNASKED if config.flag(at) else Level.REFUSED
            yield _Permission(pattern, "*", level, config.place(at))
            continue
        has_inputs = isinstance(config.peek(*at), dict)
        for given in config.keys(at) if has_inputs else ["*"]:
            word = config.file.source.choice((*at, given) if has_inputs else at, tuple(_LEVELS))
            yield _Permission(pattern, given, _LEVELS[word], config.place(at))
    config.take(tools)
