"""Apply an edit to the files that a host reads in its project, and give the new draft."""

import json
from copy import deepcopy
from functools import cached_property
from pathlib import Path

from checker.agents.common.restrict import Editable, SettingsEdit
from checker.agents.common.servers.written import WrittenServer
from checker.agents.reading import read_files
from checker.agents.table import adapter_of
from checker.boundary.hosts.presets.driver import PresetDriver
from checker.config.context import repository_root
from checker.config.model import Host
from checker.control.policy.inventory import Inventory
from checker.core.jsonvalue import JsonObject
from checker.formats.editing import with_value
from checker.repair.draft import Draft, real_path
from checker.repair.tools import HostTools


class HostSettings:
    """One preset's settings under a draft. Servers are named as in the config."""

    def __init__(self, draft: Draft, host: Host) -> None:
        self.restrictor = adapter_of(host.preset or "").restrictor
        self.draft, self.host = draft, host
        self._driver = PresetDriver(draft.config, host)
        self._team, self._launcher = self._driver.settings, self._driver.settings.launcher
        self.project = self._team.project

    @property
    def paths(self) -> dict[str, Path]:
        """Its files that are in the repository. Those that `home` names may be anyone's copies."""
        folder = self.draft.config.folder
        root = real_path(repository_root(folder) or folder)
        own = {file: self.project / file for file in self._values if file[:2] != "~/"}
        return {
            file: path
            for file, path in own.items()
            if path.is_file() and real_path(path).is_relative_to(root)
        }

    @cached_property
    def tools(self) -> HostTools:
        return HostTools(self.draft, self.host, self._driver, self.paths.values())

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
        others = [self.tools.goal(one) for one in self.draft.config.servers if one != server]
        edit.apply(Editable(files, [one for one in entries if isinstance(one, dict)], goal, others))
        documents = {
            path: with_value(self.draft.settings(path), files[file])
            for file, path in self.paths.items()
            if json.dumps(files[file]) != json.dumps(old[file])
        }
        return self.draft.with_documents(documents) if documents else None

    def written(self, server: str) -> list[WrittenServer]:
        """Return the server's entries in those files, each file read by itself."""
        inventory, name = Inventory(self.draft.config), self._team.own_name(server)
        found = []
        for path in self.paths.values():
            file = inventory.opened(path, self.draft.settings(path).text)
            for draft in read_files([file], inventory.context):
                found += [one for one in draft.main.written_servers if one.name == name]
        return found

    @cached_property
    def _values(self) -> dict[str, JsonObject]:
        hooks = {file: source.value for file, source in self._team.hook_sources.items()}
        return self._team.by_file | hooks
