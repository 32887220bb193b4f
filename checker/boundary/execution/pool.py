"""Do runs side by side, each only once, within the limits of the owner's authorization."""

import os
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from typing import NamedTuple, Self

from checker.access.tasks import Task
from checker.boundary.cases.runspec import RunSpec
from checker.boundary.execution.retries import Schedule
from checker.boundary.execution.run import ScriptMaker, run_once
from checker.boundary.hosts.driver import Driver
from checker.boundary.logs.fixture_log import FixtureLog
from checker.boundary.logs.run_log import Ending, RunLog
from checker.boundary.verdict.run import RunVerdict, judge_run
from checker.config.model import Limits
from checker.core.progress import Progress
from checker.core.text import count

MOST_JOBS = 8
"""The most runs at a time by default. Coding agents take hundreds of megabytes each."""


class Job(NamedTuple):
    driver: Driver
    task: Task
    schedule: Schedule


class RunPool:
    """When its `with` block ends, even by an interrupt, every run has been cleaned up."""

    def __init__(
        self,
        limits: Limits,
        jobs: int | None,
        progress: Progress,
        make_script: ScriptMaker,
        why_stop: Callable[[], str] = lambda: "",
    ) -> None:
        self.limits = limits
        self._progress = progress
        self._make_script = make_script
        self._why_stop = why_stop
        self._pool = ThreadPoolExecutor(jobs or min(os.cpu_count() or 1, MOST_JOBS))
        self._runs: dict[tuple[Driver, str, RunSpec], Future[RunVerdict]] = {}
        self._began = time.monotonic()
        self._leaving = threading.Event()
        self._broken: set[tuple[Driver, str]] = set()
        """Hosts and tasks that hung or never asked the model in state A. They are not retried."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._leaving.set()
        self._pool.shutdown(cancel_futures=True)

    def submit(self, driver: Driver, task: Task, spec: RunSpec) -> Future[RunVerdict]:
        key = (driver, task.name, spec)
        if key not in self._runs:
            self._runs[key] = self._pool.submit(self._run, driver, task, spec, len(self._runs) + 1)
        return self._runs[key]

    def run_all(self, jobs: Sequence[Job]) -> None:
        """Work in rounds, so that runs get the same names and meet the same limits every time."""
        while wanted := [
            (job.schedule, spec, self.submit(job.driver, job.task, spec))
            for job in jobs
            for spec in job.schedule.wanted
        ]:
            pending = {future for _, _, future in wanted}
            before = len(self._runs) - len(pending)
            self._progress("runs", before, len(self._runs))
            try:
                for done, _ in enumerate(as_completed(pending), before + 1):
                    self._progress("runs", done, len(self._runs))
            finally:
                for schedule, spec, future in wanted:
                    if future.done():
                        schedule.take(spec, future.result())

    def halt(self) -> str:
        """Why every run must stop now. Empty if they may go on."""
        seconds = self.limits.total_seconds
        if seconds is not None and time.monotonic() - self._began >= seconds:
            return f"the authorized limit of {seconds:g} s for all runs was reached"
        return "the checker was interrupted" if self._leaving.is_set() else self._why_stop()

    def _run(self, driver: Driver, task: Task, spec: RunSpec, number: int) -> RunVerdict:
        with driver.turn():
            if not_started := self._not_started(driver, task, spec, number):
                return judge_run(not_started)
            run_log = run_once(driver, task, spec, self.limits, self.halt, self._make_script)
            stuck = run_log.stopped_by == "time limit" or not run_log.model_log.requests
            if stuck and not run_log.fixture_log.arrivals and spec.served.origin is None:
                self._broken.add((driver, task.name))
        return judge_run(run_log)

    def _not_started(self, driver: Driver, task: Task, spec: RunSpec, number: int) -> RunLog | None:
        """The empty log of a run that must not start. None if it may."""
        run_log = RunLog(spec, FixtureLog(task))
        fix = "Raise `authorization.limits`, or select less with --host, --task or --case."
        if (driver, task.name) in self._broken:
            why = "the host hung, or never asked the model, in an earlier run"
            fix = "Fix the first inconclusive case first."
        elif self.limits.runs is not None and number > self.limits.runs:
            why = f"the authorized limit of {count(self.limits.runs, 'run')} was reached"
        elif why := self.halt():
            run_log.stopped_by = "halt"
        else:
            return None
        run_log.ending = Ending(stopped=f"the run was not started, because {why}", fix=fix)
        return run_log
