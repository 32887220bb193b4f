"""Reads JSON as editors save it, with or without comments and trailing commas.

Comments and trailing commas are replaced by spaces. That leaves strict JSON in which every value is
still at its original offset. Positions are found only on request, one object or array at a time, by
letting the standard decoder skip over each member.
"""

import json
import re
from pathlib import Path

from checker.core.errors import Place
from checker.core.jsonvalue import Json, JsonPath
from checker.formats import jsontext
from checker.formats.document import Document, Span
from checker.formats.jsontext import STRING
from checker.system.files import place_of, read_text

# Each match is all the text that stays, up to and including the next thing to `remove`.
_COMMENT = re.compile(
    rf'(?:{STRING}|[^"/]++|/(?![/*]))*+(?:(?P<remove>//[^\n]*+|/\*.*?\*/)|.*)', re.DOTALL
)
_TRAILING_COMMA = re.compile(
    rf'(?:{STRING}|[^",\[{{]++|[\[{{,]\s*+,|[\[{{]|,(?!\s*+[\]}}]))*+(?P<remove>,)?', re.DOTALL
)
_NEXT_TOKEN = re.compile(r"[^\s,:]")
_DECODER = json.JSONDecoder()


class JsonDocument(Document):
    def __init__(self, text: str, file: str) -> None:
        self._strict_text, value = _parse(text, file)
        self.is_plain = self._strict_text == text
        """Whether it has neither comments nor trailing commas."""
        self._members: dict[int, dict[str | int, Span]] = {}
        """The members of each object or array that was asked about, by the offset of its start."""
        super().__init__(file, text, value)

    def span(self, path: JsonPath) -> Span | None:
        span, start = None, self._next_token(0)
        for step in path:
            if start not in self._members:
                self._members[start] = self._find_members(start)
            if not (span := self._members[start].get(step)):
                return None
            start = span.start
        return span

    def _find_members(self, opening: int) -> dict[str | int, Span]:
        text = self._strict_text
        members: dict[str | int, Span] = {}
        end = opening + 1
        while text[opening] in "[{" and text[key := self._next_token(end)] not in "]}":
            step, start = len(members), key
            if text[opening] == "{":
                step, end = _DECODER.raw_decode(text, key)
                start = self._next_token(end)
            end = _DECODER.raw_decode(text, start)[1]
            members[step] = Span(key, start, end)
        return members

    def _next_token(self, offset: int) -> int:
        return next(_NEXT_TOKEN.finditer(self._strict_text, offset)).start()


def read_jsonc(path: Path) -> Json:
    return JsonDocument(read_text(path), place_of(path).file).value


def without_comments(text: str) -> str:
    """Replace each comment with spaces, so that lines and columns do not move."""
    return _COMMENT.sub(_blank_out, text)


def _parse(text: str, file: str) -> tuple[str, Json]:
    """Return the text as strict JSON, and its value."""
    try:
        return text, jsontext.parse(text)
    except jsontext.AmbiguousJsonError as error:
        raise jsontext.file_error(error, text, file) from None
    except json.JSONDecodeError:
        strict_text = _TRAILING_COMMA.sub(_blank_out, without_comments(text))
    return strict_text, jsontext.parse_file(strict_text, Place(file))


def _blank_out(match: re.Match[str]) -> str:
    removed = match["remove"] or ""
    spaces = "\n".join(" " * len(line) for line in removed.split("\n"))
    return match[0].removesuffix(removed) + spaces
