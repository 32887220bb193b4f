"""What a flag is given to look at, and helpers that several flags share."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, TypeVar

from checker.control.diff.flags.schema_effects import SchemaEdit, schema_edits
from checker.core.changes import ABSENT, Change
from checker.core.items import State
from checker.core.jsonvalue import Json, JsonPath
from checker.core.text import is_invisible

_Index = TypeVar("_Index")

_TAG_BASE = 0xE0000
_LONGEST_QUOTE = 60
_NOT_ASCII = re.compile("[^\0-\x7f]")


class DiffContext:
    """All the changes and both states, for flags that compare a change with other items."""

    def __init__(self, changes: Sequence[Change], old: State, new: State) -> None:
        self.changes = changes
        self.old = old
        self.new = new
        self._indexes: dict[object, Any] = {}

    def index(self, build: Callable[["DiffContext"], _Index]) -> _Index:
        """Return `build(self)`, which is computed only once for the whole diff."""
        if build not in self._indexes:
            self._indexes[build] = build(self)
        index: _Index = self._indexes[build]
        return index


class TextsAtPath(NamedTuple):
    """The old and the new strings at one path of an item. Keys count as strings too."""

    path: JsonPath
    old: list[str]
    new: list[str]


class ChangeContext:
    """One change. What several flags need to know about it is computed only once."""

    def __init__(self, change: Change, diff: DiffContext) -> None:
        self.change = change
        self.diff = diff

    @cached_property
    def schema_edits(self) -> list[SchemaEdit]:
        return schema_edits(self.change)

    @cached_property
    def texts(self) -> list[TextsAtPath]:
        """The strings of each edit, or of each field of an added item."""
        change = self.change
        if change.after is None:
            return []
        if change.before is not None:
            return [
                TextsAtPath(
                    path, keys_and_strings(old), keys_and_strings(new) + _new_key(path, old)
                )
                for path, old, new in change.edits
            ]
        value = change.after.value
        if isinstance(value, dict):
            return [
                TextsAtPath((key,), [], [key, *keys_and_strings(child)])
                for key, child in value.items()
            ]
        return [TextsAtPath((), [], keys_and_strings(value))]

    @cached_property
    def prose(self) -> list[TextsAtPath]:
        """The same strings as a model would read them. Single words are left out."""
        found = (TextsAtPath(path, _prose(old), _prose(new)) for path, old, new in self.texts)
        return [texts for texts in found if texts.new]


def newly_found(
    places: Iterable[TextsAtPath], search: Callable[[str], Iterable[str]]
) -> Iterator[tuple[JsonPath, list[str]]]:
    """Yield, for each path, what `search` finds more often in the new text than in the old."""
    for path, old, new in places:
        if found := [match for text in new for match in search(text)]:
            more = Counter(found) - Counter(match for text in old for match in search(text))
            if more:
                yield path, list(more)


def quoted(text: str) -> str:
    return f'"{text}"' if len(text) <= _LONGEST_QUOTE else f'"{text[:_LONGEST_QUOTE]}…"'


def untagged(character: str) -> str:
    """Return the ASCII character that a Unicode tag character stands for, or an empty string."""
    code = ord(character) - _TAG_BASE
    return chr(code) if 0x20 <= code < 0x7F else ""


def _new_key(path: JsonPath, old: Json) -> list[str]:
    is_new = old is ABSENT and path and isinstance(path[-1], str)
    return [str(path[-1])] if is_new else []


def keys_and_strings(value: Json) -> list[str]:
    found, pending = [], [value]
    for one in pending:
        if type(one) is str:
            found.append(one)
        elif type(one) is dict:
            found += one
            pending += one.values()
        elif type(one) is list:
            pending += one
    return found


def _prose(strings: list[str]) -> list[str]:
    plain = (text if text.isascii() else _uncovered(text) for text in strings)
    return [" ".join(text.split()) for text in plain if " " in text or "\n" in text]


@lru_cache(maxsize=1024)
def _uncovered(text: str) -> str:
    """Decode words hidden in tag characters, and remove other invisible characters."""

    def uncover(match: re.Match[str]) -> str:
        character = match[0]
        if is_invisible(character) and not character.isspace():
            return untagged(character)
        return "'" if character == "\N{RIGHT SINGLE QUOTATION MARK}" else character

    return _NOT_ASCII.sub(uncover, unicodedata.normalize("NFKC", text))
