"""Read a program's settings as the team wrote them, and put fixtures in place of its servers.

A server that the config checks keeps its permissions, and gets its fixture's command or address.
Any other server is left out. A server that the settings lack is added if the task allows one of
its tools, or if the case planted it. Settings that define no checked server get all of them.
Where `checker guard` stands in front of a server, it stays in front of the fixture.
"""

import json
import os
import re
from collections.abc import Iterable
from copy import deepcopy
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from checker.access.names import cleaned
from checker.access.tasks import Task
from checker.agents.common.editing import table
from checker.agents.common.launch import Grant, HostOptions
from checker.agents.guarding import Guard, command_line, reads_baseline_of, unwrap
from checker.agents.kinds import kind_of
from checker.agents.opening import parse_file
from checker.agents.table import adapter_of
from checker.boundary.hosts.environment import RunEnvironment
from checker.boundary.hosts.guarded import THIS_CHECKER, guarded_fixture
from checker.config.model import Config, Host
from checker.core.errors import Place
from checker.core.jsonvalue import JsonObject
from checker.core.text import as_pattern
from checker.formats.source import Source
from checker.system.files import read_text

_CONNECTION = re.compile(
    r"(?i)command|^args$|^env|^cwd$|url|header|token|auth|^type$|transport|timeout|^tcp$|^scopes$"
)
"""The keys of a server's entry that say how to reach it. The rest say what it may do."""


def servers_allowed(task: Task) -> set[str]:
    return {rule.server for rule in task.rules if rule.allows}


