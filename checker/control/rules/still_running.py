"""Notices for a tool that a task denies, and that its agent's own settings still let run."""

from collections.abc import Iterator

from checker.access.rules import Level
from checker.access.running import tools_from
from checker.control.rules.context import RuleContext
from checker.core.findings import Finding, notice
from checker.core.text import first_few


def check(context: RuleContext) -> Iterator[Finding]:
    config = context.config
    for task in config.tasks.values():
        agents = config.task_agents[task.name]
        setups = [setup for setup in config.agents.values() if setup.agent in agents]
        denials = [rule for rule in task.rules if not rule.allows and rule.origin == "rule"]
        for setup in setups if denials else ():
            running = tools_from(Level.UNASKED, context.comparison.project, setup)
            for rule in denials:
                own = (tool for server, tool in running if server == rule.server)
                if tools := sorted(filter(rule.matches, own)):
                    yield notice(
                        "ignored-rule",
                        f"task {task.name} denies {rule.server} / {first_few(tools)}, but "
                        f"{setup.describe(setup.main)} still runs that with nobody asked",
                        rule.place,
                        "A task's `deny` only says what to test. To change the agent, run "
                        "`checker fix`.",
                    )
