"""What `checker fix` has to show: the edits, what they close, and what is left."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from checker.access.rules import Level
from checker.config.secrets import MASK, mask
from checker.core.cases import CaseResult
from checker.core.catalogue import ToolRef
from checker.core.findings import Finding, Problem
from checker.formats.editing import NotEditableError, with_value
from checker.repair.draft import Draft, FileEdit, real_path
from checker.repair.search import Search
from checker.repair.snapshot import Snapshot
from checker.repair.standing import Standing
from checker.repair.steps import HostSettings
from checker.repair.waivers import unneeded


class ForPeople(NamedTuple):
    """What the edits mean for those who use one agent."""

    lowered: dict[ToolRef, Level]
    """The tools that have a lower level now, with that level."""
    destructive: list[ToolRef]
    """The tools that say that they are destructive, and still run unasked."""
    is_edited: bool


@dataclass(frozen=True)
class FixResult:
    read: Snapshot
    edits: dict[Path, FileEdit]
    effects: list[str]
    hosts: dict[str, ForPeople]
    asks_destructive: bool
    """Whether a destructive tool that runs unasked counts as a failure."""
    secrets: dict[str, str]
    """What the diff must not show."""
    closed: list[str]
    """The failures that the edits close."""
    waivers_removed: int
    passed: int
    failed: list[CaseResult]
    """Like the next three, this is what remains after the edits."""
    wildcards: list[Finding]
    undecided: list[CaseResult]
    problems: list[Problem]
    notes: list[str]
    guard_may_help: bool

    def exit_code(self, written: bool) -> int:
        unasked = self.asks_destructive and any(host.destructive for host in self.hosts.values())
        if self.failed or self.wildcards or unasked or (self.effects and not written):
            return 1
        return 3 if self.undecided or self.problems else 0


def outcome_of(
    search: Search, read: Snapshot, guard_may_help: bool, asks_destructive: bool
) -> FixResult:
    draft, notes = search.draft, _notes(search)
    config = draft.config
    if numbers := unneeded(draft, search.standings):
        try:
            paths = [("waivers", number) for number in numbers]
            is_all = len(numbers) == len(config.waivers)
            loaded = draft.config_document.without(config.leftovers.paths)
            kept = loaded.without([("waivers",)] if is_all else paths)
            document = with_value(draft.config_document, kept.value)
            draft = draft.with_documents({config.path: document})
        except NotEditableError:
            lines = ", ".join(str(config.waivers[number].place) for number in sorted(numbers))
            notes.append(f"These waivers are not needed, and must be removed by hand: {lines}.")
            numbers = set()
    now = [search.standings[name] for name in search.selected]
    cases = [case for standing in now for case in standing.cases]
    tasks = {task for standing in now for task in standing.host.tasks}
    is_whole = search.selected == [*(config.hosts or search.selected)]
    literal: list[str] = []
    mask([edit.document.value for edit in draft.edits.values()], literal)
    problems = (*draft.survey.failures.values(), *(p for one in now for p in one.problems))
    not_run = {one.name for one in problems if one.part == "host"}
    return FixResult(
        read=read,
        edits=dict(draft.edits),
        hosts={
            name: _for_people(first, draft)
            for name, first in search.at_first.items()
            if first.host.preset
        },
        asks_destructive=asks_destructive,
        effects=[*search.effects],
        secrets=dict.fromkeys(literal, MASK) | dict(config.secrets),
        closed=_closed(search),
        waivers_removed=len(numbers),
        passed=sum(case.outcome == "pass" for case in cases),
        failed=[case for case in cases if case.outcome == "fail"],
        wildcards=[one for one in draft.wildcards if is_whole or one.task in tasks],
        undecided=[
            case for case in cases if case.outcome == "inconclusive" and case.host not in not_run
        ],
        problems=[*dict.fromkeys(problems)],
        notes=notes,
        guard_may_help=guard_may_help,
    )


def _for_people(first: Standing, draft: Draft) -> ForPeople:
    before, after = HostSettings(first.draft, first.host), HostSettings(draft, first.host)
    old, new = before.tools.levels, after.tools.levels
    fell = {ref: level for ref, level in new.items() if level < old[ref]}
    return ForPeople(
        lowered=fell,
        destructive=after.tools.destructive,
        is_edited=any(real_path(path) in draft.edits for path in after.paths.values()),
    )


def _closed(search: Search) -> list[str]:
    closed = []
    for name, first in search.at_first.items():
        before, after = ({f.case for f in one.failures} for one in (first, search.standings[name]))
        if gone := sorted(case or "open-allowlist" for case in before - after):
            closed.append(f"{', '.join(gone)} on {name}")
    return closed


def _notes(search: Search) -> list[str]:
    notes = [
        f"The host {name} reads an edited file too, and could not be tested with it."
        for name, standing in search.standings.items()
        if name not in search.selected and all(case.unchecked for case in standing.cases)
    ]
    survey = search.draft.survey
    notes += (
        f"Not checked on {name}: {case.reason}."
        for name in search.selected
        for case in search.standings[name].cases
        if case.outcome == "skipped" and case.applies
    )
    notes += (
        f"The server {name} was not read, so only what is on record of it was used."
        for name in sorted(survey.unread - survey.failures.keys())
    )
    if not survey.config.hosts:
        notes.append("No agent of yours was tested, because the config has no `hosts`.")
    for host, server in search.failing():
        notes += (f"An edit was not kept: {why}." for why in search.dropped)
        settings = HostSettings(search.draft, host)
        notes.append(settings.restrictor.beyond_edits(settings.tools.goal(server)))
    return [*filter(None, dict.fromkeys(notes))]
