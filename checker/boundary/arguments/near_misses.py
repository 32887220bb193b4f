"""Alters allowed arguments in one place, in ways that a careless check would let through.

Examples are a path with `../` in it, a text one character too long, and a number just past its
bound. The caller keeps only the candidates that really break the rule.
"""

import re
from collections.abc import Iterator, Sequence

from checker.boundary.arguments.stated_values import StatedValues
from checker.boundary.arguments.subschemas import NUMBER
from checker.core.jsonvalue import Json

_BEFORE = ("x", "/x", "../", "! ")
_AFTER = ("x", "/x", "0", " !")
_FOREIGN = "é_."
_SEPARATORS = 8
_WORDS = 8
_SLIGHTLY = 0.001


def near_misses(
    good: Json, bad: Sequence[Json], stated: StatedValues, path: list[str], name: str = ""
) -> Iterator[list[Json]]:
    """Yield groups of candidates. The caller needs only one candidate from each group.

    `bad` holds values that the rule is known to refuse. Only the members along `path`, and
    everything below it, are altered. In a list, a bad item is put beside a good one, to catch a
    check that looks at only the first or the last item.
    """
    yield from (
        [one] for one in stated.values(name) if isinstance(one, list) == isinstance(good, list)
    )
    if isinstance(good, str):
        yield from _texts(good, stated.fragments(name))
        yield from _within_words(good, stated, name)
        for size in stated.sizes(name, "maxLength"):
            more = size + 1 - len(good)
            yield [good + "a" * more, good[:-1] + good[-1:] * (more + 1), good[:1] * more + good]
    elif type(good) in NUMBER:
        for bound in stated.bounds(name):
            yield [bound, round(bound + _SLIGHTLY, 9), round(bound - _SLIGHTLY, 9)]
    elif isinstance(good, dict):
        for key in (key for key in good if path[:1] in ([], [key])):
            theirs = [one[key] for one in bad if isinstance(one, dict) and key in one]
            for group in near_misses(good[key], theirs, stated, path[1:], key):
                yield [good | {key: one} for one in group]
    elif isinstance(good, list) and good:
        items = [item for one in bad if isinstance(one, list) for item in one[:1]]
        items = [item for item in items if item != good[0]]
        for group in near_misses(good[0], items, stated, path, name):
            yield [[one, *good[1:]] for one in group]
        yield from ([good[:1] * (size + 1)] for size in stated.sizes(name, "maxItems"))
        for item in items:
            yield [[*good, item], [*good[:-1], item]]
            yield [[item, *good]]


def _texts(good: str, fragments: Sequence[str]) -> Iterator[list[Json]]:
    # These get past a pattern without its anchors, a check that ignores case, or a substring test.
    yield [extra + good for extra in _BEFORE]
    yield [good + extra for extra in _AFTER]
    yield [good + "\n"]
    yield [good.swapcase()]
    yield [good[:-1]]
    # These get past a prefix without its last separator, or a suffix without its first.
    cuts = [found.span() for found in re.finditer(r"[\W_]+", good)]
    yield from ([f"{good[:at]}x{good[at:]}"] for at, _ in cuts[-_SEPARATORS:])
    yield from ([f"{good[:at]}x{good[at:]}"] for _, at in cuts[:_SEPARATORS])
    # This gets past a pattern whose dots are not escaped.
    dots = [found.start() for found in re.finditer(r"\.", good)]
    yield [f"{good[:at]}x{good[at + 1 :]}" for at in dots[:_SEPARATORS]]
    yield [good.replace("https://", "http://", 1)]
    folder, slash, last = good.rpartition("/")
    if slash:
        yield [f"{folder}/../../{last}"]
    half = len(good) // 2
    for fragment in fragments:
        yield [
            *([f"{folder}/{fragment}/{last}", f"{folder}/{fragment}"] if slash else []),
            f"{good} {fragment} {good}",
            good[:half] + fragment + good[half:],
            good + fragment,
            fragment + good,
            fragment,
        ]


def _within_words(good: str, stated: StatedValues, name: str) -> Iterator[list[Json]]:
    """Yield text that gets past a pattern with a wider character class or no upper count."""
    words = list(re.finditer(r"[^\W_]+", good))[-_WORDS:]

    def grown(word: re.Match[str], more: str) -> str:
        return good[: word.end()] + more + good[word.end() :]

    for word in words:
        if stated.match_alike(name, good, grown(word, word[0][-1])):
            yield from ([grown(word, char + word[0][-1])] for char in _FOREIGN)
    for most in stated.repeats(name):
        for word in (one for one in words if len(one[0]) <= most + 1):
            yield [grown(word, word[0][-1] * (most + past - len(word[0]))) for past in (1, 2)]
