"""The digest of a JSON value. The formula is specified in docs/formats.md."""

import hashlib
import json
import re

from checker.core.jsonvalue import Json

FORMULA = 1

_UNORDERED = frozenset({"required", "enum"})
_SCHEMA_MAPS = frozenset(
    {"properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions"}
)
_SUBSCHEMAS = frozenset(
    {"items", "prefixItems", "additionalItems", "unevaluatedItems", "contains"}
    | {"additionalProperties", "unevaluatedProperties", "propertyNames", "contentSchema"}
    | {"allOf", "anyOf", "oneOf", "not", "if", "then", "else"}
)
_KEYWORDS = _UNORDERED | _SCHEMA_MAPS | _SUBSCHEMAS

_POINT_ZERO = re.compile(r"\.0").search
_encode = json.JSONEncoder(
    sort_keys=True, separators=(",", ":"), allow_nan=False, check_circular=False
).encode


def canonical(value: Json) -> str:
    """The one spelling of `value`: sorted keys, no spaces, ASCII, `1.0` as `1`."""
    text = _encode(value)
    return _encode(whole_numbers(value)) if _may_hold_whole_float(text) else text


def _may_hold_whole_float(text: str) -> bool:
    """Python spells each with ".0" or "e+". One character is found much sooner than two."""
    return _POINT_ZERO(text) is not None or ("+" in text and "e+" in text)


def digest(value: Json) -> str:
    return "sha256:" + hashlib.sha256(canonical(value).encode("ascii")).hexdigest()


def whole_numbers(value: Json) -> Json:
    """`value` with every whole float as an integer."""
    if isinstance(value, dict):
        return {key: whole_numbers(child) for key, child in value.items()}
    if isinstance(value, list | tuple):
        return [whole_numbers(child) for child in value]
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value


def normal_schema(schema: Json) -> Json:
    """`schema` with `required` and `enum` sorted wherever they are keywords.

    Under `default`, `const`, `examples` or an unknown key they are data, and their order counts.
    """
    if type(schema) is list:
        return [normal_schema(member) for member in schema]
    if type(schema) is not dict or _KEYWORDS.isdisjoint(schema):
        return schema
    normal = dict(schema)
    for keyword in _KEYWORDS.intersection(schema):
        value = schema[keyword]
        if keyword in _SUBSCHEMAS:
            normal[keyword] = normal_schema(value)
        elif keyword in _UNORDERED and type(value) is list and len(value) > 1:
            normal[keyword] = sorted(value, key=canonical)
        elif keyword in _SCHEMA_MAPS and type(value) is dict:
            normal[keyword] = members = dict(value)
            for name, member in value.items():
                # Most parameters hold no keyword of interest, and the call is the main cost.
                if type(member) is not dict or not _KEYWORDS.isdisjoint(member):
                    members[name] = normal_schema(member)
    return normal


def normal_tool(tool: Json) -> Json:
    """A tool's definition with both of its schemas in normal form."""
    if type(tool) is not dict:
        return tool
    normal = dict(tool)
    for field in ("inputSchema", "outputSchema"):
        if field in tool:
            normal[field] = normal_schema(tool[field])
    return normal
