"""Find items that were added, changed or removed without a record."""

from collections.abc import Iterator

from checker.control.rules.context import RuleContext
from checker.core.changes import Change
from checker.core.findings import Finding
from checker.core.text import count

RULE = "unrecorded-change"


def check(context: RuleContext) -> Iterator[Finding]:
    history = context.comparison.history
    if not history.baseline.exists and not history.ledger.records:
        return  # Nothing has been recorded yet, and stale-baseline reports that once.
    unrecorded = context.comparison.unrecorded
    pending = [change for change in context.comparison.pending if change.key in unrecorded]
    for group in context.grouped(one for one in pending if not one.old_value_is_lost):
        them = "it" if len(group.changes) == 1 or group.renamed else "them"
        yield context.finding_about(RULE, group, f"{group.title}, and no record covers {them}")

    by_server: dict[str, list[Change]] = {}
    for change in pending:
        if change.old_value_is_lost:
            by_server.setdefault(change.key.server, []).append(change)
    for server, changes in by_server.items():
        yield _earlier_value_lost(context, server, changes)


def _earlier_value_lost(context: RuleContext, server: str, changes: list[Change]) -> Finding:
    """Both baselines already have the new value, so there is no old text to show a diff against."""
    ledger = context.comparison.history.ledger
    key = changes[0].key
    more = f" (and {count(len(changes) - 1, 'more item')})" if len(changes) > 1 else ""
    records = " and ".join(record.id for record in ledger.latest(key))
    return Finding(
        RULE,
        f"{key}{more} differs from its last recorded value (in {records}); "
        "the baseline was edited, reverted or merged, and `git log -p .checker/baseline` shows how",
        place=context.places.of(key),
        fix=context.record_command,
        server=server or None,
    )
