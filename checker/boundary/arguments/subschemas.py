"""Reads the parts of a JSON Schema, and unfolds `anyOf`, `if`, `not` and `$ref` into plain lists.

Each list is one way to satisfy the schema. It only guides the guessing: a value that is built from
it is still checked against the schema itself.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from checker.core.jsonvalue import Json, JsonObject, resolve_reference
from checker.schema.budget import Budget

NUMBER = (int, float)

Path = tuple[str | None, ...]
"""Leads to a value in a call. A step is a property's name, or None for an array's items."""

_OPPOSITES = {
    "maximum": ("exclusiveMinimum", 0),
    "minimum": ("exclusiveMaximum", 0),
    "exclusiveMaximum": ("minimum", 0),
    "exclusiveMinimum": ("maximum", 0),
    "maxLength": ("minLength", 1),
    "minLength": ("maxLength", -1),
    "maxItems": ("minItems", 1),
    "minItems": ("maxItems", -1),
    "maxProperties": ("minProperties", 1),
}


class Subschema(NamedTuple):
    """A schema, possibly malformed, together with the document that it is part of."""

    schema: Json
    root: Json
    """The document that its `$ref`s point into."""

    def get(self, keyword: str, *types: type) -> Any:
        """Return the keyword's value, or None if it is missing or not of one of these types."""
        value = self.schema.get(keyword) if isinstance(self.schema, dict) else None
        return value if type(value) in types else None

    def child(self, schema: Json) -> "Subschema":
        return Subschema(schema, self.root)

    def under(self, keyword: str) -> list["Subschema"]:
        """Return the keyword's subschemas, whether it holds one or a list of them."""
        value = self.get(keyword, dict, bool, list)
        if value is None:
            return []
        return [self.child(one) for one in (value if isinstance(value, list) else [value])]

    def negated(self) -> "Subschema":
        return self.child({"not": self.schema})


def whole(schema: Json) -> Subschema:
    """Wrap a complete schema. None stands for no schema, which any value fits."""
    return Subschema(True if schema is None else schema, schema)


def properties_of(schema: Json) -> JsonObject:
    """Return a schema's `properties`, or none if they are missing or malformed."""
    return whole(schema).get("properties", dict) or {}


def every(parts: list[Subschema], keyword: str, *types: type) -> list[Any]:
    """Collect the keyword's value from each subschema in which it has one of these types."""
    return [value for part in parts if (value := part.get(keyword, *types)) is not None]


def unfold(parts: list[Subschema], budget: Budget) -> Iterator[list[Subschema]]:
    """Yield each way to satisfy all of `parts`, as a list of subschemas that must all hold."""
    stack: list[tuple[list[Subschema], list[Subschema], list[list[list[Subschema]]]]] = [
        ([], parts, [])
    ]
    while stack:
        plain, pending, choices = stack.pop()
        plain, pending = list(plain), list(pending)
        budget.spend(1 + (len(plain) + len(choices)) // 16)
        for part in pending:
            budget.spend()
            if not any(part.schema is seen.schema for seen in plain):
                plain.append(part)
                budget.spend(len(plain) // 16)
                pending += [*referred(part), *part.under("allOf")]
                choices = [*choices, *_choices(part)]
        if any(part.schema is False for part in plain):
            continue
        if choices:
            budget.spend(len(choices[0]) // 4)
            stack += [(plain, option, choices[1:]) for option in reversed(choices[0])]
        else:
            yield plain


def _choices(part: Subschema) -> Iterator[list[list[Subschema]]]:
    """For each keyword that offers a choice, yield its options."""
    for keyword in ("anyOf", "oneOf"):
        if options := part.under(keyword):
            yield [[one] for one in sorted(options, key=lambda o: o.get("type", str) == "null")]
    for test in part.under("if"):
        yield [[*part.under("else")], [test, *part.under("then")], [test.negated()]]
    for negated in part.under("not"):
        yield [*_ways_to_break(negated), []]


def _ways_to_break(part: Subschema) -> Iterator[list[Subschema]]:
    """Yield lists of conditions under which a value does not fit `part`."""
    for keyword, (opposite, step) in _OPPOSITES.items():
        if (bound := part.get(keyword, *NUMBER)) is not None:
            yield [part.child({opposite: bound + step})]
    for name, schema in properties_of(part.schema).items():
        yield [part.child({"required": [name], "properties": {name: {"not": schema}}})]
    if (items := part.get("items", dict)) is not None:
        yield [part.child({"minItems": 1, "items": {"not": items}})]
    for one in (*referred(part), *part.under("allOf")):
        yield [one.negated()]
    if options := part.under("anyOf") or part.under("oneOf"):
        yield [one.negated() for one in options]
    for test in part.under("if"):
        yield from ([test, then.negated()] for then in part.under("then"))
        yield from ([test.negated(), other.negated()] for other in part.under("else"))
    if inner := part.under("not"):
        yield inner


def referred(part: Subschema) -> list[Subschema]:
    """Return the target of a `$ref` that is a JSON pointer into the same document, if any."""
    found = resolve_reference(part.root, part.get("$ref", str))
    return [] if found is None else [part.child(found)]
