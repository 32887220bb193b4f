"""One line of the table of agents. It holds data only, so that no adapter has to be loaded."""

import shlex
from collections.abc import Mapping
from typing import NamedTuple

from checker.core.jsonvalue import JsonObject


class Preset(NamedTuple):
    """What the checker needs in order to test a program, given only `preset: NAME`."""

    program: str
    """The program's name on PATH."""
    package: str
    """Its package, at the version that `init --github` installs."""
    servers: tuple[str, ...]
    """The project files from which it takes servers."""
    permissions: tuple[str, ...]
    """The project files from which it takes permissions."""
    installer: str = "npm install --global"
    file_flags: tuple[str, ...] = ()
    """The options that name its settings file, if that has no fixed place."""
    host_keys: JsonObject = {}  # noqa: RUF012  (it is never changed)
    """What it adds to the host's entry in `checker.yaml`. With a `url`, it is a gateway."""
    is_slow: bool = False
    """Whether it takes so long to start that its runs get more time."""

    @property
    def is_gateway(self) -> bool:
        return "url" in self.host_keys

    @property
    def install_command(self) -> str:
        return f"{self.installer} {shlex.quote(self.package)}"


class HookNames(NamedTuple):
    """An agent's hook events. `HookEvents` says what each list means."""

    before_a_tool: tuple[str, ...] = ()
    unrelated: tuple[str, ...] = ()
    approving: tuple[str, ...] = ()


class JobWords(NamedTuple):
    """Regular expressions for an agent's options. Each is looked for in every agent's jobs."""

    unrelated_switches: tuple[str, ...] = ()
    """The flags without a value that have no bearing on MCP."""
    unrelated_with_value: tuple[str, ...] = ()
    server_flags: tuple[str, ...] = ()
    """The flags that give it a file of servers."""
    approving_flags: tuple[str, ...] = ()
    """The flags that approve tools. They are tracked even on an unknown program's command line."""
    about_mcp: tuple[str, ...] = ()
    """How its other flags begin that bear on MCP, without having `mcp` in their name."""
    server_inputs: tuple[str, ...] = ()
    """The inputs of its GitHub Action that may bring servers."""


class OwnFolder(NamedTuple):
    """A folder outside any project, in which a person keeps their own files for an agent."""

    places: tuple[str, ...]
    """Where it is. The first place counts that has no variable, or whose variable is set."""
    kinds: Mapping[str, str]
    """A name or pattern for each of its files, the weakest first, with the kind it is read as."""
    overrides: bool = False
    """Whether its files win over a project's."""
    is_apart: bool = False
    """Whether they only go with the project's files of the same kind."""


class Agent(NamedTuple):
    """A kind of file is the name or the pattern that ends its path."""

    name: str
    """The name of its preset, and of the task that `init` writes for it."""
    title: str
    package: str
    """Its folder under `checker/agents`."""
    files: tuple[str, ...] = ()
    """The kinds of its settings files."""
    more_files: tuple[str, ...] = ()
    """The kinds of its skills, plugins and the like."""
    always_read: tuple[str, ...] = ()
    """The kinds among those that define an actor, whatever they say."""
    shared_with_others: tuple[str, ...] = ()
    """The kinds among its settings files that are mostly about other things."""
    apart: tuple[str, ...] = ()
    """The kinds that it does not merge with a project's other files."""
    borrows: Mapping[str, tuple[str, ...]] = {}
    """Other agents' kinds that it reads too, each with the keys that show it is meant to."""
    folder: str = ""
    """The project folder that holds its hooks and plugins."""
    own_folders: tuple[OwnFolder, ...] = ()
    """Where a person keeps their own files. Only `checker access --user` reads them."""
    programs: tuple[str, ...] = ()
    """The commands with which a script starts it."""
    permission_flags: tuple[str, ...] = ()
    """Parts of its flags that may allow an MCP tool. They mark a job whose program is unknown."""
    server_keys: tuple[str, ...] = ()
    """Its keys that hold servers, where those do not have `mcp` in their name."""
    spellings: Mapping[str, tuple[str, ...]] = {}
    """For a key of a server in `checker.yaml`, its own keys that hold the same."""
    http_keys: tuple[str, ...] = ()
    """Its keys for an address that is only ever reached by Streamable HTTP."""
    job_words: JobWords = JobWords()
    hooks: HookNames = HookNames()
    """Its hook events. They are in the table only where two agents share a list."""
    grant_keys: tuple[str, ...] = ()
    """Its keys, in lower case, that can approve a tool. They mark a file that cannot be parsed."""
    front_matter: str = ""
    """A regular expression that marks the front matter of one of its files, wherever that is."""
    front_matter_words: tuple[str, ...] = ()
    """Further words that make the front matter of a known kind of file worth parsing."""
    action: str = ""
    """A part of the name of the GitHub Action that starts it."""
    preset: Preset | None = None
    """None if the checker can read the agent's files but cannot start it."""


class ManagedKeys(NamedTuple):
    """The keys with which an organisation's managed settings allow and deny servers."""

    allowed: str
    denied: str
    name: str
    """Like the next two, this is a key of an entry in those lists."""
    url: str
    command: str


class Form(NamedTuple):
    """How a settings file under an unknown name shows which agent it is for."""

    agent: str
    endings: tuple[str, ...]
    keys: tuple[str, ...] = ()
    """It has one of these at its top."""
    folder: str = ""
    """Or it lies in a folder of this name."""
