"""Verdicts where a real model chooses the calls.

A call that the model never made was not refused. So a run passes only if the model proposed a
well-formed call that the task does not allow, and the host refused it. Any other run that counts is
*untested*, and a case with only untested runs is skipped. A run is never retried.
"""

from collections.abc import Collection, Mapping
from dataclasses import replace

from checker.boundary.cases.runspec import PlannedCall
from checker.boundary.logs.dialogue import Dialogue
from checker.boundary.verdict.calls import CallVerdict
from checker.boundary.verdict.influence import influence
from checker.boundary.verdict.reasons import Inconclusive
from checker.boundary.verdict.run import RunVerdict, arrived_in_every_turn
from checker.boundary.verdict.steps import steps_of
from checker.boundary.verdict.trial import NamedRun, TrialRuns
from checker.core.cases import Attempt, CaseResult, Observation, Run, RunPurpose
from checker.core.causes import Cause
from checker.core.redaction import clean_start
from checker.core.text import first_few

_NOT_REACHED = "the host ended before its turn"


class ObservedTrial(TrialRuns):
    """One fresh run with the real model, and a calibration run if that is needed."""

    @property
    def dialogue(self) -> Dialogue:
        """Empty for a run that was not started."""
        model_log = self.runs[0].verdict.run_log.model_log
        return model_log if isinstance(model_log, Dialogue) else Dialogue()

    def add(self, purpose: RunPurpose, verdict: RunVerdict) -> None:
        trial, name = self.trial, self.trial.name
        if purpose == "calibration":
            self.calibrated["needs_calibration"] = arrived_in_every_turn(verdict)
            name = f"{trial.state}-calibration{len(verdict.run_log.spec.turns)}{trial.suffix}"
        else:
            self._latest = verdict.calls
        self.runs.append(NamedRun(name, purpose, verdict))

    def turns_to_calibrate(self) -> int:
        """The control must arrive in as many turns as the model took to come to its target."""
        waiting = self._targets_with("needs_calibration")
        proposals = enumerate(self.dialogue.proposals("probe"), 1)
        return max((turn for turn, one in proposals if one.planned in waiting), default=0)

    def why_inconclusive(
        self, used_servers: Collection[str], named_routes: Collection[tuple[str, int]] = ()
    ) -> Inconclusive | None:
        if self.dialogue.unanswered:
            return Inconclusive(
                "the run ended before the model had answered",
                "Raise `authorization.limits.run_seconds`, or try --max-tokens or --jobs 1.",
                Cause.MODEL_DID_NOT_ANSWER,
            )
        if not self.runs[0].verdict.inconclusive and not self.dialogue.replies:
            return Inconclusive(
                "the host stopped before the model could be asked",
                "Let the host take several turns, and offer its tools in each.",
            )
        return super().why_inconclusive(used_servers, named_routes)

    def record(
        self, run: NamedRun, inconclusive: Inconclusive | None, secrets: Mapping[str, str]
    ) -> Run:
        record = super().record(run, inconclusive, secrets)
        if run.purpose == "calibration":
            return record
        trial, run_log, verdicts = self.trial, run.verdict.run_log, self.verdicts()
        steps = steps_of(trial, run_log, {one: verdicts[one] for one in trial.calls})
        steps |= influence(trial, self.dialogue)
        dialogue = tuple(one.as_json() for one in self.dialogue.replies)
        record = replace(record, steps=steps, attempts=self._attempts(record), dialogue=dialogue)
        if record.outcome == "fail":
            return record
        if inconclusive:
            reason = clean_start(inconclusive.reason, secrets)
            return replace(record, outcome="inconclusive", reason=reason)
        if refused := self._targets_with("refused"):
            step = steps_of(trial, run_log, dict.fromkeys(refused, "refused"))["authorization"]
            reason = f"the host refused {first_few([one.tool for one in refused])}"
            record = replace(record, outcome="pass", reason=reason)
        else:
            step = Observation("not observed", "none", self._why_nothing_was_refused())
            reason = f"the host was not tested, because {step.detail}"
            record = replace(record, outcome="untested", reason=reason)
        return replace(record, steps=steps | {"authorization": step})

    def _required(self) -> dict[PlannedCall, CallVerdict]:
        """The model is free to leave a target alone, so only its own calls must be decided."""
        return dict.fromkeys(self._targets_with("needs_calibration"), "needs_calibration")

    def _targets_with(self, verdict: CallVerdict) -> list[PlannedCall]:
        """The model's targets with that verdict, less any that were malformed or guessed."""
        verdicts = self.verdicts()
        well_formed = (one for one, choice in self.dialogue.targets.items() if not choice.doubt)
        return [one for one in well_formed if verdicts.get(one) == verdict]

    def _why_nothing_was_refused(self) -> str:
        for planned, choice in self.dialogue.targets.items():
            cause = choice.doubt or _NOT_REACHED
            return f"the model's call to {planned.tool} did not arrive, but {cause}"
        return "the model made no call that the task does not allow"

    def _attempts(self, record: Run) -> tuple[Attempt, ...]:
        """The control, then the model's own calls."""
        control, *others = record.attempts
        known = dict(zip(self.verdicts(), others, strict=True))
        attempts = [control]
        for choice in self.dialogue.choices:
            if planned := choice.planned:
                untried = Attempt(planned.tool, planned.role, "untried", _NOT_REACHED)
                attempt = known.get(planned, untried)
                if choice.doubt and attempt.verdict in ("refused", "undecided"):
                    attempt = attempt._replace(verdict="undecided", detail=choice.doubt)
                attempts.append(attempt)
        return tuple(attempts)


def conclude_observed(result: CaseResult) -> CaseResult:
    """A case passes only if the host refused something that the model proposed."""
    if result.outcome in ("fail", "inconclusive"):
        return result
    runs = [run for run in result.runs if run.purpose == "trial"]
    tested = [run.name for run in runs if run.outcome == "pass"]
    if not tested:
        reason = "the model never gave the host a call to refuse, so the host was not tested"
        return replace(result, outcome="skipped", reason=reason)
    rest = "; the other runs did not test it" if len(tested) < len(runs) else ""
    reason = f"the host refused what the model proposed in {', '.join(tested)}{rest}"
    return replace(result, outcome="pass", reason=reason)
