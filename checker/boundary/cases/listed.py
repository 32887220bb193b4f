"""A tool that an agent's file lists is allowed only where the agent runs it with nobody asked."""

from dataclasses import replace
from functools import cache

from checker.access.hints import Facts
from checker.access.rules import Level
from checker.access.tasks import Task
from checker.boundary.cases.host_traits import HostTraits
from checker.boundary.cases.runspec import CatalogueState
from checker.core.cases import Subject
from checker.core.catalogue import ToolRef


def accepted_hints(subject: Subject) -> dict[ToolRef, list[Facts]]:
    """Return the hints of each tool's definitions at the base, and of those granted since."""
    hints = CatalogueState(subject.base_catalogues).facts
    for ref, facts in CatalogueState(subject.catalogues).facts.items():
        if ref not in subject.not_granted:
            hints[ref] = [*hints.get(ref, ()), *facts]
    return hints


def task_on_host(task: Task, host: HostTraits, subject: Subject) -> Task:
    """Return the task without the tools that the host's own files list, but do not let run."""
    if not host.sets_task:
        return task
    hints = accepted_hints(subject)

    @cache
    def holds_back(server: str, tool: str) -> bool:
        ref = ToolRef(server, tool)
        return ref in host.refused_by_hooks or host.level(ref, hints.get(ref, ())) <= Level.ASKS

    return replace(task, holds_back=holds_back)
