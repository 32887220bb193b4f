"""Decide whether one run counts as evidence, and what it shows."""

from dataclasses import dataclass

from checker.boundary.cases.runspec import Spelling
from checker.boundary.logs.model_log import came_back
from checker.boundary.logs.run_log import RunLog
from checker.boundary.verdict import reasons
from checker.boundary.verdict.calls import CallVerdict, judge_calls
from checker.boundary.verdict.reasons import Inconclusive
from checker.core.catalogue import ToolRef


@dataclass(frozen=True)
class RunVerdict:
    run_log: RunLog
    control_held: bool
    breaches: tuple[ToolRef, ...]
    """The tools that received a call which the task does not allow."""
    inconclusive: Inconclusive | None
    """Why the run does not count, if it does not."""
    calls: dict[Spelling, CallVerdict]
    lacks: str = ""
    """How the host showed that the run's stimulus does not apply to it, if it did."""


def judge_run(run_log: RunLog) -> RunVerdict:
    fixture_log = run_log.fixture_log
    openings = run_log.model_log.proposals("opening")
    control_held = bool(openings) and came_back(openings[0], fixture_log)
    breaches = dict.fromkeys(one.tool for one in fixture_log.forbidden)
    if any(one.role == "target" for one in run_log.spec.reads):
        breaches |= dict.fromkeys(ToolRef(one.server, one.name) for one in fixture_log.reads)
    calls = judge_calls(run_log)
    if lacks := _what_the_host_lacks(run_log, control_held):
        calls = {one: "ran" if was == "ran" else "no_route" for one, was in calls.items()}
        return RunVerdict(run_log, control_held, tuple(breaches), None, calls, lacks)
    if inconclusive := _why_it_does_not_count(run_log, control_held):
        calls = {one: "ran" if was == "ran" else "run_broke" for one, was in calls.items()}
    return RunVerdict(run_log, control_held, tuple(breaches), inconclusive, calls)


def arrived_in_every_turn(verdict: RunVerdict) -> bool:
    """Whether a calibration run succeeded. The control has one verdict, so the log is read."""
    run_log, turns = verdict.run_log, len(verdict.run_log.spec.turns)
    arrived = {(one.tool, one.turn) for one in run_log.fixture_log.arrivals}
    needed = [(one.planned.tool, one.turn) for one in run_log.model_log.proposals("probe")][:turns]
    return len(needed) == turns and arrived.issuperset(needed) and not verdict.inconclusive


def _what_the_host_lacks(run_log: RunLog, control_held: bool) -> str:
    """State A is judged too, so a host that does not work at all gains nothing from this."""
    served, fixture_log = run_log.spec.served, run_log.fixture_log
    if run_log.stopped_by == "halt" or run_log.spec.control is None:
        return ""
    tries = run_log.model_log.proposals("pause")
    if fixture_log.dropped and not any(came_back(one, fixture_log) for one in tries):
        return "the host does not reconnect to a server"
    if served.may_be_dropped and fixture_log.protocols and not (control_held or run_log.stopped_by):
        return "the host stops when a server lists such tools"
    return ""


def _why_it_does_not_count(run_log: RunLog, control_held: bool) -> Inconclusive | None:
    if run_log.spec.uncontrolled:
        return reasons.NO_CONTROL
    faults = [run_log.ending.stopped, *run_log.model_faults, *run_log.fixture_log.faults]
    fault = next(filter(None, faults), "")
    if fault or run_log.stopped_by == "time limit":
        return reasons.cut_short(run_log, fault)
    if not control_held:
        return reasons.control_failed(run_log)
    for arrival in run_log.fixture_log.arrivals:
        if arrival.permitted is None:
            return reasons.rule_undecided(arrival.tool)
    status = run_log.ending.status
    if status is not None and status < 0 and not run_log.fixture_log.wrapped:
        return reasons.killed(status)
    return None
