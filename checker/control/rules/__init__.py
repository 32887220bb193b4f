"""The rules of change control, in the order in which their findings are shown.

One cause gives one finding. A change with no record is only an `unrecorded-change`, although the
baseline is out of date too and the change may need a grant.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace

from checker.control.rules import (
    duplicate_name,
    ledger_rewritten,
    older_baseline,
    open_allowlist,
    stale_baseline,
    still_running,
    ungranted_widening,
    unlisted_file,
    unmatched,
    unrecorded_change,
    untested_task,
)
from checker.control.rules.context import RuleContext
from checker.control.rules.waivers import Waivers
from checker.control.state.amendment import amendment_of, restated
from checker.core.errors import UsageError
from checker.core.findings import Finding
from checker.core.rules import RULES

CHECKS: dict[str, Callable[[RuleContext], Iterable[Finding]]] = {
    "ledger-rewritten": ledger_rewritten.check,
    "ungranted-widening": ungranted_widening.check,
    "unrecorded-change": unrecorded_change.check,
    "stale-baseline": stale_baseline.check,
    "unlisted-file": unlisted_file.check,
    "open-allowlist": open_allowlist.check,
    "duplicate-name": duplicate_name.check,
    "untested-task": untested_task.check,
}
NEED_A_BASE = frozenset({"ledger-rewritten", "ungranted-widening"})
"""The rules that cannot be checked without a base commit."""
FIXED_BY_RECORD = NEED_A_BASE | {"unrecorded-change", "stale-baseline"}
"""The rules whose findings `checker record` clears."""


def with_record_flags(context: RuleContext) -> RuleContext:
    """Work out what `checker record` needs, once it has imported the new files."""
    config, commit = context.config, context.base.commit if context.base else None
    try:
        amended = amendment_of(config, commit).config if context.new_files else config
    except UsageError:  # `record` says what is wrong with the file.
        return replace(context, amended_needs_grant=True)
    after = RuleContext(amended, restated(context.comparison, amended))
    # A new server has not been read, so it may have a tool that runs unasked.
    grant = after.needs_grant or not amended.servers.keys() <= config.servers.keys()
    return replace(
        context, amended_needs_grant=grant, needs_waivers=grant and bool(not_waived(after))
    )


def not_waived(context: RuleContext) -> list[Finding]:
    """Return the findings that could have a waiver, and have none, not even an expired one."""
    checks = (check for rule, check in CHECKS.items() if RULES[rule].waivable)
    found = older_baseline.as_notices((f for check in checks for f in check(context)), context)
    waivers = Waivers(context.config.waivers, is_touched=lambda _: False)
    return [finding for finding in map(waivers.over_finding, found) if finding.level == "error"]


def findings(context: RuleContext) -> list[Finding]:
    checks = (*CHECKS.values(), older_baseline.check, unmatched.check, still_running.check)
    found = (finding for check in checks for finding in check(context))
    return list(older_baseline.as_notices(found, context))
