"""Finding the words that differ between two texts, and shortening the result for display.

The common start and end are set aside first, and difflib matches the words between them. Very long
texts are shown as replaced instead, since matching takes quadratic time. When a result is
shortened, unchanged text goes first, and changed text that is left out is always counted.
"""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from checker.core.text import count, shared_ends

_TOKEN = re.compile(r"\w+|\s+|.", re.DOTALL)
_MAX_CHARACTERS_TO_SPLIT = 1_000_000
"""Longer texts are compared by character, as a list of words takes far more memory."""
_MAX_TOKEN_PAIRS = 250_000
"""Matching is quadratic. Past this many pairs of tokens, what differs is shown as replaced."""


class StyledText(NamedTuple):
    """A piece of text, as it was received. Each format makes it safe in its own way."""

    style: Literal["same", "removed", "added", "cut", "arrow", "flag"]
    text: str


class DisplayLimits(NamedTuple):
    """How much a format shows of a long change."""

    context: int
    """Unchanged characters on each side of a change."""
    changed: int
    """Characters of one run of changed words."""
    runs: int
    """Runs of changed words in one text."""
    rows: int
    """The number of edits shown for one group."""
    members: int
    """The number of item names shown for one group."""


def compare(old: str, new: str) -> list[StyledText]:
    """Return spans that spell `old` without the added ones, and `new` without the removed ones."""
    huge = len(old) + len(new) > _MAX_CHARACTERS_TO_SPLIT
    before, after = (old, new) if huge else (_TOKEN.findall(old), _TOKEN.findall(new))
    head, tail = shared_ends(before, after)
    spans = [
        StyledText("same", "".join(before[:head])),
        *_middle(before[head : len(before) - tail], after[head : len(after) - tail]),
        StyledText("same", "".join(before[len(before) - tail :])),
    ]
    return [span for span in spans if span.text]


def _middle(before: Sequence[str], after: Sequence[str]) -> Iterator[StyledText]:
    old_at = new_at = 0
    for old_start, new_start, size in _matches(before, after):
        same = "".join(before[old_start : old_start + size])
        # A space or a short word that two rewritten sentences share would only chop them up.
        if len(same.strip()) > 3:
            yield StyledText("removed", "".join(before[old_at:old_start]))
            yield StyledText("added", "".join(after[new_at:new_start]))
            yield StyledText("same", same)
            old_at, new_at = old_start + size, new_start + size
    yield StyledText("removed", "".join(before[old_at:]))
    yield StyledText("added", "".join(after[new_at:]))


def _matches(before: Sequence[str], after: Sequence[str]) -> Sequence[tuple[int, int, int]]:
    if not 1 < len(before) * len(after) <= _MAX_TOKEN_PAIRS:
        return ()
    return SequenceMatcher(None, before, after).get_matching_blocks()


def fit(spans: Sequence[StyledText], limits: DisplayLimits) -> list[StyledText]:
    """Drop text that is far from a change. If changed text must go too, say how much."""
    fitted: list[StyledText] = []
    runs = 0
    for at, span in enumerate(spans):
        if span.style == "same":
            fitted += _context(span.text, limits.context, first=at == 0, last=at == len(spans) - 1)
        elif (runs := runs + 1) <= limits.runs:
            fitted += _shortened(
                span, limits.changed if span.style == "added" else limits.changed // 2
            )
        else:
            hidden = sum(len(rest.text) for rest in spans[at:] if rest.style != "same")
            return [*fitted, _not_shown(hidden, "changed")]
    return fitted


def _context(text: str, size: int, *, first: bool, last: bool) -> list[StyledText]:
    if len(text) <= size * (2 - first - last) + size // 2:
        return [StyledText("same", text)]
    start, end = text[:size], text[-size:]
    start, end = start[: start.rfind(" ") + 1] or start, end[max(end.find(" "), 0) :]
    return [
        StyledText("same", "" if first else start),
        StyledText("cut", "..."),
        StyledText("same", "" if last else end),
    ]


def _shortened(span: StyledText, size: int) -> list[StyledText]:
    """Cut the middle and keep both ends, since an injected sentence tends to come last."""
    hidden = len(span.text) - size
    if hidden <= 40:
        return [span]
    start, end = span.text[: size // 2], span.text[size // 2 + hidden :]
    return [
        StyledText(span.style, start),
        _not_shown(hidden, span.style),
        StyledText(span.style, end),
    ]


def _not_shown(characters: int, how: str) -> StyledText:
    return StyledText("cut", f" ({count(characters, f'{how} character')} not shown) ")
