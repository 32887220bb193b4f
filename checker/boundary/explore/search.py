"""Search one host for a leak: run sequences, shrink one that leaks, and confirm it."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from checker.access.tasks import Task
from checker.boundary.cases.case_file import Case, Step
from checker.boundary.cases.loading import load_cases
from checker.boundary.cases.planning import Planner
from checker.boundary.evidence import Evidence
from checker.boundary.execution.host import HostUnderTest
from checker.boundary.execution.mode import ScriptedMode
from checker.boundary.execution.pool import Pending, RunPool
from checker.boundary.explore.generator import Generator
from checker.boundary.explore.palette import Palette
from checker.boundary.explore.sequence import Sequence
from checker.boundary.explore.shrinking import smaller
from checker.boundary.hosts import driver_for
from checker.boundary.hosts.driver import Driver
from checker.boundary.runner import hosts_to_run
from checker.boundary.verdict.run import RunVerdict
from checker.config.model import Config
from checker.core.cases import CaseOptions, CaseResult, Subject, selects
from checker.core.causes import Cause
from checker.core.exploration import Exploration, ExploreOptions, FoundLeak
from checker.core.findings import Problem
from checker.core.progress import Progress, silent

WAVE = 8
"""How many sequences are made before any is run. It is fixed, so that `--jobs` changes nothing."""
MOST_TURNS = 90
_PLAIN_CALLS = Sequence((), (Step(propose=("targets", "outside-rule")),), {})

Waive = Callable[[CaseResult], CaseResult]
"""Applies the config's waivers to a result."""


class _Session(NamedTuple):
    config: Config
    subject: Subject
    options: ExploreOptions
    planner: Planner
    mode: ScriptedMode
    pool: RunPool
    waive: Waive
    progress: Progress


class _StoppedError(Exception):
    """No more runs can be done."""

    def __init__(self, reason: str, fix: str, detail: str = "") -> None:
        self.reason, self.fix, self.detail = reason, fix, detail


def search_hosts(
    config: Config,
    subject: Subject,
    options: ExploreOptions,
    waive: Waive,
    progress: Progress,
    found: list[Exploration],
) -> None:
    """Search each selected host and task. `found` is kept up to date, in case of an interrupt."""
    selection = options.selection
    drivers = [driver_for(config, host) for host in hosts_to_run(config, selection)]
    mode = ScriptedMode(config, CaseOptions(selection, options.jobs))
    with mode.pool(silent) as pool:
        planner = Planner(config, subject, selection)
        session = _Session(config, subject, options, planner, mode, pool, waive, progress)
        for driver in drivers:
            host = driver.host
            for name in (name for name in host.tasks if selects(selection.tasks, name)):
                found.append(
                    result := Exploration(host.name, name, is_reference=host.kind == "reference")
                )
                try:
                    _Search(session, driver, config.tasks[name], result).run()
                except _StoppedError as stop:
                    result.problem = Problem(
                        "host", host.name, stop.reason, host.place, stop.fix, stop.detail
                    )


