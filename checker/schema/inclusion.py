"""Tries to show that every value which fits one JSON Schema, the narrow one, fits a wide one too.

`is_within` asks just that, of argument rules. `misfits` also serves a tool's schemas. For its input
the old schema is the narrow one, and for its output the new one. That comparison differs in two
ways, since it is about callers. A property that is no longer declared is a misfit even if it is
still tolerated. And callers are taken to send only the parameters that are declared, so a new
optional one is safe, except in an object that takes any key.
"""

import math
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from checker.core.digest import canonical
from checker.core.jsonvalue import Json, JsonObject, JsonSchema, descendants
from checker.schema.alternatives import (
    COMBINING,
    FAMILIES,
    SchemaDocument,
    UnprovenError,
    listed_values,
    typed,
    types_of,
)
from checker.schema.validator import fits

_MOST_STEPS = 50_000
_NUMBERS = ("minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum", "multipleOf", "format")
_KEYWORDS = {
    "object": (
        *("properties", "required", "additionalProperties", "patternProperties", "propertyNames"),
        *("minProperties", "maxProperties", "dependencies", "dependentRequired"),
        *("dependentSchemas", "unevaluatedProperties"),
    ),
    "array": (
        *("items", "prefixItems", "additionalItems", "minItems", "maxItems", "uniqueItems"),
        *("contains", "minContains", "maxContains", "unevaluatedItems"),
    ),
    "string": ("minLength", "maxLength", "pattern", "format"),
    "number": _NUMBERS,
    "integer": _NUMBERS,
}
"""The keywords that limit the values of each type."""
_OF_ANY_TYPE = ("const", "enum", "not", "if", "then", "else")
_KNOWN = frozenset({"type", *_OF_ANY_TYPE}.union(*_KEYWORDS.values()))
_PLAIN_LIMITS = ("const", "enum", "pattern", "format", "multipleOf", "uniqueItems")
_UNEVALUATED = frozenset({"unevaluatedProperties", "unevaluatedItems"})
_BY_DIALECT = _UNEVALUATED | {"prefixItems", "dependencies", "minContains", "maxContains"}
_BY_DIALECT |= {"dependentRequired", "dependentSchemas"}
"""The keywords that one version of JSON Schema enforces and another ignores."""

_TO_A_DEFINITION = re.compile(r"#/(?:\$defs|definitions)/[\w.-]+").fullmatch

_Names = tuple[str, ...]
Use = Literal["rule", "input", "output"]


class Misfit(NamedTuple):
    path: _Names
    """The names of the properties that lead to it. `[]` is a list's item and `*` any other key."""
    kind: Literal["removed", "required", "limit", "unproven"]
    keyword: str = ""


def is_within(narrow: JsonSchema, wide: JsonSchema) -> bool:
    """Return whether it is certain that each value which fits `narrow` fits `wide`."""
    if canonical(narrow) == canonical(wide):
        return True
    return _is_plain(narrow) and _is_plain(wide) and not misfits(narrow, wide, "rule")


def _is_plain(schema: JsonSchema) -> bool:
    """Whether no keyword can change what another means, or bring in a part that is not compared.

    A dialect, an `$id` or a `$ref` to an unusual place could make a limit look as if it applied.
    """
    known = _KNOWN.union(COMBINING, ("$defs", "definitions")) - _UNEVALUATED
    return SchemaDocument(schema).keywords <= known and all(
        at[-1] != "$schema" and (at[-1] != "$ref" or _TO_A_DEFINITION(str(value)))
        for at, value in descendants(schema)
    )


def misfits(narrow: Json, wide: Json, use: Use) -> list[Misfit]:
    """Return the places where a value may fit `narrow` and not `wide`. If none, it cannot."""
    if canonical(narrow) == canonical(wide):
        return []
    try:
        sides = SchemaDocument(narrow), SchemaDocument(wide)
        if _dialect(narrow) != _dialect(wide) and any(_BY_DIALECT & s.keywords for s in sides):
            return [Misfit((), "unproven", "$schema")]
        return _Inclusion(*sides, use).of(sides[0].root, sides[1].root, ())
    except RecursionError:
        return [Misfit((), "unproven", "$ref")]


