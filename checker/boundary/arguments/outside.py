"""Arguments that fit a tool's schema and certainly break its rule."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from checker.boundary.arguments.implied import is_implied
from checker.boundary.arguments.making import declared, first, fits, whole
from checker.boundary.arguments.mentions import Mentions
from checker.boundary.arguments.near import near_misses
from checker.boundary.arguments.parts import Part
from checker.boundary.arguments.rules import Limit, single_limits
from checker.core.jsonvalue import Json, JsonObject

NEAR_MISSES = 400
"""The most groups of near misses that are tried for one limit."""


class Breaches(NamedTuple):
    calls: list[JsonObject]
    unbroken: list[Limit]
    """The limits that no call puts to the test, less those that the tool's schema holds too."""
    unknown: Sequence[str] = ()
    """The arguments that the rule limits, and that the tool's schema does not name."""


def violations(schema: Json, rule: Json, example: JsonObject | None = None) -> list[JsonObject]:
    """One for each limit of the rule that can be broken alone.

    A call that breaks two limits is refused by a host that enforces only one.
    """
    found: list[JsonObject] = []
    for limit in single_limits(rule):
        alone = [Part({"not": limit.alone}, rule), Part(limit.rest, rule)]
        made = _breaking(schema, alone, example)
        if made is not None and made not in found and fits(made, rule) is False:
            found.append(made)
    if not found and (made := violating_arguments(schema, rule, example)) is not None:
        found.append(made)
    return found


def violating_arguments(
    schema: Json, rule: Json, example: JsonObject | None = None
) -> JsonObject | None:
    if rule is None:
        return None
    return _breaking(schema, [Part({"not": rule}, rule)], example)


def breaches(
    schema: Json, rule: Json, good: JsonObject, example: JsonObject | None = None
) -> Breaches:
    """The plain violations, then those that look like `good`."""
    plain = violations(schema, rule, example)
    mentions = Mentions(schema, rule)
    limits = list(single_limits(rule))
    limited = dict.fromkeys(one.names[0] for one in limits if one.names and declared(schema))
    found = Breaches(list(plain), [], [name for name in limited if name not in mentions.taken])
    for limit in limits:
        own = [one for one in plain if fits(one, limit.rest, rule)]
        near = list(_near(schema, rule, limit, good, own, mentions))
        for made in near:
            if made not in found.calls:
                found.calls.append(made)
        if not (own or near or is_implied(limit, schema)):
            found.unbroken.append(limit)
    return found


def _near(
    schema: Json,
    rule: Json,
    limit: Limit,
    good: JsonObject,
    bad: list[JsonObject],
    mentions: Mentions,
) -> Iterator[JsonObject]:
    def breaks_it(made: Json) -> bool:
        if fits(made, limit.alone, rule) is not False or fits(made, rule) is not False:
            return False
        is_apt = fits(made, limit.rest, rule) or mentions.is_forbidden_in(made)
        return bool(is_apt) and fits(made, schema) is not False

    if not fits(good, limit.in_play, rule):
        good = first([whole(schema), whole(rule), Part(limit.in_play, rule)]) or good
    groups = itertools.chain(
        near_misses(good, bad, mentions, limit.names),
        _with_one_more(good, schema, rule, limit.names),
    )
    for group in itertools.islice(groups, NEAR_MISSES):
        yield from itertools.islice(filter(breaks_it, group), 1)


def _with_one_more(
    good: JsonObject, schema: Json, rule: Json, path: list[str]
) -> Iterator[list[Json]]:
    """`good` with each other argument that the tool takes. A switch is tried on."""
    for name in (
        name for name in declared(schema) if name not in good and path[:1] in ([], [name])
    ):
        if fits(good | {name: None}, rule):
            continue
        if made := first([whole(schema), whole({"required": [name]})]):
            yield [good | {name: True if made[name] is False else made[name]}]


def _breaking(schema: Json, breach: list[Part], example: JsonObject | None) -> JsonObject | None:
    like_example = () if example is None else _variations(example, schema, breach)
    return first(*like_example, [whole(schema), *breach])


def _variations(example: JsonObject, schema: Json, breach: list[Part]) -> Iterator[list[Part]]:
    """Keep the example's values: all, all but one, or all but those that the rule names."""
    verdict = fits(example, schema)
    if verdict is False:
        return
    named, takes = list(declared(breach[0].root)), declared(schema)
    for free in [[], *([name] for name in named), named]:
        kept = {name: {"const": value} for name, value in example.items() if name not in free}
        like = {"properties": kept, "required": list(example)} if free else {"const": example}
        checkable = {"properties": {name: takes[name] for name in free if name in takes}}
        yield [whole(like), whole(schema) if verdict else Part(checkable, schema), *breach]
