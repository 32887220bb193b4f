"""Finds the edits in an item: each place that differs, with its old and new value.

- `true` against `1` is an edit, but `1` against `1.0` is not.
- `required`, `enum`, `type` and the config's lists of names are compared as sets, so their edits
  are members that were added or removed.
- Other lists are aligned with deepdiff, so that an insertion does not shift what follows. If more
  than 200 members lie between the first and the last difference, the whole list is one edit.
- A server may list one name several times. If one of those definitions changed, it is compared with
  its successor. Otherwise whole definitions are shown as added and removed.
"""

import json
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

from checker.core.changes import ABSENT, Edit
from checker.core.digest import canonical
from checker.core.items import LIST_KINDS, Kind
from checker.core.jsonvalue import Json, JsonObject, JsonPath
from checker.core.text import shared_ends

_SET_KEYS = frozenset({"required", "enum", "type"})
_SEQUENCE_KEYS = frozenset({"args", "command", "gateway", "rules"})
_EMPTY_BY_DEFAULT: dict[str | int, type] = {
    "annotations": dict,
    "properties": dict,
    "required": list,
}
"""When one of these keys is added or removed, each of its members is an edit of its own."""

_LONGEST_ALIGNED = 200
"""Aligning two lists takes quadratic time, so longer ones are one edit."""


def between(kind: Kind, old: Json, new: Json) -> list[Edit]:
    """Return the edits between two normalized values. There are none only if they are equal.

    The edit for a member that was added to a set, or removed from it, has the path of the list.
    """
    if kind in LIST_KINDS:
        removed, added = unmatched(old, new)
        if not len(removed) == len(added) == 1:
            return list(_members((), removed, added))
        (old,), (new,) = removed, added
    return list(_compare(kind, (), old, new))


def unmatched(old: Json, new: Json) -> tuple[list[Json], list[Json]]:
    """Return the removed and the added definitions of a name that may have several."""
    if not isinstance(old, list) and not isinstance(new, list):
        return [old], [new]
    before, after = (side if isinstance(side, list) else [side] for side in (old, new))
    return _without(before, after), _without(after, before)


def _same(old: Json, new: Json) -> bool:
    """Compare as JSON does: `1` equals `1.0`, but not `true`."""
    if old is new:
        return True
    if old != new:
        return False
    if isinstance(old, dict | list):
        return canonical(old) == canonical(new)
    return isinstance(old, bool) == isinstance(new, bool)


def _without(members: list[Json], others: list[Json]) -> list[Json]:
    """Return `members` without `others`. Each of `others` removes only one equal member."""
    spare = Counter(map(canonical, others))
    left = []
    for member in members:
        spelling = canonical(member)
        spare[spelling] -= 1
        if spare[spelling] < 0:
            left.append(member)
    return left


def _compare(kind: Kind, path: JsonPath, old: Json, new: Json) -> Iterator[Edit]:
    if isinstance(old, dict) and isinstance(new, dict):
        yield from _objects(kind, path, old, new)
    elif isinstance(old, list) and isinstance(new, list):
        yield from _lists(kind, path, old, new)
    elif not _same(old, new):
        yield Edit(path, old, new)


def _objects(kind: Kind, path: JsonPath, old: JsonObject, new: JsonObject) -> Iterator[Edit]:
    for key in sorted(old.keys() | new.keys()):
        before, after = old.get(key, ABSENT), new.get(key, ABSENT)
        if _same(before, after):
            continue
        if kind == "tool" and path[-1:] != ("properties",):
            before, after = _or_empty(key, before, after), _or_empty(key, after, before)
        yield from _compare(kind, (*path, key), before, after)


def _or_empty(key: str, value: Json, other: Json) -> Json:
    if value is ABSENT and other and type(other) is _EMPTY_BY_DEFAULT.get(key):
        return type(other)()
    return value


def _lists(kind: Kind, path: JsonPath, old: list[Json], new: list[Json]) -> Iterator[Edit]:
    if _is_set(kind, path):
        edits = list(_members(path, _without(old, new), _without(new, old)))
    else:
        edits = list(_sequences(kind, path, old, new))
    if edits:
        yield from edits
    elif not _same(old, new):
        yield Edit(path, old, new)


def _is_set(kind: Kind, path: JsonPath) -> bool:
    key = path[-1] if path else ""
    return key not in _SEQUENCE_KEYS if kind == "setting" else key in _SET_KEYS


def _members(path: JsonPath, removed: list[Json], added: list[Json]) -> Iterator[Edit]:
    yield from (Edit(path, member, ABSENT) for member in removed)
    yield from (Edit(path, ABSENT, member) for member in added)


def _sequences(kind: Kind, path: JsonPath, old: list[Json], new: list[Json]) -> Iterator[Edit]:
    """Compare ordered lists. Paths use the new index, or the old one for a removed member."""
    before, after = tuple(map(canonical, old)), tuple(map(canonical, new))
    head, tail = shared_ends(before, after)
    middles = (side[head : len(side) - tail] for side in (before, after))
    for at, removed, added in _aligned(*middles):
        yield from _compare(kind, (*path, head + at), _parsed(removed), _parsed(added))


def _parsed(spelling: str | None) -> Json:
    return ABSENT if spelling is None else json.loads(spelling)


@lru_cache(maxsize=1024)
def _aligned(
    old: tuple[str, ...], new: tuple[str, ...]
) -> list[tuple[int, str | None, str | None]]:
    """Return the index, old member and new member of each removal, replacement or insertion.

    deepdiff is given each member as canonical JSON text. Given values, it would skip keys that
    start with `__`, tell `1` from `1.0`, and compare objects only by position.
    """
    if not old or not new:
        return [(at, one, None) for at, one in enumerate(old)] + [
            (at, None, one) for at, one in enumerate(new)
        ]
    if len(old) == len(new) == 1:
        return [(0, old[0], new[0])]
    if max(len(old), len(new)) > _LONGEST_ALIGNED:
        return []

    from deepdiff import DeepDiff  # It takes 0.1 s to import, and most runs never get here.

    found = []
    for levels in DeepDiff(list(old), list(new), view="tree").values():
        for level in levels:
            removed, added = (
                side if isinstance(side, str) else None for side in (level.t1, level.t2)
            )
            (at,) = level.path(output_format="list", use_t2=added is not None)
            found.append((at, removed, added))
    return sorted(found, key=lambda step: (step[0], step[2] is not None))
