"""Notices for entries of the config that match nothing."""

from collections.abc import Iterator

from checker.config.named_files import project_files
from checker.control.rules.context import RuleContext
from checker.control.state.paths import unmatched_entries
from checker.core.findings import Finding, notice
from checker.core.text import closest

_FIX = "Check its spelling, or remove it."


def check(context: RuleContext) -> Iterator[Finding]:
    yield from _rules(context)
    yield from _paths(context)


def _rules(context: RuleContext) -> Iterator[Finding]:
    config = context.config
    known = {server: dict.fromkeys(names) for server, names in context.tools.items()}
    for task in config.tasks.values():
        for rule in task.rules:
            tools = known.get(rule.server)
            # A rule with no place is a host's default, which nobody wrote.
            if rule.place is None or tools is None or rule.tool in tools:
                continue
            if not any(map(rule.matches, tools)):
                effect = "allow" if rule.allows else "deny"
                close = closest(rule.tool, tools)
                yield notice(
                    "unmatched-rule",
                    f"the {effect} rule `{rule.tool}` of task {task.name} "
                    f"matches no tool of {rule.server}",
                    rule.place,
                    f"Did you mean `{close}`?" if close else _FIX,
                )


def _paths(context: RuleContext) -> Iterator[Finding]:
    config = context.config
    watched = [key.name for key in context.comparison.state if key.kind == "file"]
    lists = [("watch", config.watch, watched)]
    # Outside git there is no base commit, so the triggers are never used.
    if config.triggers and context.repository:
        lists.append(
            ("triggers", config.triggers, project_files(config.folder, context.repository))
        )
    for key, entries, names in lists:
        for entry in unmatched_entries(entries, names, config.folder):
            message = f"`{entry}` under `{key}` matches no file"
            yield notice("unmatched-path", message, config.places.get(key), _FIX)
