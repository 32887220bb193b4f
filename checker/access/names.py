"""How an agent joins a server's name and a tool's name, and what patterns over such names match.

In a pattern, `*` stands for any text and `?` for one character. Nothing else is special.
"""

import re
from collections import deque
from collections.abc import Collection, Iterator
from functools import lru_cache
from itertools import count
from typing import NamedTuple, TypeAlias

from checker.core.text import glob_matches, is_pattern

_MOST_STATES = 20_000
_Positions: TypeAlias = frozenset[tuple[str, int]]
"""Each pattern that can still match, with how much of it the text so far has used up."""


class TooComplexError(Exception):
    """The rules overlap in too many ways to be compared."""


@lru_cache(maxsize=4096)
def cleaned(name: str, filler: str = "_") -> str:
    """Replace the characters that agents do not allow in a tool's name, as they do."""
    return re.sub("[^A-Za-z0-9_-]", filler, name)


def cleaned_pattern(pattern: str) -> str:
    """Like `cleaned`, but keep each `*`."""
    return "*".join(map(cleaned, pattern.split("*")))


class Naming(NamedTuple):
    """How an agent makes a tool's full name, such as `mcp__records__lookup_record`."""

    prefix: str = ""
    separator: str = "/"
    filler: str = ""
    """What it puts in the place of an unusual character, if it replaces those."""
    ignores_case: bool = False

    @property
    def cleans(self) -> bool:
        """Whether it writes names as `cleaned` does, so that `a.b` and `a_b` are one name."""
        return self.filler == "_"

    def full_name(self, server: str, tool: str) -> str:
        if self.filler:
            server, tool = cleaned(server, self.filler), cleaned(tool, self.filler)
        return self.folded(f"{self.prefix}{server}{self.separator}{tool}")

    def folded(self, text: str) -> str:
        return text.casefold() if self.ignores_case else text

    def start(self, server: str) -> str:
        """Return the text with which the full names of a server's tools begin."""
        return self.full_name(server, "")

    def split(self, name: str, servers: Collection[str]) -> list[tuple[str, str]]:
        """Return each server and tool that a full name can stand for. Known servers come first."""
        starts = ((server, self.start(server)) for server in servers)
        pairs = [(server, name[len(start) :]) for server, start in starts if name.startswith(start)]
        if not pairs and name.startswith(self.prefix):
            rest = name.removeprefix(self.prefix)
            server, _, tool = rest[1:].partition(self.separator)
            pairs = [(rest[:1] + server, tool)]
        return [(server, tool) for server, tool in pairs if tool]


def after_prefix(pattern: str, prefix: str) -> list[str]:
    """Return patterns for what may follow `prefix` in a name that `pattern` matches.

    This turns a pattern for full names into patterns for one server's tools: `*_get_?` after `git_`
    gives `*_get_?` and `get_?`.
    """
    if not is_pattern(pattern):
        return [pattern[len(prefix) :]] if pattern.startswith(prefix) and pattern != prefix else []
    pattern = re.sub(r"\*+", "*", pattern)
    reached = _past_stars({(pattern, 0)})
    for character in prefix:
        if not (reached := _after(reached, character)):
            return []
    # What follows a star that is still open is covered by the rest that starts at the star.
    rests = {pattern[at:] for _, at in reached if not (at and pattern[at - 1] == "*")} - {""}
    return ["*"] if "*" in rests else sorted(rests)


def covers(wide: str, narrow: str) -> bool:
    """Return True only if each name that matches `narrow` also matches `wide`."""
    if wide == narrow or not is_pattern(wide):
        return wide == narrow
    return not ("?" in wide and "*" in narrow) and glob_matches(wide, narrow)


def overlap(first: str, second: str) -> bool:
    """Return False only if no name matches both patterns."""
    if not is_pattern(first) or not is_pattern(second):
        return covers(first, second) or covers(second, first)
    (start, *_, end), (other_start, *_, other_end) = (re.split("[*?]", x) for x in (first, second))
    same_start = start.startswith(other_start) or other_start.startswith(start)
    return same_start and (end.endswith(other_end) or other_end.endswith(end))


def examples(patterns: frozenset[str], taken: Collection[str]) -> list[str]:
    """Return a name for each combination of patterns that a name can match, and none in `taken`.

    Rules cannot tell two such names apart, so trying the examples is trying every name.
    """
    while clashes := [
        name for name in _examples(patterns) if name in taken and name not in patterns
    ]:
        patterns = patterns.union(clashes)
    return [name for name in _examples(patterns) if name not in taken]


@lru_cache(maxsize=256)
def _examples(patterns: frozenset[str]) -> tuple[str, ...]:
    """Try ever longer texts, and drop each that leaves the patterns as a shorter one did."""
    start = _past_stars({(re.sub(r"\*+", "*", pattern), 0) for pattern in patterns})
    queue, seen = deque([(start, "")]), {start}
    found: dict[frozenset[str], str] = {}
    while queue:
        reached, text = queue.popleft()
        found.setdefault(frozenset(pattern for pattern, at in reached if at == len(pattern)), text)
        for character in _next_characters(reached):
            if (following := _after(reached, character)) not in seen:
                seen.add(following)
                queue.append((following, text + character))
        if len(seen) > _MOST_STATES:
            raise TooComplexError
    return tuple(found.values())


def _next_characters(reached: _Positions) -> Iterator[str]:
    """Yield one character that no pattern expects, and then those that some pattern does."""
    expected = {pattern[at : at + 1] for pattern, at in reached} - {"", "*", "?"}
    yield next(char for char in map(chr, count(ord("x"))) if char not in expected)
    yield from sorted(expected)


def _after(reached: _Positions, character: str) -> _Positions:
    return _past_stars(
        {
            (pattern, at + (pattern[at] != "*"))
            for pattern, at in reached
            if pattern[at : at + 1] in ("*", "?", character)
        }
    )


def _past_stars(reached: set[tuple[str, int]]) -> _Positions:
    """Add the position after each star, since a star may stand for no text."""
    stars = [(pattern, at + 1) for pattern, at in reached if pattern[at : at + 1] == "*"]
    return frozenset(reached.union(stars))
