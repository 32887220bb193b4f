"""Reads TOML as JSON values, and finds where each one is written.

`tomllib` reads the values. Neither it nor tomlkit keeps positions, so the first request for one
scans the text again. The scanner checks nothing, because the text is known to be valid by then.

A table with a header spans from that header to its last key's value. A table that is only implied,
such as `a` in `[a.b]` or in `a.b = 1`, spans the first mention of its name.
"""

import re
import tomllib
from collections import Counter
from functools import cached_property

from checker.core import limits
from checker.core.errors import Place
from checker.core.jsonvalue import Json, JsonPath
from checker.formats.document import Document, Span
from checker.formats.errors import TOO_DEEP, TOO_MANY_DIGITS, syntax_error
from checker.formats.jsontext import TooManyValuesError, limit_values

_ONE_LINE_STRING = r""""(?:[^"\\\n]|\\.)*+"|'[^'\n]*+'"""
_NAME = rf"(?:[\w-]++|{_ONE_LINE_STRING})"
_TOKEN = re.compile(
    r"(?P<gap>[\s,]++|#[^\n]*+)"
    r'|"""(?:[^"\\]++|\\.|"(?!""))*+"{3,5}'
    r"|'''.*?'{3,5}"
    rf"|{_ONE_LINE_STRING}"
    r"|[\w+:-]++(?: (?=\d\d:)[\w+:-]++)?"  # A space may join a date to its time.
    r"|.",
    re.DOTALL,
)
_TOO_DEEP_KEY = re.compile(
    rf"(?:^|[{{,])[ \t]*+\[{{0,2}}+[ \t]*+(?:{_NAME}[ \t]*+\.[ \t]*+){{{limits.NESTING}}}",
    re.MULTILINE,
)
"""Looked for before parsing, since the memory that `tomllib` needs for a key grows as a square."""


class TomlDocument(Document):
    def __init__(self, text: str, file: str) -> None:
        super().__init__(file, text, _parse(text, file))

    def span(self, path: JsonPath) -> Span | None:
        return self._spans.get(path)

    @cached_property
    def _spans(self) -> dict[JsonPath, Span]:
        return _Scanner(self.text).scan()


class _Scanner:
    def __init__(self, text: str) -> None:
        self._text = text
        self._tokens = (token for token in _TOKEN.finditer(text) if not token["gap"])
        self._spans: dict[JsonPath, Span] = {}
        self._array_lengths: Counter[JsonPath] = Counter()
        """How many `[[headers]]` each array of tables has had so far."""
        self._token, self._start, self._previous_end = "", 0, 0
        self._advance()

    def scan(self) -> dict[JsonPath, Span]:
        self._pairs(())
        while self._token:
            start = self._start
            table = self._header()
            self._pairs(table)
            self._spans[table] = Span(start, start, self._previous_end)
        return self._spans

    def _advance(self) -> None:
        """Move to the next token, which is empty at the end of the text."""
        self._previous_end = self._start + len(self._token)
        found = next(self._tokens, None)
        self._token, self._start = (found[0], found.start()) if found else ("", len(self._text))

    def _header(self) -> JsonPath:
        self._advance()
        if is_array := self._token == "[":
            self._advance()
        path = self._key(())
        if is_array:
            self._advance()
            self._array_lengths[path] += 1
        self._advance()
        return self._latest_table(path)

    def _pairs(self, table: JsonPath) -> None:
        """Read each `key = value` up to the next header, or the end of an inline table."""
        while self._token not in ("", "[", "}"):
            key = self._start
            path = self._key(table)
            self._advance()
            self._value(path, key)

    def _key(self, path: JsonPath) -> JsonPath:
        while True:
            name, start = self._token, self._start
            path = (*path, tomllib.loads(f"name = {name}")["name"] if name[0] in "\"'" else name)
            self._advance()
            self._spans.setdefault(path, Span(start, start, self._previous_end))
            if self._token != ".":
                return path
            self._advance()
            path = self._latest_table(path)

    def _latest_table(self, path: JsonPath) -> JsonPath:
        """The name of an array of tables stands for the last table that was added to it."""
        length = self._array_lengths[path]
        return (*path, length - 1) if length else path

    def _value(self, path: JsonPath, key: int) -> None:
        first, start = self._token, self._start
        self._advance()
        if first == "{":
            self._pairs(path)
            self._advance()
        elif first == "[":
            index = 0
            while self._token != "]":
                self._value((*path, index), self._start)
                index += 1
            self._advance()
        elif self._token == ".":  # The fraction of a number or of a time.
            self._advance()
            self._advance()
        self._spans[path] = Span(key, start, self._previous_end)


def _parse(text: str, file: str) -> Json:
    line = None
    try:
        limit_values(text, also="=")
        if _TOO_DEEP_KEY.search(text):
            raise RecursionError
        return _as_json(tomllib.loads(text), level=0)
    except tomllib.TOMLDecodeError as error:
        # Before Python 3.14, the error has its line only in its text.
        cause, _, where = str(error).rpartition(" (at ")
        number = re.match(r"line (\d+)", where)
        line = int(number[1]) if number else text.rstrip().count("\n") + 1
    except TooManyValuesError:
        cause = f"it is over the limit of {limits.JSON_VALUES:,} values"
    except RecursionError:
        cause = TOO_DEEP
    except ValueError:
        cause = TOO_MANY_DIGITS
    raise syntax_error(text, "TOML", cause, Place(file, line))


def _as_json(value: object, level: int) -> Json:
    """TOML's dates, `nan`, `inf` and huge integers have no JSON value, so they become text."""
    if level > limits.NESTING:
        raise RecursionError
    if isinstance(value, dict):
        return {key: _as_json(child, level + 1) for key, child in value.items()}
    if isinstance(value, list):
        return [_as_json(child, level + 1) for child in value]
    is_number = isinstance(value, int | float) and -1e300 < value < 1e300
    return value if is_number else str(value)
