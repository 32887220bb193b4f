"""Flags a removed and an added tool or prompt that are probably the same one, renamed.

They are paired if their names differ only in case and separators, or if their descriptions are
equal. The rest are paired if the words of their names, the words of their descriptions and their
parameters overlap by 60% on average.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeAlias

from checker.control.diff.flags.context import ChangeContext, DiffContext
from checker.control.diff.flags.detector import Detector, Notes
from checker.control.diff.flags.schema_effects import parameters
from checker.core.digest import canonical
from checker.core.items import Key
from checker.core.jsonvalue import JsonObject
from checker.core.text import folded_name

_MOST_PAIRS = 40_000
"""Scoring takes quadratic time. With more pairs than this, only exact matches are found."""

_LEAST_LIKENESS = 0.6

_Side: TypeAlias = dict[Key, JsonObject]

_EXACT: tuple[Callable[[Key, JsonObject], str], ...] = (
    lambda key, _: folded_name(key.name),
    lambda _, tool: canonical(tool["description"]) if tool.get("description") else "",
)


class _WordSets(NamedTuple):
    name: frozenset[str]
    description: frozenset[str]
    parameters: frozenset[str]


def find(context: ChangeContext) -> Notes:
    change = context.change
    if not change.edits and (other := context.diff.index(_partners).get(change.key)):
        yield (), f"likely renamed {'to' if change.after is None else 'from'} {other.name}"


def _partners(diff: DiffContext) -> dict[Key, Key]:
    sides: dict[Key, tuple[_Side, _Side]] = defaultdict(lambda: ({}, {}))
    for change in diff.changes:
        item = change.before or change.after
        if item and change.key.kind in ("tool", "prompt") and not change.edits:
            removed, added = sides[change.key._replace(name="")]
            (added if change.after else removed)[change.key] = item.definitions[0]
    partners: dict[Key, Key] = {}
    for removed, added in sides.values():
        for old, new in _candidates(removed, added):
            if old in removed and new in added:
                del removed[old], added[new]
                partners |= {old: new, new: old}
    return partners


def _candidates(removed: _Side, added: _Side) -> Iterator[tuple[Key, Key]]:
    """Yield pairs, likeliest first. The caller removes each accepted pair from both sides."""
    if not removed or not added:
        return
    for trait in _EXACT:
        old, new = _unique(removed, trait), _unique(added, trait)
        yield from ((key, new[value]) for value, key in old.items() if value in new)
    if len(removed) * len(added) <= _MOST_PAIRS:
        before, after = ({k: _word_sets(k, side[k]) for k in side} for side in (removed, added))
        scored = [(-_likeness(before[a], after[b]), a, b) for a in before for b in after]
        yield from ((a, b) for score, a, b in sorted(scored) if -score >= _LEAST_LIKENESS)


def _unique(side: _Side, trait: Callable[[Key, JsonObject], str]) -> dict[str, Key]:
    holders = defaultdict(list)
    for key, definition in side.items():
        holders[trait(key, definition)].append(key)
    return {value: keys[0] for value, keys in holders.items() if value and len(keys) == 1}


def _word_sets(key: Key, definition: JsonObject) -> _WordSets:
    return _WordSets(
        _words(key.name),
        _words(str(definition.get("description", ""))),
        frozenset(parameters(definition)),
    )


def _words(text: str) -> frozenset[str]:
    return frozenset(word.lower() for word in re.findall(r"[A-Z]?[^\W_A-Z]+|[A-Z]+", text))


def _likeness(old: _WordSets, new: _WordSets) -> float:
    """Return the mean overlap of the word sets, ignoring those that are empty on both sides."""
    overlaps = [len(a & b) / len(a | b) for a, b in zip(old, new, strict=True) if a or b]
    return sum(overlaps) / max(len(overlaps), 2)


DETECTOR = Detector(
    "likely-rename",
    "An added item looks like a removed one. Rules that use the old name may need the new name.",
    "notable",
    find,
)
