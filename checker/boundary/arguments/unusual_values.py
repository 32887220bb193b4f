"""Puts unusual values in the place of a limited argument, since checks often expect a usual one.

These are values of each other type that the tool's schema admits, values that are empty, negative,
long or of many lines, and every value that the rule names under `not`.
"""

from collections.abc import Iterator, Sequence

from checker.boundary.arguments.generator import first_fitting
from checker.boundary.arguments.rule_limits import RuleLimit
from checker.boundary.arguments.subschemas import NUMBER, Path, Subschema, whole
from checker.core.jsonvalue import Json, JsonObject, mapping_or_empty
from checker.schema.validator import fits

_TYPES = ("string", "number", "boolean", "array", "object", "null")
_LONG = 5_000


def unusual_calls(
    schema: Json, rule: Json, limit: RuleLimit, good: JsonObject, bad: Sequence[JsonObject]
) -> Iterator[JsonObject]:
    """Yield calls that fit the schema, break the rule, and differ from `good` in one place."""
    if not limit.path:
        return
    usual, refused = (
        [value for call in calls for value in _values_at(call, limit.path)][:1]
        for calls in ([good], bad)
    )
    values = [one for value in usual for one in _extremes(value, refused)]
    values += [one for value in usual for one in _converted(value, refused)]
    for kind in other_types(schema, limit.path, good):
        wanted = [whole(schema), _having(limit.path, kind), Subschema({"not": limit.alone}, rule)]
        values += _values_at(first_fitting(wanted), limit.path)
    for call in (placed(good, limit.path, value) for value in values):
        if fits(call, rule) is False and fits(call, schema):
            yield call


def other_types(schema: Json, path: Path, good: JsonObject) -> list[str]:
    """List the types that the schema admits at `path`, apart from the one that `good` has."""
    others = (kind for kind in _TYPES if not has_type(good, path, kind))
    return [kind for kind in others if first_fitting([whole(schema), _having(path, kind)])]


def has_type(call: JsonObject, path: Path, kind: str) -> bool:
    return bool(fits(call, _having(path, kind).schema))


def placed(whole_value: Json, path: Path, value: Json) -> Json:
    """Return a copy that has `value` at `path`. In an array, it replaces the first item."""
    if not path:
        return value
    if path[0] is None:
        first, *rest = whole_value if isinstance(whole_value, list) and whole_value else [None]
        return [placed(first, path[1:], value), *rest]
    members = mapping_or_empty(whole_value)
    return members | {path[0]: placed(members.get(path[0]), path[1:], value)}


def _values_at(value: Json, path: Path) -> list[Json]:
    """The value at `path`, if there is one. A single value counts as an array of one."""
    for step in path:
        if step is None:
            value = value[0] if isinstance(value, list) and value else value
        elif isinstance(value, dict) and step in value:
            value = value[step]
        else:
            return []
    return [value]


def _having(path: Path, kind: str) -> Subschema:
    schema: JsonObject = {"type": kind}
    for step in reversed(path):
        if step is None:
            schema = {"type": "array", "minItems": 1, "items": schema}
        else:
            schema = {"type": "object", "required": [step], "properties": {step: schema}}
    return whole(schema)


def _extremes(usual: Json, refused: Sequence[Json]) -> Iterator[Json]:
    yield from ("", [], {}, 0, -1)
    if isinstance(usual, str):
        # These get past a check that reads line by line, or reads only the start of a long text.
        for other in [one for one in refused if isinstance(one, str) and one] or ["!"]:
            yield from (f"{usual}\n{other}", f"{other}\n{usual}", f"{usual}\n{usual}")
            yield usual + (usual[-1:] or "a") * _LONG + f" {other}"
    for number in (one for one in (usual, *refused) if type(one) in NUMBER):
        # As text, 100 comes before 50, and 9 comes after 10.
        digits = len(str(abs(int(number))))
        for size in (10**digits, 10**digits - 1, 10 ** (digits - 1) - 1):
            yield from (size, -size)
    if type(usual) is int:
        yield 2**32 + usual  # This gets past a check that keeps only 32 bits.


def _converted(usual: Json, refused: Sequence[Json]) -> Iterator[Json]:
    """Yield the refused value as other types would carry it."""
    for other in refused:
        yield from ([other], [usual, other], [other, usual])
        if isinstance(other, list):
            yield from other[:1]
        elif type(other) in NUMBER:
            yield str(other)
