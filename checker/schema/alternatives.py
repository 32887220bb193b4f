"""Rewrites a JSON Schema as a list of alternatives that have no `$ref` and no branches."""

from collections.abc import Iterator
from itertools import combinations

from checker.core.digest import SCHEMA_MAPS, SUBSCHEMAS, canonical
from checker.core.jsonvalue import Json, JsonObject, resolve_reference

COMBINING = ("$ref", "allOf", "anyOf", "oneOf")
FAMILIES = (
    frozenset({"items", "prefixItems", "additionalItems"}),
    frozenset({"if", "then", "else"}),
    frozenset({"contains", "minContains", "maxContains"}),
)
"""Keywords that change each other's meaning when they stand in one schema."""

_ANNOTATIONS = frozenset(
    {"title", "description", "markdownDescription", "$comment", "$schema", "default", "deprecated"}
    | {"example", "examples", "enumNames", "enumDescriptions", "readOnly", "writeOnly"}
)
_DEFINITIONS = ("$defs", "definitions")
_TYPES = ("object", "array", "string", "number", "integer", "boolean", "null")
_MOST_ALTERNATIVES = 256


class UnprovenError(Exception):
    """The schema uses this keyword in a way that the comparison does not follow."""

    def __init__(self, keyword: str) -> None:
        self.keyword = keyword


class SchemaDocument:
    """A whole schema, without the keywords that only describe it."""

    def __init__(self, schema: Json) -> None:
        self.keywords: set[str] = set()
        self.root = self._bare(schema)

    def _bare(self, schema: Json) -> Json:
        if isinstance(schema, list):
            return [self._bare(member) for member in schema]
        if not isinstance(schema, dict):
            return schema
        bare = {key: value for key, value in schema.items() if key not in _ANNOTATIONS}
        self.keywords.update(bare)
        for key, value in bare.items():
            if key in SUBSCHEMAS:
                self.keywords.update(["prefixItems"] * (key == "items" and type(value) is list))
                bare[key] = self._bare(value)
            elif key in SCHEMA_MAPS and isinstance(value, dict):
                bare[key] = {name: self._bare(member) for name, member in value.items()}
        return bare

    def spelling(self, schema: Json) -> str:
        """Return a text that is equal for two schemas if they and all they refer to are equal."""
        reached: JsonObject = {}
        pending = list(_references(schema))
        for reference in pending:
            if reference not in reached:
                # An anchor could be anywhere, so it stands for the whole document.
                is_anchor = reference.startswith("#") and not reference.startswith("#/")
                reached[reference] = (
                    self.root if is_anchor else resolve_reference(self.root, reference)
                )
                pending += _references(reached[reference])
        return canonical([schema, reached])

    def alternatives(self, schema: Json, *, exact: bool) -> list[JsonObject]:
        """A value fits `schema` if it fits one of these. Unless `exact`, they may accept more."""
        if isinstance(schema, bool):
            return [{}] * schema
        if not isinstance(schema, dict):
            raise UnprovenError("schema")
        found = [{k: v for k, v in schema.items() if k not in (*COMBINING, *_DEFINITIONS)}]
        for keyword in (keyword for keyword in COMBINING if keyword in schema):
            members = (
                [resolve_reference(self.root, schema["$ref"])]
                if keyword == "$ref"
                else schema[keyword]
            )
            if not isinstance(members, list) or None in members:
                raise UnprovenError(keyword)
            parts = [self.alternatives(member, exact=exact) for member in members]
            if keyword == "oneOf" and exact and not _are_disjoint(parts):
                raise UnprovenError(keyword)
            if keyword in ("anyOf", "oneOf"):
                parts = [[one for part in parts for one in part]]
            for part in parts:
                if len(found) * len(part) > _MOST_ALTERNATIVES:
                    raise UnprovenError(keyword)
                found = [_both(one, other, keyword) for one in found for other in part]
        return found


def types_of(schema: JsonObject) -> list[str]:
    named = schema.get("type", list(_TYPES))
    names = named if isinstance(named, list) else [named]
    if not all(name in _TYPES for name in names):
        raise UnprovenError("type")
    return [name for name in _TYPES if name in names or (name == "integer" and "number" in names)]


def listed_values(schema: Json) -> list[Json] | None:
    """Return the only values that the schema can accept, if it lists them."""
    if not isinstance(schema, dict) or schema.keys().isdisjoint(("const", "enum")):
        return None
    return [schema["const"]] if "const" in schema else typed(schema, "enum", [])


def typed(schema: JsonObject, keyword: str, default: Json) -> Json:
    """Return the keyword's value, which has to be of the same type as its default."""
    value = schema.get(keyword, default)
    if type(value) is not type(default):
        raise UnprovenError(keyword)
    return value


def _references(value: Json) -> Iterator[str]:
    pending = [value]
    for one in pending:
        if isinstance(one, dict):
            named = (one.get(key) for key in ("$ref", "$dynamicRef", "$recursiveRef"))
            yield from (reference for reference in named if isinstance(reference, str))
            pending += one.values()
        elif isinstance(one, list):
            pending += one


def _both(one: JsonObject, other: JsonObject, keyword: str) -> JsonObject:
    """Return one schema for the values that fit both."""
    if any(family & one.keys() and family & other.keys() for family in FAMILIES):
        raise UnprovenError(keyword)
    for closed, added in ((one, other), (other, one)):
        names = typed(added, "properties", {}).keys() - typed(closed, "properties", {}).keys()
        if "additionalProperties" in closed and (names or "patternProperties" in added):
            raise UnprovenError(keyword)
    merged = one | other
    for key in one.keys() & other.keys():
        if key == "type":
            merged[key] = [name for name in types_of(one) if name in types_of(other)]
        elif key == "required":
            merged[key] = typed(one, key, []) + typed(other, key, [])
        elif key == "properties":
            shared = one[key].keys() & other[key].keys()
            both = {name: {"allOf": [one[key][name], other[key][name]]} for name in shared}
            merged[key] = one[key] | other[key] | both
        elif canonical(one[key]) != canonical(other[key]):
            raise UnprovenError(keyword)
    return merged


def _are_disjoint(branches: list[list[JsonObject]]) -> bool:
    """`oneOf` refuses a value that fits two branches, so only then is it the same as `anyOf`."""
    pairs = ((a, b) for one, other in combinations(branches, 2) for a in one for b in other)
    return all(_exclude_each_other(*pair) for pair in pairs)


def _exclude_each_other(one: JsonObject, other: JsonObject) -> bool:
    shared = set(types_of(one)) & set(types_of(other))
    if not shared or _list_other_values(one, other):
        return True
    ours, theirs = (typed(side, "properties", {}) for side in (one, other))
    required = map(str, typed(one, "required", []) + typed(other, "required", []))
    tags = ((ours.get(name), theirs.get(name)) for name in required)
    return shared == {"object"} and any(_list_other_values(*pair) for pair in tags)


def _list_other_values(one: Json, other: Json) -> bool:
    ours, theirs = listed_values(one), listed_values(other)
    if ours is None or theirs is None:
        return False
    return set(map(canonical, ours)).isdisjoint(map(canonical, theirs))
