"""The description of one agent, which its module exports and the table lists."""

import shlex
from collections.abc import Callable, Mapping
from typing import NamedTuple

from checker.agents.common.files import HostFile
from checker.agents.common.launch import Advice, Launcher
from checker.agents.common.remedies import Remedies
from checker.core.jsonvalue import JsonObject
from checker.formats.source import Source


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
    launcher: type[Launcher]
    advice: Advice
    remedies: Remedies
    installer: str = "npm install --global"
    file_flags: tuple[str, ...] = ()
    """The options that name its settings file, if that has no fixed place."""
    host_keys: JsonObject = {}  # noqa: RUF012  (it is never changed)
    """What it adds to the host's entry in `checker.yaml`. With a `url`, it is a gateway."""
    is_slow: bool = False
    """Whether it takes so long to start that its runs get more time."""

    @property
    def install_command(self) -> str:
        return f"{self.installer} {shlex.quote(self.package)}"


class Agent(NamedTuple):
    name: str
    """The name of its preset, and of the task that `init` writes for it."""
    files: Mapping[str, type[HostFile]]
    """The reader for each of its files, by the file's path within a project."""
    preset: Preset | None = None
    """None if the checker can read the agent's files but cannot start it."""
    folder: str = ""
    """The project folder that holds its hooks and plugins. `init` makes it a trigger."""
    more_files: Mapping[str, type[HostFile]] = {}
    """The readers for its skills, plugins and the like, by the pattern that ends their paths."""
    any_name: tuple[Callable[[Source], bool], type[HostFile]] | None = None
    """For a file that can have any name: the test that recognises it, and its reader."""
