"""The items that come from the config: servers, agents, allowlists, permissions and settings."""

from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from checker.access.tasks import Task
from checker.agents.reading import defaults_of
from checker.config.model import Config, Server, Waiver
from checker.config.named_files import digest_of_file, project_files
from checker.config.secrets import mask, masked_examples
from checker.control.state.paths import watched_files, watched_submodules
from checker.core.digest import as_set
from checker.core.items import Item, Key
from checker.core.jsonvalue import JsonObject
from checker.store.access_items import Placed, agent_items, permission_item, task_items
from checker.store.config_items import (
    StoredConfig,
    StoredHost,
    StoredServer,
    StoredWaiver,
    config_items,
)
from checker.system.files import place_of
from checker.system.git.repository import Repository
from checker.system.paths import relative_path


def policy_items(
    config: Config, tools: Mapping[str, Collection[str]], repository: Repository | None
) -> dict[Key, Item]:
    """`tools` maps each server to the names of its tools."""
    items = {key: placed.item for key, placed in access_items(config).items()}
    for task in config.tasks.values():
        items.update(_permissions(task, tools))
    return items | config_items(_stored_config(config, repository))


def access_items(config: Config) -> dict[Key, Placed]:
    """Return the items of the tasks and the agents, each with its line."""
    items: dict[Key, Placed] = {}
    for task in config.tasks.values():
        items |= task_items(task)
    for setup in config.agents.values():
        items |= agent_items(setup, defaults_of(setup.id))
    return items


def stored_waiver(waiver: Waiver) -> StoredWaiver:
    written = {name: getattr(waiver, name) for name in StoredWaiver._fields}
    return StoredWaiver(**written)._replace(until=waiver.until.isoformat())


def _permissions(task: Task, tools: Mapping[str, Collection[str]]) -> Iterator[tuple[Key, Item]]:
    for server in dict.fromkeys(rule.server for rule in task.rules if rule.allows):
        for tool in tools.get(server, ()):
            if permission := task.permission(server, tool):
                yield Key("permission", server, tool, task.name), permission_item(permission)


def _stored_config(config: Config, repository: Repository | None) -> StoredConfig:
    files = {name: digest_of_file(content) for name, content in watched_files(config, repository)}
    submodules = watched_submodules(config, repository)
    return StoredConfig(
        servers={name: _stored_server(server) for name, server in config.servers.items()},
        hosts={name: StoredHost(host.definition) for name, host in config.hosts.items()},
        waivers=tuple(map(stored_waiver, config.waivers)),
        files=files | {name: f"commit:{commit}" for name, commit in submodules.items()},
        imports=config.imports,
        exclude=config.exclude,
        watch=config.watch,
        triggers=config.triggers,
        cases=config.cases,
        authorization=config.authorization.definition if config.authorization else None,
        policies=dict(_stored_policies(config, repository)),
    )


def _stored_policies(
    config: Config, repository: Repository | None
) -> Iterator[tuple[str, JsonObject]]:
    """Yield each policy's name and rules. One outside the repository is stored by name alone."""
    if config.policy:
        # Imported here, so that a run with no policy does not wait for it to load.
        from checker.control.policy.loading import read_policy

        own = set(project_files(config.folder, repository))
        for name, path in config.policy.items():
            is_own = relative_path(path, config.folder) in own
            lists = read_policy(Path(place_of(path).file)).entries if is_own else {}
            yield name, {kind: as_set(mask(entries, [])) for kind, entries in lists.items()}


def _stored_server(server: Server) -> StoredServer:
    examples = masked_examples(dict(server.examples))
    return StoredServer(server.definition, server.discover, server.ignore, server.timeout, examples)
