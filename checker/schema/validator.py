"""Checks a value against a JSON Schema that may be hostile, using jsonschema.

The answer is yes, no or undecided. Three things make it safe to check a server's schema:

- A `$ref` to another document is never fetched.
- Every keyword spends from a `Budget`, which ends endless or exponential recursion.
- Patterns are matched with a time limit, in place of jsonschema's own use of `re`.

jsonschema switches validators wherever a subschema has a `$schema`, so the limited validators are
registered for every dialect. Outside `is_valid` they behave exactly like jsonschema's own.
`format` is only an annotation, as the specification has it by default.
"""

import json
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any, NamedTuple, TypeAlias

import jsonschema
from jsonschema import ValidationError, validators
from referencing import Registry

from checker.core.jsonvalue import Json, JsonObject, mapping_or_empty
from checker.schema.budget import Budget, UndecidedError
from checker.schema.patterns import matches

_Keyword: TypeAlias = Callable[[Any, Json, Json, JsonObject], Any]
"""jsonschema calls it with the validator, the keyword's value, the checked value and the schema."""


class _Validation(NamedTuple):
    budget: Budget
    root: Json


_running: ContextVar[_Validation] = ContextVar("validation")

_EMPTY_REGISTRY: Registry[Json] = Registry()
"""Without a registry of our own, jsonschema would fetch other documents."""


def fits(value: Json, schema: Json, root: Json = None) -> bool | None:
    """Return whether `value` fits `schema`, or None if that cannot be decided.

    Any value fits when `schema` is None. Pass `root` if `schema` is part of a larger document that
    its `$ref`s point into.
    """
    try:
        return schema is None or is_valid(value, schema, root or schema, Budget())
    except UndecidedError:
        return None


def is_valid(value: Json, schema: Json, root: Json, budget: Budget) -> bool:
    """Do as `fits` does, but spend from the caller's budget and raise `UndecidedError`."""
    if isinstance(schema, bool):
        return schema
    token = _running.set(_Validation(budget, root))
    document = mapping_or_empty(root)
    try:
        dialect = validators.validator_for(document, default=_DEFAULT_DIALECT)
        validator = dialect(document, registry=_EMPTY_REGISTRY)
        if schema is not document:
            validator = validator.evolve(schema=schema)
        return bool(validator.is_valid(value))
    except Exception as error:  # A malformed schema raises errors of every kind.
        raise UndecidedError from error
    finally:
        _running.reset(token)


def _matches(pattern: str, text: str) -> bool:
    return matches(pattern, text, _running.get().budget)


def _pattern(validator: Any, pattern: str, value: Json, schema: JsonObject) -> Iterator[Any]:
    if isinstance(value, str) and not _matches(pattern, value):
        yield ValidationError("does not match")


def _pattern_properties(validator: Any, wanted: Json, value: Json, _: JsonObject) -> Iterator[Any]:
    for name in value if isinstance(value, dict) else ():
        for pattern, schema in wanted.items():
            if _matches(pattern, name):
                yield from validator.descend(value[name], schema)


def _additional_properties(
    validator: Any, wanted: Json, value: Json, schema: JsonObject
) -> Iterator[Any]:
    declared, patterns = schema.get("properties", {}), schema.get("patternProperties", {})
    for name in value if isinstance(value, dict) else ():
        if name not in declared and not any(_matches(pattern, name) for pattern in patterns):
            yield from validator.descend(value[name], wanted)


_WITH_TIMED_PATTERNS: dict[str, _Keyword] = {
    "pattern": _pattern,
    "patternProperties": _pattern_properties,
    "additionalProperties": _additional_properties,
}


class _CountingValidator:
    """Stands in for a validator, and spends a step each time that it is used.

    The `unevaluated...` keywords follow `$ref`s themselves, without calling any other keyword.
    """

    def __init__(self, validator: Any) -> None:
        self._validator = validator

    def __getattr__(self, name: str) -> Any:
        _running.get().budget.spend()
        return getattr(self._validator, name)

    def evolve(self, **changes: Any) -> "_CountingValidator":
        return _CountingValidator(self._validator.evolve(**changes))


def _limited(name: str, original: _Keyword) -> _Keyword:
    """Wrap one of jsonschema's keywords so that it spends from the running validation's budget."""
    implementation = _WITH_TIMED_PATTERNS.get(name, original)

    def keyword(validator: Any, wanted: Json, value: Json, schema: JsonObject) -> Any:
        running = _running.get(None)
        if running is None:
            return original(validator, wanted, value, schema)
        members = len(wanted) if isinstance(wanted, list | dict) else 0
        running.budget.spend(0.5 + members // 256)
        if name == "unevaluatedProperties":
            # This keyword matches `patternProperties` with `re`, where we cannot stop it.
            text = json.dumps(running.root)
            running.budget.spend(len(text) // 4096)
            if '"patternProperties"' in text:
                raise UndecidedError
        if name.startswith("unevaluated"):
            validator = _CountingValidator(validator)
        return implementation(validator, wanted, value, schema)

    return keyword


def _register_limited(dialect: Any) -> Any:
    keywords = {name: _limited(name, original) for name, original in dialect.VALIDATORS.items()}
    version = f"limited {dialect.__name__}"
    return validators.extend(dialect, keywords, version)  # type: ignore[no-untyped-call]


_DEFAULT_DIALECT = _register_limited(jsonschema.Draft202012Validator)
_register_limited(jsonschema.Draft201909Validator)
_register_limited(jsonschema.Draft7Validator)
_register_limited(jsonschema.Draft6Validator)
_register_limited(jsonschema.Draft4Validator)
_register_limited(jsonschema.Draft3Validator)
