"""One entry of `checker log`."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from checker.core.changes import Edit, Group, Record
from checker.core.items import Key
from checker.core.text import count
from checker.reports.shared import change_rows
from checker.reports.shared.plain_text import TextWriter

_MAX_ITEMS = 20
_NOT_IN_GIT = (
    "Git does not have these words: the clone is shallow, or that baseline was never committed."
)
_NO_COMMIT = {
    "uncommitted": "not committed yet",
    "shallow": "unknown, as the clone is shallow",
    "no-git": "unknown, as there is no git history to read",
}


class LogEntry(NamedTuple):
    record: Record
    """It has only the steps that were asked for."""
    edits: Mapping[Key, Sequence[Edit] | None]
    """The edits of the steps that were looked up, or None where git does not have the values."""


def commit_of(record: Record) -> str:
    """Return the start of the id of the commit that added the record, or say why there is none."""
    return _NO_COMMIT[record.no_commit] if record.no_commit else (record.commit or "")[:12]


def render_entry(entry: LogEntry, colour: bool, *, whole: bool) -> str:
    """Return a record as text. A long list of items is cut, unless `whole` is set."""
    record, steps = entry.record, entry.record.steps
    marks = [
        m for m, on in (("adopted, unreviewed", record.adopts), ("grants", record.grants)) if on
    ]
    facts = {
        "by": record.by,
        "when": record.when,
        "why": record.why,
        "ticket": record.ticket,
        "commit": commit_of(record),
        "author": record.author,
    }
    out = TextWriter(colour)
    out.add(("strong", f"record {record.id}"), f" ({'; '.join(marks)})" if marks else "")
    for label, value in facts.items():
        if value:
            out.add(f"  {label:<7} {value}")
    shown = list(steps.items())[: None if whole else _MAX_ITEMS]
    for key, step in shown:
        digests = " -> ".join(digest[7:15] for digest in step if digest)
        out.add(f"  {step.change:<7} {key}  {digests}")
        if (edits := entry.edits.get(key, ())) is None:
            out.add("    ", ("cut", _NOT_IN_GIT))
        else:
            rows = change_rows.rows(Group("", (), tuple(edits)), change_rows.DETAILED)
            out.rows([row._replace(label=f"  {row.label}") for row in rows])
    if rest := len(steps) - len(shown):
        out.add(f"  and {count(rest, 'more item')}. `checker log SERVER` lists them.")
    return str(out)
