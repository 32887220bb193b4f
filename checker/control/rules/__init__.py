"""The rules of change control, in the order in which their findings are shown.

One cause gives one finding. A change with no record is only an `unrecorded-change`, although the
baseline is out of date too and the change may need a grant.
"""

from collections.abc import Callable, Iterable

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
from checker.core.findings import Finding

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


def findings(context: RuleContext) -> list[Finding]:
    checks = (*CHECKS.values(), older_baseline.check, unmatched.check, still_running.check)
    found = (finding for check in checks for finding in check(context))
    return list(older_baseline.as_notices(found, context))
