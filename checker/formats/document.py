"""What a parsed file offers in every format: its value, and where each part of it is written."""

from abc import ABC, abstractmethod
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from checker.core.errors import Place
from checker.core.jsonvalue import Json, JsonPath

_BLOCK = 4096


class Span(NamedTuple):
    """Offsets into a document's text. `text[start:end]` is the value as it is written."""

    key: int
    """Where the value's key starts. An entry of a list has no key, so there this is `start`."""
    start: int
    end: int


class Document(ABC):
    def __init__(self, file: str, text: str, value: Json) -> None:
        self.file = file
        self.text = text
        self.value = value

    @abstractmethod
    def span(self, path: JsonPath) -> Span | None:
        """Return where the value at `path` is written, or None if there is no such value."""

    def spelling(self, path: JsonPath) -> str | None:
        """Return the scalar at `path` as it was typed, in a format that guesses its type."""
        return None

    def place(self, path: JsonPath) -> Place:
        """Return the line of `path`. If it does not exist, use its nearest parent that does."""
        for length in range(len(path), -1, -1):
            if span := self.span(path[:length]):
                return Place(self.file, self._line_at(span.key))
        return Place(self.file)

    def _line_at(self, offset: int) -> int:
        block = offset // _BLOCK
        return self._first_lines[block] + self.text.count("\n", block * _BLOCK, offset)

    @cached_property
    def _first_lines(self) -> list[int]:
        """The line on which each block of the text starts, so that a look-up reads one block."""
        starts = range(0, len(self.text), _BLOCK)
        return list(
            accumulate((self.text.count("\n", at, at + _BLOCK) for at in starts), initial=1)
        )


class TextDocument(Document):
    """A script or a program. Its whole text is the one value, under the key `script`."""

    def __init__(self, text: str, file: str) -> None:
        super().__init__(file, text, {"script": text.replace("\r\n", "\n")})

    def span(self, path: JsonPath) -> Span | None:
        return None
