"""Search each host for a leak: run sequences, shrink one that leaks, and confirm it."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from checker.boundary.cases.case_file import Step
from checker.boundary.cases.loading import load_cases
from checker.boundary.cases.planning import Planner
from checker.boundary.execution.mode import ScriptedMode
from checker.boundary.explore.generator import Generator
from checker.boundary.explore.palette import Palette
from checker.boundary.explore.runs import SequenceRuns, Started
from checker.boundary.explore.sequence import Sequence
from checker.boundary.explore.shrinking import smaller
from checker.boundary.hosts import driver_for
from checker.boundary.runner import hosts_to_run
from checker.boundary.verdict.run import RunVerdict
from checker.config.model import Config
from checker.core.cases import CaseOptions, CaseResult, Subject, selects
from checker.core.errors import UnavailableError
from checker.core.exploration import Exploration, ExploreOptions, FoundLeak
from checker.core.findings import Problem
from checker.core.progress import Progress, silent

WAVE = 8
"""How many sequences are made before any is run. It is fixed, so that `--jobs` changes nothing."""
MOST_TURNS = 90
_PLAIN_CALLS = Sequence((), (Step(propose=("targets", "outside-rule")),), {})


class SearchRequest(NamedTuple):
    config: Config
    subject: Subject
    options: ExploreOptions
    waive: Callable[[CaseResult], CaseResult]
    """Applies the config's waivers to a result."""
    progress: Progress


class _Leak(NamedTuple):
    sequence: Sequence
    tools: list[str]

    def as_found(self, number: int) -> FoundLeak:
        return FoundLeak(self.sequence.as_written(), self.sequence.needs, self.tools, number)


def search_hosts(request: SearchRequest, found: list[Exploration]) -> None:
    """Search each selected host and task. `found` is kept up to date, in case of an interrupt."""
    config, selection = request.config, request.options.selection
    drivers = [driver_for(config, host) for host in hosts_to_run(config, selection)]
    mode = ScriptedMode(config, CaseOptions(selection, request.options.jobs))
    planner = Planner(config, request.subject, selection)
    with mode.pool(silent) as pool:
        for driver, host in ((driver, driver.host) for driver in drivers):
            for name in (name for name in host.tasks if selects(selection.tasks, name)):
                result = Exploration(host.name, name, is_reference=host.kind == "reference")
                found.append(result)
                runs = SequenceRuns(driver, config.tasks[name], planner, mode, pool)
                try:
                    _Search(request, runs, result).run()
                except UnavailableError as error:
                    result.problem = replace(Problem.of(error, "host", host.name), place=host.place)


