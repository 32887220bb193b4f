"""Builds text along a regular expression: text that may match it, and text that it rules out."""

import string
from collections.abc import Iterator
from functools import lru_cache

from checker.boundary.arguments.pattern_syntax import (
    BackReference,
    CharacterClass,
    Parentheses,
    PatternNode,
    Repetition,
    parse_pattern,
)
from checker.schema.budget import Budget
from checker.schema.patterns import LONGEST

_ALPHABETS = ("ax1A", "bz2B", "A1a", "1aA", "-_.", "9zZ")
"""For each variant of a sample, the characters that it prefers."""

_MOST_ALTERNATIVES = 25


def samples(pattern: str, shortest: int, budget: Budget) -> Iterator[str]:
    """Yield text that may match. Look-arounds are ignored, so the caller must check each one."""
    tree = _parsed(pattern)
    for variant, alphabet in enumerate(_ALPHABETS):
        least = _Sampler(variant, alphabet, 0, budget).text(tree)
        for extra in dict.fromkeys([max(shortest - len(least), 0), 1, 8]):
            yield _Sampler(variant, alphabet, extra, budget).text(tree)


def forbidden_text(pattern: str, negated: bool, budget: Budget) -> Iterator[str]:
    """Yield the pieces of text that a pattern rules out by name.

    These are what a negative look-around or a class such as `[^/]` excludes. If the pattern is
    `negated`, because it stands under a `not`, they are what it matches.
    """
    tree = _parsed(pattern)
    if negated:
        yield from _alternatives(tree, budget)
    yield from _excluded(tree, negated, budget)


def _alternatives(group: Parentheses, budget: Budget) -> Iterator[str]:
    for variant in range(_MOST_ALTERNATIVES):
        yield _Sampler(variant, _ALPHABETS[0], 0, budget).text(Parentheses(group.alternatives))


def _excluded(node: PatternNode, negated: bool, budget: Budget) -> Iterator[str]:
    budget.spend()
    if isinstance(node, CharacterClass) and node.negated != negated:
        yield from (first for first, last in node.ranges if first == last)
    elif isinstance(node, Repetition):
        yield from _excluded(node.node, negated, budget)
    elif isinstance(node, Parentheses) and node.look_around != "=":
        if node.look_around == "!":
            negated = not negated
            yield from _alternatives(node, budget) if negated else ()
        for nodes in node.alternatives:
            if negated and len(nodes) == 1 and isinstance(nodes[0], str):
                yield nodes[0]  # `(;|&)` rules out the same characters as `[;&]`.
            for inner in nodes:
                yield from _excluded(inner, negated, budget)


@lru_cache(maxsize=256)
def _parsed(pattern: str) -> Parentheses:
    return parse_pattern(pattern if len(pattern) <= LONGEST else "")


class _Sampler:
    """Builds one text, `extra` characters longer than the shortest if the pattern allows that.

    `variant` selects among alternatives, and `alphabet` among the characters of a class.
    """

    def __init__(self, variant: int, alphabet: str, extra: int, budget: Budget) -> None:
        self._variant = variant
        self._alphabet = alphabet
        self._extra = extra
        self._budget = budget
        self._captured: dict[str, str] = {}

    def text(self, node: PatternNode) -> str:
        self._budget.spend()
        if isinstance(node, CharacterClass):
            return self._member(node)
        if isinstance(node, Parentheses):
            return "" if node.look_around else self._group(node)
        if isinstance(node, BackReference):
            return self._copies(self._captured.get(node.name, ""), 1)
        return self._repeat(node) if isinstance(node, Repetition) else node

    def _group(self, group: Parentheses) -> str:
        nodes = group.alternatives[self._variant % len(group.alternatives)]
        text = "".join([self.text(node) for node in nodes])
        self._captured |= dict.fromkeys(group.names, text)
        return text

    def _repeat(self, repetition: Repetition) -> str:
        node, least, most = repetition
        if not least and self._extra <= 0:
            return ""
        once = self.text(node)
        copies_to_fill = -(-max(self._extra, 0) // max(len(once), 1))
        more = min(most - least, copies_to_fill)
        self._extra -= more * len(once)
        return self._copies(once, least + more)

    def _copies(self, text: str, count: int) -> str:
        self._budget.spend(len(text) * count // 64)
        return text * count

    def _member(self, members: CharacterClass) -> str:
        self._budget.spend((len(members.ranges) + len(members.categories)) // 8)
        named = [first for first, _ in members.ranges[:9]]
        return next(filter(members.contains, (*self._alphabet, *named, *string.printable)), "")
