"""What `checker.yaml` sets, apart from its tasks, as items, and the same read back from items.

The names of the items are part of the stored format. Other code asks here, and does not take them
apart. A setting at its default has no item, so spelling the default out is no change.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from checker.core.digest import as_set
from checker.core.items import Item, Key, State
from checker.core.jsonvalue import Json, JsonObject, present

Section = Literal["hosts", "tasks", "waivers", "policy"]


@dataclass(frozen=True)
class StoredServer:
    definition: JsonObject = field(default_factory=dict)
    """Its entry in the format of `checker.yaml`, with the literals concealed."""
    discover: str = "always"
    ignore: tuple[str, ...] = ()
    timeout: float = 60
    examples: JsonObject = field(default_factory=dict)

    @property
    def is_saved(self) -> bool:
        """Whether its catalogue is read from a file."""
        return bool(self.definition.get("catalogue"))

    @property
    def client_capabilities(self) -> JsonObject | None:
        """The capabilities that the config declares in place of the default ones."""
        return self.definition.get("client_capabilities")

    @property
    def command_line(self) -> list[str]:
        words = [self.definition.get("command"), *self.definition.get("args", ())]
        return list(map(str, words)) if words[0] else []


class StoredHost(NamedTuple):
    definition: JsonObject
    """Its entry in the format of `checker.yaml`, with the literals concealed."""

    @property
    def preset(self) -> str | None:
        return self.definition.get("preset")

    @property
    def tasks(self) -> tuple[str, ...]:
        """Empty if it runs every task."""
        return tuple(self.definition.get("tasks", ()))

    @property
    def fails_closed(self) -> tuple[str, ...]:
        written = self.definition.get("fails_closed", ())
        return (written,) if isinstance(written, str) else tuple(written)

    def runs(self, task: str) -> bool:
        return not self.tasks or task in self.tasks


class StoredWaiver(NamedTuple):
    why: str
    until: str
    rule: str | None = None
    case: str | None = None
    cause: str | None = None
    host: str | None = None
    task: str | None = None
    server: str | None = None
    tool: str | None = None

    @property
    def key(self) -> Key:
        """Its item's key. That says what it covers, so that branches can each add a waiver."""
        parts = {part: getattr(self, part) for part in ("cause", "host", "task", "server", "tool")}
        narrowing = [f"{part}={value}" for part, value in present(parts).items()]
        return setting_key(" ".join(filter(None, [self.rule or self.case, *narrowing])), "waivers")


@dataclass(frozen=True)
class StoredConfig:
    servers: Mapping[str, StoredServer] = field(default_factory=dict)
    hosts: Mapping[str, StoredHost] = field(default_factory=dict)
    waivers: tuple[StoredWaiver, ...] = ()
    files: Mapping[str, str] = field(default_factory=dict)
    """The digest of each watched file and own case, and the commit of each watched submodule."""
    imports: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    watch: tuple[str, ...] = ()
    triggers: tuple[str, ...] | None = None
    cases: str = "cases"
    authorization: JsonObject | None = None
    policies: Mapping[str, JsonObject] = field(default_factory=dict)
    """The lists of each policy that the config names. One outside the repository has none here."""


def config_items(config: StoredConfig) -> dict[Key, Item]:
    defaults = dict(_general_values(StoredConfig()))
    values = {key: v for key, v in _general_values(config) if v != defaults[key]}
    for name, server in config.servers.items():
        defaults = dict(_server_values(name, StoredServer()))
        values |= {key: v for key, v in _server_values(name, server) if v != defaults[key]}
    for name, host in config.hosts.items():
        values[setting_key(name, "hosts")] = _with_sorted(host.definition, "tasks")
    values |= {setting_key(name, "policy"): lists for name, lists in config.policies.items()}
    waivers = defaultdict(list)
    for waiver in config.waivers:
        waivers[waiver.key].append(present(waiver._asdict()))
    values |= {key: same[0] if len(same) == 1 else as_set(same) for key, same in waivers.items()}
    values |= {Key("file", name=name): digest for name, digest in config.files.items()}
    return {key: Item(key.kind, value) for key, value in values.items()}


def config_in(state: State) -> StoredConfig:
    """The reverse of `config_items`."""
    values: dict[Key, Json] = {
        key: item.value for key, item in state.items() if key.kind in ("server", "setting", "file")
    }

    def texts(name: str, server: str = "") -> tuple[str, ...]:
        return tuple(values.get(Key("setting", server, name), ()))

    def section(which: Section) -> dict[str, Json]:
        return {name: v for key, v in values.items() if (name := name_in(which, key)) is not None}

    def server(name: str) -> StoredServer:
        own = ("discover", "timeout", "examples")
        given = present({field: values.get(Key("setting", name, field)) for field in own})
        definition = values.get(Key("server", name), {})
        return StoredServer(definition, ignore=texts("ignore", name), **given)

    return StoredConfig(
        servers={name: server(name) for name in {key.server: None for key in values} if name},
        hosts={name: StoredHost(entry) for name, entry in section("hosts").items()},
        waivers=tuple(
            StoredWaiver(**waiver)
            for same in section("waivers").values()
            for waiver in (same if isinstance(same, list) else [same])
        ),
        files={key.name: digest for key, digest in values.items() if key.kind == "file"},
        imports=texts("import"),
        exclude=texts("exclude"),
        watch=texts("watch"),
        triggers=texts("triggers") if setting_key("triggers") in values else None,
        cases=values.get(setting_key("cases"), StoredConfig.cases),
        authorization=values.get(setting_key("authorization")),
        policies=section("policy"),
    )


def definitions_in(state: State) -> dict[Key, JsonObject]:
    """Return the entry of each server and each host, by the key of its item."""
    config = config_in(state)
    servers = {Key("server", name): server.definition for name, server in config.servers.items()}
    hosts = {setting_key(name, "hosts"): host.definition for name, host in config.hosts.items()}
    return {key: entry for key, entry in (servers | hosts).items() if key in state}


def setting_key(name: str, section: Section | None = None) -> Key:
    return Key("setting", name=f"{section}.{name}" if section else name)


def name_in(section: Section, key: Key) -> str | None:
    """Return the name of the host, task, waiver or policy that an item holds, if it holds one."""
    is_in = key.kind == "setting" and not key.server and key.name.startswith(f"{section}.")
    return key.name.removeprefix(f"{section}.") if is_in else None


def _general_values(config: StoredConfig) -> Iterator[tuple[Key, object]]:
    yield setting_key("import"), list(config.imports)
    yield setting_key("exclude"), as_set(config.exclude)
    yield setting_key("watch"), as_set(config.watch)
    yield setting_key("triggers"), None if config.triggers is None else as_set(config.triggers)
    yield setting_key("cases"), config.cases
    authorization = config.authorization
    yield setting_key("authorization"), authorization and _with_sorted(authorization, "scope")


def _server_values(name: str, server: StoredServer) -> Iterator[tuple[Key, object]]:
    yield Key("server", name), server.definition
    yield Key("setting", name, "discover"), server.discover
    yield Key("setting", name, "ignore"), as_set(server.ignore)
    yield Key("setting", name, "timeout"), server.timeout
    yield Key("setting", name, "examples"), server.examples


def _with_sorted(definition: JsonObject, key: str) -> JsonObject:
    listed = definition.get(key)
    return definition | {key: as_set(listed)} if isinstance(listed, list) else definition
