"""Finds the changed items and files that bear on a host's cases.

A changed item counts unless it is known to belong to another agent, task or host.
"""

import os
from collections.abc import Collection, Iterator
from functools import cached_property
from pathlib import Path

from checker.access.setup import MAIN
from checker.agents.kinds import agents_of, kind_of
from checker.agents.recognising import DATA_ENDINGS
from checker.agents.table import BY_NAME, PRESETS
from checker.config.model import Config, Host
from checker.config.origins import named_by
from checker.config.packages import parts_of
from checker.control.state.comparison import Comparison
from checker.core.items import Key
from checker.store.config_items import name_in, setting_key
from checker.survey.touched.files import Cause, ChangedFiles

_OF_NO_RUN = frozenset(map(setting_key, ("exclude", "triggers")))


class HostChanges:
    def __init__(self, comparison: Comparison, files: ChangedFiles) -> None:
        self._comparison, self._config, self._files = comparison, comparison.present.config, files

    def items(self, host: Host) -> Iterator[Key]:
        keys = (change.key for change in self._comparison.since_base)
        return (key for key in keys if self._bears_on(key, host))

    def own_files(self, host: Host) -> Iterator[Cause]:
        """Yield the changes to its settings, hooks and plugins, and to the code that it runs."""
        config, files = self._config, self._files
        named = [*host_paths(config, host), *host.home.values(), *_sources(config, host)]
        yield from (Cause(name, "is one of its files") for name in files.among(named))
        for name in files.names if host.preset else ():
            is_read = host.preset in agents_of(kind_of(config.scanner.git_name(name)))
            is_its = is_read or BY_NAME[host.preset or ""].folder in name.split("/")
            # A skill's or a sub-agent's text is never run, and its rules are among the items.
            if is_its and not name.endswith(".md") and not self._is_elsewhere(name, host):
                yield Cause(name, "is one of its files")
        if not host.preset or runs_own_code(config, host):
            why = f"{files.why_it_counts}, and the host may run this project's code"
            yield from (Cause(name, why) for name in files.code)

    def versions(self, host: Host) -> Iterator[Cause]:
        files = self._files
        yield from (Cause(name, "is a part of the check's workflow") for name in files.workflows)
        if host.preset:
            parts = parts_of(PRESETS[host.preset].package, is_image=False)
            mentions = files.mentioning([parts.name.partition("[")[0]] if parts else [])
            for name in (*files.setting_versions, *mentions):
                yield Cause(name, "can set the agent's version")

    def _bears_on(self, key: Key, host: Host) -> bool:
        if key.agent:
            agent, _, where = key.agent.partition("@")
            return not host.preset or (agent == host.preset and not self._is_elsewhere(where, host))
        if name_in("waivers", key) is not None:
            states = (self._comparison.base_contents, self._comparison.contents)
            waivers = (w for state in states for w in state.config.waivers if w.key == key)
            return any(not w.rule and w.host in (None, host.name) for w in waivers)
        is_its = name_in("hosts", key) in (None, host.name) and key not in _OF_NO_RUN
        return is_its and not is_of_other_tasks(key, host.tasks, self._config)

    def _is_elsewhere(self, name: str, host: Host) -> bool:
        """Whether a path lies in a project that another host of the same preset tests."""
        projects, path = self._projects[host.preset], Path(name)
        owner = next((folder for folder in (path, *path.parents) if folder in projects), None)
        own = _projects_of(self._config, host)
        return owner is not None and not any(project.is_relative_to(owner) for project in own)

    @cached_property
    def _projects(self) -> dict[str | None, set[Path]]:
        projects: dict[str | None, set[Path]] = {}
        for host in self._config.hosts.values():
            projects.setdefault(host.preset, set()).update(_projects_of(self._config, host))
        return projects


def is_of_other_tasks(key: Key, tasks: Collection[str], config: Config) -> bool:
    if key.agent:
        return not any(key.agent.partition("@")[0] in config.task_agents[task] for task in tasks)
    return (key.task or name_in("tasks", key)) not in (None, *tasks)


def runs_own_code(config: Config, host: Host) -> bool:
    """Whether a host's command, hooks or plugins are code of the project, which may load more."""
    paths = map(os.path.realpath, (*host_paths(config, host), *_sources(config, host)))
    inside = (path for path in paths if Path(path).is_relative_to(config.scanner.worktree.root))
    code = (path for path in inside if not path.endswith((*DATA_ENDINGS, ".env")))
    # `Path.is_file` would raise an error on a name that is too long.
    return any(map(os.path.isfile, code))


def host_paths(config: Config, host: Host) -> list[Path]:
    words = [*host.command, *host.setup, *host.args, *host.env.values()]
    return [config.folder / name for name in named_by(words)]


def _sources(config: Config, host: Host) -> Iterator[Path]:
    """Yield the settings files of a preset's main agent, and the files that those name."""
    for project in _projects_of(config, host) if host.preset else ():
        where = "" if project == Path() else f"@{project.as_posix()}"
        yield from config.actor_sources.get((f"{host.preset}{where}", MAIN), ())


def _projects_of(config: Config, host: Host) -> set[Path]:
    names = (name for task in host.tasks for name in config.task_files[task])
    files = filter(None, map(config.scanner.relevant.get, names))
    return {Path(file.project) for file in files} or {Path()}
