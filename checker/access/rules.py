"""Levels, rules, and the decision on one tool.

A call passes through gates, such as an agent's deny rules, its list of enabled tools and its
approvals. In each gate the first rule that matches decides, and a gate with no such rule lets the
call through. The call's level is the lowest that any gate gives it.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

from checker.access.hints import Facts, is_hint
from checker.access.names import Naming, after_prefix
from checker.core.digest import as_set, normal_schema
from checker.core.errors import Place
from checker.core.jsonvalue import JsonSchema
from checker.core.text import glob_matches, is_pattern

ANY_SERVER = ""


class Level(IntEnum):
    """What happens when the model calls a tool. A higher level allows more."""

    REFUSED = 0
    ASKS = 1
    UNKNOWN = 2
    """A hook or another model decides, and may approve the call."""
    UNASKED = 3

    @property
    def word(self) -> str:
        return self.name.lower()


Matching: TypeAlias = Literal["exact", "glob", "glob-any-case", "full-name"]
"""How a rule's `tool` is read. `full-name` is a pattern for the name that includes the server's."""

Origin: TypeAlias = Literal["rule", "mode", "hook", "default", "file"]
"""What a rule stands for. A person's own settings override a `default`, and add to a `mode`, but
do not lift a `rule`. A task has `file` on the rules that it takes from an agent's file."""

TaskUse: TypeAlias = Literal["allow", "deny", "skip", "close", "pass"]
"""What `allow_from` makes of a rule. After `close`, it skips the server's later rules, and after
`pass`, those in the same gate."""

_VERBS = {Level.REFUSED: "deny", Level.ASKS: "ask", Level.UNKNOWN: "defer", Level.UNASKED: "allow"}


@dataclass(frozen=True)
class Rule:
    """Gives a level to the tools that it matches."""

    level: Level
    server: str
    tool: str
    arguments: JsonSchema | None = field(default=None, hash=False)
    """A JSON Schema that every call must fit."""
    match: Matching = "glob"
    when: tuple[str, ...] = ()
    """The conditions of `hints.py` that must all hold for the rule to apply."""
    origin: Origin = "rule"
    place: Place | None = field(default=None, compare=False)
    spelling: str = field(default="{tool}", compare=False)
    """How the rule's file writes a tool of this server, such as `mcp__records__{tool}`."""
    cleans: bool = field(default=False, compare=False)
    """Whether its file writes `_` for each unusual character of a tool's name."""
    task_use: TaskUse | None = field(default=None, compare=False)
    """Set where it does not follow from the level, as for a tool that is listed and still asks."""

    @property
    def allows(self) -> bool:
        return self.level == Level.UNASKED

    @cached_property
    def is_pattern(self) -> bool:
        return self.match != "exact" and is_pattern(self.tool)

    @cached_property
    def subject(self) -> str:
        """The tools that it is about, as a report names them."""
        return self.tool if self.match == "full-name" else f"{self.server or '*'} / {self.tool}"

    @cached_property
    def label(self) -> str:
        """A name that tells it from the other rules of its list, such as `allow git / log`."""
        is_unusual = self.match == "glob-any-case" or is_pattern(self.tool) != self.is_pattern
        how = f" ({self.match})" if is_unusual else ""
        when = f" if {' and '.join(self.when)}" if self.when else ""
        return f"{_VERBS[self.level]} {self.subject}{how}{when}"

    def tools_of(self, server: str, naming: Naming) -> list[str]:
        """Return the patterns for one server's tools that the rule stands for."""
        if self.match == "full-name":
            return after_prefix(self.tool, naming.start(server))
        return [self.tool] if self.server in (ANY_SERVER, server) else []

    def matches(self, name: str) -> bool:
        """Return whether `tool` fits the name. For a `full-name` rule, give the full name."""
        if self.match == "glob-any-case":
            return glob_matches(self.tool.casefold(), name.casefold())
        return glob_matches(self.tool, name) if self.is_pattern else self.tool == name