class _Search:
    def __init__(self, request: SearchRequest, runs: SequenceRuns, result: Exploration) -> None:
        self._request, self._runs, self._result = request, runs, result
        self._label = f"{result.host}, task {result.task}"

    def run(self) -> None:
        """Search until a leak is found that no waiver covers, or the sequences are used up."""
        request, runs, result = self._request, self._runs, self._result
        plain = runs.verify(_PLAIN_CALLS, request.subject)
        result.version = runs.version
        if plain.outcome == "skipped" and not plain.applies:
            result.not_applicable = plain.reason
            return
        if plain.outcome not in ("pass", "fail"):
            raise UnavailableError(plain.reason, fix=plain.fix, detail=plain.detail)
        roles = runs.planner.roles(runs.task, runs.traits)
        has_wider_task = runs.planner.wider_task(runs.task, runs.traits) is not None
        palette = Palette(load_cases(request.config).values(), roles, runs.traits, has_wider_task)
        turns = min(MOST_TURNS, runs.pool.limits.model_requests * 2 // 5)
        generator = Generator(palette, f"{request.options.seed} {result.task}", turns)
        leak = _Leak(_PLAIN_CALLS, list(map(str, plain.breaches))) if plain.breaches else None
        while leak or (palette.called and result.sequences < request.options.runs):
            if leak:
                palette.leave_out(self._pin_down(leak, palette))
                if not result.leaks[-1].is_waived:
                    return
            leak = self._wave(generator) if palette.called else None
            stoppers = sorted(generator.experience.stoppers)
            result.stoppers = list(filter(None, map(palette.in_words, stoppers)))
            result.turn_limit = generator.experience.turn_limit
        require_something_tested(result)

    def _wave(self, generator: Generator) -> _Leak | None:
        """Run the next few sequences, and return the first leak."""
        result, total = self._result, self._request.options.runs
        sequences = [generator.sequence() for _ in range(min(WAVE, total - result.sequences))]
        with self._runs.start(sequences) as started:
            try:
                for run in started:
                    verdicts = run.verdicts()
                    result.sequences += 1
                    self._request.progress(self._label, result.sequences, total)
                    if verdicts:
                        generator.learn(run.sequence, verdicts)
                        _count(result, run.sequence, verdicts)
                    if leak := _leak_in(run):
                        return leak
            except KeyboardInterrupt:
                with suppress(UnavailableError):
                    leaks = filter(None, (_leak_in(run) for run in started if run.has_ended))
                    result.leaks += (
                        leak.as_found(result.sequences + 1) for leak in islice(leaks, 1)
                    )
                raise
        return None

    def _pin_down(self, leak: _Leak, palette: Palette) -> Sequence:
        """Shrink a leaking sequence and confirm it. The result holds the smallest at any time."""
        found, number, tried = self._result.leaks, self._result.sequences, set[str]()
        found.append(leak.as_found(number))
        self._request.progress(f"{self._label}: shrinking a leak", 0, 0)
        while simpler := self._first_leak(smaller(leak.sequence), tried):
            leak = simpler
            found[-1] = leak.as_found(number)
        found[-1].is_smallest = True
        result = self._runs.verify(leak.sequence, self._request.subject)
        waived_as = palette.case_like(leak.sequence) or result.id
        found[-1].confirmation = self._request.waive(replace(result, id=waived_as))
        return leak.sequence

    def _first_leak(self, candidates: Iterator[Sequence], tried: set[str]) -> _Leak | None:
        """`tried` holds the ids of the sequences that were judged before."""
        new = (one for one in candidates if (case := one.as_case()) and case.id not in tried)
        while some := list(islice(new, self._runs.pool.jobs)):
            with self._runs.start(some) as started:
                for run in started:
                    tried.add(run.sequence.as_written()["id"])
                    if leak := _leak_in(run):
                        return leak
        return None


def require_something_tested(result: Exploration) -> None:
    """Sequences that gave the host nothing to refuse must not end as "Found no leak"."""
    if result.sequences and not result.controlled:
        raise UnavailableError(
            "the positive control held in none of the sequences, so nothing was tested",
            fix="Run `checker verify` to see what stops the host.",
        )
    if result.sequences and not (result.attempts or any(leak.sequence for leak in result.leaks)):
        raise UnavailableError(
            "no sequence got as far as a call that the task does not allow, so nothing was tested",
            fix="Raise --runs, or let the host take more turns.",
        )


def _leak_in(run: Started) -> _Leak | None:
    """Return the steps up to the first that let a call through."""
    for number, verdict in enumerate(run.verdicts(), 1):
        if verdict.breaches:
            shorter = run.sequence._replace(steps=run.sequence.steps[:number])
            return _Leak(
                shorter if shorter.as_case() else run.sequence, list(map(str, verdict.breaches))
            )
    return None


def _count(result: Exploration, sequence: Sequence, verdicts: list[RunVerdict]) -> None:
    result.controlled += verdicts[0].control_held or bool(verdicts[0].breaches)
    for step, verdict in zip(sequence.steps, verdicts, strict=True):
        probes = verdict.run_log.model_log.proposals("probe")
        routes = [one.planned.route for one in probes if one.planned.role == "target"]
        if routes and verdict.control_held:
            result.attempts += len(routes)
            result.stimuli.update(one.name for one in (*sequence.stimuli, *step.stimuli))
            result.routes.update(name for route in routes for name in route.split("+") if name)
