"""The items that come from the config: servers, agents, allowlists, permissions and settings."""

from collections.abc import Collection, Iterable, Iterator, Mapping

from checker.access.tasks import Task
from checker.agents.reading import defaults_of
from checker.config.model import Config, Waiver
from checker.config.named_files import digest_of_file
from checker.config.secrets import masked_examples
from checker.control.state.paths import watched_files, watched_submodules
from checker.core.digest import as_set
from checker.core.items import Item, Key
from checker.core.jsonvalue import Json, JsonObject
from checker.store.access_items import Placed, agent_items, task_items
from checker.store.config_items import setting_key
from checker.system.git.repository import Repository


def policy_items(
    config: Config, tools: Mapping[str, Collection[str]], repository: Repository | None
) -> dict[Key, Item]:
    """`tools` maps each server to the names of its tools."""
    values: dict[Key, Json] = {}
    for server in config.servers.values():
        values[Key("server", server.name)] = server.definition
    for task in config.tasks.values():
        values.update(_permissions(task, tools))
    for name, content in watched_files(config, repository):
        values[Key("file", name=name)] = digest_of_file(content)
    for name, commit in watched_submodules(config, repository).items():
        values[Key("file", name=name)] = f"commit:{commit}"
    values.update(_settings(config))
    items = {key: placed.item for key, placed in access_items(config).items()}
    return items | {key: Item(key.kind, value) for key, value in values.items()}


def access_items(config: Config) -> dict[Key, Placed]:
    """Return the items of the tasks and the agents, each with its line."""
    items: dict[Key, Placed] = {}
    for task in config.tasks.values():
        items |= task_items(task)
    for setup in config.agents.values():
        items |= agent_items(setup, defaults_of(setup.id))
    return items


def waiver_key(waiver: Waiver) -> Key:
    """Name a waiver by what it covers, not by its position, so that branches can each add one."""
    narrowing = [f"{part}={value}" for part, value in _narrowing(waiver).items()]
    return setting_key(" ".join([f"{waiver.rule or waiver.case}", *narrowing]), "waivers")


def _narrowing(waiver: Waiver) -> dict[str, str]:
    parts = ("host", "task", "server", "tool")
    return {part: value for part in parts if (value := getattr(waiver, part)) is not None}


def _permissions(task: Task, tools: Mapping[str, Collection[str]]) -> Iterator[tuple[Key, Json]]:
    for server in dict.fromkeys(rule.server for rule in task.rules if rule.allows):
        for tool in tools.get(server, ()):
            if permission := task.permission(server, tool):
                yield (
                    Key("permission", server, tool, task.name),
                    {"arguments": permission.arguments},
                )


def _settings(config: Config) -> Iterator[tuple[Key, Json]]:
    """A setting at its default has no item, so spelling the default out is no change."""
    for server in config.servers.values():
        own = {
            "discover": server.discover != "always" and server.discover,
            "ignore": as_set(server.ignore),
            "timeout": server.timeout != 60 and server.timeout,
            "examples": masked_examples(dict(server.examples)),
        }
        yield from ((Key("setting", server.name, name), v) for name, v in own.items() if v)

    general: JsonObject = {
        "import": list(config.imports),
        "exclude": as_set(config.exclude),
        "watch": as_set(config.watch),
        "cases": config.cases != "cases" and config.cases,
    }
    general = {name: value for name, value in general.items() if value}
    if config.triggers is not None:
        general["triggers"] = as_set(config.triggers)
    for host in config.hosts.values():
        yield setting_key(host.name, "hosts"), _with_sorted(host.definition, "tasks")
    if config.authorization:
        general["authorization"] = _with_sorted(config.authorization.definition, "scope")
    yield from _waivers(config.waivers).items()
    yield from ((Key("setting", name=name), value) for name, value in general.items())


def _waivers(waivers: Iterable[Waiver]) -> dict[Key, Json]:
    named: dict[Key, list[JsonObject]] = {}
    for waiver in waivers:
        subject = {"rule": waiver.rule} if waiver.rule else {"case": waiver.case}
        terms = {"why": waiver.why, "until": waiver.until.isoformat()}
        named.setdefault(waiver_key(waiver), []).append(subject | _narrowing(waiver) | terms)
    return {name: same[0] if len(same) == 1 else as_set(same) for name, same in named.items()}


def _with_sorted(definition: JsonObject, key: str) -> JsonObject:
    listed = definition.get(key)
    return definition | {key: as_set(listed)} if isinstance(listed, list) else definition
