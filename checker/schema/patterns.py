"""Matches a schema's pattern with limits on time and memory.

As in JSON Schema's own dialect, `$` matches only at the very end, not before a final line break.
"""

import re
from functools import lru_cache

import regex

from checker.schema.budget import STEPS, Budget, UndecidedError

SECONDS = 0.25
"""The time that one match may take."""

LONGEST = 70_000
"""The longest text that we generate, and the longest pattern with its repeats written out."""

_TOKEN = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*+\]?|\{(\d+)[,\d]*+\}|.", re.DOTALL)


def matches(pattern: str, text: str, budget: Budget) -> bool:
    """Return whether `pattern` is found in `text`. Raise `UndecidedError` if we cannot tell."""
    found = _search(pattern, text)
    if found is None:
        budget.spend(STEPS // 4)
        raise UndecidedError
    return found


@lru_cache(maxsize=256)
def _search(pattern: str, text: str) -> bool | None:
    # Unlike `re`, `regex` has a time-out that works on any thread.
    try:
        if _written_out_size(pattern) > LONGEST:
            return None
        return regex.search(_with_strict_end(pattern), text, timeout=SECONDS) is not None
    except Exception:  # A time-out, or any of the errors that a malformed pattern raises.
        return None


def _with_strict_end(pattern: str) -> str:
    if re.search(r"\(\?[a-zA-Z]*m[a-zA-Z-]*[:)]", pattern):
        return pattern  # The pattern asks for `$` to match at the end of each line.
    return _TOKEN.sub(lambda token: r"\Z" if token[0] == "$" else token[0], pattern)


def _written_out_size(pattern: str) -> int:
    """Estimate the pattern's length with all its repeats written out.

    `regex` compiles `x{n}` as n copies of x, so a short pattern could fill the memory.
    """
    if re.search(r"\(\?(#|[a-zA-Z0-9-]*[xV])", pattern[:LONGEST]):
        # Comments and nested sets would hide the structure. JSON Schema's patterns have neither.
        return LONGEST + 1
    groups, last = [0], 0
    for token in _TOKEN.finditer(pattern):
        if token[0] == "(":
            groups.append(0)
        elif token[1]:
            groups[-1] += last * max(int(token[1]) - 1, 0)
            last *= max(int(token[1]), 1)
        else:
            last = groups.pop() + 1 if token[0] == ")" and len(groups) > 1 else 1
            groups[-1] += last
        if groups[-1] > LONGEST:
            break
    return max(sum(groups), len(pattern))
