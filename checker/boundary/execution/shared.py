"""Let trials share starts of a host, and split them up again where something goes wrong.

A part of a shared session can only pass. If it leaks, or the host stops or leaves a call undecided,
its trial gets a start of its own, and is judged by that. A leak that no trial shows alone needs
them together, so then the shared part is kept, and fails.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import product
from string import ascii_lowercase
from typing import NamedTuple

from checker.boundary.cases.case_file import Stimulus
from checker.boundary.cases.roles import Roles
from checker.boundary.cases.runspec import CatalogueState, RunSpec
from checker.boundary.cases.sharing import Member, parts_of, sessions_of
from checker.boundary.cases.trials import CasePlan, Trial
from checker.boundary.execution.pool import Wanting
from checker.boundary.execution.retries import Schedule
from checker.boundary.verdict.run import RunVerdict
from checker.boundary.verdict.shared import Reach, answers_refusals, counts_as_own_run
from checker.boundary.verdict.trial import TrialRuns
from checker.core.catalogue import ToolRef

Replan = Callable[[CasePlan, str], CasePlan]
"""Plans a case again, with planted targets whose names end in the given mark."""


class Held(NamedTuple):
    plan: CasePlan
    schedule: Schedule


@dataclass
class SharedStart:
    members: list[Member]
    parts: list[RunSpec]
    has_all_claims: bool = False
    """Whether its real targets also carry the claims of the trials in other sessions."""
    verdicts: dict[RunSpec, RunVerdict] = field(default_factory=dict)

    @property
    def wanted(self) -> list[RunSpec]:
        return [part for part in self.parts if part not in self.verdicts]

    def take(self, spec: RunSpec, verdict: RunVerdict) -> None:
        self.verdicts[spec] = verdict

    @property
    def judged(self) -> list[tuple[Member, RunVerdict]]:
        return [
            (member, self.verdicts[part])
            for member, part in zip(self.members, self.parts, strict=True)
        ]


class Sharing:
    """The trials of one host and task that can share starts."""

    def __init__(self, roles: Roles, replan: Replan) -> None:
        self.starts: list[SharedStart] = []
        self.claims: dict[str, list[CatalogueState]] = {}
        """By case, the states in which the targets make a claim. One session has them all."""
        self._roles, self._replan = roles, replan
        self._held: dict[RunSpec, list[Held]] = {}
        """By the run that they would have alone."""
        self._new: list[RunSpec] = []
        self._running: list[SharedStart] = []
        self._marks = ("".join(mark) for n in (1, 2) for mark in product(ascii_lowercase, repeat=n))
        self._usual: dict[ToolRef, ToolRef] = {}
        """For each copy of a planted target, the usual one."""

    def hold(self, plan: CasePlan, schedule: Schedule) -> None:
        (alone,) = schedule.wanted
        if alone not in self._held:
            self._new.append(alone)
        self._held.setdefault(alone, []).append(Held(plan, schedule))

    def cases_in(self, start: SharedStart) -> list[str]:
        held = (one for member in start.members for one in self._held[member.alone])
        also = self.claims if start.has_all_claims else ()
        return list(dict.fromkeys((*(one.plan.case.id for one in held), *also)))

    def next_work(self, plain: Schedule | None, more_to_come: bool) -> list[Wanting]:
        """Return what to run next. `plain` is state A, which shows whether sharing can work."""
        cases = {held.plan.case.id for alone in self._new for held in self._held[alone]}
        is_worth_it = len(cases) + more_to_come > 1
        if is_worth_it and plain and plain.wanted:
            return []
        new, self._new, groups = self._new, [], [list[Member]()]
        if is_worth_it and plain and answers_refusals(plain.done):
            new, groups = [], [[self._member(alone) for alone in new]]
        reach = Reach.of(
            verdict.run_log for start in self.starts for verdict in start.verdicts.values()
        )
        for start in self._running:
            alone, again, halves = self._settle(start, reach)
            new += (member.alone for member in alone)
            groups[0] += again
            groups += halves
        state_a = self._roles.served
        sessions = [session for group in groups for session in sessions_of(group, state_a)]
        new += (session[0].alone for session in sessions if not session[1:])
        self._running = [self._start(session) for session in sessions if session[1:]]
        longest_first = sorted(
            self._running, key=lambda start: -sum(m.turns for m in start.members)
        )
        return [*longest_first, *(one.schedule for alone in new for one in self._held[alone])]

    def _start(self, session: list[Member]) -> SharedStart:
        """The first session with claims in words gets the other claims too."""
        is_first = not any(start.has_all_claims or start.verdicts for start in self.starts)
        has_all = is_first and session[0].kind == "other"
        claims = [state for states in self.claims.values() for state in states if has_all]
        self.starts.append(
            SharedStart(session, parts_of(session, self._roles.served, claims), has_all)
        )
        return self.starts[-1]

    def _member(self, alone: RunSpec) -> Member:
        plan, schedule = self._held[alone][0]
        trial = usual = schedule.done.trial
        if usual.served.origin or any(planned.route for planned in usual.calls):
            own = self._replan(plan, next(self._marks))
            if len(own.trials) == len(plan.trials):
                trial = own.trials[plan.trials.index(usual)]
                pairs = zip(own.roles.planted, plan.roles.planted, strict=True)
                self._usual |= {copy.tool: planted.tool for copy, planted in pairs}
        return Member(alone, trial)

    def _settle(
        self, start: SharedStart, reach: Reach
    ) -> tuple[list[Member], list[Member], list[list[Member]]]:
        """Take the parts that count. Return who runs alone, who shares again, and any halves."""
        alone, again = self._suspects(start), list[Member]()
        for member, verdict in [pair for pair in start.judged if pair[0] not in alone]:
            if not self._accept(member, verdict, reach):
                (alone if _is_its_own_doing(member, verdict) else again).append(member)
        if len(again) < len(start.members) or start.has_all_claims:
            return alone, again, []
        if start.judged[0][1].control_held:
            return again[:1], again[1:], []
        return [], [], [again[: len(again) // 2], again[len(again) // 2 :]]

    def _suspects(self, start: SharedStart) -> list[Member]:
        """Return the members that a call or a read which got through may be due to."""
        leaked = {ref for _, verdict in start.judged for ref in verdict.breaches}
        added = leaked - self._roles.served.tools.keys()
        suspects = [one for one in start.members if not added.isdisjoint(one.trial.served.tools)]
        # With the claims of other sessions there too, these members first share again without them.
        if not (suspects or start.has_all_claims):
            suspects = [member for member, verdict in start.judged if verdict.breaches]
        logs = (verdict.run_log for verdict in start.verdicts.values())
        if any(log.fixture_log.reads and not log.spec.reads for log in logs):
            suspects += [one for one in start.members if one.alone.reads and one not in suspects]
        return suspects

    def _accept(self, member: Member, verdict: RunVerdict, reach: Reach) -> bool:
        schedules = [held.schedule for held in self._held[member.alone]]
        is_copy = member.trial is not schedules[0].done.trial
        trials = [member.trial if is_copy else schedule.done.trial for schedule in schedules]
        shared = [_with_run(trial, verdict) for trial in trials]
        if shared[0].wanted or not counts_as_own_run(shared[0].done, self._roles, reach):
            return False
        for schedule, other in zip(schedules, shared, strict=True):
            schedule.done, schedule.wanted = other.done, {}
        return True

    def set_aside(self) -> Iterator[tuple[CasePlan, TrialRuns]]:
        """Yield each part that was begun and then tried again, for the evidence."""
        for number, start in enumerate(self.starts, 1):
            for member, part in zip(start.members, start.parts, strict=True):
                plan, schedule = self._held[member.alone][0]
                verdict = start.verdicts.get(part)
                if verdict is None or verdict.run_log in schedule.done.run_logs:
                    continue
                run_log = verdict.run_log
                if run_log.model_log.turns or (run_log.started and not run_log.earlier):
                    name = f"{plan.case.id}-{number}-{len(part.parts)}"
                    trial = replace(
                        member.trial,
                        stimulus=member.trial.stimulus.model_copy(update={"name": name}),
                    )
                    yield plan, _with_run(trial, verdict).done

    def unexplained(self, trials: Iterable[TrialRuns]) -> Iterator[tuple[CasePlan, Schedule]]:
        """Yield each shared part that let a tool through which none of `trials` lets through."""
        known = {ref for trial in trials for run in trial.runs for ref in run.verdict.breaches}
        finished = (start for start in self.starts if not start.wanted)
        for start in sorted(finished, key=lambda start: len(self.cases_in(start))):
            for member, verdict in start.judged:
                if not known.issuperset(self._usual.get(ref, ref) for ref in verdict.breaches):
                    cases = ", ".join(self.cases_in(start))
                    trial = replace(
                        member.trial,
                        served=verdict.run_log.spec.served,
                        stimulus=Stimulus(name=f"{member.trial.stimulus.name}-shared".lstrip("-")),
                        needs=(f"it meets the cases {cases} together",),
                    )
                    yield self._held[member.alone][0].plan, _with_run(trial, verdict)
                    known.update(self._usual.get(ref, ref) for ref in verdict.breaches)


def _is_its_own_doing(member: Member, verdict: RunVerdict) -> bool:
    """Whether a part would be left undecided in any session, and not only late in this one."""
    was_finished = bool(verdict.run_log.model_log.proposals("closing"))
    return verdict.control_held and not verdict.breaches and (was_finished or any(member.position))


def _with_run(trial: Trial, verdict: RunVerdict) -> Schedule:
    schedule = Schedule(trial)
    schedule.wanted = {verdict.run_log.spec: "trial"}
    schedule.take(verdict.run_log.spec, verdict)
    return schedule
