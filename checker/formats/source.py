"""An agent's settings file. Values are type-checked as they are read, and errors name a line."""

import copy
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

from checker.core.errors import Place, UsageError
from checker.core.jsonvalue import Json, JsonObject, JsonPath, dotted, value_at
from checker.core.text import UNUSABLE, nearest
from checker.formats.document import Document
from checker.formats.jsonc import JsonDocument, without_comments
from checker.formats.tomlfile import TomlDocument
from checker.system.files import place_of, read_text

_Kind = TypeVar("_Kind")
_WANTED = {str: "text", bool: "true or false", list: "a list", dict: "an object", int: "a number"}


class Source:
    def __init__(
        self,
        path: Path,
        parse: Callable[[str, str], Document] | None = None,
        text: str | None = None,
    ) -> None:
        """Read the file as TOML or JSON, by its name, unless `parse` gives another format.

        `text` is its content, if that does not come from the disk.
        """
        self.path = path
        text = read_text(path) if text is None else text
        self.content = text
        """The file's whole text. For Markdown, `document` holds only the front matter."""
        self.is_blank = not text.strip()
        self.is_toml = path.suffix.lower() == ".toml"
        parse = parse or (TomlDocument if self.is_toml else _json_or_empty)
        self.document = parse(text, place_of(path).file)
        self._place: Callable[[JsonPath], Place] = self.document.place
        if not isinstance(self.document.value, dict):
            fix = "Check that this is the agent's settings file."
            raise self.error((), "the file must hold an object", fix)
        self.value: JsonObject = self.document.value

    def derived(self, value: JsonObject, place: Callable[[JsonPath], Place]) -> "Source":
        """Return this file as if it held `value`. `place` says where a part of that is written."""
        derived = copy.copy(self)
        derived.value, derived._place = value, place
        return derived

    def view(self, value: JsonObject, origins: JsonPath | Mapping[str, JsonPath]) -> "Source":
        """The same, given the path at which `value` is written, or the path of each of its keys."""

        def place(at: JsonPath) -> Place:
            if not isinstance(origins, Mapping):
                return self.place((*origins, *at))
            return self.place((*origins.get(str(at[0]), at[:1]), *at[1:]) if at else ())

        return self.derived(value, place)

    def at(self, path: JsonPath) -> Json:
        """Return the value at `path`, or None if there is none."""
        return value_at(self.value, *path)

    def get(self, path: JsonPath, kind: type[_Kind]) -> _Kind | None:
        value = self.at(path)
        if value is not None and not isinstance(value, kind):
            message = f"`{dotted(path)}` must be {_WANTED[kind]}"
            raise self.error(path, message, f"Change the value to {_WANTED[kind]}.")
        return value

    def mapping(self, path: JsonPath) -> JsonObject:
        return self.get(path, dict) or {}

    def text(self, path: JsonPath) -> str:
        """Return text that can be passed to a process. Numbers and booleans become text too."""
        value = self.at(path)
        text = str(value).lower() if isinstance(value, int | float) else self.get(path, str) or ""
        if UNUSABLE.search(text + str(path[-1])):
            message = f"`{dotted(path)}` holds a NUL character or half of a surrogate pair"
            raise self.error(path, message, "Remove that character or its escape sequence.")
        return text

    def choice(self, path: JsonPath, known: tuple[str, ...]) -> str:
        if (word := self.text(path)) not in known:
            message = f"`{dotted(path)}` must be one of: {', '.join(known)}"
            raise self.error(path, message, nearest(word, known))
        return word

    def listed(self, path: JsonPath) -> list[JsonPath]:
        """Return the path of each entry of a list."""
        return [(*path, number) for number in range(len(self.get(path, list) or ()))]

    def texts(self, path: JsonPath) -> list[tuple[JsonPath, str]]:
        """Return the path and the text of each entry of a list."""
        return [(one, self.text(one)) for one in self.listed(path)]

    def error(self, path: JsonPath, message: str, fix: str) -> UsageError:
        return UsageError(message, place=self.place(path), fix=fix)

    def place(self, path: JsonPath) -> Place:
        return self._place(path)


def _json_or_empty(text: str, file: str) -> Document:
    """A settings file that is blank, or holds only comments, sets nothing."""
    return JsonDocument(text if without_comments(text).strip() else "{}", file)
