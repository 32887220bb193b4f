"""Findings and recorded changes, with old beside new. Long lists are folded, never cut."""

from collections.abc import Sequence

from checker.core.changes import ABSENT, Edit, Group
from checker.core.findings import Finding
from checker.core.jsonvalue import Json
from checker.core.report import Report
from checker.core.text import count
from checker.reports.html.markup import (
    Html,
    badge,
    bullets,
    facts,
    fold,
    indented,
    join,
    table,
    tag,
)
from checker.reports.shared import change_rows, sentences
from checker.reports.shared.overview import FEW_GROUPS
from checker.reports.shared.word_diff import StyledText

_OPEN = 15
"""How many of a section's entries start unfolded."""
_LISTED = 50


def findings(report: Report) -> Html:
    errors = report.of_level("error")
    is_long = sum(bool(finding.group) for finding in errors) > FEW_GROUPS
    first_of_fix = {sentences.fix(finding): finding for finding in reversed(errors)}
    first_of_rule = {finding.rule: finding for finding in reversed(errors)}
    entries = [
        _finding(
            finding,
            open=at < _OPEN and not (is_long and finding.group),
            why=first_of_rule[finding.rule] is finding,
            fix=first_of_fix[sentences.fix(finding)] is finding,
        )
        for at, finding in enumerate(errors)
    ]
    command = facts({"Next": is_long and report.record_command})
    return join(command, _first(_LISTED, entries))


def notices(found: Sequence[Finding]) -> Html:
    return _first(_OPEN, [_finding(finding, open=True) for finding in found])


def on_record(report: Report) -> Html:
    adoption = sentences.adoption(report)
    is_open = not adoption and len(report.recorded) <= FEW_GROUPS
    entries = [
        _entry(join(badge("recorded"), group.title), group, Html(), is_open)
        for group in report.recorded
    ]
    if adoption is None:
        return _first(_LISTED, entries)
    flags = bullets((flag.note for flag in adoption.flags), "flags")
    return join(tag("p", f"{adoption.title}."), flags, fold("What was adopted", *entries))


def _first(most: int, entries: Sequence[Html]) -> Html:
    """Show the first entries and fold the rest, so that the next section stays in reach."""
    rest = entries[most:]
    return join(*entries[:most], fold(f"{len(rest):,} more", *rest) if rest else "")


def _finding(finding: Finding, *, open: bool, why: bool = False, fix: bool = True) -> Html:
    title = join(
        badge(finding.level), finding.message, " ", tag("code", finding.rule, class_="dim")
    )
    about = {
        "Where": finding.place,
        "Waiver": finding.waiver,
        "Why": why and sentences.why(finding.rule),
        "Next": fix and sentences.fix(finding),
    }
    return _entry(title, finding.group, facts(about), open)


def _entry(title: Html, group: Group | None, about: Html, open: bool) -> Html:
    if group is None:
        return fold(title, about, open=open, style="entry")
    flags = [tag("span", name, class_="flag") for name in dict.fromkeys(f.id for f in group.flags)]
    if not group.renamed and any(change.allowed for change in group.changes):
        flags.insert(0, tag("mark", "allowed"))
    records = [sentences.about_record(one) for one in change_rows.records_of(group.changes)]
    return fold(
        join(title, *(join(" ", flag) for flag in flags)),
        _old_beside_new(group),
        _members(group),
        about,
        facts({"Record": "\n".join(records)}),
        open=open,
        style="entry",
    )


def _old_beside_new(group: Group) -> Html:
    edits = change_rows.edits_of(group, removed_too=True)
    notes, loose = change_rows.place_flags(group.flags, edits)
    rows = [
        (join(_label(edit), bullets(beside, "flags")), *_sides(edit))
        for edit, beside in zip(edits, notes, strict=True)
    ]
    return join(table(("Field", "Old", "New"), rows, "edits"), bullets(loose, "flags"))


def _label(edit: Edit) -> Html:
    """Show the field's path so that it wraps after a dot, not inside a word."""
    *parents, last = change_rows.label_of(edit.path).split(".")
    return tag("code", *(join(f"{parent}.", Html("<wbr>")) for parent in parents), last)


def _sides(edit: Edit) -> tuple[Html, Html]:
    """Return the old and the new cell. `(added)` means the value: its list may not be new."""
    if edit.old is ABSENT:
        return tag("span", "(added)", class_="dim"), _whole(edit.new, "ins")
    if edit.new is ABSENT:
        return _whole(edit.old, "del"), tag("span", "(removed)", class_="dim")
    spans = change_rows.spans_of(edit)
    return _side(spans, "removed", "del"), _side(spans, "added", "ins")


def _whole(value: Json, mark: str) -> Html:
    text = change_rows.shown_value(value)
    spread = isinstance(value, dict | list) and len(text) > 50
    return tag("samp", tag(mark, indented(value) if spread else text), class_="whole")


def _side(spans: Sequence[StyledText], changed: str, mark: str) -> Html:
    kept = [span for span in spans if span.style in ("same", changed)]
    return tag("samp", *(text if style == "same" else tag(mark, text) for style, text in kept))


def _members(group: Group) -> Html:
    if len(group.changes) < 2:
        return Html()
    names = [f"{change.key}{' (allowed)' * change.allowed}" for change in group.changes]
    return fold(count(len(names), "item"), bullets(names, "columns"), open=len(names) <= 12)
