"""What `checker fix` has to show: the edits, what they close, and what is left."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from checker.access.rules import Level
from checker.config.model import Host
from checker.config.secrets import MASK, mask
from checker.core.cases import CaseResult
from checker.core.catalogue import ToolRef
from checker.core.findings import Finding, Problem
from checker.formats.editing import NotEditableError, with_value
from checker.repair.draft import Draft, FileEdit, real_path
from checker.repair.search import Search
from checker.repair.snapshot import Snapshot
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
    draft: Draft
    effects: Sequence[str] = ()
    hosts: Mapping[str, ForPeople] = field(default_factory=dict)
    asks_destructive: bool = False
    """Whether a destructive tool that runs unasked counts as a failure."""
    closed: Sequence[str] = ()
    """The failures that the edits close."""
    waivers_removed: int = 0
    passed: int | None = None
    """How many cases passed, if any were to be run."""
    failed: Sequence[CaseResult] = ()
    """Like the next five, this is what remains after the edits."""
    wildcards: Sequence[Finding] = ()
    violations: Sequence[Finding] = ()
    refused_pins: Sequence[Problem] = ()
    undecided: Sequence[CaseResult] = ()
    problems: Sequence[Problem] = ()
    notes: Sequence[str] = ()
    guard_may_help: bool = False

    @property
    def edits(self) -> Mapping[Path, FileEdit]:
        return self.draft.edits

    @property
    def secrets(self) -> dict[str, str]:
        """What the diff must not show."""
        literal: list[str] = []
        mask([edit.document.value for edit in self.edits.values()], literal)
        return dict.fromkeys(literal, MASK) | dict(self.draft.config.secrets)

    def exit_code(self, written: bool) -> int:
        unasked = self.asks_destructive and any(host.destructive for host in self.hosts.values())
        left = (self.failed, self.wildcards, self.violations, self.refused_pins)
        if any(left) or unasked or (self.effects and not written):
            return 1
        return 3 if self.undecided or self.problems else 0


def outcome_of(
    search: Search, start: Draft, read: Snapshot, guard_may_help: bool, asks_destructive: bool
) -> FixResult:
    """Sum up a finished search. `start` is the repository with no edit."""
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
    problems = (*draft.survey.failures.values(), *(p for one in now for p in one.problems))
    not_run = {one.name for one in problems if one.part == "host"}
    return FixResult(
        read=read,
        draft=draft,
        hosts={
            name: _for_people(first.host, start, draft)
            for name, first in search.at_first.items()
            if first.host.preset
        },
        asks_destructive=asks_destructive,
        effects=[*search.effects],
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


def _for_people(host: Host, start: Draft, draft: Draft) -> ForPeople:
    before, after = HostSettings(start, host), HostSettings(draft, host)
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
