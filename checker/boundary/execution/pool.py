"""Do runs side by side, each only once, within the limits of the owner's authorization."""

import os
import threading
import time
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from dataclasses import replace
from typing import NamedTuple, Protocol, Self

from checker.access.tasks import Task
from checker.boundary.cases.runspec import RunSpec
from checker.boundary.execution.run import HostRun, ScriptMaker
from checker.boundary.hosts.driver import Driver
from checker.boundary.logs.fixture_log import FixtureLog
from checker.boundary.logs.run_log import Ending, RunLog
from checker.boundary.verdict.run import RunVerdict, judge_run
from checker.config.model import Limits
from checker.core.progress import Progress
from checker.core.text import count

MOST_JOBS = 8
"""The most runs at a time by default. Coding agents take hundreds of megabytes each."""


class Wanting(Protocol):
    """Something that wants runs, and may want more once it has their verdicts."""

    @property
    def wanted(self) -> Collection[RunSpec]: ...

    def take(self, spec: RunSpec, verdict: RunVerdict) -> None: ...


class Job(NamedTuple):
    driver: Driver
    task: Task
    schedule: Wanting


class Pending(NamedTuple):
    """One part of a session that has been submitted."""

    future: Future[list[RunVerdict]]
    part: int

    def verdict(self) -> RunVerdict:
        return self.future.result()[self.part]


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
        self.starts = 0
        """How many starts of a host have been asked for."""
        self._progress = progress
        self._make_script = make_script
        self._why_stop = why_stop
        self.jobs = jobs or min(os.cpu_count() or 1, MOST_JOBS)
        self._pool = ThreadPoolExecutor(self.jobs)
        self._runs: dict[tuple[Driver, str, RunSpec], Pending] = {}
        self._began = time.monotonic()
        self._leaving = threading.Event()
        self._broken: set[tuple[Driver, str]] = set()
        """Hosts and tasks that hung or never asked the model in state A. They are not retried."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._leaving.set()
        self._pool.shutdown(cancel_futures=True)

    def submit(self, driver: Driver, task: Task, spec: RunSpec) -> Pending:
        """Start the session that ends with `spec`, unless one with that part was started."""
        if (driver, task.name, spec) not in self._runs:
            self.starts += 1
            future = self._pool.submit(self._run, driver, task, spec, self.starts)
            for number, part in enumerate(spec.parts):
                self._runs.setdefault((driver, task.name, part), Pending(future, number))
        return self._runs[driver, task.name, spec]

    def cancel(self, pending: Pending) -> None:
        """Do not start that session, if it has not started yet."""
        self.starts -= pending.future.cancel()

    def forget(self) -> None:
        """Let go of the finished runs, so that any spec gets a fresh one."""
        self._runs.clear()

    def run_all(self, jobs: Sequence[Job]) -> None:
        """Work in rounds, so that runs get the same names and meet the same limits every time."""
        while specs := [(job, spec) for job in jobs for spec in job.schedule.wanted]:
            earlier = {spec.after for _, spec in specs}
            for job, spec in specs:
                if spec not in earlier:
                    self.submit(job.driver, job.task, spec)
            wanted = [(job, spec, self.submit(job.driver, job.task, spec)) for job, spec in specs]
            running = {pending.future for *_, pending in wanted}
            before = self.starts - len(running)
            self._progress("runs", before, self.starts)
            try:
                for done, _ in enumerate(as_completed(running), before + 1):
                    self._progress("runs", done, self.starts)
            finally:
                for job, spec, pending in wanted:
                    if pending.future.done():
                        job.schedule.take(spec, pending.verdict())

    def halt(self) -> str:
        """Why every run must stop now. Empty if they may go on."""
        seconds = self.limits.total_seconds
        if seconds is not None and time.monotonic() - self._began >= seconds:
            return f"the authorized limit of {seconds:g} s for all runs was reached"
        return "the checker was interrupted" if self._leaving.is_set() else self._why_stop()

    def _run(self, driver: Driver, task: Task, spec: RunSpec, number: int) -> list[RunVerdict]:
        with driver.turn():
            if not_started := self._not_started(driver, task, spec, number):
                return [judge_run(replace(not_started, spec=part)) for part in spec.parts]
            run = HostRun(driver, task, spec, self.limits, self.halt, self._make_script)
            first, *_ = run_logs = run.carry_out()
            stuck = first.stopped_by == "time limit" or not first.model_log.requests
            if stuck and not first.fixture_log.arrivals and spec.served.origin is None:
                self._broken.add((driver, task.name))
        return list(map(judge_run, run_logs))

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
