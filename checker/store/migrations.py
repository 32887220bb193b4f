"""Gives the items of an earlier format the form that they have today.

Format 1 held each task's allowlist as one item. It also held each agent's file as two settings,
which have no equivalent today: the file has to be read again.
"""

from collections.abc import Iterator

from checker.access.names import Naming
from checker.access.rules import Level, Rule
from checker.core.items import Item, Key, State
from checker.core.jsonvalue import Json
from checker.store.access_items import rule_items

_LEVELS = {"deny": Level.REFUSED, "allow": Level.UNASKED}
_OF_A_FILE = ("permissions in ", "other settings in ")


def with_split_allowlists(state: State) -> State:
    """Replace each whole allowlist by an item for each rule."""
    whole = [key for key in state if key.kind == "allowlist" and not key.name]
    if not whole:
        return state
    split: dict[Key, Item] = {key: item for key, item in state.items() if key not in whole}
    for key in whole:
        items = rule_items(key, list(_rules(state[key].value)), Naming())
        split |= {own: placed.item for own, placed in items}
    return split


def file_of_setting(key: Key) -> str | None:
    """Return the agent's file that a setting of format 1 stands for, if it is such a setting."""
    prefixes = (start for start in _OF_A_FILE if key.name.startswith(start))
    prefix = next(prefixes, None) if key.kind == "setting" and not key.server else None
    return prefix and key.name.removeprefix(prefix)


def _rules(allowlist: Json) -> Iterator[Rule]:
    """It has `rules` where an allow rule comes before a deny rule, and else two tables."""
    entries = [
        (effect, server, entry)
        for rule in allowlist.get("rules", ())
        for effect, named in rule.items()
        for server, entry in named.items()
    ]
    for effect in _LEVELS:
        for server, listed in allowlist.get(effect, {}).items():
            entries += ((effect, server, entry) for entry in listed)
    for effect, server, entry in entries:
        yield Rule(
            _LEVELS[effect], server, **({"tool": entry} if isinstance(entry, str) else entry)
        )
