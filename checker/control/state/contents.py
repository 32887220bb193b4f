"""Reads a state's items as typed values, whether the state is stored or current."""

from collections import defaultdict
from collections.abc import Collection
from functools import cached_property

from checker.access.hints import Facts, facts_of
from checker.access.setup import AgentSetup
from checker.access.tasks import Task
from checker.agents.reading import defaults_of
from checker.core.items import Item, Key, State
from checker.store.access_items import setup_from, tasks_in
from checker.store.config_items import StoredConfig, config_in
from checker.store.migrations import with_split_allowlists


class Contents:
    """A state's config, tasks, agents and tools. Each is read when it is first asked for."""

    def __init__(self, state: State) -> None:
        self.stored = state
        """The items as they were given."""
        self._setups: dict[str, AgentSetup] = {}

    @cached_property
    def items(self) -> State:
        """The items, with a task's rules in today's form."""
        return with_split_allowlists(self.stored)

    @cached_property
    def config(self) -> StoredConfig:
        return config_in(self.items)

    @cached_property
    def tasks(self) -> dict[str, Task]:
        return tasks_in(self.items)

    @cached_property
    def permissions(self) -> frozenset[Key]:
        return frozenset(key for key in self.items if key.kind == "permission")

    @cached_property
    def tools(self) -> dict[str, dict[str, list[Facts]]]:
        return tools_in(self.items)

    @property
    def setup_ids(self) -> Collection[str]:
        return self._by_setup.keys()

    def setups(self, ids: Collection[str]) -> dict[str, AgentSetup]:
        """Return these setups. One with no items has the agent's defaults.

        Call it under `reading_stored`, since stored items may not fit together.
        """
        for name in {*ids} - self._setups.keys():
            self._setups[name] = setup_from(self._by_setup.get(name, {}), defaults_of(name))
        return {name: self._setups[name] for name in sorted(ids)}

    @cached_property
    def _by_setup(self) -> dict[str, dict[Key, Item]]:
        items: dict[str, dict[Key, Item]] = {}
        for key, item in self.items.items():
            if key.agent:
                items.setdefault(key.agent, {})[key] = item
        return items


def tools_in(state: State) -> dict[str, dict[str, list[Facts]]]:
    tools: dict[str, dict[str, list[Facts]]] = defaultdict(dict)
    for key, item in state.items():
        if key.kind == "server":
            tools.setdefault(key.server, {})
        elif key.kind == "tool":
            tools[key.server][key.name] = [facts_of(definition) for definition in item.definitions]
    return dict(tools)
