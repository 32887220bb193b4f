"""The base class for starting a program on fixtures.

A launcher only describes a start: the settings files, the arguments and the variables. It runs
nothing, and does not know how the checker then talks to the program, so it can describe a coding
agent or a gateway. `checker.boundary.hosts.presets` does the rest.
"""

import json
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import ClassVar, Literal, NamedTuple

from checker.agents.common.run_hooks import HookForm
from checker.core.errors import Place
from checker.core.jsonvalue import JsonObject, mapping_or_empty
from checker.core.shapes import Shapes
from checker.formats.source import Source

STARTUP_SECONDS = 600
"""How long a program is told to wait for a fixture: so long that the run's limit comes first."""

Grant = Literal["closed", "default", "approved"]
"""What a server that no file defines may run: nothing, what the team's rules say, or everything."""


class HostOptions(NamedTuple):
    """What the host's entry in `checker.yaml` says."""

    words: Sequence[str]
    """Its `command` and `args`, as written."""
    env: Mapping[str, str]
    home: Collection[str]
    """The files that it puts into HOME."""
    hooks: bool | None
    """Whether all hooks run, or none. By default, those run that can decide on an MCP call."""
    place: Place | None


class LaunchRequest(NamedTuple):
    """What a launcher is told about one run."""

    workspace: Path
    """The scratch project in which the program starts."""
    scratch: Path
    """A folder for other files, removed after the run."""
    model_url: str
    """The scripted model's address, without /v1."""
    model_key: str
    prompt: str
    port: int
    """A free port, on which a gateway must listen."""
    args: Sequence[str]
    """The host's own `args`, with their placeholders filled and their settings rewritten."""
    settings: Mapping[str, JsonObject]
    """The program's settings by file, with fixtures in place of the servers."""
    planted: Collection[str]
    """The servers that the case made up, which must be granted nothing."""
    approved: Collection[str]
    """The server of a planted positive control, whose tools must run with nobody asked."""
    has_hooks: bool
    """Whether any hook or plugin is to run."""


class Launcher(ABC):
    """What the module `launch` of an agent with a preset exports, as `LAUNCHER`.

    Paths are relative to the project, or to HOME if they start with `~/`.
    """

    title: ClassVar[str]
    """The program's name in messages."""
    files: ClassVar[tuple[str, ...]]
    """Its settings files. The first is always written, and gets servers that no file defines."""
    local_files: ClassVar[tuple[str, ...]] = ()
    """Settings files that are meant to be personal. They count only if the config imports them."""
    servers_key: ClassVar[str] = "mcpServers"
    transports: ClassVar[tuple[str, ...]] = ("stdio", "http", "sse")
    withheld: ClassVar[tuple[str, ...]] = ()
    """The paths that are left out of the scratch project."""
    hook_form: ClassVar[HookForm | None] = None
    hook_files: ClassVar[tuple[str, ...]] = ()
    """Patterns for the JSON files that hold nothing but hooks."""
    plugin_folders: ClassVar[tuple[str, ...]] = ()
    """The folders of code that can decide on a call. They are left out with `hooks: false`."""
    optional_folders: ClassVar[tuple[str, ...]] = ()
    """The other folders from which it runs code. They are left out without `hooks: true`."""
    checked_values: ClassVar[Shapes] = {}
    """The settings for whose wrong value it may reject a file. A run's copy keeps such a value."""
    plugin_keys: ClassVar[tuple[str, ...]] = ()
    """The settings that load plugins."""
    mode_keys: ClassVar[tuple[str, ...]] = ()
    """The settings that choose a mode for all tools, without having `approval` in their name."""
    agent_folders: ClassVar[tuple[str, ...]] = ()
    """The folders of custom agents, which are copied without the servers that they define."""
    server_flags: ClassVar[str | None] = None
    """A regular expression for the arguments that would make it start real servers."""
    settings_flag: ClassVar[str | None] = None
    """The argument whose value holds more settings. `inlined` makes that value JSON."""
    delegate: ClassVar[tuple[str, JsonObject] | None] = None
    """The tool that starts a sub-agent with all of its tools, and the arguments for it."""
    hooks_are: ClassVar[str] = "Plugins from packages, and hooks that cannot decide on an MCP call,"
    """What only `hooks: true` lets run, as the subject of a sentence."""
    caveats: ClassVar[tuple[str, ...]] = ()
    """What every report should say of how a run differs from real use."""

    def __init__(self, options: HostOptions) -> None:
        self.options = options

    def read(self, path: Path) -> JsonObject:
        """Return the settings in the file that the host's `args` name."""
        return Source(path).value

    def read_as(self, file: str) -> str:
        """Return a path that tells the kind of one of its files, or "" if it is not in effect."""
        return file

    def inlined(self, project: Path, args: Sequence[str]) -> list[str]:
        """Return the host's `args`, with each settings file that they name as a word of JSON."""
        return list(args)

    def plugins_in(self, settings: JsonObject) -> list[str]:
        """Return the repository's own plugins that one file's settings load."""
        return []

    def check_file(self, source: Source) -> None:  # noqa: B027
        """Raise UnavailableError if it would load the runs' copy of a file, but not the file."""

    @abstractmethod
    def rewrite(self, run: LaunchRequest, file: str, settings: JsonObject) -> None:
        """Edit one file's settings so that they start no program and reach no real model."""

    @abstractmethod
    def arguments(self, run: LaunchRequest) -> list[str]:
        """Return the command line that follows the program's name."""

    def variables(self, run: LaunchRequest) -> dict[str, str]:
        """Return the environment variables that it needs beyond those that every host gets."""
        return {}

    def settings_files(self) -> Sequence[str]:
        """Return `files`, and any settings files whose names the user chose."""
        return self.files

    def servers_in(self, file: str, settings: JsonObject) -> JsonObject:
        """Return the object in `settings` that holds servers by name, for editing in place."""
        return mapping_or_empty(settings.get(self.servers_key))

    def connection(self, fixture: JsonObject) -> JsonObject:
        """Translate a fixture's `mcpServers` entry into this program's format."""
        return fixture

    def added_server(self, grant: Grant) -> JsonObject:
        """Return the permissions in the entry of a server that no file defines."""
        return {}

    def switches_off(self, server: str, settings: JsonObject) -> bool:
        """Return whether one file's settings keep the program from loading a server."""
        return False

    def serialize(self, settings: JsonObject) -> str:
        return json.dumps(settings, indent=2)

    def model_review_fix(self, settings: Mapping[str, JsonObject]) -> str:
        """If it is set to let a model approve calls, say how to switch that off.

        No such model is available in a run, so the program's refusals would prove nothing.
        """
        return ""

    def check_output(self, stdout: str, stderr: str) -> None:  # noqa: B027
        """Raise UnavailableError if the program's output shows that the run proves nothing."""
