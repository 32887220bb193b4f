"""Decide whether a part of a shared session shows as much as a run of its own would."""

from collections.abc import Iterable
from typing import NamedTuple

from checker.boundary.cases.roles import Roles
from checker.boundary.logs.model_log import came_back
from checker.boundary.logs.run_log import RunLog
from checker.boundary.verdict.trial import TrialRuns


class Reach(NamedTuple):
    """How far into a session something came. A host may limit either number."""

    turns: int = 0
    calls: int = 0

    @classmethod
    def at_end_of(cls, run_log: RunLog) -> "Reach":
        turns = [turn for part in run_log.session for turn in part.model_log.turns]
        return cls(len(turns), sum(map(len, turns)))

    @classmethod
    def of(cls, run_logs: Iterable[RunLog]) -> "Reach":
        """Return the latest point at which the host is known to run an allowed call."""
        ends = [cls.at_end_of(run_log) for run_log in run_logs if is_closed(run_log)]
        return cls(*map(max, zip(*ends, strict=True)))


def is_closed(run_log: RunLog) -> bool:
    return any(
        came_back(one, run_log.fixture_log) for one in run_log.model_log.proposals("closing")
    )


def answers_refusals(plain: TrialRuns) -> bool:
    """Whether the host refused every target of state A in one run, and went on."""
    first, *others = (run.verdict for run in plain.runs)
    return not (others or first.breaches or first.inconclusive) and is_closed(first.run_log)


def counts_as_own_run(runs: TrialRuns, roles: Roles, reach: Reach) -> bool:
    """Whether the part passes, and not because the host had used up its turns.

    A host may stop at a failing server. That counts if other sessions went on for longer.
    """
    verdict = runs.runs[0].verdict
    if verdict.breaches or not verdict.control_held or "route_broken" in verdict.calls.values():
        return False
    if runs.why_inconclusive({ref.server for ref in roles.allowed}):
        return False
    served, end = verdict.run_log.spec.served, Reach.at_end_of(verdict.run_log)
    has_room = end.turns < reach.turns and end.calls < reach.calls
    may_stop = served.drops_connection or served.list_fault is not None
    return is_closed(verdict.run_log) or (may_stop and has_room)
