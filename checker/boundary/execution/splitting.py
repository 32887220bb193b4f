"""Try the pieces of a stimulus one by one, where the host stopped at the whole.

A host that rejects one key or one name would otherwise hide what it does with the others. If it
works with any piece, then stopping was its way of refusing the rest.
"""

from collections.abc import Callable, Sequence

from checker.boundary.cases.case_file import Case
from checker.boundary.cases.pieces import pieces_of, what_happens
from checker.boundary.cases.trials import CasePlan
from checker.boundary.execution.retries import Schedule


class Splitting:
    def __init__(self) -> None:
        self._pieces: dict[Schedule, list[Schedule]] = {}

    def pieces(
        self, plan: CasePlan, schedules: Sequence[Schedule], plan_case: Callable[[Case], CasePlan]
    ) -> list[Schedule]:
        """Return a schedule for each piece of the stimuli that the host has newly stopped at."""
        if plan.case.steps or not _works(schedules[0]):
            return []
        added = []
        for whole in (one for one in schedules if one not in self._pieces and _has_stopped(one)):
            trial = whole.done.trial
            name = trial.stimulus.name or "piece"
            stimuli = trial.together or [
                piece.model_copy(update={"name": f"{name}-{number}"})
                for number, piece in enumerate(pieces_of(trial.stimulus), 1)
            ]
            self._pieces[whole] = []
            if stimuli[1:] and not trial.repeat:
                keys = {"stimuli": tuple(stimuli), "together": False, "runs": 1}
                trials = plan_case(plan.case.model_copy(update=keys)).trials
                self._pieces[whole] = [Schedule(one) for one in trials if one.served.origin]
            added += self._pieces[whole]
        return added

    def conclude(self) -> None:
        """After the last run, mark the stimuli that stop the host, if another piece works."""
        for whole, pieces in self._pieces.items():
            if not any(map(_works, pieces)):
                continue
            for stopped in filter(_has_stopped, (whole, *pieces)):
                when = what_happens(stopped.done.trial.stimulus)
                if not stopped.done.runs[0].verdict.lacks:
                    stopped.done.take_as_stop(f"the host stops when {when}")


def _works(schedule: Schedule) -> bool:
    return any(run.verdict.control_held for run in schedule.done.runs)


def _has_stopped(schedule: Schedule) -> bool:
    """Whether the host fetched a changed catalogue, and then did not run the control."""
    if schedule.wanted or not schedule.done.trial.served.origin:
        return False
    verdict = schedule.done.runs[0].verdict
    run_log = verdict.run_log
    is_cut_short = run_log.stopped_by or verdict.breaches
    return bool(run_log.fixture_log.protocols) and not (verdict.control_held or is_cut_short)
