"""Find allow rules that are patterns, since they also allow tools that a server adds later."""

import json
from collections.abc import Iterator

from checker.access.names import cleaned
from checker.access.rules import Rule
from checker.access.tasks import Task
from checker.control.rules.context import RuleContext
from checker.core.findings import Finding


def check(context: RuleContext) -> Iterator[Finding]:
    for task in context.config.tasks.values():
        for number, rule in enumerate(task.rules):
            is_open = rule.allows and rule.is_pattern and context.checks_server(rule.server)
            if is_open and not any(
                _denies_all_of(earlier, rule) for earlier in task.rules[:number]
            ):
                yield _finding(context, task, rule)


def _denies_all_of(earlier: Rule, rule: Rule) -> bool:
    """Whether `earlier` denies every name that `rule` could match."""
    if earlier.allows or earlier.server != rule.server or not earlier.is_pattern:
        return False
    if earlier.tool == "*" or (earlier.tool, earlier.match) == (rule.tool, rule.match):
        return True
    # If the deny pattern matches the allow pattern's own text, its `*` covers those wildcards too.
    return "?" not in earlier.tool and rule.match == "glob" and earlier.matches(rule.tool)


def _finding(context: RuleContext, task: Task, rule: Rule) -> Finding:
    tools = context.tools.get(rule.server)
    names = sorted(t for t in tools or () if rule.matches(t) and task.permission(rule.server, t))
    spelled = map(cleaned, names) if rule.cleans else names
    listed = json.dumps([rule.spelling.replace("{tool}", n) for n in spelled], ensure_ascii=False)
    today = f"today it allows {listed}" if tools else "no tool of that server is known yet"
    # In a host's file, a mode or a default can allow a whole server without a written pattern.
    what = "every tool" if rule.tool == "*" else f"`{rule.tool}`"
    return Finding(
        "open-allowlist",
        f"task {task.name} allows {what} on {rule.server}, so a tool that the server "
        f"adds later can be allowed automatically; {today}",
        place=rule.place or task.place,
        fix=f"List the tools by name in place of the pattern, mode or default, then run: "
        f"{context.command(grant=context.needs_grant)}\n"
        f"Or accept it for a time: {context.command(grant=True, waive=True)}",
        server=rule.server,
        tool=rule.tool,
        task=task.name,
    )
