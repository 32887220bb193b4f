"""Compare two ordered lists of name patterns for all possible names, not only the known ones."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from checker.core.text import glob_matches, is_pattern


class Grade(NamedTuple):
    """How much is allowed to the names that match a glob. A higher level allows more."""

    pattern: str
    level: int


def raised(old: Sequence[Grade], new: Sequence[Grade]) -> Grade | None:
    """Return a new entry that may give some name a higher level, or None if none can.

    In each list the first match decides, and the last entry must be `*`. A name rises only if the
    entry that decides it now is above the one that decided it before. Such a pair is harmless if
    no name fits both, or if an earlier entry of either list takes all the names that do.
    """
    for number, now in enumerate(new):
        for at, before in enumerate(old):
            if before == now:
                break
            if before.level < now.level and overlap(before.pattern, now.pattern):
                earlier = (*old[:at], *new[:number])
                pair = (now.pattern, before.pattern)
                if not any(covers(one.pattern, part) for one in earlier for part in pair):
                    return now
    return None


def covers(wide: str, narrow: str) -> bool:
    """Return True only if each name that matches the glob `narrow` also matches `wide`."""
    if wide == narrow or not is_pattern(wide):
        return wide == narrow
    return not ("?" in wide and "*" in narrow) and glob_matches(wide, narrow)


def overlap(one: str, other: str) -> bool:
    """Return False only if no name matches both globs."""
    if not is_pattern(one) or not is_pattern(other):
        return covers(one, other) or covers(other, one)
    (start, *_, end), (other_start, *_, other_end) = (re.split("[*?]", x) for x in (one, other))
    same_start = start.startswith(other_start) or other_start.startswith(start)
    return same_start and (end.endswith(other_end) or other_end.endswith(end))
