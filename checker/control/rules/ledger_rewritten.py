"""Find records of the base commit that were edited or deleted."""

from collections.abc import Iterator

from checker.control.rules.context import RuleContext
from checker.core.findings import Finding
from checker.system import files


def check(context: RuleContext) -> Iterator[Finding]:
    for record in context.comparison.history.rewritten:
        yield Finding(
            "ledger-rewritten",
            f"the record {record.path.stem} exists at the base commit, and has been "
            + ("deleted" if record.gone else "edited"),
            place=files.place_of(record.path, 1),
            fix=context.record_command,
        )
