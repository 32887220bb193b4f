"""Checks that an argument rule, which is a JSON Schema, limits what its author thinks it does.

jsonschema checks the value of each keyword. But JSON Schema ignores a keyword that it does not
know, so a misspelt one would allow every call: that is an error here. A real keyword that limits
nothing, such as `format`, gets a notice.
"""

import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from jsonschema import Draft202012Validator, FormatChecker, SchemaError
from jsonschema.validators import validator_for
from jsonschema_specifications import REGISTRY  # type: ignore[import-untyped]

from checker.config.context import Context
from checker.core.jsonvalue import Json, JsonObject, JsonPath, children
from checker.core.text import nearest

_META = Draft202012Validator.META_SCHEMA
_KEYWORDS: JsonObject = {
    keyword: schema
    for vocabulary in _META["allOf"]
    for keyword, schema in (
        REGISTRY.resolver(_META["$id"]).lookup(vocabulary["$ref"]).contents["properties"].items()
    )
    if not keyword.startswith(("$dynamic", "$vocabulary"))
} | {"definitions": _META["properties"]["definitions"]}
"""The keywords that a rule may use, each with the schema of its value."""

_USE_A_PATTERN = "Use `pattern` with a regular expression, or list the values under `enum`."
_USE_CONST = "Use `const` to allow one value, or give the argument the schema `false` to forbid it."
_LIMITS_NOTHING = {
    **dict.fromkeys(
        ("format", "contentEncoding", "contentMediaType", "contentSchema"), _USE_A_PATTERN
    ),
    **dict.fromkeys(("default", "readOnly", "writeOnly", "deprecated"), _USE_CONST),
}
_NEEDS_ONE_OF = {
    "if": ("then", "else"),
    "then": ("if",),
    "else": ("if",),
    "minContains": ("contains",),
    "maxContains": ("contains",),
}

_FORMATS = FormatChecker(formats=())


@_FORMATS.checks("regex", raises=(re.error, ValueError, RecursionError, OverflowError))
def _compiles(pattern: object) -> bool:
    with warnings.catch_warnings(action="ignore"):
        return not isinstance(pattern, str) or bool(re.compile(pattern))


def check_argument_rule(
    context: Context, at: JsonPath, schema: Json, dialect: Any = Draft202012Validator
) -> None:
    """Check the schema at `at`, and then each schema inside it."""
    if isinstance(schema, bool):
        return
    if not isinstance(schema, dict):
        fix = "Write one such as `{const: main}` or `{maximum: 50}`."
        raise context.error(at, f"`{at[-1]}` must be a JSON Schema", fix)
    for keyword in schema:
        _check_keyword(context, (*at, keyword), keyword, schema)
    try:
        own = {keyword: _for_checking(keyword, value) for keyword, value in schema.items()}
        Draft202012Validator.check_schema(own, format_checker=_FORMATS)
    except SchemaError as error:
        cause = error.context[0].message if error.context else error.message
        message = f"`{error.path[0]}` has an invalid value: {cause[:200]}"
        fix = "Fix the value in this argument rule."
        if error.validator == "format":
            fix = "Write a regular expression in Python's syntax, which has no \\p{...}."
        raise context.error((*at, *error.path), message, fix) from None
    with suppress(ValueError):  # A `$schema` that is not a URL names no dialect.
        dialect = validator_for(schema, default=dialect)
    for keyword in schema:
        if instead := _instead_of(keyword, schema, dialect):
            message = f"`{keyword}` limits nothing in this argument rule, so it refuses no call"
            context.notice("ignored-rule", message, context.document.place((*at, keyword)), instead)
    for path, inner in _subschemas(schema):
        check_argument_rule(context, (*at, *path), inner, dialect)


def _check_keyword(context: Context, at: JsonPath, keyword: str, schema: JsonObject) -> None:
    if keyword not in _KEYWORDS:
        message = f"`{keyword}` is not a keyword that an argument rule can use"
        fix = (
            f"If it is an argument's name, put it under `properties`. {nearest(keyword, _KEYWORDS)}"
        )
        raise context.error(at, message, fix)
    if keyword == "$ref" and not str(schema[keyword]).startswith("#"):
        message = "`$ref` must point to a place in this rule"
        raise context.error(at, message, "Copy the schema under `$defs`, and write #/$defs/NAME.")


def _instead_of(keyword: str, schema: JsonObject, dialect: Any) -> str | None:
    """Return what to write instead, if the keyword limits nothing in this schema."""
    if (needed := _NEEDS_ONE_OF.get(keyword)) and schema.keys().isdisjoint(needed):
        return f"Add `{needed[0]}` beside it, or remove it."
    if keyword in Draft202012Validator.VALIDATORS and keyword not in dialect.VALIDATORS:
        return "Remove `$schema`, which names an older draft that does not have this keyword."
    return _LIMITS_NOTHING.get(keyword)


def _nesting(keyword: str) -> type | None:
    """Return `list` or `dict` if the keyword holds several schemas, or `object` if it holds one."""
    wanted = _KEYWORDS[keyword]
    if not isinstance(wanted, dict):
        return None
    if wanted.get("$ref") == "#/$defs/schemaArray":
        return list
    if wanted.get("additionalProperties") == {"$dynamicRef": "#meta"}:
        return dict
    return object if "$dynamicRef" in wanted else None


def _subschemas(schema: JsonObject) -> Iterator[tuple[JsonPath, Json]]:
    for keyword, value in schema.items():
        if (nesting := _nesting(keyword)) is object:
            yield (keyword,), value
        elif nesting:
            yield from (((keyword, step), inner) for step, inner in children(value))


def _for_checking(keyword: str, value: Json) -> Json:
    """Return the value to give to `check_schema`.

    Inner schemas are replaced by `true`, since each is checked in its turn. Harmless untidiness
    that the standard forbids, such as a name listed twice, is removed so that the rule loads.
    """
    nesting = _nesting(keyword)
    if nesting is object:
        return True
    if nesting is dict and isinstance(value, dict):
        return dict.fromkeys(value, True)
    if nesting is list and isinstance(value, list):
        return [True] * len(value)
    if keyword == "dependentRequired" and isinstance(value, dict):
        return {name: _for_checking("required", names) for name, names in value.items()}
    if keyword in ("required", "type") and isinstance(value, list):
        return list({repr(one): one for one in value}.values()) or ["null"]
    return "name" if keyword in ("$id", "$anchor") and isinstance(value, str) else value
