"""A task, and the tools that it may call."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from checker.access.names import cleaned
from checker.access.rules import ANY_SERVER, Level, Rule, RuleList, Rules, limits_of
from checker.core.digest import SCHEMA_MAPS, SUBSCHEMAS
from checker.core.errors import Place
from checker.core.jsonvalue import Json, JsonSchema

_REFUSE_THE_REST = RuleList("", (Rule(Level.REFUSED, ANY_SERVER, "*", origin="default"),))


class Permission(NamedTuple):
    """How a task may call one tool."""

    limits: list[JsonSchema]
    """A call must fit one of these JSON Schemas. If there is none, any arguments will do."""
    rule: Rule

    @property
    def arguments(self) -> JsonSchema | None:
        """The limits as the baseline stores them, or None. Each `$ref` points into its own."""
        return _any_of(self.limits)

    @property
    def as_one_schema(self) -> JsonSchema | None:
        """The limits as a schema from which to make calls, or None."""
        if len(self.limits) < 2:
            return self.arguments
        return _any_of([_moved(one, f"#/anyOf/{n}") for n, one in enumerate(self.limits)])


def _any_of(schemas: list[JsonSchema]) -> JsonSchema | None:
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
    holds_back: Callable[[str, str], bool] | None = field(default=None, compare=False)
    """Says whether the host under test refuses a server's tool, or asks a person about it."""

    def permission(self, server: str, tool: str) -> Permission | None:
        """Return how this task may call the tool, or None if it may not."""
        matching = self._list.matching(server, tool)
        if not matching or not matching[0].allows or self.is_only_listed(server, tool):
            return None
        return Permission(limits_of(matching), matching[0])

    def is_only_listed(self, server: str, tool: str) -> bool:
        """Return whether an agent's file lists the tool, and the host under test holds it back."""
        if self.holds_back is None:
            return False
        rule = next(iter(self._list.matching(server, tool)), None)
        return bool(
            rule and rule.allows and rule.origin == "file" and self.holds_back(server, tool)
        )

    def with_real_names(self, tools: Mapping[str, Collection[str]]) -> "Task":
        """Return the task with `notes.search` where an agent's rule has to say `notes_search`.

        `tools` has each server's tools. A tool that shares its spelling with another gets no
        permission this way, since one of the two may be an imitation.
        """
        spellings = {server: Counter(map(cleaned, names)) for server, names in tools.items()}
        unusual = {s: [name for name in tools[s] if cleaned(name) != name] for s in tools}
        rules: list[Rule] = []
        for rule in self.rules:
            meant = [
                replace(rule, tool=name, match="exact")
                for name in (unusual.get(rule.server, ()) if rule.cleans else ())
                if rule.matches(cleaned(name)) and not rule.matches(name)
                if not rule.allows or spellings[rule.server][cleaned(name)] == 1
            ]
            is_replaced = meant and not rule.is_pattern and rule.tool not in tools[rule.server]
            rules += meant if is_replaced else (rule, *meant)
        return replace(self, rules=tuple(rules))

    @property
    def access(self) -> Rules:
        """Its rules in the form in which they can be compared."""
        return Rules(((self._list, _REFUSE_THE_REST),))

    @cached_property
    def open_servers(self) -> tuple[str, ...]:
        """The servers on which the task refuses nothing, whatever a tool is called."""
        refusing: set[str] = set()
        found: dict[str, None] = {}
        for rule in self.rules:
            if not rule.allows:
                refusing.add(rule.server)
            elif rule.is_pattern and rule.tool == "*" and rule.server not in refusing:
                found[rule.server] = None
        return tuple(found)

    @cached_property
    def _list(self) -> RuleList:
        return RuleList(self.name, self.rules)
