"""Finds the keys of a call's arguments that a lenient server might take for others.

Such a server matches keys to the fields that it knows, whatever their case. In a free-form map,
such as one of environment variables, `http_proxy` and `HTTP_PROXY` are simply two keys.
"""

from collections.abc import Iterable, Iterator
from itertools import chain

from checker.core.jsonvalue import Json, JsonObject, children, descendants, mapping_or_empty

_IN_PLACE = ("allOf", "anyOf", "oneOf", "not", "if", "then", "else")
_BY_KEY = ("dependentSchemas", "dependencies")
_REFERENCES = ("$ref", "$dynamicRef", "$recursiveRef")
_NAMING = ("properties", "required", "dependentRequired", *_BY_KEY)
_FOR_ANY_CHILD = (
    *("additionalProperties", "unevaluatedProperties", "additionalItems", "unevaluatedItems"),
    *("items", "prefixItems", "contains"),
)


def folded(key: str) -> str:
    return key.partition("\0")[0].upper().casefold()


class Spelling:
    """The keys that have a meaning at one place in a tool's arguments."""

    def __init__(self, schema: "_Schemas", rule: "_Schemas") -> None:
        self._schema, self._rule = schema, rule
        self._fields = schema.names()
        self._known = self._fields | rule.names()
        self._children: dict[str, Spelling] = {}

    @classmethod
    def of(cls, schemas: Iterable[Json], limits: Iterable[Json]) -> "Spelling":
        return cls(_Schemas(list(schemas)), _Schemas(list(limits)))

    def has_two_readings(self, value: Json) -> bool:
        """Return whether a key could be taken for another that has a meaning at its place.

        That is a key which the rule limits, or one of the tool's schema that is also given. A key
        that either names has only one reading.
        """
        if isinstance(value, dict) and (others := value.keys() - self._known):
            # A rule may also limit a field through a pattern, which another case would not match.
            meaningful = self._known if self._rule else self._fields & value.keys()
            if not set(map(folded, meaningful)).isdisjoint(map(folded, others)):
                return True
        for step, child in children(value) if self._schema or self._rule else ():
            if isinstance(child, dict | list) and self._below(step).has_two_readings(child):
                return True
        return False

    def _below(self, step: str | int) -> "Spelling":
        """The items of an array, and the values of keys that nothing names, share one."""
        key = step if isinstance(step, str) and step in self._known else ""
        if key not in self._children:
            self._children[key] = Spelling(self._schema.below(key), self._rule.below(key))
        return self._children[key]


class _Schemas:
    """The subschemas that may apply to one value. Past a reference, that is all of them."""

    def __init__(self, own: list[Json], roots: list[Json] | None = None) -> None:
        self._roots = own if roots is None else roots
        self._all = list(_in_place(own))
        self._is_any = any(keyword in schema for schema in self._all for keyword in _REFERENCES)
        if self._is_any:
            self._all = [part for _, part in descendants(self._roots) if isinstance(part, dict)]

    def __bool__(self) -> bool:
        return bool(self._all)

    def names(self) -> set[str]:
        lists = [schema.get(keyword) for schema in self._all for keyword in _NAMING]
        names = chain.from_iterable(names for names in lists if isinstance(names, dict | list))
        return {name for name in names if isinstance(name, str)}

    def below(self, key: str) -> "_Schemas":
        if self._is_any or not self._all:
            return self
        found: list[Json] = []
        for schema in self._all:
            found += [mapping_or_empty(schema.get("properties")).get(key)]
            found += mapping_or_empty(schema.get("patternProperties")).values()
            found += map(schema.get, _FOR_ANY_CHILD)
        return _Schemas(found, self._roots)


def _in_place(schema: Json) -> Iterator[JsonObject]:
    if isinstance(schema, list):
        for member in schema:
            yield from _in_place(member)
    elif isinstance(schema, dict):
        yield schema
        for keyword in schema.keys() & _IN_PLACE:
            yield from _in_place(schema[keyword])
        for keyword in schema.keys() & _BY_KEY:
            yield from _in_place(list(mapping_or_empty(schema[keyword]).values()))
