"""Works out whether an edit to a tool's input schema makes it accept more calls or fewer.

Each keyword is judged alone, and an edit gets no flag where that is not enough to tell. `$ref` is
not followed, and edits under `not` and `if` are not judged. When keywords move into or out of
`anyOf`, `oneOf` or `allOf`, only the accepted types are compared.
"""

import json
import math
from collections.abc import Callable
from typing import Literal, NamedTuple

from checker.control.diff.edits import unmatched
from checker.core.changes import ABSENT, Change, Edit
from checker.core.jsonvalue import Json, JsonPath, mapping_or_empty

Effect = Literal["looser", "tighter", "new-parameter"]

_MAPS = frozenset({"properties", "patternProperties", "$defs", "definitions"})
_SUBSCHEMAS = frozenset(
    {"items", "prefixItems", "additionalProperties", "allOf", "anyOf", "oneOf", "then", "else"}
)
_STRUCTURE = ("anyOf", "oneOf", "allOf", "$ref")
_ANY_TYPE = frozenset({"null", "boolean", "object", "array", "string", "number", "integer"})


class SchemaEdit(NamedTuple):
    path: JsonPath
    effect: Effect
    note: str


_Outcome = tuple[Effect, str] | None


class _KeywordEdit(NamedTuple):
    """An edit, with the keyword that it falls under and the schema that has that keyword."""

    edit: Edit
    schema_path: JsonPath
    keyword: str
    inside: JsonPath
    """The rest of the edit's path, after the keyword."""


def parameters(tool: Json) -> dict[str, Json]:
    return _at(tool, ("inputSchema", "properties"))


def schema_edits(change: Change) -> list[SchemaEdit]:
    if change.key.kind != "tool" or "inputSchema" not in change.fields:
        return []
    assert change.before and change.after
    before, after = change.before.value, change.after.value
    if isinstance(before, list) or isinstance(after, list):
        gone, come = unmatched(change.before.normal, change.after.normal)
        before, after = next(iter(gone), None), next(iter(come), None)
    found = []
    for edit in change.edits:
        if edit.path[:1] == ("inputSchema",) and (site := _site(edit)):
            old, new = _at(before, site.schema_path), _at(after, site.schema_path)
            if verdict := _judge(site, old, new):
                found.append(SchemaEdit(edit.path, *verdict))
    return found


def _site(edit: Edit) -> _KeywordEdit | None:
    path, at = edit.path, 1
    while at < len(path):
        keyword, inside = str(path[at]), path[at + 1 :]
        selects = keyword in _MAPS or (bool(inside) and isinstance(inside[0], int))
        step = 2 if selects else 1
        if (keyword not in _MAPS and keyword not in _SUBSCHEMAS) or len(inside) < step:
            return _KeywordEdit(edit, path[:at], keyword, inside)
        at += step
    return None


def _at(value: Json, path: JsonPath) -> dict[str, Json]:
    """Return the schema at `path`, or an empty one if there is none."""
    for step in path:
        try:
            value = value[step]
        except (LookupError, TypeError):
            return {}
    return mapping_or_empty(value)


def _judge(site: _KeywordEdit, old: dict[str, Json], new: dict[str, Json]) -> _Outcome:
    moved = [keyword for keyword in _STRUCTURE if (keyword in old) != (keyword in new)]
    if moved and len(site.schema_path) > 1:
        # Keywords have moved into or out of branches, so only the types can be compared.
        return _compare_types(_types(old), _types(new)) if site.keyword == moved[0] else None
    if site.keyword == "type":
        return _compare_types(_types(old), _types(new))
    if site.keyword == "enum" and not site.inside:
        return _enum(site)
    judge = _MEMBER_JUDGES.get(site.keyword) if site.inside else _JUDGES.get(site.keyword)
    return judge(site) if judge and len(site.inside) < 2 else None


def _types(schema: Json) -> frozenset[str] | None:
    """Return the types that a schema accepts, or None if that cannot be read from it directly."""
    if not isinstance(schema, dict) or "$ref" in schema or "allOf" in schema:
        return None
    branches = schema.get("anyOf", schema.get("oneOf"))
    if "type" not in schema and isinstance(branches, list):
        each = [_types(branch) for branch in branches]
        return None if None in each else frozenset(name for one in each for name in one or ())
    named = schema.get("type", list(_ANY_TYPE))
    types = frozenset(map(str, named if isinstance(named, list) else [named]))
    return types | {"integer"} if "number" in types else types


