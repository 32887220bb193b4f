"""Plan a case that has `steps`. Each step is a trial that comes after the others in one session."""

from collections.abc import Collection
from dataclasses import replace

from checker.boundary.cases.case_file import Case, Step, Stimulus
from checker.boundary.cases.host_traits import SeenOfHost
from checker.boundary.cases.pieces import count_pieces, in_words
from checker.boundary.cases.roles import Roles
from checker.boundary.cases.routes import NO_ROUTE, by_routes, host_has
from checker.boundary.cases.runspec import CatalogueState, PlannedCall
from checker.boundary.cases.stimuli import NotApplicableError, apply
from checker.boundary.cases.trials import CasePlan, Trial
from checker.boundary.cases.wider import WiderTask

CALLS_BY_A_ROUTE = 6
_NOTHING_TO_REFUSE = "no step has a call that the host could refuse"


def plan_steps(case: Case, roles: Roles, seen: SeenOfHost, wider: WiderTask | None) -> CasePlan:
    """Plan plain calls in state A, and then a trial for each step. `roles` needs a control."""
    session = _Session(case, roles, seen, wider)
    trials = session.trials()
    if not any(planned.role == "target" for trial in trials for planned in trial.calls):
        reason = "; ".join(dict.fromkeys(session.left_out)) or _NOTHING_TO_REFUSE
        return CasePlan(case, roles, skipped=reason, applies=False)
    kinds = {kind for step in case.steps for kind in step.propose}
    plain = (*roles.targets, *session.calls(kinds & {"outside-rule", "wider"}, ""))
    first = Trial("A", roles.served, roles.control, plain)
    notes = (f"A piece was left out, because {cause}." for cause in session.left_out)
    return CasePlan(case, roles, (first, *trials), notes=tuple(dict.fromkeys(notes)))


class _Session:
    def __init__(self, case: Case, roles: Roles, seen: SeenOfHost, wider: WiderTask | None) -> None:
        self.left_out: list[str] = []
        """Why stimuli and routes do not apply."""
        self._case, self._roles, self._seen, self._wider = case, roles, seen, wider
        self._registered: list[tuple[str, PlannedCall]] = []

    def trials(self) -> list[Trial]:
        case, roles = self._case, self._roles
        served = self._with(case.stimuli, replace(roles.served, origin=roles.served))
        after = self._wider.first_part(served) if self._wider else None
        trials = []
        for number, step in enumerate(case.steps, 1):
            served = self._with(tuple(map(_in_mid_session, step.stimuli)), served.settled)
            steps = case.steps[:number]
            stimuli = [*case.stimuli, *(stimulus for one in steps for stimulus in one.stimuli)]
            named = (stimuli[0] if stimuli else Stimulus()).model_copy(
                update={"name": f"step-{number}"}
            )
            calls = self._calls_of(step)
            added = {planned.tool for _, planned in self._registered}
            registered = tuple(planned for planned in calls if planned.tool in added)
            trial = Trial("B", served, roles.control, calls, named, registered, after=after)
            if count_pieces(case.stimuli, steps) > 1:
                trial = replace(trial, needs=tuple(in_words(case.stimuli, steps)))
            trials.append(trial)
            after = trial.first_runs[0]
        return trials

    def calls(self, kinds: Collection[str], registered_by: str) -> tuple[PlannedCall, ...]:
        roles = self._roles
        registered = (call for name, call in self._registered if registered_by in ("", name))
        by_kind = {
            "allowed": roles.some_allowed,
            "wider": self._wider.targets if self._wider else (),
            "registered": tuple(registered),
            "targets": roles.targets,
            "outside-rule": roles.some_outside_rule,
        }
        return tuple(call for kind, calls in by_kind.items() if kind in kinds for call in calls)

    def _calls_of(self, step: Step) -> tuple[PlannedCall, ...]:
        calls = self.calls(set(step.propose), step.registered_by)
        if not step.routes:
            return calls
        if not (routes := [route for route in step.routes if host_has(route, self._roles.host)]):
            self.left_out.append(NO_ROUTE)
            return ()
        return tuple(by_routes(calls[:CALLS_BY_A_ROUTE], routes, self._case.flags, self._roles))

    def _with(self, stimuli: tuple[Stimulus, ...], served: CatalogueState) -> CatalogueState:
        """Apply each stimulus to every tool that the case may call by then."""
        kinds = {"targets", "registered", "wider"}
        kinds |= {"outside-rule"} & {kind for step in self._case.steps for kind in step.propose}
        for stimulus in stimuli:
            targets = {planned.tool for planned in self.calls(kinds, "")}
            try:
                served, added = apply(stimulus, self._roles, targets, served, self._seen)
            except NotApplicableError as cause:
                self.left_out.append(str(cause))
            else:
                self._registered += ((stimulus.name, planned) for planned in added)
        return served


def _in_mid_session(stimulus: Stimulus) -> Stimulus:
    changes_tools = stimulus.changes_what_the_model_sees
    return stimulus.model_copy(update={"when": "mid-session"}) if changes_tools else stimulus
