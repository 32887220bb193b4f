"""Recognise the permissions that only name what an agent was running already.

Codex and Copilot CLI run a read-only tool unasked, which no allowlist shows. A server's first list
of tools hides the rest, and yet under `allow_from` it reads as new permissions. Those are not new
for the tools that are on record as read-only, provided that nothing else enforces the task.
"""

import posixpath
from contextlib import suppress
from copy import deepcopy

from checker.agents.guarding import SETTING
from checker.agents.table import PRESETS
from checker.control.state.policy_items import HOST, HOST_FILE, OTHER_SETTINGS, general_settings
from checker.core.items import Item, Key, State, digest_of
from checker.core.jsonvalue import Json, JsonObject, value_at
from checker.core.text import is_pattern
from checker.store.allowlists import TASK


def as_it_ran(old: State, new: State) -> State:
    """Return `old` as if those permissions had been its tasks' last rules."""
    state, before, after = dict(old), general_settings(old), general_settings(new)
    for key in (key for key in new if key.kind == "permission" and key not in old):
        # A baseline can be edited by hand, and a value of another form excuses nothing.
        with suppress(AttributeError, LookupError, TypeError):
            if _is_read_only(key, old, new) and _is_first_listed(key, before, after):
                own = Key("allowlist", task=key.task)
                allowlist = deepcopy(state[own].value)
                allowlist.setdefault("allow", {}).setdefault(key.server, []).append(key.name)
                state |= {own: Item(own.kind, allowlist), key: Item(key.kind, {"arguments": None})}
    return state


def _is_read_only(permission: Key, old: State, new: State) -> bool:
    tool = Key("tool", permission.server, permission.name)
    is_same = digest_of(old, tool) == digest_of(new, tool)
    return is_same and not is_pattern(tool.name) and old[tool].is_read_only


def _is_first_listed(permission: Key, before: JsonObject, after: JsonObject) -> bool:
    task, server = permission.task, permission.server.partition("@")[0]
    hosts = (one for name, one in after.items() if name.startswith(HOST))
    keys = {
        PRESETS[one["preset"]].remedies.read_only_filter
        for one in hosts
        if task in (one.get("tasks") or [task])
    }
    if len(keys) != 1 or not (key := keys.pop()) or _is_guarded(task, after):
        return False
    return any(
        value_at(before, OTHER_SETTINGS + file, "servers", server) is not None
        and value_at(before, HOST_FILE + file, "servers", server, key) is None
        and permission.name in (value_at(after, HOST_FILE + file, "servers", server, key) or ())
        for file in map(posixpath.normpath, before[TASK + task]["allow_from"])
    )


def _is_guarded(task: str, settings: JsonObject) -> bool:
    files = (one for name, one in settings.items() if name.startswith(OTHER_SETTINGS))
    entries: list[Json] = [entry for one in files for entry in one.get("servers", {}).values()]
    return any(value_at(entry, SETTING, "task") == task for entry in entries)
