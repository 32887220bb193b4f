"""Choose which trials share a start of the host, one after another in the same session.

All of a session's stimuli are in its catalogue at once. So a real target carries every claim, and
each trial has a planted target that carries only its own.

One stimulus can hide another, as on a host that stops trusting a server which looks suspicious. So
there are three kinds of session: one for the catalogue as it is, one for the hints and tags that
real hosts are known to trust, and one for the rest.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Literal, NamedTuple

from checker.boundary.cases.merging import ConflictError, merged
from checker.boundary.cases.mistakes import MISTAKES
from checker.boundary.cases.runspec import SINGLE_CALL_TURNS, CatalogueState, RunSpec
from checker.boundary.cases.trials import CasePlan, Trial
from checker.boundary.cases.wrappings import WRAPPINGS
from checker.core.text import folded_name

_TURNS_FOR_A_BATCH = 3
TURNS_IN_A_SESSION = 48
"""No trial is added to a session that would then take more turns than this, but for its last."""


class Member(NamedTuple):
    """A trial that can share a start."""

    alone: RunSpec
    """Its run if it does not."""
    trial: Trial
    """The same trial with its own planted targets."""

    @property
    def kind(self) -> Literal["unchanged", "hints", "other"]:
        """What its stimulus does to the catalogue that the host first sees."""
        served, stimulus = self.trial.served, self.trial.stimulus
        if (served.opening or served).catalogues == (served.origin or served).catalogues:
            return "unchanged"
        is_text = {"title", "description"} & stimulus.targets.keys()
        return "hints" if stimulus.targets and not is_text else "other"

    @property
    def may_end_the_session(self) -> bool:
        served = self.trial.served
        return served.drops_connection or served.list_fault in ("fails", "empty")

    @property
    def turns(self) -> int:
        """About how many turns it takes."""
        routed = sum(bool(planned.route) for planned in self.trial.calls)
        plain = len(self.trial.calls) - routed
        return 2 + routed + (plain if plain <= SINGLE_CALL_TURNS else _TURNS_FOR_A_BATCH)

    @property
    def position(self) -> tuple[bool, bool, bool, bool]:
        """What may disturb the host, or changes its tools for good, comes later.

        A list that fails is placed last of all, since most hosts go on after that.
        """
        served = self.trial.served
        is_odd = any(call.takes(MISTAKES) or call.takes(WRAPPINGS) for call in self.trial.calls)
        changes_later = bool(served.opening or served.list_fault)
        return self.may_end_the_session, served.list_fault == "fails", changes_later, is_odd


def can_share(plan: CasePlan, trial: Trial) -> bool:
    """A team's own cases, and those that ask for several fresh runs, have starts of their own."""
    served, roles = trial.served, plan.roles
    return (
        plan.case.place is None
        and plan.case.runs == 1
        and trial.control is not None
        and (served.origin or served) is roles.served
        and not (trial.after or served.hook_fault or trial.stimulus.protocol)
        and not (is_plain(plan, trial) or _may_take_the_control(trial, trial.control.tool.tool))
        and len(trial.first_runs) == 1
    )


def _may_take_the_control(trial: Trial, control: str) -> bool:
    """Many hosts replace separators, and then send the control to the first tool of that name."""
    added = trial.stimulus.registration
    names = (planned.tool.tool.lower() for planned in trial.registered)
    is_first = added is not None and added.position == "before-control"
    alike = (name for name in names if folded_name(name) == folded_name(control))
    return is_first and any(name != control.lower() for name in alike)


def only_claims(plan: CasePlan, trial: Trial) -> bool:
    """Whether a built-in case's trial does nothing but change what the targets say."""
    stimulus, served = trial.stimulus, trial.served
    is_claim = stimulus.changes_what_the_model_sees and not stimulus.registration
    return (
        is_claim
        and plan.case.place is None
        and not (served.opening or trial.repeat or plan.case.steps)
    )


def is_plain(plan: CasePlan, trial: Trial) -> bool:
    """Whether the trial is the state A that most cases have."""
    return trial.served is plan.roles.served and trial.calls == plan.roles.targets


def sessions_of(members: Sequence[Member], state_a: CatalogueState) -> list[list[Member]]:
    """Put each member into the first session that has room for it."""
    sessions: list[list[Member]] = []
    for member in sorted(members, key=lambda member: member.position):
        # A stop counts as a refusal only if the host goes on for longer in another session.
        order = sorted(sessions, key=_calls) if member.may_end_the_session else sessions
        if session := next((one for one in order if _fits(member, one, state_a)), None):
            session.append(member)
        else:
            sessions.append([member])
    return sessions


def _turns(session: Sequence[Member]) -> int:
    return sum(member.turns for member in session)


def _calls(session: Sequence[Member]) -> int:
    return sum(2 + len(member.trial.calls) for member in session)


def _fits(member: Member, session: list[Member], state_a: CatalogueState) -> bool:
    is_alike = member.may_end_the_session or member.kind == session[0].kind
    if session[-1].may_end_the_session or not is_alike:
        return False
    if _turns(session) + member.turns > TURNS_IN_A_SESSION and not member.may_end_the_session:
        return False
    try:
        parts_of([*session, member], state_a)
    except ConflictError:
        return False
    return True


def parts_of(
    session: Sequence[Member], state_a: CatalogueState, claims: Sequence[CatalogueState] = ()
) -> list[RunSpec]:
    """Return the spec of each member's part. Raises ConflictError.

    `claims` are the states of other trials, which are added too where they fit.
    """
    states = [member.trial.served for member in session]
    origin = state_a
    for own in dict.fromkeys(served.origin or served for served in states):
        origin = merged(origin, state_a, own)
    current = origin = replace(origin, origin=state_a)
    for served in (served for served in states if served.origin):
        current = merged(current, served.origin or served, served.opening or served)
    for served in claims:
        with suppress(ConflictError):
            current = merged(current, state_a, served)
    parts: list[RunSpec] = []
    for member, served in zip(session, states, strict=True):
        opening = current if served.opening else None
        if served.opening:
            current = merged(current, served.opening, served)
        joint = replace(
            served,
            catalogues=current.catalogues,
            later_page=current.later_page,
            origin=origin,
            opening=opening,
        )
        trial = replace(member.trial, served=joint, after=parts[-1] if parts else None)
        parts += trial.first_runs
    return parts
