"""Finds servers that were renamed, so that a reviewer is shown only what else changed in them.

The state knows a server by its name, so a rename removes every item and adds it again. Records and
grants still treat it so. A removed and an added server are paired if they share at least half of
their tools' names.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product

from checker.control.diff.changes import changes_between
from checker.control.diff.flags.context import keys_and_strings
from checker.core.changes import Change, Edit, Flag, Group, Step
from checker.core.digest import canonical
from checker.core.items import KINDS, Item, Key, State
from checker.core.jsonvalue import Json
from checker.core.text import count

_LEAST_SHARED = 0.5


def split_off(changes: Sequence[Change], state: State) -> tuple[list[Group], list[Change]]:
    """Return a group for each renamed server, and the other changes. `state` is the new one."""
    groups, rest = [], list(changes)
    for old, new in among(changes):
        moved, rest = _after_renaming(old, new, rest, state)
        groups.append(_group(old, new, moved))
    return groups, rest


def among(changes: Sequence[Change]) -> Iterator[tuple[str, str]]:
    """Like `pairs`, for changes that may not have a record yet."""
    return pairs({change.key: change.step for change in changes})


def pairs(steps: Mapping[Key, Step]) -> Iterator[tuple[str, str]]:
    """Yield the old and the new name of each renamed server."""
    tools = defaultdict(set)
    for key in steps:
        if key.kind == "tool":
            tools[key.server].add(key.name)
    servers = {
        key.server: step
        for key, step in steps.items()
        if key.kind == "server" and tools[key.server]
    }
    removed = [name for name, step in servers.items() if step.after is None]
    added = [name for name, step in servers.items() if step.before is None]

    def likeness(names: tuple[str, str]) -> tuple[float, bool]:
        old, new = names
        shared = len(tools[old] & tools[new]) / len(tools[old] | tools[new])
        return shared, servers[old].before == servers[new].after

    taken: set[str] = set()
    for names in sorted(product(removed, added), key=likeness, reverse=True):
        if likeness(names)[0] >= _LEAST_SHARED and taken.isdisjoint(names):
            taken.update(names)
            yield names


def _after_renaming(
    old: str, new: str, changes: Sequence[Change], state: State
) -> tuple[list[Change], list[Change]]:
    """Return the changes that the new name explains, and the others with only their real edits."""
    by_key = {change.key: change for change in changes}
    earlier: dict[Key, Item] = {}
    moved = []
    for key, change in by_key.items():
        successor = key._replace(server=new)
        if key.server == old and change.before and successor in by_key:
            earlier[successor] = change.before
            moved.append(change)
        elif not key.server and change.before and not change.after:
            # A rule has its server in its name.
            successor = key._replace(name=_renamed_in(key.name, old, new))
            added = by_key.get(successor)
            if added and added.after and not added.before:
                wanted = set(keys_and_strings(added.after.value))
                earlier[successor] = Item(key.kind, _respelt(change.before.value, old, new, wanted))
                moved.append(change)
        elif not key.server and change.before and change.after and change.edits:
            value = _respelt(
                change.before.value, old, new, set(keys_and_strings(change.after.value))
            )
            earlier[key] = Item(key.kind, value)
    edited = {one.key: one for one in changes_between({**state, **earlier}, state)}
    explained = {change.key for change in moved} | (earlier.keys() - edited.keys())
    moved += (by_key[key] for key in earlier if key not in edited)
    rest = [
        _with_edits(change, edited[key]) if key in edited else change
        for key, change in by_key.items()
        if key not in explained
    ]
    return moved, rest


def _with_edits(change: Change, real: Change) -> Change:
    return replace(
        change, before=real.before, fields=real.fields, edits=real.edits, flags=real.flags
    )


def _respelt(value: Json, old: str, new: str, wanted: set[str]) -> Json:
    """Put the new name where the value starts a string with the old one, as in `mcp__old__tool`.

    That is done only if the string is gone and the result is there now, as `wanted` says.
    """
    if isinstance(value, dict):
        return {
            _respelt(k, old, new, wanted): _respelt(v, old, new, wanted) for k, v in value.items()
        }
    if isinstance(value, list):
        members = [_respelt(member, old, new, wanted) for member in value]
        return sorted(members, key=canonical) if value == sorted(value, key=canonical) else members
    if not isinstance(value, str) or value in wanted:
        return value
    spelt = _renamed_in(value, old, new)
    return spelt if spelt in wanted else value


def _renamed_in(text: str, old: str, new: str) -> str:
    """Replace the first word that is the old name or starts with it, as `mcp__old__tool` does."""
    word = rf"(?<!\S)(mcp_+)?{re.escape(old)}(?![^\W_])"
    return re.sub(word, lambda match: (match[1] or "") + new, text, count=1)


def _group(old: str, new: str, moved: list[Change]) -> Group:
    moved.sort(key=lambda one: (not one.widens, one.key.kind != "permission"))
    if moved[0].key.kind == "permission" and moved[0].widens:
        moved[0] = replace(moved[0], widens="its permissions go to the new name")
    kinds = Counter(change.key.kind for change in moved if change.key.server == new)
    same = [count(kinds[kind], kind) for kind in (*KINDS[:5], "permission") if kinds[kind]]
    note = f"unchanged under the new name: {', '.join(same) or 'no tool'}"
    edit, flag = Edit(("name",), old, new), Flag("likely-rename", note, ("name",))
    title = f"server {old} renamed to {new}"
    return Group(title, tuple(moved), (edit,), (flag,), renamed=(old, new))
