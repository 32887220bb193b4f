"""A host's JSON or TOML file: its values, each checked for type as it is taken, and their lines."""

import re
from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TypeVar

from checker.config.context import UNUSABLE
from checker.config.jsonc import parse_jsonc, without_comments
from checker.config.pasted import syntax_error
from checker.config.validate import dotted
from checker.core import limits
from checker.core.errors import Place, UsageError
from checker.core.jsonvalue import Json, JsonObject, JsonPath
from checker.core.text import nearest
from checker.system.files import place_of, read_text

_Kind = TypeVar("_Kind")
_WANTED = {str: "text", bool: "true or false", list: "a list", dict: "an object", int: "a number"}
_TOKEN = re.compile(r""""((?:[^"\\]++|\\.)*+)"?|'([^']*+)'?|#.*|([\w-]++)""")
_DEEP_KEY = re.compile(
    r"""(?:^|[{,])[ \t]*+\[{0,2}+[ \t]*+(?:(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')"""
    rf"[ \t]*+\.[ \t]*+){{{limits.NESTING}}}",
    re.MULTILINE,
)


class Source:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._file = place_of(path).file
        self._text = read_text(path)
        self.is_blank = not self._text.strip()
        self.is_toml = path.suffix.lower() == ".toml"
        if self.is_toml:
            value = self._parse_toml()
        else:
            self._text = without_comments(self._text)
            value = parse_jsonc(self._text, Place(self._file)) if self._text.strip() else {}
        if not isinstance(value, dict):
            raise self.error((), "the file must hold an object", "Check that it is a host's file.")
        self.value: JsonObject = value

    def at(self, path: JsonPath) -> Json:
        """The value at `path`, or None."""
        value: Json = self.value
        for step in path:
            in_list = isinstance(value, list) and isinstance(step, int) and step < len(value)
            if not in_list and not (isinstance(value, dict) and step in value):
                return None
            value = value[step]
        return value

    def get(self, path: JsonPath, kind: type[_Kind]) -> _Kind | None:
        value = self.at(path)
        if value is not None and not isinstance(value, kind):
            raise self.error(path, f"`{dotted(path)}` must be {_WANTED[kind]}", "Mend the value.")
        return value

    def mapping(self, path: JsonPath) -> JsonObject:
        return self.get(path, dict) or {}

    def text(self, path: JsonPath) -> str:
        """Text that a process can be given. A number or a truth value is spelt as in JSON."""
        value = self.at(path)
        text = str(value).lower() if isinstance(value, int | float) else self.get(path, str) or ""
        if UNUSABLE.search(text + str(path[-1])):
            message = f"`{dotted(path)}` holds a NUL or half a surrogate pair"
            raise self.error(path, message, "Remove the escape.")
        return text

    def choice(self, path: JsonPath, known: tuple[str, ...]) -> str:
        if (word := self.text(path)) not in known:
            message = f"`{dotted(path)}` must be one of: {', '.join(known)}"
            raise self.error(path, message, nearest(word, known))
        return word

    def texts(self, path: JsonPath) -> list[tuple[JsonPath, str]]:
        """Each entry of a list, with its own path."""
        paths = [(*path, number) for number in range(len(self.get(path, list) or ()))]
        return [(one, self.text(one)) for one in paths]

    def error(self, path: JsonPath, message: str, mend: str) -> UsageError:
        return UsageError(message, place=self.place(path), mend=mend)

    def place(self, path: JsonPath) -> Place:
        """Found by meeting each key in turn, since neither parser keeps positions."""
        position, line = 0, None
        turns, lines = self._words
        for depth, step in enumerate(path, 1):
            word = self.at(path[:depth]) if isinstance(step, int) else step
            seen = turns.get(word, ()) if isinstance(word, str) else ()
            if (index := bisect_left(seen, position)) < len(seen):
                position, line = seen[index] + 1, lines[seen[index]]
        return Place(self._file, line)

    @cached_property
    def _words(self) -> tuple[Mapping[str, Sequence[int]], Sequence[int]]:
        """Each word's turns in the file, and the line of each turn."""
        turns: defaultdict[str, array[int]] = defaultdict(partial(array, "I"))
        lines = array("I")
        for line, text in enumerate(self._text.split("\n"), 1):
            for token in _TOKEN.finditer(text):
                turns["".join(token.groups(""))].append(len(lines))
                lines.append(line)
        return turns, lines

    def _parse_toml(self) -> Json:
        import tomllib

        if sum(map(self._text.count, ",[{=")) > limits.JSON_VALUES:
            message = f"the file is over the limit of {limits.JSON_VALUES:,} values"
            raise UsageError(
                message, place=Place(self._file), mend="Check that it is a host's file."
            )
        line = None
        try:
            if _DEEP_KEY.search(self._text):
                raise RecursionError
            return _as_json(tomllib.loads(self._text), 0)
        except tomllib.TOMLDecodeError as error:
            cause, _, where = str(error).rpartition(" (at ")
            number = re.match(r"line (\d+)", where)
            line = int(number[1]) if number else self._text.rstrip().count("\n") + 1
        except RecursionError:
            cause = f"it is over the nesting limit of {limits.NESTING} levels"
        except ValueError:
            cause = "an integer is over the limit of 4,300 digits"
        raise syntax_error(
            self._text, "TOML", cause, Place(self._file, line), "Mend the file there."
        )


def _as_json(value: object, level: int) -> Json:
    """TOML's dates, `nan`, `inf` and outsize integers have no JSON value, so they become text."""
    if level > limits.NESTING:
        raise RecursionError
    if isinstance(value, dict):
        return {key: _as_json(child, level + 1) for key, child in value.items()}
    if isinstance(value, list):
        return [_as_json(child, level + 1) for child in value]
    is_number = isinstance(value, int | float) and -1e300 < value < 1e300
    return value if is_number else str(value)
