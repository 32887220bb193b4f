"""Agents and tasks as items, one for each rule, and the same read back from items.

Two branches that each add a rule then add different items, and merge. A rule's place in its list
is stored as a priority, which counts only the rules below it that it overrides. What an agent has
with no settings at all is not stored.
"""

import contextlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import MISSING, fields
from typing import NamedTuple, cast

from checker.access.names import Naming, overlap
from checker.access.rules import ANY_SERVER, Level, Rule, RuleList, Rules, limits_of
from checker.access.setup import MAIN, Actor, AgentServer, AgentSetup, Setting
from checker.access.tasks import Permission, Task
from checker.access.widening import full_pattern
from checker.core.errors import Place
from checker.core.items import Item, Key, State
from checker.core.jsonvalue import JsonObject
from checker.core.text import is_pattern
from checker.store.config_items import name_in, setting_key


class DamagedError(Exception):
    """An agent's stored items do not fit together, as after an edit by hand."""


class Placed(NamedTuple):
    """An item, with the line at which a reviewer can see it."""

    item: Item
    place: Place | None


def task_items(task: Task) -> dict[Key, Placed]:
    rest: JsonObject = {"prompt": task.prompt}
    if task.allow_from:
        rest["allow_from"] = list(task.allow_from)
    if task.tools_only:
        rest["tools_only"] = True
    items = dict(rule_items(Key("allowlist", task=task.name), task.rules, Naming()))
    return items | {setting_key(task.name, "tasks"): Placed(Item("setting", rest), task.place)}


def permission_item(permission: Permission | None = None) -> Item:
    """Return the item for a tool that may be called. With no `permission`, any arguments do."""
    return Item("permission", {"arguments": permission.arguments if permission else None})


def tasks_in(state: State) -> dict[str, Task]:
    rules, rests = defaultdict(list), {}
    for key, item in state.items():
        if key.kind == "allowlist":
            rules[key.task].append(_members(item))
        elif key.kind == "setting" and (name := name_in("tasks", key)) is not None:
            rests[name] = _members(item)
    return {
        name: Task(
            name,
            rest["prompt"],
            _rules_from(rules[name]),
            allow_from=tuple(rest.get("allow_from", ())),
            tools_only=rest.get("tools_only", False),
        )
        for name, rest in rests.items()
    }


def agent_items(setup: AgentSetup, defaults: AgentSetup) -> dict[Key, Placed]:
    """`defaults` is the same agent with no settings."""
    known = _all_items(defaults._replace(where=setup.where))
    return {
        key: placed
        for key, placed in _all_items(setup).items()
        if key not in known or known[key].item.value != placed.item.value
    }


def setup_from(items: State, defaults: AgentSetup) -> AgentSetup:
    """The reverse of `agent_items`. An actor that is just like the main agent is not in it."""
    whole = {key: placed.item for key, placed in _all_items(defaults).items()} | dict(items)
    parts: dict[tuple[str, str], dict[str, JsonObject]] = defaultdict(dict)
    for key, item in whole.items():
        parts[key.kind, key.part][key.name] = _members(item)
    actors = parts["actor", ""]
    names = {name for value in actors.values() for gate in value["gates"] for name in gate}
    lists = {name: RuleList(name, _rules_from(parts["rule", name].values())) for name in names}

    def actor(actor_id: str, value: JsonObject) -> Actor:
        gates = tuple(tuple(lists[name] for name in gate) for gate in value["gates"])
        return Actor(
            value["kind"],
            value.get("name", ""),
            Rules(gates, defaults.main.rules.naming),
            value.get("file", ""),
            {name: AgentServer(**own) for name, own in parts["agent_server", actor_id].items()},
            {name: Setting(**own) for name, own in parts["residue", actor_id].items()},
            {who: Level[word.upper()] for who, word in value.get("started_by", {}).items()},
        )

    return defaults._replace(actors={name: actor(name, value) for name, value in actors.items()})


def rule_in(item: Item) -> Rule:
    """Return the rule that an item of the kind `rule` or `allowlist` holds."""
    return _rules_from([_members(item)])[0]


def file_of_actor(state: State, setup_id: str, actor_id: str) -> str:
    """Return the file that defines an actor, or nothing if there is no such file."""
    item = state.get(Key("actor", name=actor_id, agent=setup_id))
    return str(_members(item).get("file", "")) if item else ""


def _members(item: Item) -> JsonObject:
    """Return the value of an item whose shape, in `item_shapes.py`, is an object."""
    return cast(JsonObject, item.value)


@contextlib.contextmanager
def reading_stored() -> Iterator[None]:
    """Raise `DamagedError` for an error in reading or comparing an agent's stored items."""
    try:
        yield
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise DamagedError from error


