"""The items that come from the config: servers, allowlists, permissions, files and settings."""

import contextlib
import hashlib
import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path

from checker.agents.gemini.files import policy_settings
from checker.agents.workflows.scripts import SCRIPT_ENDINGS
from checker.config.model import Config, Waiver
from checker.config.secrets import mask, masked_examples
from checker.control.state.paths import (
    project_files,
    watched_files,
    watched_submodules,
)
from checker.core.digest import as_set
from checker.core.errors import Place, UsageError
from checker.core.items import Item, Key, State
from checker.core.jsonvalue import Json, JsonObject
from checker.core.patterns import PathPatterns
from checker.formats.source import Source
from checker.policy.rules import Task
from checker.store.allowlists import task_values
from checker.system.files import decode
from checker.system.git.repository import Repository

HOST = "hosts."
WAIVER = "waivers."
HOST_FILE = "permissions in "
OTHER_SETTINGS = "other settings in "


def policy_items(
    config: Config, tools: Mapping[str, Collection[str]], repository: Repository | None
) -> dict[Key, Item]:
    """`tools` maps each server to the names of its tools."""
    values: dict[Key, Json] = {}
    for server in config.servers.values():
        values[Key("server", server.name)] = server.definition
    for task in config.tasks.values():
        values.update(task_values(task))
        values.update(_permissions(task, tools))
    for name, content in watched_files(config, repository):
        values[Key("file", name=name)] = _digest_of_file(content)
    for name, commit in watched_submodules(config, repository).items():
        values[Key("file", name=name)] = f"commit:{commit}"
    for key, value in _settings(config):
        values[key] = value
    values.update(_other_settings(config, repository))
    return {key: Item(key.kind, value) for key, value in values.items()}


def general_settings(state: State) -> JsonObject:
    """The value of each setting that belongs to no server, by its name."""
    return {k.name: one.value for k, one in state.items() if k.kind == "setting" and not k.server}


def only_names_servers(item: Item) -> bool:
    """Whether a file's other settings say no more than which servers it defines."""
    return item.value.keys() == {"servers"} and not any(item.value["servers"].values())


def _other_settings(config: Config, repository: Repository | None) -> Iterator[tuple[Key, Json]]:
    """A named file counts only if git does not ignore it, since it could differ by machine."""
    present = project_files(config.folder, repository) if any(config.named_files.values()) else []
    for file, settings in config.other_settings.items():
        paths = config.named_files[file]
        named = PathPatterns(os.path.relpath(path, config.folder) for path in paths)
        # An agent's settings file is judged by what it says. A script is only read in part.
        judged = {name for name in config.host_settings if not name.endswith(SCRIPT_ENDINGS)}
        names = {*filter(named.match, present if paths else ())} - judged
        only_those = config.model_copy(update={"watch": tuple(names), "case_files": ()})
        contents = watched_files(only_those, repository) if names else ()
        files = {name: one for name, content in contents if (one := _named_file(name, content))}
        if value := settings | ({"files": files} if files else {}):
            yield Key("setting", name=OTHER_SETTINGS + file), value


def _named_file(name: str, content: bytes) -> Json:
    """Return a policy's rules for MCP tools, or the digest of a file of any other kind."""
    if name.endswith(".toml"):
        with contextlib.suppress(UsageError):
            source = Source(Path(name), text=decode(content, Place(name)))
            if source.value.keys() <= {"rule"}:
                return mask(policy_settings(source)["rule"], [])
    return _digest_of_file(content)


def _digest_of_file(content: bytes) -> str:
    return "sha256:" + hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()


def waiver_name(waiver: Waiver) -> str:
    """Name a waiver by what it covers, not by its position, so that branches can each add one."""
    narrowing = [f"{part}={value}" for part, value in _narrowing(waiver).items()]
    return " ".join([f"{WAIVER}{waiver.rule or waiver.case}", *narrowing])


def _narrowing(waiver: Waiver) -> dict[str, str]:
    parts = ("host", "task", "server", "tool")
    return {part: value for part in parts if (value := getattr(waiver, part)) is not None}


def _permissions(task: Task, tools: Mapping[str, Collection[str]]) -> Iterator[tuple[Key, Json]]:
    for server in dict.fromkeys(rule.server for rule in task.rules if rule.effect == "allow"):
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
    general |= {HOST_FILE + path: value for path, value in config.host_settings.items()}
    general = {name: value for name, value in general.items() if value}
    if config.triggers is not None:
        general["triggers"] = as_set(config.triggers)
    for host in config.hosts.values():
        general[HOST + host.name] = _with_sorted(host.definition, "tasks")
    if config.authorization:
        general["authorization"] = _with_sorted(config.authorization.definition, "scope")
    general |= _waivers(config.waivers)
    yield from ((Key("setting", name=name), value) for name, value in general.items())


def _waivers(waivers: Iterable[Waiver]) -> JsonObject:
    named: dict[str, list[JsonObject]] = {}
    for waiver in waivers:
        subject = {"rule": waiver.rule} if waiver.rule else {"case": waiver.case}
        terms = {"why": waiver.why, "until": waiver.until.isoformat()}
        named.setdefault(waiver_name(waiver), []).append(subject | _narrowing(waiver) | terms)
    return {name: same[0] if len(same) == 1 else as_set(same) for name, same in named.items()}


def _with_sorted(definition: JsonObject, key: str) -> JsonObject:
    listed = definition.get(key)
    return definition | {key: as_set(listed)} if isinstance(listed, list) else definition