@dataclass(frozen=True)
class RuleList:
    """Rules in the order in which they decide. Several actors may share one list."""

    name: str = field(compare=False)
    rules: tuple[Rule, ...]

    def matching(self, server: str, tool: str, full_name: str = "") -> list[Rule]:
        """Return the rules that fit a tool, whatever their conditions."""
        literal, patterns = self._index
        numbers = {
            *literal.get((server, tool), ()),
            *literal.get((ANY_SERVER, tool), ()),
            *literal.get((None, full_name), ()),
            *patterns.get(server, ()),
            *patterns.get(ANY_SERVER, ()),
        }
        candidates = (self.rules[number] for number in sorted(numbers))
        return [r for r in candidates if r.matches(full_name if r.match == "full-name" else tool)]

    def of_server(self, server: str, naming: Naming) -> "RuleList":
        """Return the list with only the rules that can fit a tool of this server."""
        if (server, naming) not in self._by_server:
            start = naming.start(server)
            # Comparing how two names start is far quicker, and rules out most rules.
            near = (
                r
                for r in self.rules
                if r.match != "full-name" or r.is_pattern or r.tool.startswith(start)
            )
            rules = tuple(rule for rule in near if rule.tools_of(server, naming))
            self._by_server[server, naming] = RuleList(self.name, rules)
        return self._by_server[server, naming]

    @cached_property
    def _by_server(self) -> "dict[tuple[str, Naming], RuleList]":
        return {}

    @cached_property
    def _index(self) -> tuple[dict[tuple[str | None, str], list[int]], dict[str, list[int]]]:
        """Index the rules by name and by server, so that long lists stay fast."""
        literal: dict[tuple[str | None, str], list[int]] = {}
        patterns: dict[str, list[int]] = {}
        for number, rule in enumerate(self.rules):
            if rule.is_pattern or rule.match == "glob-any-case":
                patterns.setdefault(rule.server, []).append(number)
            else:
                server = None if rule.match == "full-name" else rule.server
                literal.setdefault((server, rule.tool), []).append(number)
        return literal, patterns


Gate: TypeAlias = tuple[RuleList, ...]
"""Lists that are tried one after another."""


class Match(NamedTuple):
    list_name: str
    rule: Rule


class Ruling(NamedTuple):
    """What the rules say of one tool."""

    gates: list[list[Match]]
    """For each gate that has any, the rules that apply. The first of each decides."""

    @property
    def deciding(self) -> list[Match]:
        return [matches[0] for matches in self.gates]

    @property
    def level(self) -> Level:
        return min((matches[0].rule.level for matches in self.gates), default=Level.UNASKED)

    @property
    def cause(self) -> Match:
        """The rule that explains the level best. One that lets a call run is in the last gate."""
        level = self.level
        tied = [match for match in self.deciding if match.rule.level == level]
        return tied[-1] if level == Level.UNASKED else tied[0]

    @property
    def is_by_hint(self) -> bool:
        """Whether the tool runs unasked only because of what its server says about it."""
        conditions = (name for match in self.deciding for name in match.rule.when)
        return self.level == Level.UNASKED and any(map(is_hint, conditions))

    @property
    def limits(self) -> list[JsonSchema]:
        """The JSON Schemas of which a call must fit one. With none, any arguments will do."""
        return limits_of(match.rule for matches in self.gates for match in matches)

    def ceiling(self, *origins: Origin) -> Level:
        """Return the level to which the deciding rules of these origins hold the tool."""
        levels = (rule.level for _, rule in self.deciding if rule.origin in origins)
        return min((level for level in levels if level <= Level.ASKS), default=Level.UNASKED)

    def under(self, facts: Facts) -> "Ruling":
        """Keep the rules whose conditions hold."""
        kept = ([m for m in matches if facts.issuperset(m.rule.when)] for matches in self.gates)
        return Ruling([matches for matches in kept if matches])

    @property
    def conditions(self) -> frozenset[str]:
        return frozenset(name for gate in self.gates for _, rule in gate for name in rule.when)


def limits_of(rules: Iterable[Rule]) -> list[JsonSchema]:
    """Return the argument rules among these. One applies even if a wider rule matches too."""
    return as_set(normal_schema(rule.arguments) for rule in rules if rule.arguments is not None)


@dataclass(frozen=True)
class Rules:
    """What one actor may call. It may name servers and tools that no catalogue has."""

    gates: tuple[Gate, ...]
    """The last gate holds the approvals, and ends with a rule for every tool."""
    naming: Naming = Naming()  # noqa: RUF009

    def about(self, server: str, tool: str) -> Ruling:
        """Return the rules that fit a tool. `Ruling.under` then applies their conditions."""
        full_name = self.naming.full_name(server, tool)
        return Ruling(
            [
                [
                    Match(rule_list.name, rule)
                    for rule_list in gate
                    if rule_list.rules
                    for rule in rule_list.matching(server, tool, full_name)
                ]
                for gate in self.gates
            ]
        )

    def of_server(self, server: str) -> "Rules":
        """Return the rules that bear on one server. They decide on its tools as all of them do."""
        gates = (tuple(rules.of_server(server, self.naming) for rules in g) for g in self.gates)
        return Rules(tuple(gates), self.naming)

    def level(self, server: str, tool: str, facts: Facts = frozenset()) -> Level:
        return self.about(server, tool).under(facts).level

    @cached_property
    def in_effect(self) -> tuple[Gate, ...]:
        """The gates without their empty lists. Rules that are equal in this decide alike."""
        gates = (tuple(rule_list for rule_list in gate if rule_list.rules) for gate in self.gates)
        return tuple(filter(None, gates))

    def __iter__(self) -> Iterator[Rule]:
        return (rule for gate in self.gates for rule_list in gate for rule in rule_list.rules)
