"""Splits an argument rule into its single limits, so that each can be tested alone."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from jsonschema import Draft202012Validator

from checker.boundary.arguments.subschemas import Path, Subschema, properties_of, referred
from checker.core.jsonvalue import Json, JsonObject

_LIMITING_KEYWORDS = frozenset(Draft202012Validator.VALIDATORS) - {"format"} | {
    "$recursiveRef",  # These three belong to older dialects.
    "additionalItems",
    "dependencies",
}
_READ_WITH_SIBLINGS = frozenset(
    {"additionalProperties", "additionalItems", "unevaluatedProperties", "unevaluatedItems", "if"}
)


class RuleLimit(NamedTuple):
    """One condition of an argument rule, such as `maximum: 50` on the argument `count`."""

    keyword: str
    value: Json
    alone: Json
    """A schema that only this limit can fail."""
    rest: Json
    """The rule without this limit."""
    in_play: Json = True
    """A schema for the calls that pass the argument which this limit applies to."""
    path: Path = ()
    """The path to the limited value."""
    beside: frozenset[str] = frozenset()
    """The properties that are declared beside this limit in the rule."""

    @property
    def names(self) -> list[str]:
        return [step for step in self.path if step is not None]


def single_limits(rule: Json) -> Iterator[RuleLimit]:
    return _limits(Subschema(rule, rule), ())


def _limits(part: Subschema, followed: tuple[str, ...]) -> Iterator[RuleLimit]:
    if part.schema is False:
        yield RuleLimit("not", {}, False, True)
    for keyword in part.schema if isinstance(part.schema, dict) else ():
        if keyword in _LIMITING_KEYWORDS:
            yield from _limits_under(keyword, part, followed)


def _limits_under(keyword: str, part: Subschema, followed: tuple[str, ...]) -> Iterator[RuleLimit]:
    rule: JsonObject = part.schema
    value = rule[keyword]
    others = {key: one for key, one in rule.items() if key != keyword}

    def within(member: Json) -> Iterator[RuleLimit]:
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
            yield RuleLimit(keyword, name, {keyword: [name]}, rest)
    else:
        alone = rule if keyword in _READ_WITH_SIBLINGS else {keyword: value}
        yield RuleLimit(keyword, value, alone, others, beside=frozenset(properties_of(rule)))
        yield from _limits_inside(keyword, rule, within)


def _limits_among(
    keyword: str, rule: JsonObject, within: Callable[[Json], Iterator[RuleLimit]]
) -> Iterator[RuleLimit]:
    """Yield the limits in each member of an `allOf`, `anyOf` or `oneOf`.

    To break a limit of one alternative, a call keeps the rest of that alternative and fits none of
    the others.
    """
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
    keyword: str, rule: JsonObject, within: Callable[[Json], Iterator[RuleLimit]]
) -> Iterator[RuleLimit]:
    """Yield the limits in the branches of a `oneOf` or an `if`."""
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
