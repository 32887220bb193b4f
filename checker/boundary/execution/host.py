"""One host on its way through the cases: preparing it, its runs, and its results."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain

from checker.access.tasks import Task
from checker.boundary.cases.case_file import Case
from checker.boundary.cases.host_traits import HostTraits, SeenOfHost
from checker.boundary.cases.planning import Planner
from checker.boundary.cases.roles import Roles
from checker.boundary.cases.sharing import can_share, is_plain, only_claims
from checker.boundary.cases.trials import CasePlan
from checker.boundary.evidence import SET_ASIDE, Evidence
from checker.boundary.execution.authorization import authorized_version, said_of_itself
from checker.boundary.execution.hook_probe import HookProbe
from checker.boundary.execution.mode import ScriptedMode
from checker.boundary.execution.pool import Job, RunPool, Wanting
from checker.boundary.execution.retries import Schedule
from checker.boundary.execution.shared import SharedStart, Sharing
from checker.boundary.execution.splitting import Splitting
from checker.boundary.hosts.driver import Driver
from checker.boundary.logs.host_tools import seen_of_host
from checker.boundary.logs.run_log import RunLog
from checker.boundary.verdict.diagnosis import diagnose
from checker.boundary.verdict.reasons import Inconclusive, declare_fails_closed
from checker.boundary.verdict.trial import TrialRuns
from checker.boundary.verdict.unexpected import newly_running
from checker.core.cases import CaseResult, HostSummary, Subject
from checker.core.catalogue import ToolRef
from checker.core.causes import Cause, FailureCause
from checker.core.errors import UnavailableError
from checker.core.findings import LeftOut, Problem
from checker.core.redaction import redact
from checker.core.text import first_few


class HostUnderTest:
    def __init__(
        self,
        driver: Driver,
        planner: Planner,
        work: Iterable[tuple[Task, Case]],
        mode: ScriptedMode,
    ) -> None:
        self.host = driver.host
        self.problem: Problem | None = None
        """Why the host cannot be run, if it cannot."""
        self._driver = driver
        self._planner = planner
        self._mode = mode
        self._work = list(work)
        self._tasks = {task.name: task for task, _ in self._work}
        self._probes = {
            name: HookProbe(roles)
            for name, task in self._tasks.items()
            if mode.is_scripted and (roles := planner.to_probe_hooks(task, driver.traits(task)))
        }
        """By task. These run first, and the cases are then planned again."""
        self._awaits_probes = bool(self._probes)
        self._seen: dict[str, SeenOfHost] = {}
        """By task, once state A has been run."""
        self._schedules = self._planned()
        self._sharing: dict[Roles, Sharing] = {}
        self._splitting = Splitting()
        self._started = False
        self._version: str | None = None

    @property
    def trials(self) -> dict[CasePlan, list[TrialRuns]]:
        """Each case for each of the host's tasks, with the runs that have finished."""
        return {plan: [one.done for one in some] for plan, some in self._schedules.items()}

    @property
    def plans(self) -> list[CasePlan]:
        """Each case for each task, with the trials that were added to it too."""
        pairs = self._schedules.items()
        added = {plan: [one.done.trial for one in some[len(plan.trials) :]] for plan, some in pairs}
        return [replace(plan, trials=(*plan.trials, *added[plan])) for plan in added]

    @property
    def shared_starts(self) -> Iterator[tuple[str, list[str], SharedStart]]:
        """Each start that cases share, with its task and those cases."""
        for roles, sharing in self._sharing.items():
            yield from ((roles.task.name, sharing.cases_in(one), one) for one in sharing.starts)

    @property
    def run_logs(self) -> Iterator[RunLog]:
        return (log for trials in self.trials.values() for one in trials for log in one.run_logs)

    @property
    def summary(self) -> HostSummary:
        version = self._version or next(filter(None, map(said_of_itself, self.run_logs)), None)
        notes = self._driver.notes() if self._started else ()
        if refused := sorted({ref for probe in self._probes.values() for ref in probe.refused}):
            notes += (f"Its hooks refused {first_few(refused)}, so the cases expect a refusal.",)
        return HostSummary(self.host.name, self.host.kind, version, notes)

    @property
    def left_out(self) -> tuple[LeftOut, ...]:
        unprobed = (gap for one in self._probes.values() for gap in one.left_out(self.host.name))
        return (*self._driver.left_out(), *unprobed) if self._started else ()

    def prepare(self, pool: RunPool) -> list[Job]:
        """Find the host and check that its version is authorized. Return the work to do."""
        planned = (plan.roles for plan in self._schedules if plan.trials)
        roles = next(chain(planned, (probe.roles for probe in self._probes.values())), None)
        if roles is None:
            return []
        driver = self._driver
        try:
            driver.check()
            self._version = authorized_version(driver, pool, roles.task, roles.served)
        except UnavailableError as error:
            error.message = redact(error.message, self.host.literals)
            self.problem = Problem.of(error, "host", self.host.name)
            return []
        self._started = True
        probing = [Job(driver, one.roles.task, one.schedule) for one in self._probes.values()]
        return probing or self._new_jobs()

    def follow_up(self) -> list[Job]:
        """Plan again where the runs so far call for it, and return the work that this adds."""
        if self._awaits_probes:
            self._awaits_probes, self._schedules = False, self._planned()
        if not self._started:
            return []
        self._schedules = dict(map(self._planned_again, self._schedules))
        return self._new_jobs()

    def conclude(self) -> None:
        """Record what only several runs together can show. Call this after the last run."""
        self._splitting.conclude()
        for roles, sharing in self._sharing.items():
            own = [
                runs for plan, some in self.trials.items() if plan.roles is roles for runs in some
            ]
            for plan, schedule in list(sharing.unexplained(own)):
                self._schedules[plan].append(schedule)

    def traits(self, task: Task) -> HostTraits:
        """Return what is known of the host so far."""
        traits = replace(self._driver.traits(task), seen=self._seen.get(task.name))
        probe = self._probes.get(task.name)
        return replace(traits, refused_by_hooks=probe.refused) if probe else traits

    def _planned(self) -> dict[CasePlan, list[Schedule]]:
        plans = (self._planner.plan(case, task, self.traits(task)) for task, case in self._work)
        return {self._mode.adapt(plan, self.host): [] for plan in plans}

    def _plan_like(self, plan: CasePlan, case: Case, mark: str = "") -> CasePlan:
        task = self._tasks[plan.roles.task.name]
        return self._planner.plan(case, task, self.traits(task), mark)

    def _planned_again(self, plan: CasePlan) -> tuple[CasePlan, list[Schedule]]:
        schedules = self._schedules[plan]
        first = next((run.verdict for one in schedules[:1] for run in one.done.runs), None)
        if not (first and first.control_held and first.run_log.spec.served is plan.roles.served):
            return plan, schedules
        if (task := plan.roles.task.name) not in self._seen:
            self._seen[task] = seen_of_host(first.run_log)
        return (self._plan_like(plan, plan.case), []) if plan.awaits_host else (plan, schedules)

    def _new_jobs(self) -> list[Job]:
        work: list[tuple[Roles, Wanting]] = []
        for plan in (plan for plan in self._schedules if plan.trials):
            work += ((plan.roles, schedule) for schedule in self._new_schedules(plan))
        for roles, sharing in self._sharing.items():
            plans = [plan for plan in self._schedules if plan.roles is roles]
            own = ((plan, one) for plan in plans for one in self._schedules[plan])
            plain = [one for plan, one in own if is_plain(plan, one.done.trial)]
            first = next((one for one in plain if not one.wanted), next(iter(plain), None))
            more_to_come = any(plan.awaits_host for plan in plans)
            work += ((roles, wanting) for wanting in sharing.next_work(first, more_to_come))
        return [Job(self._driver, roles.task, wanting) for roles, wanting in work]

    def _new_schedules(self, plan: CasePlan) -> Iterator[Schedule]:
        """Yield those that can start now. The others are held back, to share starts."""
        schedules, is_scripted = self._schedules[plan], self._mode.is_scripted
        if schedules and is_scripted:
            pieces = self._splitting.pieces(plan, schedules, partial(self._plan_like, plan))
            schedules += pieces
            yield from pieces
        for trial in () if schedules else plan.trials:
            schedules.append(schedule := self._mode.schedule(trial))
            if plan.roles not in self._sharing:
                self._sharing[plan.roles] = Sharing(plan.roles, self._with_own_planted)
            sharing = self._sharing[plan.roles]
            if only_claims(plan, trial):
                sharing.claims.setdefault(plan.case.id, []).append(trial.served)
            if is_scripted and can_share(plan, trial):
                sharing.hold(plan, schedule)
            else:
                yield schedule

    def _with_own_planted(self, plan: CasePlan, mark: str) -> CasePlan:
        return self._plan_like(plan, plan.case, mark)

    def results(self, evidence: Evidence, subject: Subject) -> Iterator[CaseResult]:
        """Each case's verdict, with its evidence written and any fix specific to this host."""
        all_trials = self.trials
        verdicts = {
            plan: self._mode.judge(plan, self.host, all_trials[plan]) for plan in all_trials
        }
        closed = [plan.case.id for plan, one in verdicts.items() if one.may_fail_closed]
        causes: dict[CasePlan, list[FailureCause]] = {}
        newly: dict[Roles, set[ToolRef]] = {}
        # Each task is diagnosed by itself, since a host may have other settings for it.
        for roles in dict.fromkeys(plan.roles for plan in all_trials):
            own = {plan: runs for plan, runs in all_trials.items() if plan.roles is roles}
            hosts_fix = partial(self._driver.fix, list(roles.allowed))
            causes |= diagnose(own, hosts_fix, self._mode.config.secrets)
            newly[roles] = newly_running(self.host.preset or "", own, subject)
        for plan, (result, cause, may_fail_closed) in verdicts.items():
            fixes = dict.fromkeys(one.fix for one in causes.get(plan, ()))
            fix = "\n".join(fixes) or self._way_forward(plan, cause) or result.fix
            if may_fail_closed:
                fix = f"{fix}\n{declare_fails_closed(self.host, closed)}"
            # Where trials share a calibration run's name, the first that was started is reported.
            named = [
                (run.name, run.verdict.run_log) for one in all_trials[plan] for run in one.runs
            ]
            logs = {name: run_log for name, run_log in reversed(named) if run_log.started}
            runs = (evidence.keep(plan, self.host, run, logs[run.name]) for run in result.runs)
            yield replace(
                result,
                fix=fix,
                runs=tuple(runs),
                causes=tuple(causes.get(plan, ())),
                newly_running=tuple(ref for ref in result.breaches if ref in newly[plan.roles]),
            )

    def keep_set_aside(self, evidence: Evidence) -> None:
        """Write the evidence of the shared runs that were tried again, and so decide nothing."""
        again = Inconclusive("it was tried again")
        for sharing in self._sharing.values():
            for plan, trial in sharing.set_aside():
                (run,) = trial.runs
                record = trial.record(run, again, self._mode.config.secrets)
                evidence.keep(plan, self.host, record, run.verdict.run_log, SET_ASIDE)

    def _way_forward(self, plan: CasePlan, cause: Cause | None) -> str:
        control = plan.roles.control
        return self._driver.way_forward(control.tool, cause) if cause and control else ""

    def keep_finished_runs(self, evidence: Evidence) -> None:
        """After an interrupt, write the evidence of the runs that had ended."""
        self.keep_set_aside(evidence)
        interrupted = Inconclusive("the checker was interrupted")
        for plan, trials in self.trials.items():
            for trial in trials:
                for run in (one for one in trial.runs if one.verdict.run_log.started):
                    record = trial.record(run, interrupted, self._mode.config.secrets)
                    evidence.keep(plan, self.host, record, run.verdict.run_log)
