"""Try edits on a host, and keep each one that the cases show to help.

Starting a host is what takes time. So an edit that would need a grant is not run at all, and the
rest are first run on the failed cases and `every-tool`. Only an edit that closes a failure is run
on the other cases, and then on each host that it bears on.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

from checker.agents.common.restrict import SettingsEdit
from checker.config.model import Host, reference_host
from checker.core.cases import Boundary, Selection
from checker.core.catalogue import ToolRef
from checker.formats.editing import NotEditableError
from checker.repair.draft import Draft
from checker.repair.standing import Standing
from checker.repair.steps import HostSettings
from checker.survey.gather import Survey

RunCases: TypeAlias = Callable[[Survey, Selection], Boundary]
EditsFor: TypeAlias = Callable[[HostSettings, str], Iterable[SettingsEdit]]
"""Gives the edits for one server, in the order in which to try them."""


def in_settings(settings: HostSettings, server: str) -> Iterable[SettingsEdit]:
    return settings.restrictor.edits


class Search:
    def __init__(self, draft: Draft, selected: Sequence[str], run_cases: RunCases) -> None:
        self.draft, survey = draft, draft.survey
        """The edits that are proved so far."""
        self.effects: dict[str, None] = {}
        """What they change for the team, in sentences."""
        self.dropped: dict[str, None] = {}
        """Why other edits were not kept."""
        self._run_cases = run_cases
        self._may_ask: set[ToolRef] = set()
        """The allowed tools that the user wants to stop running unasked."""
        hosts = survey.config.hosts or {"reference": reference_host(survey.config)}
        self.selected = [*dict.fromkeys(selected or hosts)]
        boundary = run_cases(survey, Selection(hosts=tuple(self.selected)))
        self.standings = {
            name: Standing(hosts[name], self.draft, boundary) for name in self.selected
        }
        """Each host that was run, under the proved edits."""
        self.at_first = dict(self.standings)

    def failing(self) -> Iterator[tuple[Host, str]]:
        """Yield each selected preset that could be run, with each server that it fails on."""
        for standing in self._editable():
            yield from ((standing.host, one) for one in standing.servers_of(standing.failures))

    def _editable(self) -> Iterator[Standing]:
        for standing in (self.standings[name] for name in self.selected):
            if standing.host.preset and not all(case.unchecked for case in standing.cases):
                yield standing

    def make_destructive_ask(self) -> None:
        """Make the tools that say that they are destructive ask, where no case gets worse."""
        for host in (standing.host for standing in self._editable()):
            settings = HostSettings(self.draft, host)
            if not (edit := settings.restrictor.asking):
                continue
            edits = {ref.server: edit for ref in settings.tools.destructive}
            self._may_ask |= {*settings.tools.destructive}
            draft = self._edited(host, edits)
            if (
                draft
                and HostSettings(draft, host).tools.destructive != settings.tools.destructive
                and self._holds_everywhere(Standing(host, draft, Boundary()), set())
            ):
                self._note_effects(host, edits)

    def can_try(self, edits_for: EditsFor) -> bool:
        return any(
            self._edited(host, {server: edit})
            for host, server in self.failing()
            for edit in edits_for(HostSettings(self.draft, host), server)
        )

    def close_failures(self, edits_for: EditsFor) -> None:
        """In each round, every server of one host that still fails gets its next edit."""
        untried: dict[tuple[str, str], Iterator[SettingsEdit]] = {}
        while True:
            host, edits = None, {}
            for one, server in self.failing():
                if host in (None, one):
                    own = iter(edits_for(HostSettings(self.draft, one), server))
                    if edit := next(untried.setdefault((one.name, server), own), None):
                        host, edits[server] = one, edit
            if host is None:
                return
            self._try(host, edits)

    def _try(self, host: Host, edits: Mapping[str, SettingsEdit]) -> None:
        before = self.standings[host.name]
        edits = {server: one for server, one in edits.items() if self._edited(host, {server: one})}
        if not (draft := self._edited(host, edits)):
            return
        first = {"every-tool", *(case.id for case in before.cases if case.outcome == "fail")}
        after = self._measure(draft, host.name, first)
        helped = before.servers_of(before.failures - after.failures)
        kept = {server: edit for server, edit in edits.items() if server in helped}
        if kept and kept != edits:
            self._try(host, kept)
        elif not self._is_worse(after) and kept and self._holds_everywhere(after, first):
            self._note_effects(host, kept)

    def _note_effects(self, host: Host, edits: Mapping[str, SettingsEdit]) -> None:
        for server, edit in edits.items():
            self.effects[f"On {host.name}, {server} {edit.effect}."] = None

    def _holds_everywhere(self, tried: Standing, done: set[str]) -> bool:
        """Run what is left to run. If nothing is worse, the edit counts as proved."""
        name, draft = tried.host.name, tried.draft
        rest = {case.id for case in self.standings[name].cases} - done
        standings = {name: tried.together_with(self._measure(draft, name, rest))}
        for other in self._also_changed(draft, name):
            if other not in self.standings:
                self.standings[other] = self._measure(self.draft, other)
            standings[other] = self._measure(draft, other)
        if any(map(self._is_worse, standings.values())):
            return False
        self.draft = draft
        for one, standing in self.standings.items():
            self.standings[one] = standings.get(one, replace(standing, draft=draft))
        return True

    def _edited(self, host: Host, edits: Mapping[str, SettingsEdit]) -> Draft | None:
        """Return None if the edits change nothing, or if they let any actor do more."""
        edited = self.draft
        try:
            for server, edit in edits.items():
                edited = HostSettings(edited, host).after(edit, server) or edited
        except NotEditableError as error:
            self.dropped[f"{error.place}: {error.message}"] = None
            return None
        if edited is self.draft:
            return None
        if why := edited.why_wider(self.draft):
            self.dropped[f"it would allow more, because {why}"] = None
            return None
        return edited

    def _also_changed(self, draft: Draft, name: str) -> Iterator[str]:
        """Yield the other hosts that read an edited file, or whose tasks take rules from one."""
        old, new = self.draft.config, draft.config
        changed = {one for one, text in new.edited.items() if old.edited.get(one) != text}
        for host in new.hosts.values():
            read = {new.folder / file for task in host.tasks for file in new.task_files[task]}
            read |= {*HostSettings(draft, host).paths.values()} if host.preset else set()
            if host.name != name and changed & {Path(os.path.normpath(one)) for one in read}:
                yield host.name

    def _measure(self, draft: Draft, name: str, cases: set[str] | None = None) -> Standing:
        selection = Selection(hosts=(name,), cases=tuple(sorted(cases or ())))
        boundary = Boundary() if cases == set() else self._run_cases(draft.survey, selection)
        return Standing(draft.config.hosts[name], draft, boundary)

    def _is_worse(self, standing: Standing) -> bool:
        earlier = self.standings[standing.host.name]
        if loss := next(standing.losses_since(earlier, self._may_ask), None):
            self.dropped[loss] = None
        return loss is not None
