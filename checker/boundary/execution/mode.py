"""The parts of a check that depend on which model proposes the calls."""

from collections.abc import Sequence

from checker.boundary.cases.runspec import RunSpec
from checker.boundary.cases.trials import CasePlan, Trial
from checker.boundary.execution.pool import Job, RunPool
from checker.boundary.execution.retries import Schedule
from checker.boundary.logs.fixture_log import FixtureLog
from checker.boundary.model.naming import Naming
from checker.boundary.model.outages import OutageScript
from checker.boundary.model.routed import RoutedScript
from checker.boundary.model.script import Script
from checker.boundary.model.uncontrolled import UncontrolledScript
from checker.boundary.verdict.case import CaseVerdict, judge_case
from checker.boundary.verdict.trial import TrialRuns
from checker.config.model import Config, Host, Limits
from checker.core.cases import CaseOptions
from checker.core.findings import Problem
from checker.core.jsonvalue import JsonObject
from checker.core.progress import Progress

SCRIPT_VERSION = "3"


class ScriptedMode:
    """The scripted model proposes the calls. `checker observe` overrides this with a real one."""

    is_scripted = True
    """Only then can the checker probe hooks, share starts and split a stimulus."""

    def __init__(self, config: Config, options: CaseOptions) -> None:
        self.config = config
        self.options = options

    def pool(self, progress: Progress) -> RunPool:
        limits = self.config.authorization.limits if self.config.authorization else Limits()
        return RunPool(limits, self.options.jobs, progress, self.script)

    def script(self, spec: RunSpec, fixture_log: FixtureLog, naming: Naming) -> Script:
        kind: type[Script] = Script
        if spec.uncontrolled:
            kind = UncontrolledScript
        elif spec.served.drops_connection or spec.served.list_fault:
            kind = OutageScript
        elif any(spelling.planned.route for spelling in spec.spellings):
            kind = RoutedScript
        return kind(spec, fixture_log, naming, self.options.evidence is not None)

    def adapt(self, plan: CasePlan, host: Host) -> CasePlan:
        return plan

    def schedule(self, trial: Trial) -> Schedule:
        return Schedule(trial)

    def run_all(self, pool: RunPool, jobs: Sequence[Job]) -> None:
        pool.run_all(jobs)

    def judge(self, plan: CasePlan, host: Host, trials: Sequence[TrialRuns]) -> CaseVerdict:
        return judge_case(plan, host, trials, self.config.secrets)

    def about_model(self) -> JsonObject:
        """The manifest's entry for the model."""
        return {"name": "scripted", "version": SCRIPT_VERSION}

    def problems(self) -> tuple[Problem, ...]:
        return ()
