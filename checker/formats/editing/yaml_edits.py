"""Edit YAML one member at a time. What is added is written on one line for each entry."""

import re

import yaml

from checker.core.jsonvalue import Json, JsonPath, value_at
from checker.formats.document import Document, Span
from checker.formats.editing.members import (
    MemberEdit,
    indent_at,
    inserted,
    line_start,
    member_edits,
    members_of,
    removed,
)
from checker.formats.yamlfile import YamlDocument

_COMMENTS_ABOVE = re.compile(r"(?m)(?:^\n)?(?:^#.*\n)*\Z")
_OWN_COMMENTS = re.compile(r"(?m)(?:^ *#.*\n)*\Z")


def edited_yaml(document: Document, value: Json) -> str:
    for edit in member_edits(document.value, value):
        document = YamlDocument(_applied(document, edit), document.file)
    return document.text


def _applied(document: Document, edit: MemberEdit) -> str:
    text, members = document.text, members_of(document, edit.path)
    holder = document.span(edit.path)
    assert holder
    if edit.verb == "replace":
        return _replaced(text, members[edit.number], edit.value)
    if text[holder.start] in "[{":
        if edit.verb == "remove":
            return removed(text, members, edit.number)
        member = _on_one_line([edit.value] if edit.key is None else {edit.key: edit.value})
        return inserted(text, holder.start, members, edit.number, member[1:-1])
    is_list = isinstance(value_at(document.value, *edit.path), list)
    starts = [_dash_of(text, span) if is_list else span.key for span in members]
    if edit.verb == "insert":
        new = _lines(edit, indent_at(text, starts[0]))
        at = (
            _end_of_line(text, members[edit.number - 1])
            if edit.number
            else line_start(text, starts[0])
        )
        return text[:at] + "\n" * (text[at - 1 : at] not in "\n") + new + text[at:]
    if len(members) == 1 and edit.path:
        return _replaced(text, holder, [] if is_list else {})
    return _without_lines(text, edit.path, starts[edit.number], members[edit.number])


def _without_lines(text: str, path: JsonPath, start: int, member: Span) -> str:
    """An entry goes with the comment right above it, unless that is the head of the file."""
    before = text[: line_start(text, start)]
    kept = (_OWN_COMMENTS if path else _COMMENTS_ABOVE).sub("", before, count=1)
    return (kept or before) + text[_end_of_line(text, member) :]


def _replaced(text: str, member: Span, value: Json) -> str:
    """A value that starts on a line of its own, or is left out, moves to its key's line."""
    before = text[: member.start]
    if member.key != member.start:
        before = text[: member.key + text[member.key : member.start].partition("\n")[0].rindex(":")]
        before += ": "
    return before + _on_one_line(value) + text[member.end :]


def _lines(edit: MemberEdit, indent: str) -> str:
    if edit.key is None:
        return f"{indent}- {_on_one_line(edit.value)}\n"
    is_section = not edit.path and isinstance(edit.value, dict | list)
    member = {edit.key: edit.value}
    if is_section:
        lines = yaml.safe_dump(
            member, default_flow_style=None, sort_keys=False, allow_unicode=True, width=10_000
        )
        return "\n" + "".join(indent + line for line in lines.splitlines(keepends=True))
    return f"{indent}{_on_one_line(member)[1:-1]}\n"


def _on_one_line(value: Json) -> str:
    """Text is quoted so that it may stand between brackets too."""
    listed: str = yaml.safe_dump(
        [value], default_flow_style=True, sort_keys=False, allow_unicode=True, width=10_000
    )
    return listed.strip()[1:-1]


def _dash_of(text: str, member: Span) -> int:
    return max(
        (dash.end() for dash in re.finditer(r"(?m)^ *(?=-\s)", text[: member.start + 1])), default=0
    )


def _end_of_line(text: str, span: Span) -> int:
    """A block of text such as `why: |` ends after its last line break."""
    return text.find("\n", span.end - 1) + 1 or len(text)