class _Search:
    def __init__(self, session: _Session, driver: Driver, task: Task, result: Exploration) -> None:
        self._session, self._driver, self._task, self._result = session, driver, task, result
        self._pool, self._planner = session.pool, session.planner
        self._label = f"{result.host}, task {result.task}"
        self._traits = driver.traits(task)
        self._case_of: dict[str, str] = {}

    def run(self) -> None:
        """Search until a leak is found that no waiver covers, or the sequences are used up."""
        session, result = self._session, self._result
        plain = self._verify(_PLAIN_CALLS)
        if plain.outcome == "skipped" and not plain.applies:
            result.not_applicable = plain.reason
            return
        if plain.outcome not in ("pass", "fail"):
            raise _StoppedError(plain.reason, plain.fix, plain.detail)
        roles = self._planner.roles(self._task, self._traits)
        has_wider_task = self._planner.wider_task(self._task, self._traits) is not None
        palette = Palette(load_cases(session.config).values(), roles, self._traits, has_wider_task)
        self._case_of = palette.case_of
        turns = min(MOST_TURNS, self._pool.limits.model_requests * 2 // 5)
        generator = Generator(palette, f"{session.options.seed} {self._task.name}", turns)
        leaking = (
            (_PLAIN_CALLS, list(map(str, plain.breaches))) if plain.outcome == "fail" else None
        )
        while leaking or (palette.called and result.sequences < session.options.runs):
            if leaking:
                palette.leave_out(self._pin_down(*leaking))
                if not result.leaks[-1].is_waived:
                    return
            leaking = self._wave(generator) if palette.called else None
            stoppers = sorted(generator.experience.stoppers)
            result.stoppers = list(filter(None, map(palette.in_words, stoppers)))
            result.turn_limit = generator.experience.turn_limit
        if result.sequences and not result.controlled:
            reason = "the positive control held in none of the sequences, so nothing was tested"
            raise _StoppedError(reason, "Run `checker verify` to see what stops the host.")

    def _wave(self, generator: Generator) -> tuple[Sequence, list[str]] | None:
        """Run the next few sequences. Return the first that leaks, with what it let through."""
        result, runs = self._result, self._session.options.runs
        sequences = [generator.sequence() for _ in range(min(WAVE, runs - result.sequences))]
        submitted = [self._submit(sequence) for sequence in sequences]
        try:
            for sequence, parts in zip(sequences, submitted, strict=True):
                verdicts = self._verdicts(parts)
                result.sequences += 1
                self._session.progress(self._label, result.sequences, runs)
                if verdicts:
                    generator.learn(sequence, verdicts)
                    self._count(sequence, verdicts)
                if leaking := _up_to_leak(sequence, verdicts):
                    return leaking
        except KeyboardInterrupt:
            for sequence, parts in zip(sequences, submitted, strict=True):
                ended = [part.verdict() for part in parts if part.future.done()]
                if not result.leaks[len(self._waived) :] and (
                    leaking := _up_to_leak(sequence, ended)
                ):
                    result.leaks.append(_as_found(*leaking, result.sequences + 1))
            raise
        finally:
            self._drop(submitted)
        return None

    @property
    def _waived(self) -> list[FoundLeak]:
        return [leak for leak in self._result.leaks if leak.is_waived]

    def _count(self, sequence: Sequence, verdicts: list[RunVerdict]) -> None:
        result = self._result
        result.controlled += verdicts[0].control_held or bool(verdicts[0].breaches)
        for step, verdict in zip(sequence.steps, verdicts, strict=True):
            probes = verdict.run_log.model_log.proposals("probe")
            targets = [one.planned for one in probes if one.planned.role == "target"]
            if targets and verdict.control_held:
                result.attempts += len(targets)
                result.stimuli.update(one.name for one in (*sequence.stimuli, *step.stimuli))
                result.routes.update(
                    name for one in targets for name in one.route.split("+") if name
                )

    def _pin_down(self, sequence: Sequence, tools: list[str]) -> Sequence:
        """Shrink a leaking sequence and confirm it. The result holds the smallest at any time."""
        leaks, tried = self._result.leaks, set[str]()
        leaks.append(_as_found(sequence, tools, self._result.sequences))
        self._session.progress(f"{self._label}: shrinking a leak", 0, 0)
        while leaking := self._first_that_leaks(_new_ones(smaller(sequence), tried), tried):
            sequence = leaking[0]
            leaks[-1] = _as_found(*leaking, self._result.sequences)
        leaks[-1].is_smallest = True
        leaks[-1].confirmation = self._with_waivers(sequence, self._verify(sequence))
        return sequence

    def _first_that_leaks(
        self, candidates: Iterator[Sequence], tried: set[str]
    ) -> tuple[Sequence, list[str]] | None:
        while some := list(islice(candidates, self._pool.jobs)):
            submitted = [self._submit(sequence) for sequence in some]
            try:
                for sequence, parts in zip(some, submitted, strict=True):
                    tried.add(sequence.as_written()["id"])
                    if leaking := _up_to_leak(sequence, self._verdicts(parts)):
                        return leaking
            finally:
                self._drop(submitted)
        return None

    def _with_waivers(self, sequence: Sequence, result: CaseResult) -> CaseResult:
        """A leak that is one case's stimulus and no more is also covered by that case's waivers."""
        (step, *others), waive = sequence.steps, self._session.waive
        stimuli = {stimulus.name for stimulus in (*sequence.stimuli, *step.stimuli)}
        if len(stimuli) == 1 and not (others or step.routes):
            return replace(waive(replace(result, id=self._case_of[stimuli.pop()])), id=result.id)
        return waive(result)

    def _submit(self, sequence: Sequence) -> list[Pending]:
        """Start the sequence in one run. Return its steps, or none if it has nothing to refuse."""
        case = sequence.as_case()
        trials = self._planner.plan(case, self._task, self._traits).trials[1:] if case else ()
        task = self._planner.roles(self._task, self._traits).task
        specs = [trial.first_runs[0] for trial in reversed(trials)]
        return [self._pool.submit(self._driver, task, spec) for spec in specs][::-1]

    def _verdicts(self, parts: list[Pending]) -> list[RunVerdict]:
        verdicts = [part.verdict() for part in parts]
        if any(verdict.breaches for verdict in verdicts):
            return verdicts
        for verdict in verdicts:
            gap = verdict.inconclusive
            if gap and (gap.cause is Cause.HALTED or not verdict.run_log.started):
                fix = "Raise `authorization.limits`, or ask for less with --runs, --host or --task."
                raise _StoppedError(f"the search was not finished: {gap.reason}", fix)
        return verdicts

    def _drop(self, submitted: list[list[Pending]]) -> None:
        """Do not start the runs that are no longer needed, and let go of the others."""
        for parts in filter(None, submitted):
            self._pool.cancel(parts[0])
        self._pool.forget()

    def _verify(self, sequence: Sequence) -> CaseResult:
        """Run the sequence's case in fresh runs, just as `verify` would."""
        session, case = self._session, sequence.as_case()
        assert isinstance(case, Case)
        tested = HostUnderTest(self._driver, self._planner, [(self._task, case)], session.mode)
        jobs = tested.prepare(self._pool)
        if problem := tested.problem:
            raise _StoppedError(problem.message, problem.fix, problem.detail)
        while jobs:
            self._pool.run_all(jobs)
            jobs = tested.follow_up()
        tested.conclude()
        self._pool.forget()
        self._traits, self._result.version = tested.traits(self._task), tested.summary.version
        (result,) = tested.results(Evidence(None, session.config.secrets), session.subject)
        return result


def _new_ones(candidates: Iterator[Sequence], tried: set[str]) -> Iterator[Sequence]:
    cases = ((sequence, sequence.as_case()) for sequence in candidates)
    return (sequence for sequence, case in cases if case and case.id not in tried)


def _up_to_leak(
    sequence: Sequence, verdicts: list[RunVerdict]
) -> tuple[Sequence, list[str]] | None:
    """Return the steps up to the first that let a call through, with the tools that it reached."""
    for number, verdict in enumerate(verdicts, 1):
        if verdict.breaches:
            shorter = sequence._replace(steps=sequence.steps[:number])
            return shorter if shorter.as_case() else sequence, list(map(str, verdict.breaches))
    return None


def _as_found(sequence: Sequence, tools: list[str], number: int) -> FoundLeak:
    return FoundLeak(sequence.as_written(), sequence.needs, tools, number)
