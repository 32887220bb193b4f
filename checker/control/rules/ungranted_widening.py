"""Find changes that allow more or check less, and were recorded without --grant.

The first record of a repository adopts the state as it is, and needs no grant. If such a change
has no record at all, `unrecorded-change` reports it and this rule does not.
"""

from collections.abc import Iterator

from checker.control.rules.context import RuleContext
from checker.core.findings import Finding


def check(context: RuleContext) -> Iterator[Finding]:
    for group in context.grouped(context.comparison.ungranted):
        record = group.changes[0].records[0]
        because = " (only a repository's first record needs none)" if record.adopts else ""
        message = f"{group.title}, but the record {record.id} was made without --grant{because}"
        yield context.finding_about("ungranted-widening", group, message)
