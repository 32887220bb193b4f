"""Hands each agent its files, project by project, and collects what its adapter makes of them."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from checker.access.setup import AgentServer, AgentSetup
from checker.agents.common.draft import Draft
from checker.agents.common.home import HomeFile
from checker.agents.common.settings import AgentFile, FileContext, Settings
from checker.agents.table import AGENTS, BY_NAME, JOBS, adapter_of

if TYPE_CHECKING:
    from checker.agents.common.jobs import Job

_Group = tuple[str, str]
"""An agent's name, and where it is set up."""


def read_files(
    files: Iterable[AgentFile],
    context: FileContext,
    in_use: Collection[str] = (),
    find: Callable[[Path], Sequence[Settings]] = lambda pattern: (),
    home: Sequence[HomeFile] = (),
    *,
    follows_jobs: bool = False,
) -> list[Draft]:
    """Return a draft for each agent and project. The files of `home` go with every project.

    `in_use` names agents that the team is known to use, whether or not they have files. With
    `follows_jobs`, a job is also read in each other project that it may start in.
    """
    in_use = {*in_use, *(file.agent for file, _ in home)}
    own: dict[_Group, list[Settings]] = defaultdict(list)
    for file in sorted(files, key=lambda file: (file.name.count("/"), file.name)):
        own[file.agent, _where(file, context)].append(Settings(file, context))
    jobs: dict[_Group, list[Job]] = defaultdict(list)

    def read(group: _Group, borrowed: Sequence[Settings] = ()) -> Draft:
        (name, where), settings = group, [*borrowed, *own.get(group, ())]
        settings = _with_home(
            settings, [one for one in home if one.file.agent == name], context, where
        )
        adapter, is_in_use = adapter_of(name), group in own or group in jobs or name in in_use
        draft = Draft(BY_NAME[name], adapter.naming, where, is_in_use, find)
        draft.files += (*settings, *(job.settings for job in jobs.get(group, ())))
        adapter.read(draft, settings, jobs.get(group, ()))
        return draft

    drafts = [read(group) for group in own if group[0] == JOBS]
    for job in (job for draft in drafts for job in draft.jobs):
        start = _where(job.settings.file, context)
        jobs[job.agent, start].append(job)
        for where in _projects_of(job, own, context) - {start} if follows_jobs else ():
            jobs[job.agent, where].append(job.copy())
    borrowed = _borrowed(own, {*own, *jobs}, in_use)
    groups = dict.fromkeys([*own, *jobs, *borrowed, *((file.agent, "") for file, _ in home)])
    drafts += (read(group, borrowed.get(group, ())) for group in groups if group[0] != JOBS)
    for actor in (actor for draft in drafts for actor in draft.actors.values()):
        actor.settle()
    return drafts


def defaults_of(setup_id: str) -> AgentSetup:
    """Return what an agent does with no settings. Raises `KeyError` for an unknown agent."""
    name, _, where = setup_id.partition("@")
    return _defaults(name)._replace(where=where)


@cache
def _defaults(name: str) -> AgentSetup:
    adapter = adapter_of(name)
    draft = Draft(BY_NAME[name], adapter.naming)
    adapter.read(draft, (), ())
    return draft.finish(lambda name, declared: AgentServer(None))


def _projects_of(job: "Job", own: dict[_Group, list[Settings]], context: FileContext) -> set[str]:
    """Return the nearest project at or above each folder that the job may start in."""
    projects = {
        files[0].file.project: where
        for (agent, where), files in own.items()
        if agent != JOBS and where and not files[0].file.is_apart
    }
    above = ((folder, *folder.parents) for folder in job.possible_folders() if projects)
    return {next((projects[f] for f in folders if f in projects), "") for folders in above} - {""}


def _where(file: AgentFile, context: FileContext) -> str:
    where = file.name if file.is_apart else context.relative(file.project)
    return "" if where == "." else where


def _with_home(
    settings: list[Settings], home: Sequence[HomeFile], context: FileContext, where: str
) -> list[Settings]:
    """Put a person's own files before a project's, or after them where they override those."""
    apart = next((own.file for own in settings if own.file.is_apart), None)
    project = apart.project if apart else context.folder / where
    before, after = list[Settings](), list[Settings]()
    for file, overrides in home:
        if (file.is_apart and file.kind == apart.kind) if apart else not file.is_apart:
            (after if overrides else before).append(
                Settings(replace(file, project=project), context)
            )
    return [*before, *settings, *after]


def _borrowed(
    own: dict[_Group, list[Settings]], present: Collection[_Group], in_use: Collection[str]
) -> dict[_Group, list[Settings]]:
    """Give an agent another's file if it is used in that project, or if the file has its keys."""
    borrowed = defaultdict(list)
    for (_, where), files in own.items():
        for agent in (agent for agent in AGENTS if agent.borrows):
            for settings in (file for file in files if file.file.kind in agent.borrows):
                keys = (f'"{key}"' for key in agent.borrows[settings.file.kind])
                is_used = agent.name in in_use or (agent.name, where) in present
                if is_used or any(key in settings.file.source.content for key in keys):
                    borrowed[agent.name, where].append(settings)
    return borrowed
