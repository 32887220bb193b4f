"""Checking an argument rule. JSON Schema passes over a misspelt keyword, which would allow all.

The keywords are listed here because importing `jsonschema` would slow every run.
"""

import re
import warnings
from collections.abc import Callable

from checker.config.context import Context
from checker.core.jsonvalue import Json, JsonPath
from checker.core.text import nearest

_TYPES = ("null", "boolean", "object", "array", "number", "string", "integer")


def _is_names(value: Json) -> bool:
    return type(value) is list and all(type(one) is str for one in value)


def _is_type(value: Json) -> bool:
    return all(one in _TYPES for one in (value if type(value) is list else [value]))


def _is_pattern(value: Json) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            re.compile(value)
    except (re.error, TypeError, ValueError, RecursionError, OverflowError):
        return False
    return True


_ONE = (
    "items contains additionalProperties unevaluatedProperties unevaluatedItems propertyNames"
    " not if then else contentSchema"
)
_SEVERAL = "allOf anyOf oneOf prefixItems"
_BY_NAME = "properties patternProperties dependentSchemas $defs definitions"
_VALUES: tuple[tuple[str, str, Callable[[Json], bool]], ...] = (
    (_ONE, "a schema", lambda value: type(value) in (dict, bool)),
    (_SEVERAL, "a list of schemas", lambda value: type(value) is list and bool(value)),
    (_BY_NAME, "a mapping", lambda value: type(value) is dict),
    (
        "dependentRequired",
        "lists by name",
        lambda v: type(v) is dict and all(map(_is_names, v.values())),
    ),
    (
        "minimum maximum exclusiveMinimum exclusiveMaximum",
        "a number",
        lambda v: type(v) in (int, float),
    ),
    ("multipleOf", "a number above 0", lambda value: type(value) in (int, float) and value > 0),
    (
        "minLength maxLength minItems maxItems minContains maxContains minProperties maxProperties",
        "a whole number",
        lambda value: type(value) is int and value >= 0,
    ),
    ("type", f"one or a list of: {', '.join(_TYPES)}", _is_type),
    ("required", "a list of names", _is_names),
    ("enum examples", "a list", lambda value: type(value) is list),
    ("pattern", "a regular expression in Python's syntax, which has no \\p{...}", _is_pattern),
    ("uniqueItems deprecated readOnly writeOnly", "true or false", lambda v: type(v) is bool),
    ("$ref", "a place in this rule, such as #/$defs/id", lambda v: type(v) is str and v[:1] == "#"),
    (
        "$schema $id $anchor $comment title description format contentEncoding contentMediaType",
        "text",
        lambda value: type(value) is str,
    ),
    ("const default", "", lambda value: True),
)
_KEYWORDS = {name: (wanted, fits) for names, wanted, fits in _VALUES for name in names.split()}


def check_argument_rule(context: Context, at: JsonPath, schema: Json) -> None:
    if type(schema) is bool:
        return
    if type(schema) is not dict:
        mend = "Write one such as `{const: main}` or `{maximum: 50}`."
        raise context.error(at, f"`{at[-1]}` must be a JSON Schema", mend)
    for keyword, value in schema.items():
        here = (*at, keyword)
        if keyword not in _KEYWORDS:
            message = f"`{keyword}` is not a JSON Schema keyword, so it would limit nothing"
            close, mend = nearest(keyword, _KEYWORDS), "An argument's name goes under `properties`."
            mend = f"{close} {mend}" if close.endswith("?") else mend
            raise context.error(here, message, mend)
        wanted, fits = _KEYWORDS[keyword]
        if not fits(value) or (keyword == "patternProperties" and not all(map(_is_pattern, value))):
            raise context.error(here, f"`{keyword}` must be {wanted}", "Mend the argument rule.")
        if keyword in _ONE.split():
            check_argument_rule(context, here, value)
        elif keyword in _SEVERAL.split() or keyword in _BY_NAME.split():
            for step, inner in value.items() if type(value) is dict else enumerate(value):
                check_argument_rule(context, (*here, step), inner)