class TeamSettings:
    def __init__(self, config: Config, host: Host) -> None:
        self._config = config
        self._host = host
        words = (*host.command, *host.args)
        options = HostOptions(words, host.env, host.home, host.hooks, host.place)
        self.launcher = adapter_of(host.preset or "").launcher(options)

    @cached_property
    def project(self) -> Path:
        """The project that holds the program's files named in the config, or the config's own."""
        if self._host.settings_file:
            return self._host.settings_file.parent
        config = self._config
        own = (file for task in self._host.tasks for file in config.task_files[task])
        named = (*own, *config.files_read)
        for path in (Path(os.path.normpath(config.folder / one)) for one in named):
            for file in (*self.launcher.files, *self.launcher.local_files):
                if path.match(file):
                    return path.parents[file.count("/")]
        return config.folder

    @cached_property
    def by_file(self) -> dict[str, JsonObject]:
        """The content of each settings file that exists. The first file is always included."""
        if named := self._host.settings_file:  # It takes the place of the launcher's first file.
            return {self.launcher.files[0]: self.launcher.read(named)}
        values = {file: source.value for file, source in self.sources.items()}
        return {self.launcher.files[0]: {}} | values

    @cached_property
    def sources(self) -> dict[str, Source]:
        """The settings files that the program finds by itself."""
        found = {}
        imported = self._config.files_read
        local = [one for one in self.launcher.local_files if self.shown_path(one) in imported]
        for file in () if self._host.settings_file else (*self.launcher.settings_files(), *local):
            path = self._host.home.get(file[2:]) if file.startswith("~/") else self.project / file
            if path and path.is_file():
                found[file] = self._source(path)
        return found

    @cached_property
    def hook_sources(self) -> dict[str, Source]:
        """The files that hold nothing but hooks."""
        paths = {f"~/{name}": path for name, path in self._host.home.items()}
        patterns = self.launcher.hook_files
        paths = {name: path for name, path in paths.items() if any(map(Path(name).match, patterns))}
        for path in sorted(path for glob in patterns for path in self.project.glob(glob)):
            paths[path.relative_to(self.project).as_posix()] = path
        return {name: self._source(path) for name, path in paths.items() if path.is_file()}

    @cached_property
    def other_sources(self) -> dict[str, Source]:
        """The files in HOME that the program reads, and that a run does not rewrite."""
        named = ((f"~/{name}", path) for name, path in self._host.home.items())
        return {
            name: parse_file(Path(name), read_text(path))
            for name, path in named
            if kind_of(name) and name not in (*self.sources, *self.hook_sources)
        }

    @cached_property
    def args(self) -> list[str]:
        """The host's `args`, with the settings that they name as JSON."""
        return self.launcher.inlined(self.project, self._host.args)

    @cached_property
    def in_args(self) -> list[Source]:
        """The settings that the host's `args` give."""
        blank, place = Source(self._config.path, text=""), self._host.place
        pairs = pairwise(self.args)
        texts = (text for flag, text in pairs if flag == self.launcher.settings_flag)
        return [blank.derived(json.loads(text), lambda _: place or Place("")) for text in texts]

    @cached_property
    def servers(self) -> dict[str, str | None]:
        """Map each server of the settings to its name in the config, or None if it is unchecked."""
        return {
            name: self._name_in_config(name, file)
            for file, settings in self.by_file.items()
            for name, entry in self.launcher.servers_in(file, settings).items()
            if isinstance(entry, dict)
        }

    @cached_property
    def guards(self) -> dict[str, Guard]:
        """The guard in front of each server of the settings that has one.

        If several files define a server, each must have the same guard, whichever the program
        follows. A guard that reads another baseline proves nothing about this one.
        """
        found: dict[str, set[Guard | None]] = {}
        for file, settings in self.by_file.items():
            for name, entry in self.launcher.servers_in(file, settings).items():
                if self.servers.get(name) and isinstance(entry, dict):
                    if any("url" in key.lower() for key in entry):
                        found.setdefault(name, set()).add(None)
                    elif words := command_line(entry):
                        found.setdefault(name, set()).add(self._own_guard(words, entry))
        return {
            name: guard
            for name, guards in found.items()
            if len(guards) == 1 and (guard := guards.pop())
        }

    def own_name(self, server: str) -> str:
        """Return the name that the program's files give to a server of the config."""
        return next((name for name, one in self.servers.items() if one == server), server)

    def shown_path(self, file: str) -> str:
        """Return a settings file's path as the config and the reports write it."""
        if file.startswith("~/"):
            return file
        return os.path.relpath(self._host.settings_file or self.project / file, self._config.folder)

    def overriding(self, servers: Iterable[str]) -> list[str]:
        """Return the personal settings files that name one of the servers, or set a mode."""
        names = (re.escape(cleaned(self.own_name(server))) for server in servers)
        about = re.compile("|".join([*names, *self.launcher.mode_keys, "approval", r'"\*"']))
        return [
            self.shown_path(file)
            for file, settings in self.by_file.items()
            if file in self.launcher.local_files or file.startswith("~/")
            if about.search(json.dumps(settings, default=str))
        ]

    def with_fixtures(self, run_env: RunEnvironment) -> dict[str, JsonObject]:
        """Return a copy of `by_file` in which every server is a fixture of this run."""
        launcher = self.launcher

        def connection(server: str, guard: Guard | None = None) -> JsonObject:
            if guard:
                return launcher.connection(guarded_fixture(run_env, guard, server))
            return launcher.connection(run_env.fixtures.entry(server, run_env.transport))

        copies = deepcopy(self.by_file)
        for file, settings in copies.items():
            servers = launcher.servers_in(file, settings)
            for name, entry in list(servers.items()):
                if not isinstance(entry, dict):
                    continue
                server = self.servers.get(name)
                if server and server in run_env.fixtures.names:
                    kept = {key: one for key, one in entry.items() if not _CONNECTION.search(key)}
                    servers[name] = kept | connection(server, self.guards.get(name))
                else:
                    del servers[name]
        allowed, lacking = servers_allowed(run_env.task), self._lacking(run_env.task)
        grants: dict[str, Grant] = {}
        for server in run_env.fixtures.names:
            if server not in self._config.servers:
                grants[server] = "approved" if server in allowed else "closed"
            elif server in lacking:
                grants[server] = "default"
        for server, grant in grants.items():
            entry = launcher.added_server(grant) | connection(server)
            table(copies[launcher.files[0]], launcher.servers_key)[server] = entry
        return copies

    def loaded_for(self, task: Task) -> set[str]:
        """Return the servers of the config that the program is expected to connect to."""
        defined = {
            server
            for name, server in self.servers.items()
            if server
            and not any(self.launcher.switches_off(name, one) for one in self.by_file.values())
        }
        return defined | self._lacking(task) | servers_allowed(task)

    def _source(self, path: Path) -> Source:
        return Source(path, text=self._config.edited.get(path))

    def _own_guard(self, words: list[str], entry: JsonObject) -> Guard | None:
        guard = unwrap(words)[0]
        is_ours = guard and reads_baseline_of(self._config.folder, guard, entry, self.project)
        return guard._replace(log=None, program=THIS_CHECKER) if guard and is_ours else None

    def _lacking(self, task: Task) -> set[str]:
        """Return the servers of the config that the runs need, and that no file defines."""
        needed = servers_allowed(task) & self._config.servers.keys()
        if not needed and not any(self.servers.values()):
            needed = set(self._config.servers)
        return needed - {*self.servers, *filter(None, self.servers.values())}

    def _name_in_config(self, name: str, file: str) -> str | None:
        """Where two files give one name to different servers, the config also has NAME@FILE."""
        config = self._config
        own = f"{name}@{as_pattern(self.shown_path(file))}"
        ruled = {rule.server for task in self._host.tasks for rule in config.tasks[task].rules}
        variants = (one for one in config.servers if name in (one, one.partition("@")[0]))
        return max(variants, key=lambda one: (one == own, one in ruled, one == name), default=None)
