"""The notice for what this release reads and the release that wrote the baseline did not."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from checker.control.rules.context import RuleContext
from checker.control.state.older import declared_earlier
from checker.core.findings import Finding, notice
from checker.core.items import Key
from checker.core.text import count
from checker.store.migrations import file_of_setting

RULE = "older-baseline"


def unchecked(context: RuleContext) -> list[Key]:
    """Return the items that wait for a record, except those that restate or replace old ones."""
    comparison = context.comparison
    waiting = comparison.waiting - comparison.older.restated
    return sorted(key for key in waiting if not file_of_setting(key))


def check(context: RuleContext) -> Iterator[Finding]:
    fix = f"Review what it shows, and commit .checker/: {context.record_command}"
    if keys := unchecked(context):
        more = f" and {count(len(keys) - 1, 'more item')}" if len(keys) > 1 else ""
        message = (
            "the baseline comes from an earlier release, which read less, "
            f"so there is no record yet of {keys[0]}{more}"
        )
        yield notice(RULE, message, context.places.of(keys[0]), fix)
    elif servers := sorted(declared_earlier(context.config, context.comparison.state)):
        message = (
            "the baseline comes from an earlier release, which declared fewer client capabilities, "
            "so a new tool that a server shows only to capable clients would not fail the check"
        )
        yield notice(RULE, message, context.places.of(Key("server", servers[0])), fix)


def as_notices(findings: Iterable[Finding], context: RuleContext) -> Iterator[Finding]:
    """Turn a finding into a notice if it is about what only this release reads."""
    waiting = unchecked(context)
    tasks = {key.task for key in waiting if key.kind == "allowlist"}
    servers = {key.server for key in waiting if key.kind == "tool"}
    for finding in findings:
        is_new = (finding.rule == "open-allowlist" and finding.task in tasks) or (
            finding.rule == "duplicate-name" and finding.server in servers
        )
        yield replace(finding, level="notice") if is_new else finding
