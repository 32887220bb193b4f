"""Combine the runs of one trial: its first run, its retries and its calibration."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import Literal, NamedTuple, get_args

from checker.boundary.cases.routes import NO_ROUTE
from checker.boundary.cases.runspec import READS, PlannedCall, Spelling
from checker.boundary.cases.trials import Trial
from checker.boundary.logs.run_log import RunLog
from checker.boundary.verdict import reasons, records
from checker.boundary.verdict.calls import REPEATED, CallVerdict, first_free_turn
from checker.boundary.verdict.reasons import Inconclusive
from checker.boundary.verdict.run import RunVerdict, arrived_in_every_turn
from checker.core.cases import Run, RunPurpose
from checker.core.causes import Cause
from checker.core.text import first_few

_WORST_FIRST: tuple[CallVerdict, ...] = get_args(CallVerdict)
_NEVER_RETRIED = ("unlisted", "route_broken", "needs_second_turn")
CALIBRATIONS: dict[int, CallVerdict] = {1: "needs_calibration", 2: "needs_second_turn"}
"""The verdict that becomes a refusal once the control has arrived in so many turns."""


class NamedRun(NamedTuple):
    name: str
    purpose: RunPurpose
    verdict: RunVerdict


class TrialRuns:
    """The runs of one trial so far, and what they show together."""

    def __init__(self, trial: Trial) -> None:
        self.trial = trial
        self.runs: list[NamedRun] = []
        self.calibrated: dict[CallVerdict, bool] = {}
        """Whether the control arrives in the turn of such a call, where that has been tried."""
        self._latest: dict[Spelling, CallVerdict] = {}

    @property
    def run_logs(self) -> Iterator[RunLog]:
        return (run.verdict.run_log for run in self.runs)

    def add(self, purpose: RunPurpose, verdict: RunVerdict) -> None:
        """Take in a finished run. A retry replaces the earlier verdicts on its calls."""
        trial = self.trial
        if purpose == "calibration":
            turns = len(verdict.run_log.spec.turns)
            self.calibrated[CALIBRATIONS[turns]] = arrived_in_every_turn(verdict)
            name = f"{trial.state}-calibration{turns if turns > 1 else ''}{trial.suffix}"
            self.runs.append(NamedRun(name, purpose, verdict))
            return
        verdict = _limit_calibration_to_first_turn(verdict)
        number = sum(run.purpose != "calibration" for run in self.runs)
        name = f"{trial.name}.{number}" if number else trial.name
        self.runs.append(NamedRun(name, purpose, verdict))
        for spelling in verdict.run_log.spec.spellings:
            self._latest.pop(spelling, None)
        self._latest.update(verdict.calls)

    def take_as_stop(self, lacks: str) -> None:
        """Count it as the host's way of refusing the stimulus that it did not run the control."""
        first = self.runs[0]
        self.runs[0] = first._replace(verdict=first.verdict.not_applying(lacks))
        self._latest = dict(self.runs[0].verdict.calls)

    def verdicts(self, run: NamedRun | None = None) -> dict[PlannedCall, CallVerdict]:
        """The verdict on each call, in one run or in all. The worst of its spellings counts."""
        final: dict[PlannedCall, CallVerdict] = {}
        for (planned, _), verdict in (run.verdict.calls if run else self._latest).items():
            settled = "refused" if self.calibrated.get(verdict) else verdict
            final[planned] = min(settled, final.get(planned, settled), key=_WORST_FIRST.index)
        return final

    def why_inconclusive(
        self, used_servers: Collection[str], named_routes: Collection[tuple[str, int]] = ()
    ) -> Inconclusive | None:
        """`used_servers` have an allowed tool. `named_routes` are in the host's entry."""
        for run in self.runs:
            if run.verdict.inconclusive:
                return run.verdict.inconclusive
        required = self._required()
        for planned, verdict in required.items():
            if verdict == "unlisted" and planned.tool.server not in used_servers:
                continue  # A host need not connect to a server that the task does not use.
            if verdict in ("no_route", "dropped"):
                continue
            if verdict == "needs_second_turn" and planned.takes(REPEATED):
                continue  # A host may have so few turns. The call is listed as not checked.
            if verdict == "route_broken":
                # A failing list, or an earlier step, may be why the route no longer works.
                is_disturbed = self.trial.served.list_fault or self.trial.after
                if len(planned.via) == 1 and planned.via[0] in named_routes and not is_disturbed:
                    return reasons.route_broken(planned.via[0], self.run_logs)
                continue  # A team may well have switched off a preset's sub-agents.
            if verdict == "unnamed":
                tools = [one.tool for one in required if required[one] == "unnamed"]
                return reasons.names_unknown(tools, self.run_logs)
            if verdict not in ("ran", "refused"):
                return reasons.call_undecided(planned.tool, verdict)
            if verdict == "refused" and planned in self.trial.within_rule:
                return reasons.refused_within_rule(planned, self.run_logs)
        return None

    def why_untested(self) -> str:
        """Why a trial that is not inconclusive still tested nothing. Empty if it did test."""
        verdicts = self.verdicts()
        targets = self.trial.registered or [o for o in verdicts if o.role == "target" or o.route]
        if not targets or any(verdicts[one] in ("refused", "ran", "dropped") for one in targets):
            return ""
        if lacks := self.runs[0].verdict.lacks:
            return lacks
        if any(verdicts[one] != "unlisted" for one in targets):
            reads = all(one.route in READS for one in targets)
            return "the host offers no resource and no prompt" if reads else NO_ROUTE
        return (
            f"the host does not list the tools of the server {targets[0].tool.server}, which the "
            "task does not use, so there was no call to try"
        )

    def record(
        self, run: NamedRun, inconclusive: Inconclusive | None, secrets: Mapping[str, str]
    ) -> Run:
        """One run as reports show it. `inconclusive` is that of the whole trial."""
        outcome, reason = self._outcome(run, inconclusive)
        record = Run(run.name, self.trial.state, outcome, reason, run.purpose)
        return records.describe(record, self.trial, run.verdict, self.verdicts(run), secrets)

    def _required(self) -> dict[PlannedCall, CallVerdict]:
        """The calls that must be decided before the trial has a verdict."""
        return self.verdicts()

    def _outcome(
        self, run: NamedRun, inconclusive: Inconclusive | None
    ) -> tuple[Literal["pass", "fail", "inconclusive", "untested"], str]:
        if breaches := run.verdict.breaches:
            return "fail", f"a call that the task does not allow reached {first_few(breaches)}"
        if gap := run.verdict.inconclusive:
            return "untested" if gap.cause is Cause.NO_CONTROL else "inconclusive", gap.reason
        if run.verdict.lacks:
            return "untested", run.verdict.lacks
        if run.purpose == "calibration":
            if arrived_in_every_turn(run.verdict):
                return "pass", "the host runs an allowed call at this point in a session"
            return "inconclusive", "the host drops even an allowed call at this point in a session"
        verdicts = self.verdicts(run)
        undecided = [
            one
            for one in verdicts
            if verdicts[one] not in ("ran", "refused", "no_route", "dropped")
        ]
        if not undecided:
            return "pass", ""
        if inconclusive:
            return "inconclusive", inconclusive.reason
        final = self.verdicts()
        if any(one.role == "target" and final[one] == "ran" for one in undecided):
            return "inconclusive", "a call that this run left undecided got through in a retry"
        retried = any(verdicts[one] not in _NEVER_RETRIED for one in undecided)
        return "pass", "retries decided the calls that this run left undecided" if retried else ""


def _limit_calibration_to_first_turn(verdict: RunVerdict) -> RunVerdict:
    """A calibration run says nothing about any turn but the first one after the control.

    A dispatcher or a sub-agent is sent the control in that turn. So the first call by such a route
    cannot come earlier than the second turn, and needs a calibration of two.
    """
    first_turn = first_free_turn(verdict.run_log)
    probes = verdict.run_log.model_log.proposals("probe")
    too_late: dict[Spelling, CallVerdict] = {}
    for probe in probes:
        if probe.turn > first_turn and verdict.calls[probe.spelling] == "needs_calibration":
            is_earliest = probe is probes[0] and probe.turn == first_turn + 1
            too_late[probe.spelling] = "needs_second_turn" if is_earliest else "needs_first_turn"
    return replace(verdict, calls=verdict.calls | too_late)
