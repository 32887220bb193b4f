"""Edit JSON, with or without comments, one member at a time. The order of keys counts."""

import json
from collections.abc import Iterator
from difflib import SequenceMatcher

from checker.core.jsonvalue import Json
from checker.formats.document import Document
from checker.formats.editing.members import (
    MemberEdit,
    indent_at,
    inserted,
    member_edits,
    members_of,
    removed,
    starts_line,
)
from checker.formats.jsonc import JsonDocument, without_comments


def edited_json(document: Document, value: Json) -> str:
    for edit in _in_a_safe_order(document.value, value):
        document = JsonDocument(_applied(document, edit), document.file)
    return document.text


def _in_a_safe_order(old: Json, new: Json) -> Iterator[MemberEdit]:
    """A key that moves is first removed, since no object may hold it twice even for a moment."""
    between = _without_moved_keys(old, new)
    yield from member_edits(old, between)
    yield from member_edits(between, new)


def _without_moved_keys(old: Json, new: Json) -> Json:
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return old
    blocks = SequenceMatcher(None, [*old], [*new], autojunk=False).get_matching_blocks()
    staying = {key for start, _, size in blocks for key in [*old][start : start + size]}
    return {
        key: _without_moved_keys(one, new.get(key))
        for key, one in old.items()
        if key in staying or key not in new
    }


def _applied(document: Document, edit: MemberEdit) -> str:
    text, members = document.text, members_of(document, edit.path)
    if edit.verb == "remove":
        return removed(text, members, edit.number)
    if edit.verb == "replace":
        key, start, end = members[edit.number]
        written = _written(document, edit.value, starts_line(text, key))
        return text[:start] + written.replace("\n", f"\n{indent_at(text, key)}") + text[end:]
    neighbours = members[max(edit.number - 1, 0) :]
    own_line = bool(members) and starts_line(text, neighbours[0].key)
    name = "" if edit.key is None else f"{json.dumps(edit.key, ensure_ascii=False)}: "
    new = name + _written(document, edit.value, own_line)
    span = document.span(edit.path)
    opening = span.start if span else without_comments(text).index("{")
    return inserted(text, opening, members, edit.number, new)


def _written(document: Document, value: Json, on_own_line: bool) -> str:
    """An object gets a line for each key, if the text around it is laid out that way."""
    indents = (indent_at(document.text, one.key) for one in members_of(document, ()))
    step = next(filter(None, indents), None) if on_own_line and isinstance(value, dict) else None
    return json.dumps(value, indent=step, ensure_ascii=False)
