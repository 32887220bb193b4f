"""Decides what a first config imports, excludes and tests, from the MCP files below its folder."""

import shutil
from collections.abc import Collection, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from checker.agents.table import PRESETS, PROJECT_FILES
from checker.config.equal_settings import settings_digest
from checker.config.named_files import project_files
from checker.config.scan.found import FoundFile
from checker.config.scan.listing import with_status
from checker.config.scan.scanner import Scanner
from checker.core.text import as_pattern
from checker.setup.draft import ConfigDraft
from checker.setup.triggers import choose_triggers
from checker.system.git.repository import Repository


class Layout(NamedTuple):
    draft: ConfigDraft
    imported: list[str]
    excluded: list[str]
    outside: list[str]
    """The repository's MCP files that lie outside the config's folder, and that no config reads."""
    ignored: list[str]
    """The agents' files that git ignores. CI would not have them."""
    not_installed: list[str]
    """The hosts whose programs are not on PATH."""
    shared: dict[str, list[str]]
    """The projects that have no host of their own, by the host whose settings equal theirs."""


def lay_out(path: Path) -> Layout:
    folder = path.parent
    names = set(project_files(folder, Repository.around(folder)))
    scanner = Scanner(folder)
    every = with_status(scanner.found, scanner, path, read=(), exclude=())
    found = [one for one in every if one.status == "unlisted"]
    inside = [one for one in found if not one.name.startswith("../")]
    samples = {one.name: entry for one in inside if (entry := one.exclude_entry)}
    used = sorted((one for one in inside if one.name not in samples), key=_import_order)

    draft = ConfigDraft(path, exclude=list(dict.fromkeys(samples.values())))
    draft.imports = list(dict.fromkeys(one.import_entry for one in used))
    shared: dict[str, list[str]] = {}
    if not draft.is_starter:
        readable = [one for one in used if not one.error]
        shared = _add_hosts(draft, readable, names - {one.name for one in found if one.error})
        alike = {(draft.hosts[host], project) for host in shared for project in shared[host]}
        _add_other_tasks(draft, [f for f in readable if (f.used_agent, f.project) not in alike])
        draft.triggers = choose_triggers(draft.config(), names)
    return Layout(
        draft,
        imported=[one.name for one in used],
        excluded=list(samples),
        outside=[one.name for one in found if one.name.startswith("../")],
        ignored=[one for one in PROJECT_FILES if one not in names and (folder / one).is_file()],
        not_installed=[name for name in draft.hosts if name in draft.switched_off],
        shared=shared,
    )


def _import_order(file: FoundFile) -> tuple[bool, str, int]:
    """Where files differ on a server, the first keeps the plain name. So the root's come first."""
    kinds = list(PROJECT_FILES)
    rank = kinds.index(file.kind) if file.kind in kinds else len(kinds)
    return file.project != ".", file.project, rank


def _add_hosts(
    draft: ConfigDraft, found: Sequence[FoundFile], names: Collection[str]
) -> dict[str, list[str]]:
    """Give each agent in use a host for each of its different settings, and a task of that name.

    Return the further projects that each host stands for.
    """
    config, shared = draft.config(), dict[str, list[str]]()
    for agent, preset in PRESETS.items():
        read = [one for one in found if agent in one.agents]
        own = [one for one in read if one.used_agent == agent]
        if preset.file_flags:
            _add_host_for_each(draft, agent, preset.file_flags[0], own)
            continue
        used_in = {one.project for one in own}
        settings = [one for one in read if one.sets_up_a_project and one.project in used_in]
        hosts: dict[str, str] = {}
        # Skills and plugins run under the settings of whoever uses them, so they share one host.
        for project, files in (_by_project(settings) or ({".": []} if own else {})).items():
            name = _task_name(agent, project)
            if (first := hosts.setdefault(settings_digest(config, agent, project), name)) != name:
                shared.setdefault(first, []).append(project)
                continue
            draft.hosts[name] = agent
            usual = (str(PurePosixPath(project, one)) for one in preset.permissions)
            more = (one.name for one in files if one.kind not in preset.servers)
            draft.tasks[name] = [one for one in dict.fromkeys([*usual, *more]) if one in names]
            if project != "." and not draft.tasks[name]:
                draft.tasks[name] = [files[0].name]  # This tells the host which project to run in.
    draft.switched_off = {
        name for name, agent in draft.hosts.items() if not shutil.which(PRESETS[agent].program)
    }
    return shared


def _add_host_for_each(
    draft: ConfigDraft, preset: str, flag: str, files: Sequence[FoundFile]
) -> None:
    """A program that is told its settings file gets a host and a task for each such file."""
    for file in (file for file in files if as_pattern(file.name) == file.name):
        name = preset if len(files) == 1 else f"{preset}@{file.name}"
        draft.hosts[name], draft.tasks[name] = preset, [file.name]
        draft.file_args[name] = [flag, file.name]


def _add_other_tasks(draft: ConfigDraft, found: Sequence[FoundFile]) -> None:
    """Give a task to each allowlist in the settings of an agent that has no host."""
    taken = {name for names in draft.tasks.values() for name in names}
    for project, files in _by_project(found).items():
        for file in files:
            if file.name not in taken and file.agents and not file.family:
                name = _task_name(file.agents[0], project)
                name = "coding" if name in draft.hosts else name
                draft.tasks.setdefault(name, []).append(file.name)
    for name, task in draft.config().tasks.items():
        if name not in draft.hosts and not any(rule.allows for rule in task.rules):
            del draft.tasks[name]


def _by_project(found: Sequence[FoundFile]) -> dict[str, list[FoundFile]]:
    projects: dict[str, list[FoundFile]] = {}
    for file in found:
        projects.setdefault(file.project, []).append(file)
    return projects


def _task_name(agent: str, project: str) -> str:
    return agent if project == "." else f"{agent}@{as_pattern(project)}"
