"""Generates values that fit several schemas at once.

Each value is guessed from the schemas' keywords and then checked by jsonschema, so a wrong guess
costs time but is never returned.
"""

import contextlib
import copy
import itertools
import json
from collections.abc import Iterator

from checker.boundary.arguments import scalars
from checker.boundary.arguments.subschemas import (
    NUMBER,
    Subschema,
    every,
    properties_of,
    unfold,
    whole,
)
from checker.core.jsonvalue import Json, JsonObject
from checker.schema.budget import Budget, UndecidedError
from checker.schema.patterns import matches
from checker.schema.validator import is_valid

DEPTH = 24
VARIANTS = 4
"""How many values to try for each member, when an object or array does not fit at once."""

_TYPES = ("string", "integer", "number", "boolean", "object", "array", "null")
_KEYWORDS_OF_TYPE = {
    "object": ("properties", "required", "minProperties"),
    "array": ("items", "prefixItems", "minItems", "maxItems", "contains"),
    "number": ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
}


def first_fitting(*attempts: list[Subschema]) -> JsonObject | None:
    """Return an object that fits all schemas of one attempt, trying the attempts in order."""
    for parts in attempts:
        with contextlib.suppress(UndecidedError):
            for found in ValueGenerator().values([whole({"type": "object"}), *parts]):
                return dict(copy.deepcopy(found))
    return None


