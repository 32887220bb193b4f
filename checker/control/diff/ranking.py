"""Puts groups of changes in the order in which a reviewer should read them.

Groups are sorted by `Rank`. Within a rank, alarms come first, then allowed tools, then edits to an
item's own description or title, then smaller groups. A group with an alarm is never ranked as
common or mechanical.
"""

from collections.abc import Sequence
from dataclasses import replace
from enum import IntEnum

from checker.control.diff import renames
from checker.control.diff.flags import has_alarm, mechanical_paths
from checker.control.diff.grouping import divide
from checker.core.changes import Change, Edit, Group
from checker.core.items import KINDS, LIST_KINDS, State

_WORD_KEYS = frozenset({"description", "title"})


class Rank(IntEnum):
    """The `rank` of a group in the JSON report. The lowest is shown first."""

    NEW_PERMISSION = 0
    WIDENING = 1  # Any other change that needs `--grant`.
    CLAIMS_SAFER = 2  # A hint now claims that the tool is safer.
    ALLOWED_TOOL = 3  # A change to a tool that some task may call.
    WORDS = 4  # Text that the model reads: descriptions, titles, instructions and added items.
    OTHER = 5
    COMMON = 6  # One edit to many items, or many removed items.
    MECHANICAL = 7  # Only edits that leave the meaning as it was.


def groups(changes: Sequence[Change], state: State | None = None) -> list[Group]:
    """Group the changes, and return the most important group first.

    A renamed server comes before all else, since what follows uses its new name. Its edits are
    flagged again, for which `state` gives the other items as they are now.
    """
    now = state or {change.key: change.after for change in changes if change.after}
    renamed, rest = renames.split_off(changes, now)
    ranked = (replace(group, rank=_rank(group)) for group in divide(rest))
    return [*renamed, *sorted(ranked, key=_order)]


def _rank(group: Group) -> Rank:
    first = group.changes[0]
    if first.key.kind == "permission" and first.before is None:
        return Rank.NEW_PERMISSION
    if first.widens:
        return Rank.WIDENING
    if any(flag.id == "hint-safer" for flag in group.flags):
        return Rank.CLAIMS_SAFER
    if not has_alarm(group.flags):
        if _is_mechanical(group):
            return Rank.MECHANICAL
        if len(group.changes) > 1:
            return Rank.COMMON
    if first.allowed:
        return Rank.ALLOWED_TOOL
    return Rank.WORDS if _has_words(group) else Rank.OTHER


def _is_mechanical(group: Group) -> bool:
    mechanical = mechanical_paths(group.flags)
    return bool(group.edits) and all(edit.path in mechanical for edit in group.edits)


def _has_words(group: Group) -> bool:
    first = group.changes[0]
    if first.after is None or first.key.kind not in (*LIST_KINDS, "instructions"):
        return False
    return not group.edits or any(map(_is_words, group.edits))


def _is_words(edit: Edit) -> bool:
    return not edit.path or edit.path[-1] in _WORD_KEYS


def _order(group: Group) -> tuple[object, ...]:
    """Return the sort key that the module's docstring describes."""
    first = group.changes[0]
    reworded = any(len(edit.path) <= 1 and _is_words(edit) for edit in group.edits)
    sooner = has_alarm(group.flags), first.allowed, reworded, bool(group.edits)
    size = len(group.changes), len(group.edits)
    return group.rank, [not one for one in sooner], size, KINDS.index(first.key.kind), first.key
