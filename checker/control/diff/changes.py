"""Lists the items that differ between two states. The rules judge them later."""

from checker.control.diff import edits, flags
from checker.core.changes import Change
from checker.core.digest import canonical
from checker.core.items import Item, Key, State, differing
from checker.core.jsonvalue import Json


def changes_between(old: State, new: State) -> list[Change]:
    """Return one change for each item that was added, removed or changed, sorted by key."""
    keys = differing(old, new)
    if not keys:
        return []
    allowed = allowed_tools(new)
    facts = [_change(key, old.get(key), new.get(key), key in allowed) for key in keys]
    return flags.flagged(facts, old, new)


def allowed_tools(state: State) -> set[Key]:
    return {Key("tool", key.server, key.name) for key in state if key.kind == "permission"}


def _change(key: Key, before: Item | None, after: Item | None, allowed: bool) -> Change:
    if before is None or after is None:
        return Change(key, before, after, allowed=allowed)
    old, new = before.normal, after.normal
    found = edits.between(key.kind, old, new)
    fields = {edit.path[0] for edit in found if edit.path}
    if any(not edit.path for edit in found):
        fields |= _fields_among(old, new)
    named = sorted(field for field in fields if isinstance(field, str))
    return Change(key, before, after, tuple(named), tuple(found), allowed=allowed)


def _fields_among(old: Json, new: Json) -> set[str]:
    """Return the keys whose values differ. Either side may be a list of several definitions."""
    before, after = (
        [one for one in (side if isinstance(side, list) else [side]) if isinstance(one, dict)]
        for side in (old, new)
    )
    pairs = [
        {(key, canonical(one[key])) for one in side for key in one} for side in (before, after)
    ]
    return {key for key, _ in pairs[0] ^ pairs[1]}
