"""Computes the digest of a JSON value: the SHA-256 of its canonical text.

Baselines and records store these digests, so the result for a given value must never change.
"""

import hashlib
import json
from collections.abc import Iterable

from checker.core.jsonvalue import Json

FORMULA = 1

_UNORDERED = frozenset({"required", "enum"})
SCHEMA_MAPS = frozenset(
    {"properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions"}
)
SUBSCHEMAS = frozenset(
    {"items", "prefixItems", "additionalItems", "unevaluatedItems", "contains"}
    | {"additionalProperties", "unevaluatedProperties", "propertyNames", "contentSchema"}
    | {"allOf", "anyOf", "oneOf", "not", "if", "then", "else"}
)
_KEYWORDS = _UNORDERED | SCHEMA_MAPS | SUBSCHEMAS

_encode = json.JSONEncoder(
    sort_keys=True, separators=(",", ":"), allow_nan=False, check_circular=False
).encode


def canonical(value: Json) -> str:
    """Write `value` as JSON with sorted keys, no spaces, only ASCII, and `1.0` as `1`."""
    text = _encode(value)
    # Python writes every whole float with ".0" or "e+". Skipping the rewrite when the text has
    # neither halves the time that it takes to compare two large catalogues.
    return _encode(_whole_numbers(value)) if ".0" in text or "e+" in text else text


def digest(value: Json) -> str:
    return "sha256:" + hashlib.sha256(canonical(value).encode("ascii")).hexdigest()


def _whole_numbers(value: Json) -> Json:
    """Return `value` with every whole float replaced by an integer."""
    if isinstance(value, dict):
        return {key: _whole_numbers(child) for key, child in value.items()}
    if isinstance(value, list | tuple):
        return [_whole_numbers(child) for child in value]
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value


def normal_schema(schema: Json) -> Json:
    """Return `schema` with `required` and `enum` sorted wherever they are keywords.

    Under `default`, `const`, `examples` or an unknown key they are data, so their order is kept.
    """
    if isinstance(schema, list):
        return [normal_schema(member) for member in schema]
    if not isinstance(schema, dict) or _KEYWORDS.isdisjoint(schema):
        return schema
    normal = dict(schema)
    for keyword in _KEYWORDS.intersection(schema):
        value = schema[keyword]
        if keyword in SUBSCHEMAS:
            normal[keyword] = normal_schema(value)
        elif keyword in _UNORDERED and isinstance(value, list):
            normal[keyword] = sorted(value, key=canonical)
        elif keyword in SCHEMA_MAPS and isinstance(value, dict):
            normal[keyword] = {name: normal_schema(member) for name, member in value.items()}
    return normal


def normal_tool(tool: Json) -> Json:
    """Return a tool's definition with `normal_schema` applied to both of its schemas."""
    if not isinstance(tool, dict):
        return tool
    normal = dict(tool)
    for field in ("inputSchema", "outputSchema"):
        if field in tool:
            normal[field] = normal_schema(tool[field])
    return normal


def as_set(values: Iterable[Json]) -> list[Json]:
    """Sort the values and drop their duplicates."""
    return [value for _, value in sorted({canonical(value): value for value in values}.items())]


def unordered(value: Json) -> Json:
    """Sort every list in `value` and drop its duplicates, so that reordering is no change."""
    if isinstance(value, dict):
        return {key: unordered(child) for key, child in value.items()}
    return as_set(map(unordered, value)) if isinstance(value, list) else value
