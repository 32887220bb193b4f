"""What `checker fix` shows before it asks: what is left, the diff, and what the diff does."""

from collections.abc import Mapping, Sequence
from difflib import unified_diff
from itertools import islice
from pathlib import Path

from checker.access.rules import Level
from checker.core.catalogue import ToolRef
from checker.core.redaction import redact
from checker.core.text import count
from checker.formats.document import TextDocument
from checker.repair.draft import FileEdit
from checker.repair.outcome import FixResult
from checker.repair.shown import before_and_after
from checker.reports.shared.by_cause import cases_by_cause
from checker.reports.shared.plain_text import TextWriter
from checker.system.files import place_of

GUARD_OFFER = (
    "No edit to the settings closes every failure and keeps the tools usable. `checker guard` may: "
    "it stands in front of a server, and lets through only what is on record. Everyone who uses "
    "this repository then needs `checker` installed."
)
_LOWERED = {
    Level.ASKS: "start to ask",
    Level.UNKNOWN: "start to ask, unless a hook decides",
    Level.REFUSED: "can no longer be used",
}
_STYLES = {"+": "added", "-": "removed", "@": "label"}


def render_outcome(outcome: FixResult, colour: bool) -> str:
    out = TextWriter(colour)
    _left(out, outcome)
    secrets = outcome.secrets
    for path, edit in outcome.edits.items():
        out.gap()
        _diff(out, path, edit, secrets)
    out.gap()
    for effect in outcome.effects:
        out.add(effect)
    _for_people(out, outcome)
    if outcome.closed:
        out.add(("pass", "Closed, as the cases show: "), "; ".join(outcome.closed), ".")
    if outcome.waivers_removed:
        out.add(f"No longer needed: {count(outcome.waivers_removed, 'waiver')}.")
    left = [f"{one.id} on {one.host}" for one in outcome.failed]
    left += (f"{one.rule} in task {one.task}" for one in outcome.wildcards)
    left += (f"{one.rule} at {one.place}" for one in outcome.violations)
    left += (f"the pin of {one.name}" for one in outcome.refused_pins)
    if left:
        out.add(("fail", "Still failing: "), ", ".join(dict.fromkeys(left)), ".")
    elif outcome.undecided or outcome.problems:
        out.add(("inconclusive", "Not everything could be checked, so a failure may be left."))
    elif not outcome.edits and outcome.passed is not None:
        out.add(("pass", "Nothing to fix: "), f"{count(outcome.passed, 'case')} passed.")
    elif not outcome.edits:
        out.add(("pass", "Nothing to fix."))
    if outcome.guard_may_help:
        out.add(f"{GUARD_OFFER} To try it, run this again with --guard.")
    return str(out)


def _for_people(out: TextWriter, outcome: FixResult) -> None:
    """Every tool is named, however many there are."""
    for name, host in outcome.hosts.items():
        for level, what in _LOWERED.items():
            if tools := [tool for tool in host.lowered if host.lowered[tool] == level]:
                out.add(f"On {name}, these tools {what}: {_names(tools)}.")
        if host.is_edited and not host.lowered:
            out.add(f"On {name}, nothing changes for today's tools: none starts to ask.")
        if host.destructive:
            way = (
                "No edit to the project's settings makes them ask."
                if outcome.asks_destructive
                else "To make them ask, run this with --ask-destructive."
            )
            out.add(
                f"On {name}, these tools say that they are destructive, and its rules let "
                f"them run with nobody asked: {_names(host.destructive)}. {way}"
            )


def _names(tools: Sequence[ToolRef]) -> str:
    return ", ".join(map(str, tools))


def _left(out: TextWriter, outcome: FixResult) -> None:
    for finding in (*outcome.violations, *outcome.wildcards):
        out.gap()
        out.finding(finding, why=False)
    for problem in outcome.refused_pins:
        out.gap()
        out.problem(problem, "error")
    for first, *others in cases_by_cause([*outcome.failed, *outcome.undecided]):
        out.gap()
        out.case(first, others, steps=False, notes=False)
    for problem in outcome.problems:
        out.gap()
        out.problem(problem, "inconclusive")
    for note in outcome.notes:
        out.gap()
        out.field("note", note)


def _diff(out: TextWriter, path: Path, edit: FileEdit, secrets: Mapping[str, str]) -> None:
    place = place_of(path)
    if isinstance(edit.document, TextDocument):
        out.add(
            ("strong", place.file), " is edited too. Its lines may hold secrets, so none is shown."
        )
        return
    old, new = (
        redact(text, secrets).removesuffix("\n").expandtabs(4).split("\n")
        for text in before_and_after(edit)
    )
    out.add(("strong", f"--- {place.file}"))
    out.add(("strong", f"+++ {place.file}"))
    for line in islice(unified_diff(old, new, lineterm=""), 2, None):
        out.add((_STYLES.get(line[0], ""), line))
