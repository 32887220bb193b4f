"""An agent's file as an adapter reads it. What the adapter does not take is left as residue.

A value is addressed by its path, always named `at`, which also gives its line. `peek` and `keys`
only look. The other readers take the value: the adapter then answers for it.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import Path
from typing import NamedTuple, Protocol

from checker.core.errors import Place
from checker.core.jsonvalue import Json, JsonObject, JsonPath, children
from checker.core.shapes import Shape, Shapes, fits
from checker.core.text import glob_matches
from checker.formats.source import Source

_COMMENT = re.compile(r"\$schema$|\$comment|_*comment|//|#")


class FileContext(Protocol):
    """What an adapter needs from the code that loads the config."""

    @property
    def folder(self) -> Path:
        """The folder of `checker.yaml`."""

    def relative(self, path: Path) -> str:
        """Return `path` relative to `folder`."""

    def notice(self, rule: str, message: str, place: Place, fix: str = "") -> None:
        """Tell the user something that does not fail the check."""

    def masked(self, value: Json, owner: str, place: Place) -> Json:
        """Give notice of any secret in `value`, and keep it out of every output."""


@dataclass(frozen=True, eq=False)
class AgentFile:
    """A parsed file, and the agent that it belongs to."""

    name: str
    """Its path from the config's folder."""
    source: Source
    agent: str
    kind: str
    """Its kind in the table, or empty if it was recognised by its content."""
    project: Path
    """The folder of its project or plugin, in which its servers start."""
    is_apart: bool = False
    """Whether it is read by itself, and not merged with the project's other files."""


class Leftover(NamedTuple):
    at: JsonPath
    value: Json
    has_wrong_type: bool
    """Whether its key would be unrelated to MCP, if the value were of the right type."""


class Settings:
    def __init__(self, file: AgentFile, context: FileContext, over: Sequence["Settings"] = ()):
        """`over` holds the files that this one was merged from. Taking a value takes it there."""
        self.file = file
        self.context = context
        self._source = file.source
        self._over = over
        self._taken: set[JsonPath] = set()

    def peek(self, *at: str | int) -> Json:
        return self._source.at(at)

    def keys(self, at: JsonPath = ()) -> list[str]:
        return list(self._source.mapping(at))

    def listed(self, at: JsonPath) -> list[JsonPath]:
        return self._source.listed(at)

    def take(self, at: JsonPath) -> Json:
        self._taken.add(at)
        for below in self._over:
            below.take(at)
        return self._source.at(at)

    def text(self, at: JsonPath) -> str:
        self.take(at)
        return self._source.text(at)

    def texts(self, at: JsonPath) -> list[tuple[JsonPath, str]]:
        self.take(at)
        return self._source.texts(at)

    def flag(self, at: JsonPath) -> bool | None:
        self.take(at)
        return self._source.get(at, bool)

    def choice(self, at: JsonPath, known: Iterable[str]) -> str | None:
        """Take the value if it is one of these words. Any other stays in the residue."""
        return self.text(at) if self._source.at(at) in list(known) else None

    def table(self, at: JsonPath) -> dict[str, str]:
        """Take an object of texts, such as `env`, without its null values."""
        self.take(at)
        given = self._source.mapping(at).items()
        return {key: self._source.text((*at, key)) for key, value in given if value is not None}

    def tool_names(self, at: JsonPath) -> list[tuple[JsonPath, str]]:
        """Take a list of tools, which may also be written as one text."""
        texts = self.texts(at) if isinstance(self.peek(*at), list) else [(at, self.text(at))]
        return [(place, word) for place, text in texts for word in split_tools(text)]

    def place(self, at: JsonPath = ()) -> Place:
        return self._source.place(at)

    def part(
        self, value: JsonObject, origins: JsonPath | Mapping[str, JsonPath] = ()
    ) -> "Settings":
        """Read `value` as if it were a file of its own. For `origins`, see `Source.view`."""
        given = {key: child for key, child in value.items() if child is not None}
        return Settings(replace(self.file, source=self._source.view(given, origins)), self.context)

    def derived(self, value: JsonObject, place: Callable[[JsonPath], Place]) -> "Settings":
        """The same, given a function that says where each part of `value` is written."""
        return Settings(replace(self.file, source=self._source.derived(value, place)), self.context)

    def leftover(self, unrelated: Shapes) -> Iterator[Leftover]:
        """Yield each value that was not taken, and that is not known to be unrelated to MCP."""
        return _leftover(self._source.value, unrelated, self._taken)

    def not_covered(self, at: JsonPath, message: str, fix: str = "") -> None:
        """Give notice of something that the agent uses and the checker does not check."""
        self.context.notice("not-covered", message, self.place(at), fix)

    def ignored(self, at: JsonPath, message: str, fix: str) -> None:
        """Give notice of a setting that the agent itself ignores."""
        self.context.notice("ignored-rule", message, self.place(at), fix)


def misfits(settings: JsonObject, shapes: Shapes) -> Iterator[tuple[JsonPath, Json]]:
    """Yield the path and the value of each setting that has a shape, and does not fit it."""
    return ((at, value) for at, value, is_wrong in _leftover(settings, shapes, set()) if is_wrong)


def _leftover(settings: JsonObject, unrelated: Shapes, taken: set[JsonPath]) -> Iterator[Leftover]:
    entered = {at[:length] for at in taken for length in range(len(at))}

    def walk(value: Json, at: JsonPath, shapes: Sequence[tuple[str, Shape]]) -> Iterator[Leftover]:
        if at in taken:
            return
        if own := [shape for rest, shape in shapes if not rest]:
            if not any(fits(value, shape) for shape in own):
                yield Leftover(at, value, has_wrong_type=True)
        elif isinstance(value, dict) or (isinstance(value, list) and at in entered):
            split = [(*path.partition("."), shape) for path, shape in shapes]
            for step, child in children(value):
                key = str(step)
                if not (
                    _COMMENT.match(key) and fits(child, str if key == "$schema" else (str, [str]))
                ):
                    below = [(r, shape) for glob, _, r, shape in split if glob_matches(glob, key)]
                    yield from walk(child, (*at, step), below)
        elif value is not None:
            yield Leftover(at, value, has_wrong_type=bool(shapes))

    return walk(settings, (), list(unrelated.items()))


def merged(files: Sequence[Settings]) -> Settings:
    """Merge objects key by key. The later file wins, and a key keeps its first position."""
    if len(files) == 1:
        return files[0]

    def place(at: JsonPath) -> Place:
        return next((f for f in files[::-1] if f.peek(*at) is not None), files[0]).place(at)

    first = files[0].file
    value = reduce(merge_values, (file.peek() for file in files))
    return Settings(
        replace(first, source=first.source.derived(value, place)), files[0].context, files
    )


def merge_values(earlier: Json, later: Json) -> Json:
    if not (isinstance(earlier, dict) and isinstance(later, dict)):
        return later
    return earlier | {key: merge_values(earlier.get(key), value) for key, value in later.items()}


def key_for(at: JsonPath) -> str:
    """Join a path with dots, so that no two paths give the same key."""
    return ".".join(json.dumps(s) if re.search(r'[."]|: ', s) else s for s in map(str, at))


def split_tools(text: str) -> list[str]:
    """Split at commas and spaces, but not within the brackets of a rule such as `Bash(git add)`."""
    return re.findall(r"(?:\([^()]*\)|[^\s,\"'\[\]])+", text)