class ValueGenerator:
    """One search for values. It raises `UndecidedError` when its budget is used up."""

    def __init__(self) -> None:
        self._budget = Budget()

    def values(self, parts: list[Subschema], name: str = "", depth: int = 0) -> Iterator[Json]:
        """Yield distinct values that fit, simplest first. `name` is the property they are for."""
        if depth > DEPTH:
            return
        seen: set[str] = set()
        for plain in unfold(parts, self._budget):
            for guess in self._guesses(plain, name, depth + 1):
                text = json.dumps(guess)
                self._budget.spend(1 + len(text) // 256)
                if text not in seen:
                    seen.add(text)
                    if self._fits(guess, parts):
                        yield guess

    def _fits(self, value: Json, parts: list[Subschema]) -> bool:
        try:
            return all(is_valid(value, part.schema, part.root, self._budget) for part in parts)
        except UndecidedError:
            return False

    def _guesses(self, parts: list[Subschema], name: str, depth: int) -> Iterator[Json]:
        fixed = [
            [p.schema["const"]] for p in parts if type(p.schema) is dict and "const" in p.schema
        ]
        if listed := fixed or every(parts, "enum", list):
            yield from sorted(min(listed, key=len), key=lambda one: one is None)
            return
        for kind in _types(parts):
            if kind == "object":
                yield from self._objects(parts, depth)
            elif kind == "array":
                yield from self._arrays(parts, name, depth)
            elif kind == "string":
                yield from scalars.strings(parts, name, self._budget)
            elif kind in ("integer", "number"):
                yield from scalars.numbers(parts, whole=kind == "integer")
            else:
                yield from (False, True) if kind == "boolean" else (None,)

    def _objects(self, parts: list[Subschema], depth: int) -> Iterator[JsonObject]:
        required = [n for names in every(parts, "required", list) for n in names if type(n) is str]
        base = self._with({}, required, parts, depth)
        if base is None:
            return
        declared = [name for names in every(parts, "properties", dict) for name in names]
        names = list(dict.fromkeys([*declared, *base]))
        fewest = max([0, *every(parts, "minProperties", *NUMBER)])
        for name in itertools.chain(names, self._new_names(parts, depth)):
            if len(base) >= fewest:
                break
            base = self._with(base, [name], parts, depth) or base
        yield base
        for name in itertools.chain(names, itertools.islice(self._new_names(parts, depth), 1)):
            for value in itertools.islice(self._members(parts, name, depth), VARIANTS):
                yield self._with(base | {name: value}, [name], parts, depth) or base

    def _with(
        self, base: JsonObject, names: list[str], parts: list[Subschema], depth: int
    ) -> JsonObject | None:
        """Add these members and those they depend on. Return None if one has no value."""
        built, pending = dict(base), list(dict.fromkeys(names))
        needs = every(parts, "dependentRequired", dict) + every(parts, "dependencies", dict)
        for name in pending:
            if name not in built:
                first = list(itertools.islice(self._members(parts, name, depth), 1))
                if not first:
                    return None
                built[name] = first[0]
            for needed in (need[name] for need in needs if isinstance(need.get(name), list)):
                pending += [one for one in needed if type(one) is str and one not in built]
            self._budget.spend()
        return built

    def _new_names(self, parts: list[Subschema], depth: int) -> Iterator[str]:
        """Yield names for properties that the schemas allow but do not declare."""
        naming = [Subschema({"type": "string"}, None)]
        naming += [one for part in parts for one in part.under("propertyNames")]
        for patterns in every(parts, "patternProperties", dict):
            for pattern in patterns:
                matching = self.values([*naming, Subschema({"pattern": pattern}, None)], "", depth)
                yield from itertools.islice(matching, VARIANTS)
        yield from self.values(naming, "", depth)

    def _members(self, parts: list[Subschema], name: str, depth: int) -> Iterator[Json]:
        """Yield values for the property `name`."""
        wanted: list[Subschema] = []
        for part in parts:
            declared = properties_of(part.schema)
            own = [declared[name]] if name in declared else []
            patterns = part.get("patternProperties", dict) or {}
            own += [patterns[one] for one in patterns if matches(one, name, self._budget)]
            wanted += map(part.child, own) if own else part.under("additionalProperties")
        return self.values(wanted, name, depth)

    def _arrays(self, parts: list[Subschema], name: str, depth: int) -> Iterator[list[Json]]:
        placed = every(parts, "prefixItems", list) + every(parts, "items", list)
        fewest = int(
            max([0, *every(parts, "minItems", *NUMBER), *every(parts, "minContains", int)])
        )
        # One item is more natural than none, but a list that holds its own kind has to end.
        usual = max(
            fewest, *map(len, placed), int(depth < 5), int(bool(every(parts, "contains", dict)))
        )
        for length in dict.fromkeys([usual, fewest, usual + 1]):
            for variant in range(VARIANTS if length else 1):
                items = self._items(parts, length, variant, name.removesuffix("s"), depth)
                if items is None:
                    break
                yield items

    def _items(
        self, parts: list[Subschema], length: int, variant: int, name: str, depth: int
    ) -> list[Json] | None:
        unique = any(every(parts, "uniqueItems", bool))
        items: list[Json] = []
        for index in range(length):
            wanted = [one for part in parts for one in _item_parts(part, index)]
            fresh = (v for v in self.values(wanted, name, depth) if not unique or v not in items)
            chosen = list(itertools.islice(fresh, variant + 1))
            if not chosen or (len(chosen) <= variant and length == 1):
                return None
            items.append(chosen[-1])
        return items


def _item_parts(part: Subschema, index: int) -> list[Subschema]:
    is_old_tuple = part.get("items", list) is not None
    placed = part.under("items" if is_old_tuple else "prefixItems")
    own = placed[index : index + 1] or part.under("additionalItems" if is_old_tuple else "items")
    contained = part.under("contains") if index < (part.get("minContains", int) or 1) else []
    return own + contained


def _types(parts: list[Subschema]) -> list[str]:
    """List the types that all schemas allow. Types that a keyword applies to come first."""
    kinds = list(_TYPES)
    for stated in every(parts, "type", str, list):
        named = [stated] if isinstance(stated, str) else stated
        kinds = [k for k in kinds if k in named or (k == "integer" and "number" in named)]

    def has_keyword(kind: str) -> bool:
        keywords = _KEYWORDS_OF_TYPE.get("number" if kind == "integer" else kind, ())
        return any(every(parts, keyword, dict, list, *NUMBER) for keyword in keywords)

    return sorted(kinds, key=lambda kind: not has_keyword(kind))
