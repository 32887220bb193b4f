"""Divides changes into groups, so that a reviewer reads a repeated edit only once.

An edit that was made to three or more items of one server becomes one group. Whatever else changed
in those items is shown separately, so that an important edit cannot hide among many routine ones.
Edits at the same path count as the same edit if they:

- have the same old and new value;
- add, remove or replace the same passage, of 20 characters or more, in different texts;
- change only white space; or
- add a `title` that repeats the item's name.

Three or more removed items of a server are one group, and so are three or more permissions that a
task gains or loses on a server. An added tool always stands alone, because its text is new.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence

from checker.control.diff.flags import mechanical_paths
from checker.core.changes import ABSENT, Change, Edit, Flag, Group
from checker.core.digest import canonical
from checker.core.items import LIST_KINDS
from checker.core.jsonvalue import Json
from checker.core.text import count, shared_ends

MANY = 3
"""An edit that was made to at least this many items is shown only once."""

_SHORTEST_PASSAGE = 20
"""In characters. A shorter replacement in a text means little without the words around it."""

_BATCHED_KINDS = LIST_KINDS | {"permission"}
_OWN_NAME = "<its own name>"
_SPACED = str.maketrans("_-", "  ")


def divide(changes: Sequence[Change]) -> Iterator[Group]:
    """Put every change in a group, and every edit in exactly one. Allowed tools come first."""
    alike: dict[Hashable, list[Change]] = defaultdict(list)
    for change in changes:
        key = change.key
        alike[
            key.kind, key.server, key.task, key.agent, change.change, change.widens is None
        ].append(change)
    for members in alike.values():
        members.sort(key=lambda change: (not change.allowed, change.key))
        yield from _by_edit(members) if members[0].edits else _by_item(members)


def _by_item(changes: list[Change]) -> Iterator[Group]:
    """Group added or removed items of one kind and server. Items with new text stay separate."""
    kind = changes[0].key.kind
    batches: dict[Hashable, list[Change]] = defaultdict(list)
    for change in changes:
        if change.after is None and kind in _BATCHED_KINDS:
            batches[None].append(change)
        elif change.after is not None and kind == "permission":
            batches[change.after.digest].append(change)
        else:
            batches[change.key].append(change)
    for batch in batches.values():
        if len(batch) >= MANY:
            yield Group(_title(batch), tuple(batch))
        else:
            yield from (Group(_title([one]), (one,), flags=one.flags) for one in batch)


def _by_edit(changes: list[Change]) -> Iterator[Group]:
    """Group changed items of one kind and server: first the shared edits, then each item's own."""
    taken: set[tuple[int, int]] = set()
    shown: dict[int, set[Flag]] = defaultdict(set)
    for numbers, common in _common_edits(changes).items():
        members = [changes[number] for number in numbers]
        alike = ([changes[n].edits[at] for n, at in positions.items()] for positions in common)
        edits = tuple(_representative(same, members[0]) for same in alike)
        flags = _common_flags(edits, members)
        yield Group(_title(members), tuple(members), edits, flags)
        taken.update(place for positions in common for place in positions.items())
        for number in numbers:
            shown[number].update(flags)

    for number, change in enumerate(changes):
        edits = tuple(edit for at, edit in enumerate(change.edits) if (number, at) not in taken)
        flags = tuple(flag for flag in change.flags if flag not in shown[number])
        if edits or flags:
            yield Group(_title([change]), (change,), edits, flags)


def _common_edits(changes: list[Change]) -> dict[tuple[int, ...], list[dict[int, int]]]:
    """Map the numbers of several changes to the edits that exactly those changes share.

    Each shared edit is given as a map from a change's number to the edit's position in that change.
    """
    made_to: dict[Hashable, dict[int, int]] = defaultdict(dict)
    if len(changes) >= MANY and changes[0].key.kind in _BATCHED_KINDS:
        for number, change in enumerate(changes):
            mechanical = mechanical_paths(change.flags)
            for at, edit in enumerate(change.edits):
                made_to[_signature(edit, change, edit.path in mechanical)].setdefault(number, at)
    common = defaultdict(list)
    for positions in made_to.values():
        if len(positions) >= MANY:
            common[tuple(positions)].append(positions)
    return common


def _signature(edit: Edit, change: Change, is_mechanical: bool) -> Hashable:
    """Return a value that is equal for edits which a reviewer needs to see only once."""
    if is_mechanical and isinstance(edit.new, str):
        return edit.path
    if _repeats_name(edit, change):
        return edit.path, _OWN_NAME
    path, old, new = _changed_passage(edit) or edit
    return path, _spelling(old), _spelling(new), is_mechanical


def _repeats_name(edit: Edit, change: Change) -> bool:
    """Return whether the edit adds a title that repeats the name, as `Read File` does."""
    if edit.old is not ABSENT or not isinstance(edit.new, str) or edit.path[-1:] != ("title",):
        return False
    return edit.new.lower().translate(_SPACED) == change.key.name.lower().translate(_SPACED)


def _spelling(value: Json) -> str | None:
    return None if value is ABSENT else canonical(value)


def _changed_passage(edit: Edit) -> Edit | None:
    """Cut an edit down to the words that changed, with `…` for the unchanged words around them."""
    if not isinstance(edit.old, str) or not isinstance(edit.new, str):
        return None
    old, new = edit.old.split(" "), edit.new.split(" ")
    head, tail = shared_ends(old, new)
    removed, added = (words[head : len(words) - tail] for words in (old, new))
    if not (head or tail) or len(" ".join(removed + added)) < _SHORTEST_PASSAGE:
        return None
    lead, trail = ["…"] * bool(head), ["…"] * bool(tail)
    return Edit(edit.path, " ".join(lead + removed + trail), " ".join(lead + added + trail))


def _representative(edits: list[Edit], first_change: Change) -> Edit:
    """Return the one edit that is shown for several edits with the same signature."""
    first = edits[0]
    if all(edit == first for edit in edits):
        return first
    if _repeats_name(first, first_change):
        return first._replace(new=_OWN_NAME)
    return _changed_passage(first) or first


def _common_flags(edits: Iterable[Edit], changes: Sequence[Change]) -> tuple[Flag, ...]:
    """Return the flags that all these changes have. Other flags are shown with their own item."""
    paths = {edit.path for edit in edits}
    everywhere = {flag for flag in changes[0].flags if flag.path in paths}
    for change in changes:
        everywhere.intersection_update(change.flags)
    return tuple(flag for flag in changes[0].flags if flag in everywhere)


def _title(changes: Sequence[Change]) -> str:
    key, verb = changes[0].key, changes[0].change
    if len(changes) == 1:
        return f"{key} {verb}"
    task = f" for task {key.task}" if key.task else ""
    return f"{count(len(changes), key.kind)} of {key.server}{task} {verb}"
