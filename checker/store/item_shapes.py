"""The values that each kind of item can have.

A baseline or a report can be edited by hand. Each value is checked here as it is read, so that the
code which turns items into typed values need not doubt them.
"""

from typing import get_args

from checker.access.rules import Level, Matching, Origin
from checker.access.setup import ActorKind, Effect
from checker.core.catalogue import IDENTITY
from checker.core.items import LIST_KINDS, Item, Key, Kind
from checker.core.jsonvalue import Json
from checker.core.shapes import Shape, each, fits
from checker.store.config_items import Section, name_in

_NO_OTHER_KEY: dict[str, Shape] = {"*": ()}
_NULL = type(None)
_LEVEL = tuple(level.word for level in Level)
_RULE: Shape = {
    "level!": _LEVEL,
    "tool": str,
    "server": str,
    "priority": int,
    "origin": get_args(Origin),
    "match": get_args(Matching),
    "when": [str],
    "arguments": [(dict, bool)],
    **_NO_OTHER_KEY,
}
_ENTRY: dict[str, Shape] = {"args": list, "client_capabilities": dict} | each("env headers", dict)
_WAIVER = each("why! until! rule case cause host task server tool", str) | _NO_OTHER_KEY

_OF_KIND: dict[Kind, Shape] = {
    "protocol": str,
    "file": str,
    "client_capabilities": dict,
    "permission": dict,
    "server": _ENTRY,
    "allowlist": _RULE,
    "rule": _RULE,
    "actor": {
        "kind!": get_args(ActorKind),
        "gates!": [[str]],
        "started_by": {"*": _LEVEL},
        **each("name file", str),
        **_NO_OTHER_KEY,
    },
    "agent_server": {
        "in_config!": (str, _NULL),
        "definition": dict,
        "is_borrowed": bool,
        **each("guard_task alias", str),
        **_NO_OTHER_KEY,
    },
    "residue": {"value!": (str, bool), "effect": get_args(Effect), "server": str, **_NO_OTHER_KEY},
}
_OF_SECTION: dict[Section, Shape] = {
    "hosts": _ENTRY | {"preset": str, "tasks": [str], "fails_closed": (str, [str])},
    "tasks": {"prompt!": str, "allow_from": [str], "tools_only": bool},
    "waivers": (_WAIVER, [_WAIVER]),
    "policy": {"*": list},
}
_OF_SETTING = {
    **each("import exclude watch triggers ignore", [str]),
    **each("cases discover", str),
    **each("authorization examples", dict),
    "timeout": float,
}

_TOOL: Shape = (
    str,
    {"tool!": str, "arguments": (dict, bool), "match": get_args(Matching), **_NO_OTHER_KEY},
)
_WHOLE_ALLOWLIST: Shape = {
    "rules": [each("allow deny", {"*": _TOOL}) | _NO_OTHER_KEY],
    **each("allow deny", {"*": [_TOOL]}),
}
"""Format 1 has this in place of an item for each rule."""


def checked_item(key: Key, value: Json) -> Item:
    """Return an item from stored data. Raises `TypeError` for a value that it cannot have."""
    item = Item(key.kind, value)
    if key.kind in LIST_KINDS:
        named = IDENTITY[key.kind]
        for definition in item.definitions or [{}]:
            if not isinstance(definition, dict) or definition.get(named) != key.name:
                raise TypeError
    elif not fits(value, _shape_of(key)):
        raise TypeError
    return item


def _shape_of(key: Key) -> Shape:
    if key.kind == "setting":
        shapes = (s for section, s in _OF_SECTION.items() if name_in(section, key) is not None)
        return next(shapes, _OF_SETTING.get(key.name, object))
    is_whole = key.kind == "allowlist" and not key.name
    return _WHOLE_ALLOWLIST if is_whole else _OF_KIND.get(key.kind, object)
