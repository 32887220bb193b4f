"""Tasks, and the rules that say which tools a task may call."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from checker.core.digest import SCHEMA_MAPS, SUBSCHEMAS, as_set, normal_schema
from checker.core.errors import Place
from checker.core.jsonvalue import Json
from checker.core.text import glob_matches, is_pattern


@dataclass(frozen=True)
class Rule:
    """One entry of an allowlist or a denylist."""

    effect: Literal["allow", "deny"]
    server: str
    tool: str
    arguments: Json = None
    """A JSON Schema that every call must fit. Only an `allow` rule can have one."""
    match: Literal["exact", "glob", "glob-any-case"] = "glob"
    """In a glob, `*` stands for any text and `?` for one character; nothing else is special."""
    place: Place | None = None
    spelling: str = "{tool}"
    """How the rule's file writes a tool of this server, such as `mcp__records__{tool}`."""

    @cached_property
    def is_pattern(self) -> bool:
        return self.match != "exact" and is_pattern(self.tool)

    def matches(self, tool: str) -> bool:
        if self.match == "glob-any-case":
            return glob_matches(self.tool.casefold(), tool.casefold())
        return glob_matches(self.tool, tool) if self.is_pattern else self.tool == tool


class Permission(NamedTuple):
    """How a task may call one tool."""

    limits: list[Json]
    """A call must fit one of these JSON Schemas. If there is none, any arguments will do."""
    rule: Rule

    @property
    def arguments(self) -> Json:
        """The limits as the baseline stores them, or None. Each `$ref` points into its own."""
        return _any_of(self.limits)

    @property
    def as_one_schema(self) -> Json:
        """The limits as a schema from which to make calls, or None."""
        if len(self.limits) < 2:
            return self.arguments
        return _any_of([_moved(one, f"#/anyOf/{n}") for n, one in enumerate(self.limits)])


def _any_of(schemas: list[Json]) -> Json:
    return {"anyOf": schemas} if len(schemas) > 1 else next(iter(schemas), None)


def _moved(schema: Json, to: str) -> Json:
    """Make each `$ref` that is a JSON pointer hold once the schema is part of a larger one."""
    if isinstance(schema, list):
        return [_moved(member, to) for member in schema]
    if not isinstance(schema, dict) or "$id" in schema:
        return schema
    moved = dict(schema)
    for keyword, value in schema.items():
        if keyword == "$ref" and value.partition("/")[0] == "#":
            moved[keyword] = to + value[1:]
        elif keyword in SUBSCHEMAS:
            moved[keyword] = _moved(value, to)
        elif keyword in SCHEMA_MAPS:
            moved[keyword] = {name: _moved(member, to) for name, member in value.items()}
    return moved


class Approvals(NamedTuple):
    """What one agent's file lets run with nobody asked, whether or not a task uses the file."""

    rules: tuple[Rule, ...]
    if_read_only: tuple[Rule, ...]
    """These come after `rules`, for a tool that its server marks as read-only."""

    def allowing(self, server: str, tool: str, is_read_only: bool = False) -> Rule | None:
        rules = self.rules + self.if_read_only if is_read_only else self.rules
        first = next((one for one in rules if one.server == server and one.matches(tool)), None)
        return first if first and first.effect == "allow" else None


@dataclass(frozen=True)
class Task:
    """A job that an agent does, with the rules for the tools that it may call."""

    name: str
    prompt: str
    rules: tuple[Rule, ...]
    """The first rule that matches a tool decides. If none matches, the tool is refused."""
    place: Place | None = None
    allow_from: tuple[str, ...] = ()
    """The agents' settings files that rules were imported from, as the config names them."""
    tools_only: bool = False
    """Whether a host must also keep the servers' resources and prompts from being read."""

    def permission(self, server: str, tool: str) -> Permission | None:
        """Return how this task may call the tool, or None if it may not.

        A rule that limits the arguments applies even if a wider rule matches too. If several rules
        limit the arguments, a call has to fit one of them.
        """
        literal, patterns = self._index
        candidates = sorted([*literal.get((server, tool), ()), *patterns.get(server, ())])
        matching = [self.rules[n] for n in candidates if self.rules[n].matches(tool)]
        if not matching or matching[0].effect == "deny":
            return None
        limits = (normal_schema(rule.arguments) for rule in matching if rule.arguments is not None)
        return Permission(as_set(limits), matching[0])

    @cached_property
    def open_servers(self) -> tuple[str, ...]:
        """The servers on which the task refuses nothing, whatever a tool is called."""
        refusing: set[str] = set()
        found: dict[str, None] = {}
        for rule in self.rules:
            if rule.effect == "deny":
                refusing.add(rule.server)
            elif rule.is_pattern and rule.tool == "*" and rule.server not in refusing:
                found[rule.server] = None
        return tuple(found)

    @cached_property
    def _index(self) -> tuple[dict[tuple[str, str], list[int]], dict[str, list[int]]]:
        """Index the rules by tool name and by server, so that long allowlists stay fast."""
        literal: dict[tuple[str, str], list[int]] = {}
        patterns: dict[str, list[int]] = {}
        for number, rule in enumerate(self.rules):
            if rule.is_pattern or rule.match == "glob-any-case":
                patterns.setdefault(rule.server, []).append(number)
            else:
                literal.setdefault((rule.server, rule.tool), []).append(number)
        return literal, patterns
