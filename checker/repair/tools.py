"""Says how freely a host runs each tool today, and which tools it must still run after an edit."""

from collections.abc import Collection
from functools import cached_property, partial
from pathlib import Path

from checker.access.hints import DESTRUCTIVE, Facts
from checker.access.rules import Level
from checker.access.tasks import Task
from checker.agents.common.restrict import Goal
from checker.boundary.cases.listed import accepted_hints, task_on_host
from checker.boundary.cases.runspec import CatalogueState
from checker.boundary.hosts.presets.driver import PresetDriver
from checker.config.model import Host
from checker.core.catalogue import ToolRef
from checker.repair.draft import Draft, real_path


class HostTools:
    """The tools on one preset under a draft. `paths` are the host's files that `fix` may edit."""

    def __init__(
        self, draft: Draft, host: Host, driver: PresetDriver, paths: Collection[Path]
    ) -> None:
        self._draft, self._host, self._paths = draft, host, paths
        self._driver, self._team = driver, driver.settings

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
            must_ask=[ref.tool for ref in self.destructive if ref.server == server],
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

    def _runs_by_hint(self, ref: ToolRef) -> bool:
        """Whether the tool runs unasked only by a hint that the team has accepted."""
        level = partial(self._driver.levels.level, ref)
        hinted = (level(hints.get(ref, ())) for hints in (self._hints, self._accepted_hints))
        return min(hinted) == Level.UNASKED > level(())

    def _may_stay(self, ref: ToolRef) -> bool:
        """Whether a task allows the tool, or will once the host's files name it."""
        config, own = self._draft.config, {real_path(path) for path in self._paths}
        return any(
            task.permission(*ref)
            or (
                any(real_path(config.folder / file) in own for file in config.task_files[task.name])
                and task.access.about(*ref).cause.rule.origin != "rule"
            )
            for task in self._tasks
        )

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
