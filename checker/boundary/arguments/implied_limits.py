"""Finds the limits of an argument rule that the tool's own schema already enforces.

No valid call can break such a limit, so it is not reported as untested.
"""

import operator

from checker.boundary.arguments.rule_limits import RuleLimit
from checker.boundary.arguments.subschemas import (
    NUMBER,
    Path,
    Subschema,
    every,
    properties_of,
    referred,
    whole,
)
from checker.core.jsonvalue import Json
from checker.schema.validator import fits


def is_implied(limit: RuleLimit, schema: Json) -> bool:
    """Return whether every call that fits `schema` keeps the limit. In doubt, return False."""
    keyword, value, parts = limit.keyword, limit.value, _binding(schema, limit.path)
    if listed := every(parts, "enum", list):
        return all(fits(one, {keyword: value}) for one in listed[0])
    if keyword == "type":
        stated = every(parts, keyword, str, list) if limit.path else ["object"]
        allowed = _types(value) + ["integer"] * ("number" in _types(value))
        return any(all(kind in allowed for kind in _types(one)) for one in stated)
    if keyword == "required":
        return any(value in names for names in every(parts, keyword, list))
    if keyword == "additionalProperties":
        closed = (one for one in parts if one.get(keyword, bool) is False)
        exact = (one.schema for one in closed if not one.get("patternProperties", dict))
        return value is True or any(properties_of(one).keys() <= limit.beside for one in exact)
    if type(value) in NUMBER and keyword.startswith(("max", "min")):
        tighter = operator.le if keyword.startswith("max") else operator.ge
        return any(tighter(one, value) for one in every(parts, keyword, *NUMBER))
    return value in every(parts, keyword, type(value))


def _types(stated: Json) -> list[Json]:
    return stated if isinstance(stated, list) else [stated]


def _binding(schema: Json, path: Path) -> list[Subschema]:
    """List the subschemas that every value at `path` must fit. Alternatives do not count."""
    parts = _with_included([whole(schema)])
    for step in path:
        if step is None:
            below = [one.get("items", dict) for one in parts if not one.under("prefixItems")]
        else:
            below = [properties_of(one.schema).get(step) for one in parts]
        parts = _with_included([Subschema(one, schema) for one in below if one is not None])
    return parts


def _with_included(parts: list[Subschema]) -> list[Subschema]:
    """Add the subschemas that these bring in through `$ref` and `allOf`, at any depth."""
    followed: set[str | None] = set()
    for part in parts:
        if (reference := part.get("$ref", str)) not in followed:
            followed.add(reference)
            parts += referred(part)
        parts += part.under("allOf")
    return parts
