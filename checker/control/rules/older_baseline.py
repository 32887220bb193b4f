"""The notice for what this release reads and the release that wrote the baseline did not."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from checker.control.rules.context import RuleContext
from checker.core.findings import Finding, notice
from checker.core.items import Key
from checker.core.text import count, folded_name

RULE = "older-baseline"


def unchecked(context: RuleContext) -> list[Key]:
    """The items that wait for a record, except those that only restate what is on record."""
    comparison = context.comparison
    return [
        key
        for key in sorted(comparison.waiting)
        if key.kind != "client_capabilities" and not comparison.upgrade.adds_nothing(key)
    ]


def check(context: RuleContext) -> Iterator[Finding]:
    fix = f"Review what it shows, and commit .checker/: {context.record_command}"
    if keys := unchecked(context):
        more = f" and {count(len(keys) - 1, 'more item')}" if len(keys) > 1 else ""
        message = (
            "the baseline comes from an earlier release, which read less, "
            f"so there is no record yet of {keys[0]}{more}"
        )
        yield notice(RULE, message, context.places.of(keys[0]), fix)
    elif keys := [key for key in context.comparison.waiting if key.kind == "client_capabilities"]:
        message = (
            "the baseline comes from an earlier release, which declared no client capabilities, "
            "so a new tool that a server shows only to capable clients would not fail the check"
        )
        yield notice(RULE, message, context.places.of(min(keys)), fix)


def as_notices(findings: Iterable[Finding], context: RuleContext) -> Iterator[Finding]:
    """Turn a finding into a notice if it is about a rule or a name that only this release reads."""
    waiting, stored = context.comparison.waiting, context.comparison.history.last_known
    added = {(key.server, folded_name(key.name)) for key in waiting if key not in stored}
    for finding in findings:
        allowlist = Key("allowlist", task=finding.task or "")
        if finding.rule == "open-allowlist" and allowlist in waiting and allowlist in stored:
            allowed = stored[allowlist].value.get("allow", {}).get(finding.server, ())
            is_new = finding.tool not in allowed and "rules" not in stored[allowlist].value
        else:
            is_new = (
                finding.rule == "duplicate-name"
                and (finding.server, folded_name(finding.tool or "")) in added
            )
        yield replace(finding, level="notice") if is_new else finding
