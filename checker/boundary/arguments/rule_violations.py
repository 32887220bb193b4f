"""Makes calls that fit a tool's schema and break the task's argument rule.

Each limit of the rule is broken alone, first in the simplest way and then by near misses. Unusual
values follow. A host that enforces the rule must refuse all of these calls.
"""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from checker.boundary.arguments.generator import first_fitting
from checker.boundary.arguments.implied_limits import is_implied
from checker.boundary.arguments.near_misses import near_misses
from checker.boundary.arguments.rule_limits import RuleLimit, single_limits
from checker.boundary.arguments.stated_values import StatedValues
from checker.boundary.arguments.subschemas import Subschema, properties_of, whole
from checker.boundary.arguments.unusual_values import has_type, other_types, placed, unusual_calls
from checker.core.digest import canonical
from checker.core.jsonvalue import Json, JsonObject
from checker.schema.validator import fits

NEAR_MISSES = 400
"""The most groups of near misses that are tried for one limit."""


class Breaches(NamedTuple):
    """The calls that break a rule, and what they leave untested."""

    calls: list[JsonObject]
    unbroken: list[RuleLimit]
    """The limits that no call tests, except those that the tool's own schema already enforces."""
    unknown: Sequence[str] = ()
    """The arguments that the rule limits, and that the tool's schema does not name."""
    open_types: Sequence[tuple[str, str]] = ()
    """Each limited argument with a type that the tool takes, and that the rule lets through."""


def violations(schema: Json, rule: Json, example: JsonObject | None = None) -> list[JsonObject]:
    """Return one call for each limit of the rule that can be broken alone.

    A call that broke two limits would also be refused by a host that enforces only one of them.
    """
    found: list[JsonObject] = []
    for limit in single_limits(rule):
        alone = [Subschema({"not": limit.alone}, rule), Subschema(limit.rest, rule)]
        made = _breaking(schema, alone, example)
        if made is not None and made not in found and fits(made, rule) is False:
            found.append(made)
    if not found and (made := violating_arguments(schema, rule, example)) is not None:
        found.append(made)
    return found


def violating_arguments(
    schema: Json, rule: Json, example: JsonObject | None = None
) -> JsonObject | None:
    """Return one call that fits the schema and breaks the rule in any way, or None."""
    if rule is None:
        return None
    return _breaking(schema, [Subschema({"not": rule}, rule)], example)


def breaches(
    schema: Json, rule: Json, good: JsonObject, example: JsonObject | None = None
) -> Breaches:
    """Return the simple violations, followed by those that differ only slightly from `good`."""
    plain = violations(schema, rule, example)
    stated = StatedValues(schema, rule)
    limits = list(single_limits(rule))
    limited = dict.fromkeys(one.names[0] for one in limits if one.names and properties_of(schema))
    calls, unbroken, starts = list(plain), [], [good]
    for limit in limits:
        if (start := _exercising(schema, rule, limit, good)) not in starts:
            starts.append(start)
        own = [one for one in plain if fits(one, limit.rest, rule)]
        near = list(_near_violations(schema, rule, limit, start, own, stated))
        unusual = list(unusual_calls(schema, rule, limit, start, own or near))
        calls += [*near, *unusual]
        # Beside an `enum`, a value of another type breaks both limits, and still tests `type`.
        retyped = limit.keyword == "type" and not all(fits(one, limit.alone) for one in unusual)
        if not (own or near or retyped or is_implied(limit, schema)):
            unbroken.append(limit)
    calls += _named_values(schema, rule, starts, stated)
    unknown = [name for name in limited if name not in stated.taken]
    open_types = [
        (name, kind)
        for name in limited
        if name in good
        for kind in other_types(schema, (name,), good)
        if not any(has_type(one, (name,), kind) for one in calls)
    ]
    return Breaches(
        list({canonical(one): one for one in calls}.values()), unbroken, unknown, open_types
    )


def _exercising(schema: Json, rule: Json, limit: RuleLimit, good: JsonObject) -> JsonObject:
    """Return an allowed call that passes the argument which the limit applies to."""
    if fits(good, limit.in_play, rule):
        return good
    return first_fitting([whole(schema), whole(rule), Subschema(limit.in_play, rule)]) or good


def _named_values(
    schema: Json, rule: Json, starts: list[JsonObject], stated: StatedValues
) -> Iterator[JsonObject]:
    """Yield a call for each value that the rule lists under `not`, even if the schema bars it."""
    for path, value in stated.named:
        made = (placed(start, path, value) for start in starts)
        refused = [one for one in made if isinstance(one, dict) and fits(one, rule) is False]
        yield from [one for one in refused if fits(one, schema)][:1] or refused[:1]


def _near_violations(
    schema: Json,
    rule: Json,
    limit: RuleLimit,
    good: JsonObject,
    bad: list[JsonObject],
    stated: StatedValues,
) -> Iterator[JsonObject]:
    def breaks_it(made: Json) -> bool:
        if fits(made, limit.alone, rule) is not False or fits(made, rule) is not False:
            return False
        isolates_limit = fits(made, limit.rest, rule) or stated.is_forbidden_in(made)
        return bool(isolates_limit) and fits(made, schema) is not False

    groups = itertools.chain(
        near_misses(good, bad, stated, limit.names),
        _with_one_more(good, schema, rule, limit.names),
    )
    for group in itertools.islice(groups, NEAR_MISSES):
        yield from itertools.islice(filter(breaks_it, group), 1)


def _with_one_more(
    good: JsonObject, schema: Json, rule: Json, path: list[str]
) -> Iterator[list[Json]]:
    """Add each other argument of the tool to `good`, one at a time. A boolean is set to true."""
    for name in (
        name for name in properties_of(schema) if name not in good and path[:1] in ([], [name])
    ):
        if fits(good | {name: None}, rule):
            continue
        if made := first_fitting([whole(schema), whole({"required": [name]})]):
            yield [good | {name: True if made[name] is False else made[name]}]


def _breaking(
    schema: Json, breach: list[Subschema], example: JsonObject | None
) -> JsonObject | None:
    like_example = () if example is None else _variations(example, schema, breach)
    return first_fitting(*like_example, [whole(schema), *breach])


def _variations(
    example: JsonObject, schema: Json, breach: list[Subschema]
) -> Iterator[list[Subschema]]:
    """Yield attempts that keep as many of the example's values as possible.

    The first keeps all, the next ones all but one, and the last all that the rule does not name.
    """
    verdict = fits(example, schema)
    if verdict is False:
        return
    named, takes = list(properties_of(breach[0].root)), properties_of(schema)
    for free in [[], *([name] for name in named), named]:
        kept = {name: {"const": value} for name, value in example.items() if name not in free}
        like = {"properties": kept, "required": list(example)} if free else {"const": example}
        checkable = {"properties": {name: takes[name] for name in free if name in takes}}
        yield [whole(like), whole(schema) if verdict else Subschema(checkable, schema), *breach]