def _dialect(schema: Json) -> str:
    named = schema.get("$schema") if isinstance(schema, dict) else None
    return str(named or "json-schema.org/draft/2020-12/schema").rpartition("//")[2].rstrip("#")


class _Inclusion:
    def __init__(self, narrow: SchemaDocument, wide: SchemaDocument, use: Use) -> None:
        self._narrow, self._wide, self._use = narrow, wide, use
        self._open: set[str] = set()
        """The pairs that are being compared. If a `$ref` leads back to one, it is taken to fit."""
        self._steps = 0

    def of(self, narrow: Json, wide: Json, path: _Names) -> list[Misfit]:
        self._steps += 1
        if self._steps > _MOST_STEPS:
            return [Misfit((), "unproven", "$ref")]
        pair = canonical([narrow, wide])
        if pair in self._open or self._same(narrow, wide):
            return []
        self._open.add(pair)
        try:
            return list(dict.fromkeys(self._of_alternatives(narrow, wide, path)))
        except UnprovenError as error:
            return [Misfit(path, "unproven", error.keyword)]
        finally:
            self._open.remove(pair)

    def _same(self, narrow: Json, wide: Json) -> bool:
        return narrow == wide and self._narrow.spelling(narrow) == self._wide.spelling(wide)

    def _of_alternatives(self, narrow: Json, wide: Json, path: _Names) -> Iterator[Misfit]:
        """Each kind of value that the narrow schema has must fit one alternative of the wide."""
        if isinstance(narrow, dict) and isinstance(wide, dict):
            shared = (k for k in COMBINING if k in narrow and k in wide)
            met = [k for k in shared if self._same({k: narrow[k]}, {k: wide[k]})]
            narrow, wide = ({k: side[k] for k in side if k not in met} for side in (narrow, wide))
        choices = self._wide.alternatives(wide, exact=True)
        for one in self._narrow.alternatives(narrow, exact=False):
            values = listed_values(one)
            for value in values or ():
                if fits(value, one, self._narrow.root) is not False:
                    tried = [self._of_value(value, one, choice, path) for choice in choices]
                    yield from min(tried, key=len, default=[Misfit(path, "limit", "type")])
            for name in types_of(one) if values is None else ():
                typed_alike = [choice for choice in choices if name in types_of(choice)]
                tried = [list(self._of_type(name, one, choice, path)) for choice in typed_alike]
                yield from min(tried, key=len, default=[Misfit(path, "limit", "type")])

    def _of_value(
        self, value: Json, narrow: JsonObject, wide: JsonObject, path: _Names
    ) -> list[Misfit]:
        if fits(value, wide, self._wide.root):
            return list(self._unknown_keywords(narrow, wide, path))
        refusing = (key for key in wide if not fits(value, {key: wide[key]}, self._wide.root))
        return [Misfit(path, "limit", next(refusing, "enum"))]

    def _unknown_keywords(
        self, narrow: JsonObject, wide: JsonObject, path: _Names
    ) -> Iterator[Misfit]:
        for keyword in sorted((narrow.keys() | wide.keys()) - _KNOWN):
            if not self._same(narrow.get(keyword), wide.get(keyword)):
                yield Misfit(path, "unproven", keyword)

    def _of_type(
        self, name: str, narrow: JsonObject, wide: JsonObject, path: _Names
    ) -> Iterator[Misfit]:
        yield from self._unknown_keywords(narrow, wide, path)
        if name == "object":
            yield from self._of_properties(narrow, wide, path)
        for keyword in (*_KEYWORDS.get(name, ()), *_OF_ANY_TYPE):
            if keyword in wide:
                yield from self._of_keyword(keyword, narrow, wide, path)

    def _of_keyword(
        self, keyword: str, narrow: JsonObject, wide: JsonObject, path: _Names
    ) -> Iterator[Misfit]:
        family = next((family for family in FAMILIES if keyword in family), {keyword})
        ours, theirs = ({k: side[k] for k in family if k in side} for side in (narrow, wide))
        if keyword in _UNEVALUATED:
            yield Misfit(path, "unproven", keyword)
        elif keyword in ("properties", "additionalProperties") or self._same(ours, theirs):
            return
        elif keyword == "required":
            had = typed(narrow, keyword, [])
            new = (str(name) for name in typed(wide, keyword, []) if name not in had)
            yield from (Misfit((*path, name), "required") for name in new)
        elif {*ours, *theirs} == {"items"}:
            yield from self.of(narrow.get(keyword, True), wide[keyword], (*path, "[]"))
        elif keyword == "propertyNames":
            names = {"type": "string", "allOf": [narrow.get(keyword, True)]}
            yield from [Misfit(path, "limit", keyword)] * bool(self.of(names, wide[keyword], path))
        elif keyword in _PLAIN_LIMITS or (len(family) == 1 and _is_bound(keyword)):
            yield from [Misfit(path, "limit", keyword)] * (not _is_met(keyword, narrow, wide))
        else:
            yield Misfit(path, "unproven", keyword)

    def _of_properties(
        self, narrow: JsonObject, wide: JsonObject, path: _Names
    ) -> Iterator[Misfit]:
        ours, theirs = (typed(side, "properties", {}) for side in (narrow, wide))
        our_rest, their_rest = (side.get("additionalProperties", True) for side in (narrow, wide))
        if "patternProperties" in narrow and "patternProperties" not in wide:
            our_rest = True
        is_rule = self._use == "rule"
        takes_any_key = is_rule or our_rest not in (True, False, {}) or (path and not ours)
        for name in {**ours, **theirs}:
            at = (*path, name)
            if name in ours and name in theirs:
                yield from self.of(ours[name], theirs[name], at)
            elif not is_rule and (name in ours) == (self._use == "input"):
                yield Misfit(at, "removed")
            elif "patternProperties" in narrow or "patternProperties" in wide:
                yield Misfit(at, "unproven", "patternProperties")
            elif name in ours and their_rest is False:
                yield Misfit(path, "limit", "additionalProperties")
            elif name in ours:
                yield from self.of(ours[name], their_rest, at)
            elif takes_any_key:
                yield from self.of(our_rest, theirs[name], at)
        if their_rest is False and our_rest is not False:
            yield Misfit(path, "limit", "additionalProperties")
        else:
            yield from self.of(our_rest, their_rest, (*path, "*"))


def _is_bound(keyword: str) -> bool:
    return keyword.startswith(("min", "max", "exclusive"))


def _is_met(keyword: str, narrow: JsonObject, wide: JsonObject) -> bool:
    """Whether the narrow schema's limits imply this one, although it is not among them."""
    limit = wide[keyword]
    if keyword == "uniqueItems":
        return limit is False
    if keyword == "multipleOf":
        step = narrow.get(keyword)
        return type(step) is type(limit) is int and limit > 0 and step % limit == 0
    if not _is_bound(keyword) or type(limit) not in (int, float):
        return False
    sign = 1 if "min" in keyword.lower() else -1
    related = [keyword]
    if keyword in _NUMBERS:
        related = list(_NUMBERS[:2] if sign == 1 else _NUMBERS[2:4])
    unset = 0 if sign == 1 and keyword not in _NUMBERS else -math.inf
    stated = [name for name in related if type(narrow.get(name)) in (int, float)]
    bounds = [(sign * narrow[name], name.startswith("exclusive")) for name in stated]
    return bool(max(bounds, default=(unset, False)) >= (sign * limit, "exclusive" in keyword))
