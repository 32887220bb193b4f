"""Edit TOML, one key or list entry at a time.

tomlkit only writes single values here: its own edits go wrong in split and dotted tables.
"""

import re
from collections.abc import Iterator

import tomlkit

from checker.core.jsonvalue import Json, JsonObject, JsonPath, descendants
from checker.formats.document import Document, Span
from checker.formats.editing.members import (
    MemberEdit,
    cut,
    indent_at,
    inserted,
    line_start,
    member_edits,
    members_of,
    removed,
)
from checker.formats.tomlfile import TomlDocument

_HEADER = re.compile(r"""\[(?:"(?:[^"\\]|\\.)*+"|'[^']*+'|[^\]])*+\]\]?""")


def edited_toml(document: Document, value: JsonObject) -> str:
    # Keys are removed last, since a table with no header of its own would go with its last key.
    for goal in (_merged(document.value, value), value):
        for edit in member_edits(document.value, _in_order_of(document.value, goal)):
            document = TomlDocument(_applied(document, edit), document.file)
    return document.text


def _merged(old: Json, new: Json) -> Json:
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    return old | {key: _merged(old.get(key), one) for key, one in new.items()}


def _in_order_of(old: Json, new: Json) -> Json:
    """The order of a table's keys means nothing, so none has to move."""
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    return {key: _in_order_of(old.get(key), new[key]) for key in old | new if key in new}


def _applied(document: Document, edit: MemberEdit) -> str:
    text, holder = document.text, document.span(edit.path)
    path = (*edit.path, edit.number if edit.key is None else edit.key)
    if edit.verb == "replace" and (span := document.span(path)):
        return text[: span.start] + _inline(edit.value) + text[span.end :]
    members = members_of(document, edit.path)
    is_in_brackets = edit.key is None or (holder and text[holder.start] == "{")
    if edit.verb == "remove":
        return removed(text, members, edit.number) if is_in_brackets else _without(document, path)
    if is_in_brackets:
        new = _inline(edit.value) if edit.key is None else _pair((edit.key,), edit.value)
        number = len(members) if edit.key else edit.number
        return inserted(text, holder.start if holder else 0, members, number, new)
    return _with_key(document, path, edit.value)


def _without(document: Document, path: JsonPath) -> str:
    """Take out a key's line, or a table's headers and lines. Comments around them stay."""
    text, parts = document.text, []
    for at in (at for at, _ in descendants(document.value) if at[: len(path)] == path):
        if (span := document.span(at)) and span.key != span.start:
            parts.append((span.key, span.end))
        elif span and _is_header(text, at, span) and (header := _HEADER.match(text, span.start)):
            parts.append(header.span())
    outermost: list[tuple[int, int]] = []
    for start, end in sorted(parts):
        if not outermost or start >= outermost[-1][1]:
            outermost.append((start, end))
    for start, end in reversed(outermost):
        is_header = text[start] == "["
        text = cut(text, start, end, spaces_after=True)
        if is_header and text[:start].endswith("\n\n") and text[start : start + 1] in ("", "\n"):
            text = text[: start - 1] + text[start:]
    return text


def _with_key(document: Document, path: JsonPath, value: Json) -> str:
    """Add a key to the section that holds its table. A new table gets a header of its own."""
    text = document.text
    spans = {at: span for at, _ in descendants(document.value) if (span := document.span(at))}
    headers = {
        at: one.start
        for at, one in spans.items()
        if one.key == one.start and _is_header(text, at, one)
    }
    table = path[:-1]
    first = spans[table].start if table else 0
    is_implied = table not in headers and text[line_start(text, first) :].lstrip().startswith("[")
    if isinstance(value, dict) or (table and is_implied):
        first = max(one.start for at, one in spans.items() if at[: len(table)] == table)
        new = "".join(_sections(table, {str(path[-1]): value}))
    else:
        owner = max((at for at in headers if table[: len(at)] == at), key=len, default=())
        new = "\n" + _pair(path[len(owner) :], value)
    following = min((start for start in headers.values() if start > first), default=len(text))
    last = max(
        (one for one in spans.values() if one.end <= following), key=lambda one: (one.end, one.key)
    )
    at = (text + "\n").index("\n", last.end)
    if not new.startswith("\n\n"):
        new = new.replace("\n", "\n" + indent_at(text, last.key))
    return text[:at] + new + text[at:]


def _is_header(text: str, path: JsonPath, span: Span) -> bool:
    return text[span.start] == "[" and (isinstance(path[-1], str) or text[span.start + 1] == "[")


def _sections(path: JsonPath, table: JsonObject) -> Iterator[str]:
    tables = {key: one for key, one in table.items() if isinstance(one, dict) and one}
    if pairs := [_pair((key,), one) for key, one in table.items() if key not in tables]:
        yield "\n".join([f"\n\n[{_key(path)}]", *pairs])
    for key, one in tables.items():
        yield from _sections((*path, key), one)


def _pair(path: JsonPath, value: Json) -> str:
    return f"{_key(path)} = {_inline(value)}"


def _key(path: JsonPath) -> str:
    return ".".join(tomlkit.key(str(step)).as_string() for step in path)


def _inline(value: Json) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(_pair((key,), one) for key, one in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_inline, value)) + "]"
    return str(tomlkit.item(value).as_string())
