"""Find which members of lists and objects differ, and add or remove one between brackets.

JSON, TOML and YAML write those alike, apart from the mark that starts a comment.
"""

import json
import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from checker.core.jsonvalue import Json, JsonPath, children, value_at
from checker.formats.document import Document, Span

_GAP = r"(?:\s++|(?://|#)[^\n]*+|/\*.*?\*/)*+"
_COMMA = re.compile(f"{_GAP},", re.DOTALL)
_REST_OF_LINE = re.compile(r"(?:[ \t,]++|(?://|#)[^\n]*+|/\*.*?\*/)*+", re.DOTALL)


class MemberEdit(NamedTuple):
    """One change to the object or list at `path`."""

    verb: Literal["insert", "remove", "replace"]
    path: JsonPath
    number: int
    key: str | None = None
    value: Json = None


def member_edits(old: Json, new: Json, path: JsonPath = ()) -> Iterator[MemberEdit]:
    """Yield the edits that turn one object or list into another, to be made in this order."""
    is_object = isinstance(old, dict)
    keys, keys_now = ([*(one if is_object else range(len(one)))] for one in (old, new))
    before, after = ([*(one if is_object else map(json.dumps, one))] for one in (old, new))
    matcher = SequenceMatcher(None, before, after, autojunk=False)
    for verb, start, end, start_now, end_now in matcher.get_opcodes():
        # What comes before `start_now` is already as it should be.
        paired = min(end - start, end_now - start_now) if verb == "equal" or not is_object else 0
        for number in range(start_now, start_now + paired):
            key = keys_now[number]
            one, other = old[keys[start + number - start_now]], new[key]
            if isinstance(one, dict | list) and type(one) is type(other):
                yield from member_edits(one, other, (*path, key))
            elif json.dumps(one) != json.dumps(other):
                yield MemberEdit("replace", path, number, key if is_object else None, other)
        for number in range(start_now + paired, end_now):
            key = keys_now[number]
            yield MemberEdit("insert", path, number, key if is_object else None, new[key])
        for gone in keys[start + paired : end]:
            yield MemberEdit("remove", path, end_now, gone if is_object else None)


def members_of(document: Document, path: JsonPath) -> list[Span]:
    members = children(value_at(document.value, *path))
    return [span for step, _ in members if (span := document.span((*path, step)))]


def indent_at(text: str, offset: int) -> str:
    """Return the white space with which the line of `offset` starts."""
    line = text[line_start(text, offset) : offset]
    return line[: len(line) - len(line.lstrip(" \t"))]


def line_start(text: str, offset: int) -> int:
    return text.rfind("\n", 0, offset) + 1


def starts_line(text: str, offset: int) -> bool:
    return not text[line_start(text, offset) : offset].strip()


def inserted(text: str, opening: int, members: Sequence[Span], number: int, new: str) -> str:
    """Put `new` before the member of that number, laid out like its neighbour."""
    if not members:
        return text[: opening + 1] + new + text[opening + 1 :]
    neighbour = members[max(number - 1, 0)]
    own_line = starts_line(text, neighbour.key)
    indent = indent_at(text, neighbour.key)
    new = new.replace("\n", f"\n{indent}")
    if not own_line:
        at, new = (neighbour.end, f", {new}") if number else (neighbour.key, f"{new}, ")
        return text[:at] + new + text[at:]
    # A comment stays with the member that it follows on its line, or that it stands above.
    end = neighbour.end if number else opening + 1
    comma = _COMMA.match(text, end)
    rest = _REST_OF_LINE.match(text, comma.end() if comma else end)
    at = rest.end() if rest else end
    is_last = bool(number) and not comma
    line = f"\n{indent}{new}" + "," * (not is_last)
    return text[:end] + "," * is_last + text[end:at] + line + text[at:]


def removed(text: str, members: Sequence[Span], number: int) -> str:
    """Take out one member and one comma. Comments around it stay."""
    start, _, end = members[number]
    if comma := _COMMA.match(text, end):
        return cut(text[: comma.end() - 1] + text[comma.end() :], start, end, spaces_after=True)
    text = cut(text, start, end, spaces_after=False)
    if number and (comma := _COMMA.match(text, members[number - 1].end)):
        return text[: comma.end() - 1] + text[comma.end() :]
    return text


def cut(text: str, start: int, end: int, *, spaces_after: bool) -> str:
    """Remove the text with the spaces on one side of it, and its line if that is left empty."""
    before, after = text[:start], text[end:]
    if not starts_line(text, start):
        return before + after.lstrip(" \t") if spaces_after else before.rstrip(" \t") + after
    after = after.lstrip(" \t")
    return before.rstrip(" \t") + after[1:] if after.startswith("\n") else before + after
