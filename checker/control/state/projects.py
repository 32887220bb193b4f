"""Reads the model of access back from a state, whether that is stored or current."""

from collections import defaultdict
from collections.abc import Collection

from checker.access.hints import Facts, facts_of
from checker.access.reach import Project
from checker.agents.reading import defaults_of
from checker.core.items import Item, Key, State
from checker.store.access_items import reading_stored, setup_from, tasks_in


def project_in(state: State, also: Collection[str] = ()) -> Project:
    """`also` names setups to include even if the state has none of their items.

    Raises `DamagedError`.
    """
    items: dict[str, dict[Key, Item]] = {setup_id: {} for setup_id in also}
    for key, item in state.items():
        if key.agent:
            items.setdefault(key.agent, {})[key] = item
    with reading_stored():
        setups = {name: setup_from(own, defaults_of(name)) for name, own in sorted(items.items())}
    return Project(setups, tasks_in(state), tools_in(state))


def tools_in(state: State) -> dict[str, dict[str, list[Facts]]]:
    tools: dict[str, dict[str, list[Facts]]] = defaultdict(dict)
    for key, item in state.items():
        if key.kind == "server":
            tools.setdefault(key.server, {})
        elif key.kind == "tool":
            tools[key.server][key.name] = [facts_of(definition) for definition in item.definitions]
    return dict(tools)
