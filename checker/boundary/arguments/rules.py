"""An argument rule, taken apart into its single limits."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from checker.boundary.arguments.fitting import ASSERTING
from checker.boundary.arguments.making import declared
from checker.boundary.arguments.parts import Part, referred
from checker.core.jsonvalue import Json, JsonObject

_READ_WITH_SIBLINGS = frozenset(
    {"additionalProperties", "additionalItems", "unevaluatedProperties", "unevaluatedItems", "if"}
)


class Limit(NamedTuple):
    keyword: str
    value: Json
    alone: Json
    """A schema that only this limit can fail."""
    rest: Json
    """The rule less this limit."""
    in_play: Json = True
    """A schema for the calls that give what it limits."""
    path: tuple[str | None, ...] = ()
    """To the value that it limits: a property's name, or None for an array's items."""
    beside: frozenset[str] = frozenset()
    """The properties that its own part of the rule names."""

    @property
    def names(self) -> list[str]:
        return [step for step in self.path if step is not None]


def single_limits(rule: Json) -> Iterator[Limit]:
    return _limits(Part(rule, rule), ())


def _limits(part: Part, followed: tuple[str, ...]) -> Iterator[Limit]:
    if part.schema is False:
        yield Limit("not", {}, False, True)
    for keyword in part.schema if isinstance(part.schema, dict) else ():
        if keyword in ASSERTING:
            yield from _limits_under(keyword, part, followed)


def _limits_under(keyword: str, part: Part, followed: tuple[str, ...]) -> Iterator[Limit]:
    rule: JsonObject = part.schema
    value = rule[keyword]
    others = {key: one for key, one in rule.items() if key != keyword}

    def within(member: Json) -> Iterator[Limit]:
        return _limits(part.child(member), followed)

    if keyword == "properties" and isinstance(value, dict):
        for name, member in value.items():
            for one in within(member):
                yield one._replace(
                    alone={keyword: {name: one.alone}},
                    rest=rule | {keyword: value | {name: one.rest}},
                    in_play={"required": [name], keyword: {name: one.in_play}},
                    path=(name, *one.path),
                )
    elif keyword == "items" and isinstance(value, dict):
        for one in within(value):
            in_play = {"minItems": 1, keyword: one.in_play}
            yield one._replace(
                alone={keyword: one.alone},
                rest=rule | {keyword: one.rest},
                in_play=in_play,
                path=(None, *one.path),
            )
    elif keyword in ("allOf", "anyOf") and isinstance(value, list):
        yield from _limits_among(keyword, rule, within)
    elif keyword == "$ref" and value not in followed and (targets := referred(part)):
        for one in _limits(targets[0], (*followed, value)):
            yield one._replace(rest={"allOf": [one.rest, others]})
    elif keyword == "required" and isinstance(value, list):
        for name in value:
            rest = rule | {keyword: [one for one in value if one != name]}
            yield Limit(keyword, name, {keyword: [name]}, rest)
    else:
        alone = rule if keyword in _READ_WITH_SIBLINGS else {keyword: value}
        yield Limit(keyword, value, alone, others, beside=frozenset(declared(rule)))
        yield from _limits_inside(keyword, rule, within)


def _limits_among(
    keyword: str, rule: JsonObject, within: Callable[[Json], Iterator[Limit]]
) -> Iterator[Limit]:
    """An alternative's limit is broken by a call that keeps the rest of it, and no other."""
    members = rule[keyword]
    for n, member in enumerate(members):
        siblings = [*members[:n], *members[n + 1 :]]
        for one in within(member):
            limit = one._replace(rest=rule | {keyword: [one.rest, *siblings]})
            if keyword != "allOf":
                in_play = {"allOf": [member, one.in_play]}
                limit = limit._replace(alone={"anyOf": [one.alone, *siblings]}, in_play=in_play)
            yield limit


def _limits_inside(
    keyword: str, rule: JsonObject, within: Callable[[Json], Iterator[Limit]]
) -> Iterator[Limit]:
    """A `oneOf` or an `if` is a limit itself, and so is each in its branches."""
    test = rule[keyword]
    if keyword == "oneOf" and isinstance(test, list):
        yield from _limits_among(keyword, rule, within)
    for branch, applies in (("then", test), ("else", {"not": test})) if keyword == "if" else ():
        for one in within(rule.get(branch, True)):
            yield one._replace(
                alone={"if": test, branch: one.alone},
                rest=rule | {branch: one.rest},
                in_play={"allOf": [applies, one.in_play]},
            )
