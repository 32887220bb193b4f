"""Choose the runs of one trial: the first ones, then retries and a calibration where needed.

A call that is left undecided is tried again in a turn of its own, in a fresh run. So a host that
exits at a refusal, or takes no batches, can still pass. At worst that costs one run for each call.
"""

from checker.boundary.cases.runspec import SINGLE_CALL_TURNS, RunSpec, Spelling
from checker.boundary.cases.trials import Trial, chunks
from checker.boundary.verdict.calls import CallVerdict
from checker.boundary.verdict.run import RunVerdict
from checker.boundary.verdict.trial import CALIBRATIONS, TrialRuns
from checker.core.cases import RunPurpose


class Schedule:
    """Do each run that is `wanted` and pass its verdict to `take`, until none is wanted."""

    def __init__(self, trial: Trial) -> None:
        self.done = TrialRuns(trial)
        self.wanted: dict[RunSpec, RunPurpose] = dict.fromkeys(trial.first_runs, "trial")

    def take(self, spec: RunSpec, verdict: RunVerdict) -> None:
        purpose = self.wanted.pop(spec)
        self.done.add(purpose, verdict)
        if purpose != "calibration":
            self._follow_up(spec)

    def _follow_up(self, spec: RunSpec) -> None:
        trial, calls = self.done.trial, self.done.runs[-1].verdict.calls

        def having(verdict: CallVerdict) -> tuple[Spelling, ...]:
            return tuple(one for one in calls if calls[one] == verdict)

        for turns, waiting in CALIBRATIONS.items():
            if having(waiting) and waiting not in self.done.calibrated:
                self.wanted[trial.calibration(turns)] = "calibration"
        # Each retry has fewer calls than the run that it follows, so the retries come to an end.
        groups = [
            *chunks(having("needs_own_turn"), SINGLE_CALL_TURNS),
            *chunks(having("needs_first_turn"), 1),
        ]
        if 0 < len(unreached := having("unreached")) < len(calls):
            groups.append(unreached)
        for group in groups:
            self.wanted.update({one: "retry" for one in trial.batched(group) if one != spec})
