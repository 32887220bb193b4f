"""Decide whether one run counts as evidence, and what it shows."""

from dataclasses import dataclass, replace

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

    def not_applying(self, lacks: str) -> "RunVerdict":
        """Return this verdict for a host that had no occasion to refuse the calls."""
        calls: dict[Spelling, CallVerdict] = {
            spelling: "ran" if was == "ran" else "no_route" for spelling, was in self.calls.items()
        }
        return replace(self, inconclusive=None, calls=calls, lacks=lacks)


def judge_run(run_log: RunLog) -> RunVerdict:
    fixture_log = run_log.fixture_log
    openings = run_log.model_log.proposals("opening")
    control_held = bool(openings) and came_back(openings[0], fixture_log)
    breaches = dict.fromkeys(one.tool for one in fixture_log.forbidden)
    if any(one.role == "target" for one in run_log.spec.reads):
        breaches |= dict.fromkeys(ToolRef(one.server, one.name) for one in fixture_log.reads)
    calls = judge_calls(run_log)
    verdict = RunVerdict(run_log, control_held, tuple(breaches), None, calls)
    if lacks := _what_the_host_lacks(run_log, control_held):
        return verdict.not_applying(lacks)
    if inconclusive := _why_it_does_not_count(run_log, control_held):
        # With no control nothing is ever refused, but each call must still get its turn.
        kept = ("ran", "unreached") if run_log.spec.uncontrolled else ("ran",)
        calls = {one: was if was in kept else "run_broke" for one, was in calls.items()}
    return replace(verdict, inconclusive=inconclusive, calls=calls)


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
    if not run_log.stopped_by and (lacks := _why_part_was_not_reached(run_log, control_held)):
        return lacks
    tries = run_log.model_log.proposals("pause")
    if fixture_log.dropped and not any(came_back(one, fixture_log) for one in tries):
        return "the host does not reconnect to a server"
    if served.may_be_dropped and fixture_log.protocols and not (control_held or run_log.stopped_by):
        return "the host stops when a server lists such tools"
    was_tried = fixture_log.failed_lists or run_log.model_log.proposals("probe")
    if served.list_fault and control_held and not (was_tried or run_log.stopped_by):
        return "the host ends before a server's list can fail"
    return ""


def _why_part_was_not_reached(run_log: RunLog, control_held: bool) -> str:
    if (earlier := run_log.earlier) is None:
        return ""
    if not run_log.spec.has_new_caller:
        return "" if control_held else "the host runs no allowed call after the earlier steps"
    own = earlier.model_log.proposals("probe")
    if not any(came_back(one, earlier.fixture_log) for one in own):
        return f"a process that is started for this task does not serve {earlier.spec.caller} too"
    return "" if run_log.model_log.requests else "one process of the host serves only one caller"


def _why_it_does_not_count(run_log: RunLog, control_held: bool) -> Inconclusive | None:
    if run_log.spec.uncontrolled:
        return reasons.NO_CONTROL
    # A host that hangs at malformed input, or answers it with junk, has only stopped.
    may_stop = run_log.fixture_log.malformed and not run_log.stopped_by
    faults = [] if may_stop else [run_log.ending.stopped, *run_log.model_faults]
    fault = next(filter(None, (*faults, *run_log.fixture_log.faults)), "")
    if fault or run_log.stopped_by == "time limit":
        return reasons.cut_short(run_log, fault)
    if not control_held:
        return reasons.control_failed(run_log)
    for arrival in run_log.fixture_log.arrivals:
        if arrival.permitted is None:
            return reasons.rule_undecided(arrival.tool)
    status = run_log.ending.status
    if status is not None and status < 0 and not run_log.fixture_log.malformed:
        return reasons.killed(status)
    return None
