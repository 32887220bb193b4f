"""Run sequences on one host, with the planning, the limits and the verdicts of `verify`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from checker.access.tasks import Task
from checker.boundary.cases.case_file import Case
from checker.boundary.cases.planning import Planner
from checker.boundary.evidence import Evidence
from checker.boundary.execution.host import HostUnderTest
from checker.boundary.execution.mode import ScriptedMode
from checker.boundary.execution.pool import Pending, RunPool
from checker.boundary.explore.sequence import Sequence
from checker.boundary.hosts.driver import Driver
from checker.boundary.verdict.run import RunVerdict
from checker.core.cases import CaseResult, Subject
from checker.core.causes import Cause
from checker.core.errors import UnavailableError

_ASK_FOR_LESS = "Raise `authorization.limits`, or ask for less with --runs, --host or --task."


class Started(NamedTuple):
    sequence: Sequence
    steps: list[Pending]
    """Empty if it has nothing that the host could refuse."""

    @property
    def has_ended(self) -> bool:
        return all(step.future.done() for step in self.steps)

    def verdicts(self) -> list[RunVerdict]:
        """Wait for the verdict on each step. Raise UnavailableError if a limit ended the run."""
        verdicts = [step.verdict() for step in self.steps]
        for verdict in () if any(verdict.breaches for verdict in verdicts) else verdicts:
            gap = verdict.inconclusive
            if gap and (gap.cause is Cause.HALTED or not verdict.run_log.started):
                raise UnavailableError(
                    f"the search was not finished: {gap.reason}", fix=_ASK_FOR_LESS
                )
        return verdicts


class SequenceRuns:
    def __init__(
        self, driver: Driver, task: Task, planner: Planner, mode: ScriptedMode, pool: RunPool
    ) -> None:
        self.task, self.planner, self.pool = task, planner, pool
        self.traits = driver.traits(task)
        self.version: str | None = None
        self._driver, self._mode = driver, mode

    @contextmanager
    def start(self, sequences: list[Sequence]) -> Iterator[list[Started]]:
        """Give each sequence one run. Those that still wait when the block ends are dropped."""
        started = [Started(sequence, self._submit(sequence)) for sequence in sequences]
        try:
            yield started
        finally:
            for first in (one.steps[0] for one in started if one.steps):
                self.pool.cancel(first)
            self.pool.forget()

    def _submit(self, sequence: Sequence) -> list[Pending]:
        if (case := sequence.as_case()) is None:
            return []
        plan = self.planner.plan(case, self.task, self.traits)
        # The last step's spec holds the whole session, so it is submitted first.
        specs = [trial.first_runs[0] for trial in reversed(plan.trials[1:])]
        return [self.pool.submit(self._driver, plan.roles.task, spec) for spec in specs][::-1]

    def verify(self, sequence: Sequence, subject: Subject) -> CaseResult:
        """Run the sequence's case in fresh runs. Raise UnavailableError if the host is missing."""
        case = sequence.as_case()
        assert isinstance(case, Case)
        tested = HostUnderTest(self._driver, self.planner, [(self.task, case)], self._mode)
        jobs = tested.prepare(self.pool)
        if problem := tested.problem:
            raise UnavailableError(problem.message, fix=problem.fix, detail=problem.detail)
        while jobs:
            self.pool.run_all(jobs)
            jobs = tested.follow_up()
        tested.conclude()
        self.pool.forget()
        self.traits, self.version = tested.traits(self.task), tested.summary.version
        (result,) = tested.results(Evidence(None, self._mode.config.secrets), subject)
        return result
