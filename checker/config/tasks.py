"""Builds a task's rules from its own lists and from agents' files, in the order that decides."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import takewhile

from checker.access.rules import Level, Rule
from checker.access.tasks import Task
from checker.config.context import Context
from checker.config.imports import Imports
from checker.config.schema import LimitedTool, TaskEntry


def build_task(
    context: Context, name: str, entry: TaskEntry, servers: Collection[str], imports: Imports
) -> Task:
    """The first rule that matches a tool decides, so the order makes a refusal win.

    First comes the task's `deny`, then what each `allow_from` file refuses before it allows
    anything, then the task's `allow`, and last the remaining rules of each file.
    """
    at = ("tasks", name)
    allow_from = (entry.allow_from,) if isinstance(entry.allow_from, str) else entry.allow_from
    imported = imports.rules(name, allow_from, servers)
    rules = list(_own_rules(context, name, Level.REFUSED, entry.deny, servers))
    refusals = [list(takewhile(lambda rule: not rule.allows, one)) for one in imported]
    for refusal in refusals:
        rules += refusal
    rules += _own_rules(context, name, Level.UNASKED, entry.allow, servers)
    for one, refusal in zip(imported, refusals, strict=True):
        rules += one[len(refusal) :]
    return Task(
        name,
        entry.prompt,
        tuple(rules),
        context.document.place(at),
        allow_from,
        tools_only=entry.tools_only,
    )


def _own_rules(
    context: Context,
    task: str,
    level: Level,
    lists: Mapping[str, Sequence[str | LimitedTool]],
    servers: Collection[str],
) -> Iterator[Rule]:
    for server, tools in lists.items():
        at = ("tasks", task, "allow" if level == Level.UNASKED else "deny", server)
        context.require_known(at, "server", server, servers)
        for number, one in enumerate(tools):
            tool, arguments = (one, None) if isinstance(one, str) else (one.tool, one.arguments)
            if arguments is not None:
                # Importing jsonschema is slow, and most configs have no argument rule.
                from checker.config.arguments import check_argument_rule

                check_argument_rule(context, (*at, number, "arguments"), arguments)
            yield Rule(level, server, tool, arguments, place=context.document.place((*at, number)))
