"""A task's allowlist in the form that the baseline stores, and the task read back from it."""

from collections.abc import Iterator

from checker.core.digest import as_set, normal_schema
from checker.core.items import Key, State
from checker.core.jsonvalue import Json, JsonObject
from checker.core.text import is_pattern
from checker.policy.rules import Rule, Task

TASK = "tasks."
"""Starts the name of the setting that holds the rest of a task."""


def task_values(task: Task) -> dict[Key, Json]:
    """The values of the two items that hold a task."""
    rest: JsonObject = {"prompt": task.prompt}
    if task.allow_from:
        rest["allow_from"] = list(task.allow_from)
    if task.tools_only:
        rest["tools_only"] = True
    return {
        Key("allowlist", task=task.name): _allowlist(task),
        Key("setting", name=TASK + task.name): rest,
    }


def _allowlist(task: Task) -> JsonObject:
    effects = [rule.effect for rule in task.rules]
    if effects != sorted(effects, reverse=True):
        # An allow rule outranks a deny rule, as in some hosts' files, so the order counts.
        return {"rules": [{rule.effect: {rule.server: _entry(rule)}} for rule in task.rules]}
    lists: dict[str, dict[str, list[Json]]] = {}
    for rule in task.rules:
        lists.setdefault(rule.effect, {}).setdefault(rule.server, []).append(_entry(rule))
    return {
        effect: {server: as_set(entries) for server, entries in servers.items()}
        for effect, servers in lists.items()
    }


def _entry(rule: Rule) -> Json:
    entry: JsonObject = {"tool": rule.tool}
    if rule.arguments is not None:
        entry["arguments"] = normal_schema(rule.arguments)
    if rule.match == "glob-any-case" or (rule.match == "exact" and is_pattern(rule.tool)):
        entry["match"] = rule.match
    return entry if len(entry) > 1 else rule.tool


def recorded_task(state: State, name: str) -> Task:
    """Raises `AttributeError`, `LookupError`, `TypeError` or `ValueError` if it is damaged."""
    rules = []
    for server, entries in rules_by_server(state[Key("allowlist", task=name)].value).items():
        for effect, entry in entries:
            if effect not in ("allow", "deny") or not isinstance(entry["tool"], str):
                raise ValueError
            rules.append(Rule("allow" if effect == "allow" else "deny", server, **entry))
    rest = state[Key("setting", name=TASK + name)].value
    return Task(name, rest["prompt"], tuple(rules), tools_only=bool(rest.get("tools_only")))


def rules_by_server(allowlist: JsonObject) -> dict[str, list[tuple[str, JsonObject]]]:
    """Return each server's rules with their effects, in the order in which they decide."""
    by_server: dict[str, list[tuple[str, JsonObject]]] = {}
    for effect, server, entry in _entries(allowlist):
        rule = {"tool": entry} if isinstance(entry, str) else entry
        by_server.setdefault(server, []).append((effect, rule))
    return by_server


def _entries(allowlist: JsonObject) -> Iterator[tuple[str, str, Json]]:
    for rule in allowlist.get("rules", ()):
        yield from ((effect, *one) for effect, named in rule.items() for one in named.items())
    for effect in ("deny", "allow"):
        for server, entries in allowlist.get(effect, {}).items():
            if not isinstance(entries, list):
                raise TypeError
            yield from ((effect, server, entry) for entry in entries)
