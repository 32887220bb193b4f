"""Find tasks that none of the configured hosts runs."""

from collections.abc import Iterator

from checker.control.rules.context import RuleContext
from checker.core.findings import Finding
from checker.core.rules import RULES

RULE = "untested-task"


def check(context: RuleContext) -> Iterator[Finding]:
    hosts = context.config.hosts.values()
    for task in context.config.tasks.values():
        if hosts and not any(task.name in host.tasks for host in hosts):
            message = f"none of the hosts under `hosts` runs the task {task.name}"
            yield Finding(RULE, message, place=task.place, fix=RULES[RULE].fix, task=task.name)
