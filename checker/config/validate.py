"""Checks a YAML document against a pydantic model, with errors that name the line and the fix.

`Entry` and the types beside it are the building blocks of `checker.yaml` and of the case files.
"""

from collections.abc import Iterator
from functools import cache
from typing import Annotated, Any, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, GetPydanticSchema, ValidationError
from pydantic_core import ErrorDetails

from checker.core.errors import UsageError
from checker.core.jsonvalue import Json, JsonObject, JsonPath, dotted, value_at
from checker.core.text import nearest
from checker.formats.document import Document


class Entry(BaseModel):
    """A mapping in one of our YAML files. An unknown key is an error."""

    # Most runs need the validators of only a few models, so each is built when it is first used.
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    def as_written(self) -> JsonObject:
        """Return the keys that the file gave, without defaults. Stored digests rest on this."""
        return self.model_dump(mode="json", by_alias=True, exclude_unset=True)

    @classmethod
    def from_checked(cls, values: JsonObject, **derived: Any) -> Self:
        """Build one from values that were already checked, and what loading derived from them."""
        fields = values | derived
        tuples = {key: tuple(value) for key, value in fields.items() if isinstance(value, list)}
        return cls.model_construct(None, **fields | tuples)


_Value = TypeVar("_Value")
_Model = TypeVar("_Model", bound=Entry)

Text = Annotated[str, Field(min_length=1)]
Omittable = Annotated[
    _Value | None, GetPydanticSchema(lambda source, schema_of: schema_of(source)["schema"])
]
"""A key that is None when it is left out, but cannot be written as null.

Otherwise a forgotten value, such as `server:` in a waiver, would silently mean every server.
"""

_A_MAPPING = ("a mapping", "Write `key: value` lines, indented below it.")
_EXPECTED = {
    "string_type": ("text", "Put the value in quotes."),
    "dict_type": _A_MAPPING,
    "model_type": _A_MAPPING,
    "tuple_type": ("a list", "Write it as `[first, second]`."),
    "bool_type": ("true or false", "Write `true` or `false`, without quotes."),
    "int_type": ("a whole number", "Write only digits, without quotes or a unit."),
    "float_type": ("a number", "Write only digits, without quotes or a unit."),
}


def validate(document: Document, model: type[_Model]) -> _Model:
    """Return the document as an instance of `model`, or raise a `UsageError`.

    YAML guesses a value's type from its looks, and the model knows better. Where the model wants
    text, `8080` and `1.10` are taken as they were typed. Where it wants a list or a mapping, a key
    with nothing below it is an empty one. Such values are corrected, and validation is repeated.
    """
    while True:
        try:
            return model.model_validate(document.value)
        except ValidationError as failure:
            errors = [(_path(document.value, one), one) for one in failure.errors()]
        corrected = [_correct_type(document, path, error) for path, error in errors]
        if not any(corrected):
            # A misspelt key also leaves the right one missing, so report the spelling first.
            path, error = min(errors, key=lambda one: one[1]["type"] != "extra_forbidden")
            message, fix = _explain(path, error, _json_schema(model))
            raise UsageError(message, place=document.place(path), fix=fix)


@cache
def _json_schema(model: type[Entry]) -> JsonObject:
    return model.model_json_schema()


def _path(value: Json, error: ErrorDetails) -> JsonPath:
    """Return the error's location without the labels that pydantic adds for a union."""
    path: list[str | int] = []
    for step in error["loc"]:
        in_list = isinstance(value, list) and isinstance(step, int) and step < len(value)
        if in_list or (isinstance(value, dict) and step in value):
            path.append(step)
            value = value[step]
    return tuple(path)


def _correct_type(document: Document, path: JsonPath, error: ErrorDetails) -> bool:
    """Give the scalar at `path` the type that the model wants. Return whether that was possible."""
    spelling = document.spelling(path)
    if not path or spelling is None:
        return False
    parent = value_at(document.value, *path[:-1])
    value, kind = parent[path[-1]], error["type"]
    if value is None and kind in ("dict_type", "model_type", "tuple_type"):
        parent[path[-1]] = [] if kind == "tuple_type" else {}
    elif kind == "string_type" and isinstance(value, int | float | None):
        if value is None and spelling and isinstance(parent, dict):
            return False
        parent[path[-1]] = spelling
    else:
        return False
    return True


def _explain(path: JsonPath, error: ErrorDetails, schema: JsonObject) -> tuple[str, str]:
    """Return the message and the fix. `schema` is the model's JSON Schema."""

    def schemas_at(path: JsonPath) -> Iterator[JsonObject]:
        return _schemas_at(schema, path, schema.get("$defs", {}))

    def description(path: JsonPath) -> str:
        return next((one["description"] for one in schemas_at(path) if "description" in one), "")

    kind, name = error["type"], f"`{dotted(path)}`" if path else "the file"
    if kind == "extra_forbidden":
        known = [key for one in schemas_at(path[:-1]) for key in one.get("properties", ())]
        where = f" in `{dotted(path[:-1])}`" if path[:-1] else ""
        return f"unknown key `{path[-1]}`{where}", nearest(str(path[-1]), known)
    if kind == "missing":
        key = error["loc"][-1]
        return f"{name} needs the key `{key}`", f"Add `{key}`. {description((*path, key))}".strip()
    if kind == "literal_error":
        *_, literal = schemas_at(path)
        known = [_typed(one) for one in literal.get("enum") or [literal["const"]]]
        given = _typed(error["input"])[:60] if isinstance(error["input"], str | int | float) else ""
        if given in known:
            return (
                f"{name} must be {'a number' if given.isdigit() else given}, not text",
                f"Write `{given}` without quotes.",
            )
        wrong = f", not `{given}`" if given else ""
        return f"{name} must be one of {', '.join(known)}{wrong}", nearest(given, known)
    if not path and error["input"] is None:
        return "the file is empty", description(())
    if kind in _EXPECTED:
        expected, fix = _EXPECTED[kind]
        return f"{name} must be {expected}", fix
    if kind in ("too_short", "string_too_short") and not error["input"]:
        return f"{name} is empty", f"Give it a value. {description(path)}".strip()
    cause = error["msg"].removeprefix("Value error, ").replace("Tuple", "The list")
    message = f"{name} is not valid: {cause[:1].lower()}{cause[1:]}"
    return message, f"Fix the value. {description(path)}".strip()


def _typed(value: Json) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _schemas_at(schema: Json, path: JsonPath, definitions: JsonObject) -> Iterator[JsonObject]:
    """Yield every part of a JSON Schema that describes the value at `path`, outermost first."""
    if not isinstance(schema, dict):
        return
    if path:
        members = schema.get("items") or schema.get("additionalProperties")
        inner = schema.get("properties", {}).get(path[0], members)
        yield from _schemas_at(inner, path[1:], definitions)
    else:
        yield schema
    referred = definitions.get(schema.get("$ref", "").rpartition("/")[2])
    for other in (referred, *schema.get("oneOf", ()), *schema.get("anyOf", ())):
        yield from _schemas_at(other, path, definitions)