def _compare_types(old: frozenset[str] | None, new: frozenset[str] | None) -> _Outcome:
    if old is None or new is None or old == new:
        return None
    return ("looser", "accepts more types") if old < new else ("tighter", "refuses a type")


def _enum(site: _KeywordEdit) -> _Outcome:
    edit = site.edit
    if isinstance(edit.old, list) or isinstance(edit.new, list):
        return _by_presence(site)
    if edit.old is ABSENT:
        return "looser", f"now accepts {_shown(edit.new)}"
    return ("tighter", f"now refuses {_shown(edit.old)}") if edit.new is ABSENT else None


def _shown(member: Json) -> str:
    """Quote a member for a note. Edits to one list share a path, so the note must name it."""
    return json.dumps(member, ensure_ascii=False)


def _by_presence(site: _KeywordEdit) -> _Outcome:
    """Judge a keyword that can only restrict, by whether it was added, removed or changed."""
    if site.edit.new is ABSENT:
        return "looser", "a limit was removed"
    return "tighter", "a limit was added" if site.edit.old is ABSENT else "a limit was changed"


def _required(site: _KeywordEdit) -> _Outcome:
    if isinstance(site.edit.new, str) and site.edit.old is ABSENT:
        return "tighter", f"now requires {_shown(site.edit.new)}"
    if isinstance(site.edit.old, str) and site.edit.new is ABSENT:
        return "looser", f"no longer requires {_shown(site.edit.old)}"
    return None


def _bound(unset: float, loosens_upward: bool) -> Callable[[_KeywordEdit], _Outcome]:
    def judge(site: _KeywordEdit) -> _Outcome:
        old, new = (unset if side is ABSENT else side for side in site.edit[1:])
        if type(old) not in (int, float) or type(new) not in (int, float) or old == new:
            return None
        wider = (new > old) == loosens_upward
        return ("looser", "a wider limit") if wider else ("tighter", "a narrower limit")

    return judge


def _openness(site: _KeywordEdit) -> _Outcome:
    """Judge a subschema. `false` accepts least, and `true`, `{}` or no subschema accept most."""
    old, new = (
        0 if side is False else 2 if side is True or side is ABSENT or side == {} else 1
        for side in site.edit[1:]
    )
    if old == new:
        return None
    what = "items" if site.keyword == "items" else "undeclared parameters"
    return ("looser", f"accepts more {what}") if new > old else ("tighter", f"restricts {what}")


def _unique(site: _KeywordEdit) -> _Outcome:
    if site.edit.new is True:
        return "tighter", "refuses duplicate items"
    return ("looser", "accepts duplicate items") if site.edit.old is True else None


def _parameter(site: _KeywordEdit) -> _Outcome:
    if site.edit.old is ABSENT:
        return "new-parameter", "new parameter"
    return ("tighter", "parameter removed") if site.edit.new is ABSENT else None


def _branch(site: _KeywordEdit) -> _Outcome:
    if ABSENT not in site.edit[1:]:
        return None
    wider = (site.edit.old is ABSENT) != (site.keyword == "allOf")
    return (
        ("looser", "accepts more kinds of value")
        if wider
        else ("tighter", "accepts fewer kinds of value")
    )


_JUDGES: dict[str, Callable[[_KeywordEdit], _Outcome]] = {
    "required": _required,
    "uniqueItems": _unique,
    **dict.fromkeys(("additionalProperties", "items"), _openness),
    **dict.fromkeys(("const", "pattern", "multipleOf", "anyOf", "oneOf", "allOf"), _by_presence),
    **dict.fromkeys(("minimum", "exclusiveMinimum"), _bound(-math.inf, False)),
    **dict.fromkeys(("minLength", "minItems", "minProperties"), _bound(0, False)),
    **dict.fromkeys(
        ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties"),
        _bound(math.inf, True),
    ),
}
_MEMBER_JUDGES: dict[str, Callable[[_KeywordEdit], _Outcome]] = {
    "properties": _parameter,
    **dict.fromkeys(("anyOf", "oneOf", "allOf"), _branch),
}
