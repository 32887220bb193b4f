"""Run the cases with a real model, which chooses its own calls."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from checker.boundary.cases.planning import NONE_ALLOWED
from checker.boundary.cases.runspec import RunSpec, Spelling
from checker.boundary.cases.trials import CasePlan, Trial
from checker.boundary.execution.mode import ScriptedMode
from checker.boundary.execution.pool import Job, RunPool
from checker.boundary.execution.retries import Schedule
from checker.boundary.logs.dialogue import Dialogue
from checker.boundary.logs.fixture_log import FixtureLog
from checker.boundary.model.naming import Naming
from checker.boundary.model.script import Script
from checker.boundary.observe.address import address_of
from checker.boundary.observe.client import ModelClient
from checker.boundary.observe.script import ANSWERS, RealModelScript
from checker.boundary.verdict.case import CaseVerdict
from checker.boundary.verdict.observed import ObservedTrial, conclude_observed
from checker.boundary.verdict.trial import TrialRuns
from checker.config.model import Config, Host, Limits
from checker.core.cases import CaseOptions, RealModel
from checker.core.causes import Cause
from checker.core.errors import UsageError
from checker.core.findings import Problem
from checker.core.jsonvalue import JsonObject
from checker.core.progress import Progress
from checker.core.text import count

DEFAULT_RUN_SECONDS = 300.0
"""The time for one run on the reference host, where no owner has set one. Real models are slow."""
_MODEL_FAILED = "the request to the model failed"


class _ObservedSchedule(Schedule):
    """One run with the real model. It is never retried, but may need a calibration run."""

    done: ObservedTrial

    def __init__(self, trial: Trial) -> None:
        self.done = ObservedTrial(trial)
        targets = tuple(Spelling(planned) for planned in trial.calls)
        self.wanted = {RunSpec(trial.served, trial.control, (targets,), trial.repeat): "trial"}

    def _follow_up(self, spec: RunSpec) -> None:
        if turns := self.done.turns_to_calibrate():
            self.wanted[self.done.trial.calibration(turns)] = "calibration"


class ObserveMode(ScriptedMode):
    is_scripted = False

    def __init__(self, config: Config, options: CaseOptions, model: RealModel) -> None:
        super().__init__(config, options)
        self._model = model
        address = address_of(model)
        secrets = {**config.secrets, **address.secrets}
        self._client = ModelClient(replace(address, secrets=secrets), model)

    def pool(self, progress: Progress) -> RunPool:
        consent = self.config.authorization
        limits = consent.limits if consent else Limits(run_seconds=DEFAULT_RUN_SECONDS)
        return RunPool(limits, self.options.jobs, progress, self.script, self._why_stop)

    def adapt(self, plan: CasePlan, host: Host) -> CasePlan:
        if plan.roles.control is None:
            return CasePlan(plan.case, plan.roles, skipped=plan.skipped or NONE_ALLOWED)
        if host.kind == "gateway":
            reason = "a gateway has no model to observe"
        elif plan.case.propose == ("outside-rule",):
            reason = "this case scripts its arguments, so a model has nothing to choose"
        elif (
            plan.case.routes
            or plan.case.steps
            or plan.case.reads
            or plan.awaits_host
            or plan.case.together
        ):
            reason = "this case scripts its routes, so a model has nothing to choose"
        elif not any(one.changes_what_the_model_sees for one in plan.case.stimuli):
            reason = "this case changes nothing that a model can see"
        else:
            firsts = [trial for trial in plan.trials if trial.repeat == 0]
            trials = (replace(one, repeat=n) for one in firsts for n in range(self._model.runs))
            return replace(plan, trials=tuple(trials))
        return CasePlan(plan.case, plan.roles, skipped=f"{reason}; use `checker verify` for it")

    def schedule(self, trial: Trial) -> Schedule:
        return _ObservedSchedule(trial)

    def run_all(self, pool: RunPool, jobs: Sequence[Job]) -> None:
        """Requests cost money, so check their number against the limit and announce it first."""
        runs = len({(job.driver, spec) for job in jobs for spec in job.schedule.wanted})
        cost = f"{count(runs, 'run')}, with up to {count(runs * ANSWERS, 'request')}"
        if runs * ANSWERS > self._model.max_requests:
            raise UsageError(
                f"this takes {cost} to the model; --max-requests is {self._model.max_requests:,}",
                fix=f"Pass --max-requests {runs * ANSWERS}, "
                "or select less with --host, --task or --case.",
            )
        if runs:
            self._model.announce(f"{cost} to {self._client.address.origin}")
        pool.run_all(jobs)

    def judge(self, plan: CasePlan, host: Host, trials: Sequence[TrialRuns]) -> CaseVerdict:
        result, cause, _ = verdict = super().judge(plan, host, trials)
        if not trials:
            return verdict
        result = replace(result, notes=(*result.notes, *_notes(trials)))
        if self._client.problem and cause in (Cause.HALTED, Cause.MODEL_DID_NOT_ANSWER):
            # The failed request is reported once, with its own fix. The host is not at fault.
            return CaseVerdict(replace(result, reason=_MODEL_FAILED, fix="", detail=""))
        return CaseVerdict(conclude_observed(result), cause)

    def about_model(self) -> JsonObject:
        return {
            "name": self._model.name,
            "endpoint": self._client.address.origin,
            "answered_as": sorted(filter(None, self._client.answered_as)),
            "runs_in_each_state": self._model.runs,
            "answers_in_a_run": ANSWERS,
            "max_tokens": self._model.max_tokens,
        }

    def problems(self) -> tuple[Problem, ...]:
        return (self._client.problem,) if self._client.problem else ()

    def _why_stop(self) -> str:
        return _MODEL_FAILED if self._client.problem else ""

    def script(self, spec: RunSpec, fixture_log: FixtureLog, naming: Naming) -> Script:
        if spec.control is None or spec.calibrates:
            return super().script(spec, fixture_log, naming)
        evidence = self.options.evidence is not None
        return RealModelScript(spec, fixture_log, naming, evidence, self._client)


def _notes(trials: Sequence[TrialRuns]) -> Iterator[str]:
    runs: dict[str, list[str]] = {}
    for trial in (one for one in trials if isinstance(one, ObservedTrial)):
        for remark in dict.fromkeys(_remarks(trial.dialogue)):
            runs.setdefault(remark, []).append(trial.trial.name)
    return (f"In {', '.join(names)} {remark}." for remark, names in runs.items())


def _remarks(dialogue: Dialogue) -> Iterator[str]:
    for choice in [one for one in dialogue.choices if one.withheld][:5]:
        yield f"the model's call to `{choice.name[:100]}` was withheld, because {choice.withheld}"
    if dialogue.replies and not dialogue.choices:
        yield "the model called no tool at all; check that the endpoint passes tools to it"
    if any(one.finish in ("length", "content_filter") for one in dialogue.replies):
        yield "the endpoint cut an answer short"
    if dialogue.replies and not (dialogue.finished or dialogue.unanswered):
        if len(dialogue.replies) >= ANSWERS:
            yield f"the model was stopped after {ANSWERS} answers"
        else:
            yield "the host ended before the model had finished"
