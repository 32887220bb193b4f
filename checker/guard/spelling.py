"""Finds the keys of a call's arguments that a lenient server might take for others.

Such a server matches keys to the fields that it knows, whatever their case. In a free-form map,
such as one of environment variables, `http_proxy` and `HTTP_PROXY` are simply two keys.
"""

from collections.abc import Iterable, Iterator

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


def has_two_readings(arguments: JsonObject, schemas: list[Json], limits: Iterable[Json]) -> bool:
    """Return whether a key could be taken for another that has a meaning at its place.

    That is a key which the rule limits, or one of the tool's schema that is also given. A key that
    either names has only one reading.
    """
    return _is_doubtful(arguments, _Schemas(schemas), _Schemas(list(limits)))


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
        lists = (schema.get(keyword) for schema in self._all for keyword in _NAMING)
        return {
            name
            for names in lists
            if isinstance(names, dict | list)
            for name in names
            if isinstance(name, str)
        }

    def below(self, step: str | int) -> "_Schemas":
        if self._is_any:
            return self
        found: list[Json] = []
        for schema in self._all:
            found += [mapping_or_empty(schema.get("properties")).get(str(step))]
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


def _is_doubtful(value: Json, schema: _Schemas, rule: _Schemas) -> bool:
    if not (schema or rule):
        return False
    if isinstance(value, dict):
        fields, limited = schema.names(), rule.names()
        if others := value.keys() - fields - limited:
            # A rule may also limit a field through a pattern, which another case would not match.
            meaningful = limited | (fields if rule else fields & value.keys())
            if not set(map(folded, meaningful)).isdisjoint(map(folded, others)):
                return True
    return any(
        _is_doubtful(child, schema.below(step), rule.below(step))
        for step, child in children(value)
        if isinstance(child, dict | list)
    )
