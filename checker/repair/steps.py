"""Apply an edit to the files that a host reads in its project, and give the new draft."""

import json
import os
from collections.abc import Iterator
from copy import deepcopy
from functools import cached_property, partial
from pathlib import Path

from checker.access.hints import DESTRUCTIVE, Facts
from checker.access.rules import Level
from checker.access.tasks import Task
from checker.agents.common.restrict import Editable, Goal, SettingsEdit
from checker.agents.guarding import Guard, command_line, guarded_keys, reads_baseline_of, unwrap
from checker.agents.table import adapter_of
from checker.boundary.cases.listed import accepted_hints, task_on_host
from checker.boundary.cases.runspec import CatalogueState
from checker.boundary.hosts.presets.driver import PresetDriver
from checker.config.context import repository_root
from checker.config.model import Host
from checker.core.catalogue import ToolRef
from checker.core.jsonvalue import JsonObject
from checker.formats.editing import with_value
from checker.repair.draft import Draft, real_path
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

    def goal(self, server: str) -> Goal:
        """A host has one set of settings, so it must run what any of its tasks allows."""
        refs = [ref for ref in self._hints if ref.server == server]
        by_hint = [ref for ref in refs if self._runs_by_hint(ref) and self._may_stay(ref)]
        allowed = (r for r in refs if r in by_hint or any(t.permission(*r) for t in self._tasks))
        return Goal(
            self._team.own_name(server),
            [ref.tool for ref in refs],
            allowed=[ref.tool for ref in allowed],
            by_hint=[ref.tool for ref in by_hint],
            destructive=[ref.tool for ref in self.destructive if ref.server == server],
        )

    @cached_property
    def levels(self) -> dict[ToolRef, Level]:
        """The level of each tool for a person who starts the agent."""
        levels = self._driver.levels
        main = levels.setup.main
        return {ref: levels.level_for(main, ref, hints) for ref, hints in self._own_hints.items()}

    @cached_property
    def destructive(self) -> list[ToolRef]:
        """The tools that say that they are destructive, and that some actor runs unasked."""
        levels = self._driver.levels
        return [
            ref
            for ref, hints in self._own_hints.items()
            if any(DESTRUCTIVE in facts for facts in hints)
            and any(
                levels.level_for(actor, ref, hints) == Level.UNASKED
                for actor in levels.setup.actors.values()
            )
        ]

    def after(self, edit: SettingsEdit, server: str) -> Draft | None:
        """Return the draft with the edit applied, or None if it changes nothing.

        No edit is applied if the server's tools are unknown, or if this host gives the server's
        name to another server.
        """
        goal, old = self.goal(server), self._values
        is_its_own = self._team.servers.get(goal.server, server) == server
        if not (goal.tools and is_its_own and self.restrictor.edits):
            return None
        files = {file: deepcopy(old[file]) for file in self.paths}
        entries = (self._launcher.servers_in(*one).get(goal.server) for one in files.items())
        others = [self.goal(one) for one in self._draft.config.servers if one != server]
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

    def _runs_by_hint(self, ref: ToolRef) -> bool:
        """Whether the tool runs unasked only by a hint that the team has accepted."""
        level = partial(self._driver.levels.level, ref)
        hinted = (level(hints.get(ref, ())) for hints in (self._hints, self._accepted_hints))
        return min(hinted) == Level.UNASKED > level(())

    def _may_stay(self, ref: ToolRef) -> bool:
        """Whether a task allows the tool, or will once the host's files name it."""
        config, own = self._draft.config, {real_path(path) for path in self.paths.values()}
        return any(
            task.permission(*ref)
            or (
                any(real_path(config.folder / file) in own for file in config.task_files[task.name])
                and task.access.about(*ref).cause.rule.origin != "rule"
            )
            for task in self._tasks
        )

    @cached_property
    def _values(self) -> dict[str, JsonObject]:
        hooks = {file: source.value for file, source in self._team.hook_sources.items()}
        return self._team.by_file | hooks

    @cached_property
    def _tasks(self) -> list[Task]:
        tasks = (self._draft.config.tasks[name] for name in self._host.tasks)
        return [
            task_on_host(task, self._driver.traits(task), self._draft.subject) for task in tasks
        ]

    @cached_property
    def _hints(self) -> dict[ToolRef, list[Facts]]:
        return CatalogueState(self._draft.survey.catalogues).facts

    @cached_property
    def _own_hints(self) -> dict[ToolRef, list[Facts]]:
        """Those of the tools of the servers that the host loads."""
        loaded = {server for task in self._tasks for server in self._team.loaded_for(task)}
        return {ref: hints for ref, hints in self._hints.items() if ref.server in loaded}

    @cached_property
    def _accepted_hints(self) -> dict[ToolRef, list[Facts]]:
        return accepted_hints(self._draft.subject)
