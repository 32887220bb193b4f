"""Decide whether an edit to an allowlist, an agent's file or a host's entry may allow more.

The burden is on the edit: it needs `checker record --grant` unless it can be shown to allow no
more than before. That must hold for every tool, not only for those in today's catalogues.
"""

import posixpath
from functools import partial

from checker.agents.common.remedies import is_plain
from checker.agents.edits import why_wider
from checker.agents.edits.comparisons import Surroundings, within
from checker.agents.table import PRESETS
from checker.control.state.policy_items import HOST, HOST_FILE, OTHER_SETTINGS, general_settings
from checker.core.catalogue import ToolRef
from checker.core.items import Item, Key, State
from checker.core.jsonvalue import JsonObject
from checker.policy.inclusion import Grade, overlap, raised
from checker.store.allowlists import TASK, rules_by_server

_HARMLESS_IN_A_HOST = ("tasks", "version_command")
"""Fewer `tasks` are a loss of coverage, which is judged elsewhere."""
_MORE_CASES = ("dispatcher", "delegate")


def allows_more(key: Key, before: Item | None, after: Item | None, state: State) -> str | None:
    """Say how the change may allow more, or return None. `state` is the state after it."""
    try:
        return _judged(key, before, after, state)
    except (AttributeError, LookupError, TypeError, ValueError):
        # A baseline can be edited by hand, and a setting can hold a value of any type.
        return "the old or the new value is not in a form that can be compared"


def _judged(key: Key, before: Item | None, after: Item | None, state: State) -> str | None:
    old: JsonObject = before.value if before else {}
    new: JsonObject = after.value if after else {}
    if key.kind == "allowlist":
        return _allowlist(old, new)
    if key.kind != "setting" or key.server:
        return None
    if key.name.startswith(HOST):
        return _host(old, _without_approvals(new, old, state)) if before and after else None
    if key.name.startswith(TASK) and after and old.get("tools_only") and "tools_only" not in new:
        return "`tools_only` is dropped, so the task may also use resources and prompts"
    for prefix in (HOST_FILE, OTHER_SETTINGS):
        if key.name.startswith(prefix):
            around = _surroundings(key.name.removeprefix(prefix), state)
            return why_wider(old, new, around, names_servers=prefix == OTHER_SETTINGS)
    return None


def _without_approvals(new: JsonObject, old: JsonObject, state: State) -> JsonObject:
    """Leave out each new flag that only approves one tool which the host's tasks allow already."""
    if "preset" not in new or "args" not in new:
        return new
    advice = PRESETS[new["preset"]].advice
    approvals = [
        advice.approving_args(ToolRef(key.server.partition("@")[0], key.name))
        for key in state
        if key.kind == "permission"
        and key.task in (new.get("tasks") or [key.task])
        and is_plain(key.name)
    ]
    # After another flag, a new word could be read as that flag's value.
    added = len(new["args"]) - len(old.get("args", ()))
    is_harmless = added > 0 and all([word] in approvals for word in new["args"][:added])
    return new | {"args": new["args"][added:]} if is_harmless else new


def _host(old: JsonObject, new: JsonObject) -> str | None:
    for key in sorted({*old, *new}.difference(_HARMLESS_IN_A_HOST)):
        before, after = old.get(key), new.get(key)
        if key == "fails_closed":
            before, after = ([one] if isinstance(one, str) else one for one in (before, after))
            if not within(after, before, lambda wide, _: wide == "all"):
                return "`fails_closed` excuses the host in more cases"
        elif (before or None) != (after or None) and not (key in _MORE_CASES and before is None):
            return f"the host's `{key}` is changed, which may allow more or test something else"
    return None


def _allowlist(old: JsonObject, new: JsonObject) -> str | None:
    before, after = rules_by_server(old), rules_by_server(new)
    for server, rules in after.items():
        earlier = before.get(server, [])
        if grade := raised(_grades(earlier), _grades(rules)):
            return f"the rule {server} / {grade.pattern} may allow a tool that was not allowed"
        allowed = [rule for effect, rule in rules if effect == "allow"]
        limits = [rule for _, rule in earlier if "arguments" in rule]
        dropped = [rule for rule in limits if rule not in allowed]
        added = [rule for rule in allowed if "arguments" in rule and rule not in limits]
        pairs = [(a, b) for a in dropped for b in allowed] + [(a, b) for a in added for b in limits]
        if any(overlap(one["tool"], other["tool"]) for one, other in pairs):
            return "an argument rule is changed"
    return None


def _grades(rules: list[tuple[str, JsonObject]]) -> list[Grade]:
    return [*(Grade(rule["tool"], effect == "allow") for effect, rule in rules), Grade("*", 0)]


def _surroundings(file: str, state: State) -> Surroundings:
    settings = general_settings(state)
    rest = settings.get(OTHER_SETTINGS + file, {})
    layers = [
        value
        for name, value in settings.items()
        if name.startswith(HOST_FILE)
        and (other := name.removeprefix(HOST_FILE)) != file
        and _project(other) == _project(file)
    ]
    tasks = [
        name.removeprefix(TASK)
        for name, task in settings.items()
        if name.startswith(TASK) and file in map(posixpath.normpath, task.get("allow_from", [file]))
    ]
    whole = rest | settings.get(HOST_FILE + file, {})
    return Surroundings(whole, rest, layers, partial(_runs_today, state, tasks, file))


def _project(file: str) -> str:
    """An agent keeps a project's files at its top, or in a hidden folder there."""
    folders = file.split("/")[:-1]
    hidden = (at for at, name in enumerate(folders) if name.startswith(".") and name != "..")
    return "/".join(folders[: next(hidden, len(folders))])


def _runs_today(state: State, tasks: list[str], file: str, server: str, tool: str) -> bool:
    """If the permission is itself new, it needs a grant of its own."""
    if Key("server", own := f"{server}@{file}") in state:
        server = own
    item = state.get(Key("tool", server, tool))
    read_only = item is not None and item.is_read_only
    return read_only or any(Key("permission", server, tool, task) in state for task in tasks)
