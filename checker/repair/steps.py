"""Apply an edit to the files that a host reads in its project, and give the new draft."""

import json
import os
from collections.abc import Iterator
from copy import deepcopy
from functools import cached_property, partial
from pathlib import Path

from checker.agents.common.restrict import Editable, SettingsEdit
from checker.agents.guarding import Guard, command_line, guarded_keys, reads_baseline_of, unwrap
from checker.agents.table import adapter_of
from checker.boundary.hosts.presets.driver import PresetDriver
from checker.config.context import repository_root
from checker.config.model import Host
from checker.core.jsonvalue import JsonObject
from checker.formats.editing import with_value
from checker.repair.draft import Draft, real_path
from checker.repair.tools import HostTools
from checker.store.location import CONFIG_NAME


class HostSettings:
    """One preset's settings under a draft. Servers are named as in the config."""

    def __init__(self, draft: Draft, host: Host) -> None:
        self.restrictor = adapter_of(host.preset or "").restrictor
        self._draft, self._host = draft, host
        self._driver = PresetDriver(draft.config, host)
        self._team, self._launcher = self._driver.settings, self._driver.settings.launcher

    @property
    def paths(self) -> dict[str, Path]:
        """Its files that are in the repository. Those that `home` names may be anyone's copies."""
        folder = self._draft.config.folder
        root = real_path(repository_root(folder) or folder)
        own = {file: self._team.project / file for file in self._values if file[:2] != "~/"}
        return {
            file: path
            for file, path in own.items()
            if path.is_file() and real_path(path).is_relative_to(root)
        }

    @cached_property
    def tools(self) -> HostTools:
        return HostTools(self._draft, self._host, self._driver, self.paths.values())

    def after(self, edit: SettingsEdit, server: str) -> Draft | None:
        """Return the draft with the edit applied, or None if it changes nothing.

        No edit is applied if the server's tools are unknown, or if this host gives the server's
        name to another server.
        """
        goal, old = self.tools.goal(server), self._values
        is_its_own = self._team.servers.get(goal.server, server) == server
        if not (goal.tools and is_its_own and self.restrictor.edits):
            return None
        files = {file: deepcopy(old[file]) for file in self.paths}
        entries = (self._launcher.servers_in(*one).get(goal.server) for one in files.items())
        others = [self.tools.goal(one) for one in self._draft.config.servers if one != server]
        edit.apply(Editable(files, [one for one in entries if isinstance(one, dict)], goal, others))
        documents = {
            path: with_value(self._draft.settings(path), files[file])
            for file, path in self.paths.items()
            if json.dumps(files[file]) != json.dumps(old[file])
        }
        return self._draft.with_documents(documents) if documents else None

    def guards(self, server: str) -> Iterator[SettingsEdit]:
        """Without a task, the guard leaves approvals to the agent. So that is tried first."""
        effect = "starts behind `checker guard`, which serves only the tools that are on record"
        yield SettingsEdit(partial(self._guard, Guard(server)), effect)
        if len(self._host.tasks) == 1:
            task = self._host.tasks[0]
            effect += f" and that the task {task} allows"
            yield SettingsEdit(partial(self._guard, Guard(server, task)), effect)

    def _guard(self, guard: Guard, settings: Editable) -> None:
        """A remote server cannot be guarded. A guard that is there already keeps its flags."""
        config, project = self._draft.config, self._team.project
        for entry in () if config.servers[guard.server].url else settings.entries:
            present, command = unwrap(command_line(entry))
            wanted = present._replace(task=present.task or guard.task) if present else guard
            is_found = reads_baseline_of(config.folder, wanted, entry, project)
            if not present and not (is_found and config.path.name == CONFIG_NAME):
                start = project / str(entry.get("cwd") or "")
                wanted = wanted._replace(config=os.path.relpath(config.path, start))
            if command and wanted != present:
                entry |= guarded_keys(entry, wanted)

    @cached_property
    def _values(self) -> dict[str, JsonObject]:
        hooks = {file: source.value for file, source in self._team.hook_sources.items()}
        return self._team.by_file | hooks
