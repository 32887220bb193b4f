"""Keeps `checker guard` in front of a fixture, where the host has it in front of the real server.

The guard gets a scratch baseline that holds the run's state A, as if the team had recorded that.
"""

import sys

from checker import store
from checker.agents.guarding import Guard
from checker.boundary.hosts.environment import RunEnvironment
from checker.core.items import Item, Key
from checker.core.jsonvalue import JsonObject
from checker.store.access_items import task_items
from checker.store.baseline import render_baseline
from checker.store.catalogue_items import items_of, without_ignored
from checker.store.config_items import StoredConfig, StoredServer, config_items
from checker.store.location import CONFIG_NAME

_FOLDER = "guarded"
_START = f"import sys; sys.path[:] = {sys.path!r}; from checker.cli import main; main()"
THIS_CHECKER = (sys.executable, "-I", "-c", _START)
"""Starts this release of the checker, though a host has another HOME and none of our variables."""


def guarded_fixture(run_env: RunEnvironment, guard: Guard, server: str) -> JsonObject:
    """Return the `mcpServers` entry that has the fixture of `server` behind `guard`.

    A guard with an address gets the fixture's in its place, and none of the real server's headers.
    """
    config = run_env.scratch / _FOLDER / CONFIG_NAME
    if not config.exists():
        _write_baseline(run_env)
    guard = guard._replace(config=str(config), log=str(run_env.decision_log))
    if guard.url:
        command, *args = guard._replace(url=run_env.fixtures.url(server), headers=()).before()
    else:
        fixture = run_env.fixtures.entry(server, "stdio")
        command, *args = guard.before([fixture["command"], *fixture["args"]])
    return {"command": command, "args": args}


def _write_baseline(run_env: RunEnvironment) -> None:
    state: dict[Key, Item] = {}
    for name, server in run_env.config.servers.items():
        if catalogue := run_env.state_a.catalogues.get(name):
            state |= without_ignored(items_of(name, catalogue), server.ignore)
            state |= config_items(StoredConfig({name: StoredServer(ignore=server.ignore)}))
    for task in run_env.config.tasks.values():
        state |= {key: placed.item for key, placed in task_items(task).items()}
    folder = f"{_FOLDER}/{store.BASELINE}"
    for name, content in render_baseline(state, run_env.scratch / folder).items():
        run_env.write(f"{folder}/{name}", content)
    run_env.write(f"{_FOLDER}/{CONFIG_NAME}", "")