def _all_items(setup: AgentSetup) -> dict[Key, Placed]:
    items: dict[Key, Placed] = {}
    lists: dict[str, RuleList] = {}
    for actor_id, actor in setup.actors.items():
        if actor_id != MAIN and setup.is_like_main(actor):
            continue
        lists |= {rule_list.name: rule_list for gate in actor.rules.gates for rule_list in gate}
        key = Key("actor", name=actor_id, agent=setup.id)
        items[key] = Placed(Item("actor", _actor_value(actor_id, actor)), actor.place)
        for name, server in actor.servers.items():
            key = Key("agent_server", name=name, agent=setup.id, part=actor_id)
            items[key] = Placed(Item(key.kind, _fields_of(server)), server.place)
        for name, setting in actor.residue.items():
            key = Key("residue", name=name, agent=setup.id, part=actor_id)
            items[key] = Placed(Item(key.kind, _fields_of(setting)), setting.place)
    for name, rule_list in lists.items():
        owner = Key("rule", agent=setup.id, part=name)
        items.update(rule_items(owner, rule_list.rules, setup.main.rules.naming))
    return items


def _actor_value(actor_id: str, actor: Actor) -> JsonObject:
    """A shared list is named even while it is empty, so that its first rule changes no actor."""
    gates = (
        [rules.name for rules in gate if rules.rules or not rules.name.startswith(f"{actor_id}:")]
        for gate in actor.rules.gates
    )
    value = {
        "kind": actor.kind,
        "name": actor.name,
        "file": actor.file,
        "gates": [gate for gate in gates if gate],
        "started_by": {who: level.word for who, level in actor.started_by.items()},
    }
    return {name: part for name, part in value.items() if part}


def _fields_of(value: Rule | AgentServer | Setting) -> JsonObject:
    """Return the fields that count in a comparison, without those at their default."""
    return {
        field.name: getattr(value, field.name)
        for field in fields(value)
        if field.compare
        and (field.default is MISSING or getattr(value, field.name) != field.default)
    }


def rule_items(owner: Key, rules: Sequence[Rule], naming: Naming) -> Iterator[tuple[Key, Placed]]:
    """Yield an item for each label. Of rules with one label, only argument rules add anything."""
    alike: dict[str, list[Rule]] = {}
    for rule in rules:
        alike.setdefault(rule.label, []).append(rule)
    firsts = [same[0] for same in alike.values()]
    for rule, priority in zip(firsts, _priorities(firsts, naming), strict=True):
        value = _fields_of(rule) | {"level": rule.level.word}
        if rule.match == "exact" and not is_pattern(rule.tool):
            del value["match"]
        extra = {
            "when": list(rule.when),
            "arguments": limits_of(alike[rule.label]),
            "priority": priority,
        }
        value = {name: part for name, part in (value | extra).items() if part}
        yield owner._replace(name=rule.label), Placed(Item(owner.kind, value), rule.place)


def _priorities(rules: Sequence[Rule], naming: Naming) -> list[int]:
    """Give each rule one more than the highest of the later rules that it may override."""
    named: dict[str, list[tuple[str, Rule, int]]] = {}
    patterns: list[tuple[str, Rule, int]] = []
    priorities = []
    for rule in reversed(rules):
        text = full_pattern(rule, naming).casefold()
        by_name = named.values() if is_pattern(text) else [named.get(text, [])]
        overridden = (
            priority + 1
            for later in (patterns, *by_name)
            for other_text, other, priority in later
            if _outcome(other) != _outcome(rule) and overlap(text, other_text)
        )
        priorities.append(max(overridden, default=0))
        group = patterns if is_pattern(text) else named.setdefault(text, [])
        group.append((text, rule, priorities[-1]))
    return priorities[::-1]


def _outcome(rule: Rule) -> tuple[Level, bool]:
    """Return what matters of a rule that decides. Two that agree in this can swap places."""
    return rule.level, rule.origin in ("rule", "file")


def _rules_from(values: Iterable[JsonObject]) -> tuple[Rule, ...]:
    def order(value: JsonObject) -> tuple[int, str, str, str]:
        return (
            -value.get("priority", 0),
            value.get("server", ""),
            value.get("tool", ""),
            value["level"],
        )

    return tuple(
        Rule(
            Level[value["level"].upper()],
            value.get("server", ANY_SERVER),
            value.get("tool", ""),
            arguments,
            value.get("match", Rule.match),
            tuple(value.get("when", ())),
            value.get("origin", Rule.origin),
        )
        for value in sorted(values, key=order)
        for arguments in value.get("arguments") or [None]
    )
