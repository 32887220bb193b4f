"""The configuration after loading: the models of `schema.py`, with what loading adds to them.

Values that a process needs have their variables expanded. Each `definition` is the same entry as
it was written, with its literals concealed. Only that form may be stored or shown.
"""

from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Literal

from checker.access.setup import AgentSetup
from checker.access.tasks import Task
from checker.agents.common.servers.login import LoginSettings
from checker.config.leftovers import Leftovers
from checker.config.scan.found import FoundFile
from checker.config.scan.scanner import Scanner
from checker.config.schema import (
    AuthorizationEntry,
    ConfigFile,
    HostEntry,
    HostTool,
    Limits,
    ServerEntry,
    Transport,
    WaiverEntry,
)
from checker.core.errors import Place
from checker.core.findings import Finding
from checker.core.jsonvalue import JsonObject, JsonPath

__all__ = [
    "Authorization",
    "Config",
    "Host",
    "Limits",
    "Server",
    "Transport",
    "Waiver",
    "reference_host",
]

# Where loading resolves a field, such as a written path into a `Path`, its type is replaced here.
# mypy: disable-error-code="assignment"


class Server(ServerEntry):
    name: str
    place: Place
    definition: JsonObject
    """The keys that say how to reach the server. No path in it depends on the checkout's folder."""
    has_own_entry: bool = False
    """Whether `checker.yaml` names it under `servers`."""
    locate: Callable[[JsonPath], Place]
    """Gives the line on which a part of `definition` is written."""
    written: JsonObject
    """The same keys with nothing concealed or expanded. They must not be stored or shown."""
    literals: Mapping[str, str]
    """The texts that `definition` hides, each with what a message shows in its place."""
    cwd: Path
    catalogue: Path | None = None
    env_file: Path | None = None
    unset: tuple[str, ...] = ()
    """The variables that it needs but that have no value. With any, it cannot be contacted."""
    is_forbidden: bool = False
    """Whether a policy does not allow it. It is then never started or contacted."""
    login: LoginSettings = LoginSettings()
    """What the agent's file says about signing in to it."""


class Host(HostEntry):
    """A host to test. For a gateway too, `command` holds the command line."""

    name: str
    kind: Literal["reference", "command", "gateway", "preset"]
    place: Place | None = None
    definition: JsonObject = {}  # noqa: RUF012  (pydantic copies a default)
    literals: Mapping[str, str] = {}
    """The texts that `definition` hides, each with what a message shows in its place."""
    home: Mapping[str, Path] = {}
    fails_closed: tuple[str, ...] = ()
    dispatcher: tuple[HostTool, ...] = ()
    delegate: tuple[HostTool, ...] = ()
    settings_file: Path | None = None
    """The file that a preset's `args` name, if its settings have no fixed place."""
    unset: tuple[str, ...] = ()
    """The variables that it needs but that have no value."""


class Authorization(AuthorizationEntry):
    place: Place
    definition: JsonObject


class Waiver(WaiverEntry):
    place: Place


class Config(ConfigFile):
    """`checker.yaml` together with the files that it names."""

    path: Path
    text: str
    leftovers: Leftovers
    """The file's entries for what is gone. The other fields do without them."""
    servers: Mapping[str, Server]
    tasks: Mapping[str, Task]
    hosts: Mapping[str, Host]
    authorization: Authorization | None
    waivers: tuple[Waiver, ...]
    policy: Mapping[str, Path]
    """The policy files that it names, by their paths as they are written."""
    case_files: tuple[Path, ...]
    agents: Mapping[str, AgentSetup]
    """Each agent's setup in each project, by its id."""
    actor_sources: Mapping[tuple[str, str], list[Path]]
    """The files that each actor was read from, or may name, by its setup's id and its own."""
    files_read: tuple[str, ...]
    """The files that `import` and `allow_from` name or match, from the config's folder."""
    task_files: Mapping[str, tuple[str, ...]]
    """The files that each task takes its rules from."""
    task_agents: Mapping[str, frozenset[str]]
    """The agents whose allow rules each task takes."""
    found: tuple[FoundFile, ...]
    """Every file in the repository that has MCP content."""
    scanner: Scanner
    edited: Mapping[Path, str]
    """The texts that stand in for agents' files while `checker fix` tries an edit."""
    sources: tuple[Path, ...]
    """Every file that loading read or looked for, and every file for a host's HOME."""
    places: Mapping[str, Place]
    """The line of each top-level key."""
    notices: tuple[Finding, ...]
    secrets: Mapping[str, str]
    """Each value that must not appear in any output, with the text to show in its place."""
    is_stand_in: bool = False
    """Whether the repository has no config, and this empty one takes its place."""

    @property
    def folder(self) -> Path:
        return self.path.parent

    def with_real_names(self, tools: Mapping[str, Collection[str]]) -> "Config":
        """Return the config with tasks that name each server's `tools` as the server does."""
        if not any(rule.cleans for task in self.tasks.values() for rule in task.rules):
            return self
        tasks = {name: task.with_real_names(tools) for name, task in self.tasks.items()}
        return self.model_copy(update={"tasks": tasks})

    def servers_by_entry(self) -> dict[tuple[str, str], list[Server]]:
        """Return the servers that stand for each agent's entry, by that entry's file and name."""
        found: dict[tuple[str, str], list[Server]] = {}
        actors = (actor for setup in self.agents.values() for actor in setup.actors.values())
        for name, own in (pair for actor in actors for pair in actor.servers.items()):
            if own.place and own.in_config:
                found.setdefault((own.place.file, name), []).append(self.servers[own.in_config])
        return found

    def forbidding(self, names: Collection[str]) -> "Config":
        """Return the config with these servers marked as forbidden, so that none is started."""
        servers = {
            name: server.model_copy(update={"is_forbidden": True}) if name in names else server
            for name, server in self.servers.items()
        }
        return self.model_copy(update={"servers": servers})

    def with_secrets(self, secrets: Mapping[str, str]) -> "Config":
        return self.model_copy(update={"secrets": {**self.secrets, **secrets}})


def reference_host(config: Config) -> Host:
    """Return the built-in host, which is tested when the config lists no other."""
    return Host.model_construct(
        name="reference", kind="reference", tasks=tuple(config.tasks), transport="http"
    )
