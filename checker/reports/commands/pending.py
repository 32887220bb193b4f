"""What `record` and `diff` show of the changes that are not recorded yet."""

from collections.abc import Collection, Iterator

from checker.control.rules import still_running
from checker.control.rules.context import RuleContext
from checker.core.changes import Change, Group
from checker.core.findings import Problem
from checker.core.report import ServerSummary
from checker.core.text import count, first_few, visible
from checker.record import PendingRecord
from checker.reports import terminal
from checker.survey.versions import with_versions
from checker.system.files import place_of

_MAX_GRANTS = 10


def render_pending(pending: PendingRecord, colour: bool, *, whole: bool = False) -> str:
    """Unless `whole` is set, a first record is summed up and long lists of new items are cut."""
    comparison = pending.comparison
    changes = [] if pending.is_empty else list(filter(pending.is_news, comparison.pending))

    def drawn(changes: list[Change]) -> str:
        return terminal.render_groups(grouped(pending, changes), colour, whole=whole)

    if comparison.is_first_adoption and not whole:
        parts = [_first_record(pending)]
    else:
        parts = [drawn([one for one in changes if one.key.server not in pending.drifted])]
        parts.append(render_drift(pending, colour, pending.drifted))
    parts[:0] = map(visible, _config_edits(pending))
    without_edit = [one.key for one in changes if one.old_value_is_lost]
    parts += [visible(f"{key} differs from its last recorded value.") for key in without_edit]
    if present := comparison.as_if_added(without_edit):
        parts += [
            "An earlier --base may show the edit. This is the whole text now:",
            drawn(present),
        ]
    parts += map(visible, remarks(pending))
    parts += ["No pending changes."] * pending.is_empty
    return "\n".join(filter(None, parts))


def render_drift(pending: PendingRecord, colour: bool, servers: Collection[str]) -> str:
    """Show the changes that these servers made by themselves, each under its versions."""
    summaries = [ServerSummary(name, "read", {}) for name in sorted(servers)]
    parts = []
    for server in with_versions(summaries, pending.comparison, pending.versions):
        changes = [one for one in pending.comparison.pending if one.key.server == server.name]
        was = server.old_version or "unknown"
        versions = f"version {was} on record, {server.version or 'unknown'} now"
        parts += [
            visible(f"Not changed by this branch: server {server.name} ({versions})."),
            "Its maker changed it, or what is installed here is out of date.",
            terminal.render_groups(grouped(pending, changes), colour),
        ]
    return "\n".join(["", *parts] if parts else [])


def _config_edits(pending: PendingRecord) -> Iterator[str]:
    if pending.config_edits:
        yield f"Edits to {place_of(pending.config.path).file}:"
        yield from (f"  {edit}" for edit in pending.config_edits)


def grouped(pending: PendingRecord, changes: list[Change]) -> list[Group]:
    """Group the changes that have an edit to show."""
    context = RuleContext(pending.comparison.present.config, pending.comparison)
    return context.grouped(one for one in changes if not one.old_value_is_lost)


def grant_needed(pending: PendingRecord) -> Problem:
    """Explain why these changes cannot be recorded without `--grant`."""
    reasons = [f"{one.key}: {one.widens}" for one in pending.comparison.pending if one.widens]
    lines = [visible(reason) for reason in reasons[:_MAX_GRANTS]]
    if hidden := len(reasons) - len(lines):
        lines.append(f"and {hidden:,} more")
    return Problem(
        "config",
        "",
        "nothing was recorded: these changes allow more or check less, so they need --grant",
        fix="If that is what you mean, run the same command with --grant.",
        detail="\n".join(lines),
    )


def _first_record(pending: PendingRecord) -> str:
    kinds = [key.kind for key in pending.comparison.state]
    found = ", ".join(count(kinds.count(kind), kind) for kind in ("server", "tool", "permission"))
    return f"There is no record yet. The first one accepts what is there now, unreviewed: {found}."


def remarks(pending: PendingRecord) -> Iterator[str]:
    history = pending.comparison.history
    for record in history.rewritten:
        yield f"The record {record.path.stem} was edited or removed. Recording restores it."
    if pending.comparison.waiting and not pending.is_empty:
        yield "The baseline comes from an earlier release, which read less. This takes in the rest."
        if restated := sum(not pending.is_news(change) for change in pending.comparison.pending):
            yield f"It also puts {count(restated, 'recorded item')} into today's form."
    comparison = pending.comparison
    if any(change.key.kind == "permission" and not change.after for change in comparison.pending):
        found = still_running.check(RuleContext(comparison.present.config, comparison))
        yield from (f"The {finding.message}. {finding.fix}" for finding in found)
    if pending.comparison.stale or history.baseline.unreadable or history.downgraded:
        yield "The baseline is out of date or unreadable. Recording writes it again."
    if history.base_is_damaged:
        yield "The baseline at the base cannot be read. --grant accepts everything as it is now."
    for name in sorted(pending.unread):
        yield f"Not checked: {name} was not read."
    if unlisted := [file.name for file in pending.config.found if file.status == "unlisted"]:
        yield f"Not checked: the config neither imports nor excludes {first_few(unlisted)}."
