"""Which of today's tools a main agent may run."""

from checker.access.reach import Project
from checker.access.rules import Level
from checker.access.setup import AgentSetup
from checker.core.catalogue import ToolRef


def tools_from(level: Level, project: Project, setup: AgentSetup) -> set[ToolRef]:
    """Return the tools to which the main agent gives this level or a higher one."""
    return {
        ToolRef(route.server, tool)
        for route in project.routes(setup, setup.main)
        for tool in project.tools.get(route.server, ())
        if (access := project.access(setup.main, route, tool)) and access.level >= level
    }
