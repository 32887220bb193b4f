"""One entry of a policy that names servers, and whether a server fits it."""

import posixpath
import re
import shlex
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from checker.config.pins import program_name
from checker.control.policy.addresses import AddressPattern
from checker.control.policy.identity import Identity, Part
from checker.control.policy.packages import PackagePattern
from checker.core.text import glob_matches, is_pattern
from checker.formats.variables import with_defaults

_PLAIN_WORD = re.compile(r"(?!.*(?:^|/)\.\.(?:/|$))[\w@./=+,-]*").fullmatch
"""What a wildcard may stand for: no variable, no alias, and no way out of a folder."""


class Selector(ABC):
    @abstractmethod
    def covers(self, server: Identity, part: Part) -> bool:
        """Return whether this part of the server certainly fits."""

    @abstractmethod
    def may_cover(self, server: Identity) -> bool:
        """Return whether anything about the server may fit."""


@dataclass(frozen=True)
class ByAddress(Selector):
    pattern: AddressPattern

    def covers(self, server: Identity, part: Part) -> bool:
        return part.address is not None and self.pattern.covers(part.address)

    def may_cover(self, server: Identity) -> bool:
        return any(map(self.pattern.may_cover, server.may_reach))


@dataclass(frozen=True)
class ByPackage(Selector):
    pattern: PackagePattern

    def covers(self, server: Identity, part: Part) -> bool:
        return part.package is not None and self.pattern.covers(part.package)

    def may_cover(self, server: Identity) -> bool:
        return any(map(self.pattern.may_cover, server.may_run))


@dataclass(frozen=True)
class ByCommand(Selector):
    """Matches word by word. If the last word ends with `*`, any arguments may follow."""

    words: tuple[str, ...]

    @classmethod
    def of(cls, text: str) -> "ByCommand":
        """Parse a `command` entry, or raise `ValueError`."""
        try:
            words = shlex.split(text.replace("\\", "/"))
        except ValueError:
            words = []
        if not words:
            raise ValueError("Write a command line, and close each of its quotes.")
        return cls(_as_paths(words))

    def covers(self, server: Identity, part: Part) -> bool:
        line, wanted = _as_paths(part.line), self.words
        if wanted[-1] == "*":
            wanted, line = wanted[:-1], line[: len(wanted) - 1]
        elif wanted[-1].endswith("*"):
            line = line[: len(wanted)]
        starts_elsewhere = re.match(r"[$~/]|\.\.|[A-Za-z]:", server.entry.get("cwd", ""))
        is_relative = any(re.match(r"(?![@/])[^:]*/", word) for word in wanted)
        return (
            bool(part.line)
            and len(line) == len(wanted)
            and all(map(_word_fits, wanted, line))
            and not (starts_elsewhere and is_relative)
        )

    def may_cover(self, server: Identity) -> bool:
        """The command may be behind a wrapper or in a shell's line, and have more arguments."""
        words = re.findall(r"[^\s\"';&|]+", with_defaults(" ".join(_as_paths(server.line))))
        pattern = " ".join([program_name(self.words[0]), *self.words[1:]]).removesuffix(" *")
        lines = (
            " ".join([program_name(word), *map(_as_path, words[at + 1 :])])
            for at, word in enumerate(words[:200])
        )
        return any(glob_matches(p, line) for line in lines for p in (pattern, f"{pattern} *"))


@dataclass(frozen=True)
class ByExactCommand(Selector):
    words: tuple[str, ...]

    def covers(self, server: Identity, part: Part) -> bool:
        return part.line == self.words

    def may_cover(self, server: Identity) -> bool:
        return self.words in (server.line, tuple(map(with_defaults, server.line)))


@dataclass(frozen=True)
class ByExactAddress(Selector):
    url: str

    def covers(self, server: Identity, part: Part) -> bool:
        return not part.line and part.url == self.url

    def may_cover(self, server: Identity) -> bool:
        url = server.entry.get("url", "")
        return self.url in (url, with_defaults(url))


@dataclass(frozen=True)
class ByName(Selector):
    name: str
    kinds: Sequence[str] = ("local", "remote")
    """The kinds of server for which the name counts."""

    def covers(self, server: Identity, part: Part) -> bool:
        return server.name == self.name and ("local" if part.line else "remote") in self.kinds

    def may_cover(self, server: Identity) -> bool:
        return server.name == self.name


def _word_fits(pattern: str, word: str) -> bool:
    if not is_pattern(pattern):
        return pattern == word
    is_plain = _PLAIN_WORD(word.removeprefix(re.split("[*?]", pattern)[0]))
    return bool(is_plain) and glob_matches(pattern, word)


def _as_paths(line: Sequence[str]) -> tuple[str, ...]:
    """A program with a folder in front is not the one on PATH, so it keeps a `./`."""
    words = tuple(map(_as_path, line))
    is_here = line and "/" in line[0].replace("\\", "/") and "/" not in words[0]
    return (f"./{words[0]}", *words[1:]) if is_here else words


def _as_path(word: str) -> str:
    """Give one spelling to `tools/a.py`, `./tools/a.py` and `${workspaceFolder}/tools/a.py`."""
    word = re.sub(r"^\$\{workspaceFolder\}(?=/)", ".", word.replace("\\", "/"))
    return posixpath.normpath(word) if "/" in word and ":" not in word else word
