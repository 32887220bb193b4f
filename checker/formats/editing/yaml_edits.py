"""Add entries to a list in YAML, and remove entries from one at the top level."""

import json
import re

from checker.core.jsonvalue import JsonPath
from checker.formats.document import Document, Span
from checker.formats.editing.members import inserted, line_start, members_of, removed, starts_line
from checker.formats.yamlfile import YamlDocument

_COMMENTS_ABOVE = re.compile(r"(?m)(?:^\n)?(?:^#.*\n)*\Z")
_OWN_COMMENTS = re.compile(r"(?m)(?:^ *#.*\n)*\Z")


def with_text_entry(document: Document, path: JsonPath, entry: str) -> str:
    """Put the entry first in the list at `path`, or add such a list to its mapping."""
    text, new = document.text, json.dumps(entry, ensure_ascii=False)
    if not document.span(path):
        path, new = path[:-1], f"{path[-1]}: [{new}]"
    holder, members = document.span(path), members_of(document, path)
    if holder and text[holder.start] in "[{":
        number = len(members) if text[holder.start] == "{" else 0
        return inserted(text, holder.start, members, number, new)
    if not members:
        return text
    start = line_start(text, members[0].key)
    return text[: members[0].key] + f"{new}\n" + text[start:]


def without_entries(document: Document, key: str, numbers: set[int]) -> str:
    """An entry goes with the comment right above it, and so does a list that is left empty."""
    text, whole = document.text, document.span((key,))
    if whole is None:
        return text
    if len(numbers) == len(document.value[key]):
        if starts_line(text, whole.key):
            before = text[: line_start(text, whole.key)]
            return _COMMENTS_ABOVE.sub("", before, count=1) + _after_line(text, whole)
        return removed(text, members_of(document, ()), [*document.value].index(key))
    for number in sorted(numbers, reverse=True):
        members = members_of(YamlDocument(text, document.file), (key,))
        if text[whole.start] == "[":
            text = removed(text, members, number)
        else:
            dashes = (
                one.start() for one in re.finditer(r"(?m)^ *-\s", text[: members[number].start])
            )
            before = _OWN_COMMENTS.sub("", text[: max(dashes, default=0)], count=1)
            text = before + _after_line(text, members[number])
    return text


def _after_line(text: str, span: Span) -> str:
    """A block of text such as `why: |` ends after its last line break."""
    return text[span.end - 1 :].partition("\n")[2]
