"""A group of changes as labelled rows of text, which each format draws in its own way."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from checker.core.changes import ABSENT, Change, Edit, Flag, Group, Record
from checker.core.items import LIST_KINDS, Item
from checker.core.jsonvalue import Json, JsonPath, value_at
from checker.core.text import count
from checker.reports.shared.brevity import at_most, clip, listed
from checker.reports.shared.word_diff import DisplayLimits, StyledText, compare, fit

BRIEF = DisplayLimits(context=40, changed=1000, runs=12, rows=12, members=4)
DETAILED = DisplayLimits(context=60, changed=20_000, runs=500, rows=500, members=8)
_MAX_VALUE_LENGTH = 24
"""A string up to this long with no space in it is shown whole, not compared word by word."""


class Row(NamedTuple):
    label: str
    spans: Sequence[StyledText]
    notes: Sequence[str] = ()
    """The flags on this edit."""


def text_row(label: str, text: str) -> Row:
    return Row(label, [StyledText("same", text)])


def rows(group: Group, limits: DisplayLimits = BRIEF) -> list[Row]:
    edits = edits_of(group)
    if len(edits) > limits.rows:
        flagged = {flag.path for flag in group.flags}
        edits = sorted(edits, key=lambda edit: edit.path not in flagged)
    shown = edits[: limits.rows]
    notes, loose = place_flags(group.flags, shown)
    found = [
        Row(label_of(edit.path), fit(spans_of(edit), limits), notes[at])
        for at, edit in enumerate(shown)
    ]
    if hidden := len(edits) - len(shown):
        found.append(Row("...", [StyledText("cut", f"{count(hidden, 'more edit')} not shown")]))
    found += [Row("flag", [StyledText("flag", note)]) for note in loose[: limits.rows]]
    if (hidden := len(loose) - limits.rows) > 0:
        found.append(Row("...", [StyledText("cut", f"{count(hidden, 'more flag')} not shown")]))
    if reason := _why_grant(group):
        found.append(Row("grant", [StyledText("flag", f"needed: {reason}")]))
    if len(group.changes) == 1 and group.changes[0].allowed:
        found.append(Row("allowed", [StyledText("flag", "it runs with nobody asked")]))
    if len(group.changes) > 1 and not group.renamed:
        names = _members(group.changes, limits.members)
        if len(found) == len(edits) == 1:
            return [found[0]._replace(notes=[*found[0].notes, f"in {names}"])]
        found.append(text_row("items", names))
    return found


def _why_grant(group: Group) -> str | None:
    """Say why the change needs a grant. For a permission, the group's title already does."""
    is_told = not group.renamed and any(one.key.kind == "permission" for one in group.changes[:1])
    pending = (one for one in group.changes[:1] if not (one.recorded or is_told))
    return next((change.widens for change in pending), None)


def edits_of(group: Group, *, removed_too: bool = False) -> Sequence[Edit]:
    """Return the edits to show. An added item gets one for each field, since all of it is new.

    So do several added items with the same value, such as permissions under one argument rule.
    """
    shown = ("added", "removed") if removed_too else ("added",)
    if group.edits or not group.changes or group.changes[0].change not in shown:
        return group.edits
    first, *others = (change.after or change.before for change in group.changes)
    alike = all(first and other and other.value == first.value for other in others)
    return _edits_of_fields(group.changes[0]) if alike else ()


def _edits_of_fields(change: Change) -> list[Edit]:
    """Turn an added or removed item into an edit for each of its fields."""
    item = change.after or change.before
    if item is None or item.value is None or item.kind in ("file", "actor", "residue"):
        return []
    if item.kind in ("rule", "allowlist"):  # Its name says the rest.
        item = Item(item.kind, {"arguments": value_at(item.value, "arguments")})
    parts: list[tuple[JsonPath, Json]] = [((), item.value)]
    if isinstance(item.value, dict):
        in_title = ("name", change.key.name) if item.kind in LIST_KINDS else None
        parts = [((k,), v) for k, v in item.value.items() if v is not None and (k, v) != in_title]
        parts.sort(key=lambda part: not isinstance(part[1], str))
    if change.after:
        return [Edit(path, ABSENT, value) for path, value in parts]
    return [Edit(path, value, ABSENT) for path, value in parts]


def place_flags(flags: Iterable[Flag], edits: Sequence[Edit]) -> tuple[list[list[str]], list[str]]:
    """Return the flags' notes for each edit, and the notes whose edit is not shown."""
    index = {edit.path: at for at, edit in enumerate(edits)}
    notes: list[dict[str, None]] = [{} for _ in edits]
    loose: dict[str, None] = {}
    for flag in flags:
        paths = [flag.path[:size] for size in range(len(flag.path), 0, -1)]
        at = next((index[path] for path in paths if path in index), index.get(()))
        (loose if at is None else notes[at])[clip(flag.note or flag.id, 400)] = None
    return [at_most(list(beside), 6) for beside in notes], list(loose)


def label_of(path: JsonPath) -> str:
    def step(part: str | int) -> str:
        plain = isinstance(part, str) and re.fullmatch(r"[\w$*/@-]+", part)
        return f".{part}" if plain else f"[{as_json(part)}]"

    return clip("".join(map(step, path)).removeprefix("."), 200) or "value"


def spans_of(edit: Edit) -> list[StyledText]:
    _, old, new = edit
    if old is ABSENT or new is ABSENT:
        gone = new is ABSENT
        return [StyledText("removed" if gone else "added", shown_value(old if gone else new))]
    if isinstance(old, str) and isinstance(new, str) and (_is_prose(old) or _is_prose(new)):
        return compare(old, new)
    if isinstance(old, dict | list) and type(old) is type(new):
        return compare(as_json(old), as_json(new))
    return [
        StyledText("removed", as_json(old)),
        StyledText("arrow", " -> "),
        StyledText("added", as_json(new)),
    ]


def shown_value(value: Json) -> str:
    return str(value) if _is_prose(value) else as_json(value)


def _is_prose(value: Json) -> bool:
    return isinstance(value, str) and (" " in value or len(value) > _MAX_VALUE_LENGTH)


def as_json(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False, sort_keys=True)


def _members(changes: Sequence[Change], most: int) -> str:
    alike = len({(change.key.kind, change.key.server, change.key.task) for change in changes}) == 1
    names = [(alike and change.key.name) or str(change.key) for change in changes]
    marks = (" (allowed)" * change.allowed for change in changes)
    return listed([name + mark for name, mark in zip(names, marks, strict=True)], most)


def records_of(changes: Iterable[Change]) -> list[Record]:
    return list({record.id: record for change in changes for record in change.records}.values())
