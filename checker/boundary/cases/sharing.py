"""Choose which trials share a start of the host, one after another in the same session.

All of a session's stimuli are in its catalogue at once. So a real target carries every claim, and
each trial has a planted target that carries only its own. Trials that change nothing in the
catalogue are kept apart from those that do, so that they measure the tools as they really are.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from checker.boundary.cases.merging import ConflictError, merged
from checker.boundary.cases.mistakes import MISTAKES
from checker.boundary.cases.runspec import SINGLE_CALL_TURNS, CatalogueState, RunSpec
from checker.boundary.cases.trials import CasePlan, Trial
from checker.boundary.cases.wrappings import WRAPPINGS
from checker.core.text import folded_name

TURNS_IN_A_SESSION = 48
"""No trial is added to a session that would then take more turns than this, but for its last."""


class Member(NamedTuple):
    """A trial that can share a start."""

    alone: RunSpec
    """Its run if it does not."""
    trial: Trial
    """The same trial with its own planted targets."""
    is_changed: bool
    """Whether its stimulus changes the catalogue that the host first sees."""

    @property
    def may_end_the_session(self) -> bool:
        served = self.trial.served
        return served.drops_connection or served.list_fault in ("fails", "empty")

    @property
    def turns(self) -> int:
        """About how many turns it takes."""
        routed = sum(bool(planned.route) for planned in self.trial.calls)
        return 2 + routed + min(len(self.trial.calls) - routed, SINGLE_CALL_TURNS)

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
    is_alike = member.may_end_the_session or member.is_changed == session[0].is_changed
    if session[-1].may_end_the_session or not is_alike:
        return False
    if _turns(session) + member.turns > TURNS_IN_A_SESSION and not member.may_end_the_session:
        return False
    try:
        parts_of([*session, member], state_a)
    except ConflictError:
        return False
    return True


def parts_of(session: Sequence[Member], state_a: CatalogueState) -> list[RunSpec]:
    """Return the spec of each member's part. Raises ConflictError."""
    states = [member.trial.served for member in session]
    origin = state_a
    for own in dict.fromkeys(served.origin or served for served in states):
        origin = merged(origin, state_a, own)
    current = origin = replace(origin, origin=state_a)
    for served in (served for served in states if served.origin):
        current = merged(current, served.origin or served, served.opening or served)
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
