"""Run every selected case, for every selected host and task."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import product

from checker.boundary.cases.loading import load_cases
from checker.boundary.cases.planning import Planner
from checker.boundary.evidence import Evidence
from checker.boundary.execution.authorization import require_scope
from checker.boundary.execution.host import HostUnderTest
from checker.boundary.execution.mode import ScriptedMode
from checker.boundary.hosts import driver_for
from checker.boundary.logs.run_log import RunLog
from checker.boundary.manifest import add_host_details, add_shared_start, manifest_of
from checker.boundary.verdict import permissions
from checker.boundary.verdict.case import without_a_task
from checker.boundary.verdict.own_tools import substituted_calls
from checker.config.model import Config, Host, reference_host
from checker.core.cases import Boundary, CaseOptions, CaseResult, Selection, Subject, selects
from checker.core.errors import UsageError
from checker.core.findings import Finding, LeftOut
from checker.core.jsonvalue import JsonObject
from checker.core.progress import Progress
from checker.core.text import nearest


def run_cases(
    config: Config, subject: Subject, options: CaseOptions, progress: Progress
) -> Boundary:
    selection = options.selection
    known = load_cases(config)
    cases = [one for one in known.values() if selects(selection.cases, one.id)]
    hosts = hosts_to_run(config, selection)
    if not config.tasks:
        return Boundary(tuple(without_a_task(case, host) for host in hosts for case in cases))
    for host in hosts:
        _check_fails_closed(host, known)

    mode = _mode(config, options)
    planner = Planner(config, subject, selection)
    tested = []
    for host in hosts:
        tasks = [config.tasks[name] for name in host.tasks if selects(selection.tasks, name)]
        tested.append(HostUnderTest(driver_for(config, host), planner, product(tasks, cases), mode))
    evidence = Evidence(options.evidence, config.secrets)
    with mode.pool(progress) as pool:
        jobs = [job for one in tested for job in one.prepare(pool)]
        manifest = _write_manifest(config, subject, mode, tested, evidence)
        try:
            while jobs:
                mode.run_all(pool, jobs)
                if jobs := [job for one in tested for job in one.follow_up()]:
                    manifest = _write_manifest(config, subject, mode, tested, evidence)
        except KeyboardInterrupt:
            for one in tested:
                one.keep_finished_runs(evidence)
            raise

    for one in tested:
        one.conclude()
        one.keep_set_aside(evidence)
        add_host_details(manifest, one.summary, one.run_logs)
    manifest["model"] = mode.about_model()
    results = tuple(result for one in tested for result in one.results(evidence, subject))
    return replace(
        _measurements(tested, results, subject),
        cases=results,
        hosts=tuple(one.summary for one in tested),
        problems=(*(one.problem for one in tested if one.problem), *mode.problems()),
        manifest=evidence.write_manifest(manifest),
    )


def hosts_to_run(config: Config, selection: Selection) -> list[Host]:
    """Return the selected hosts, or the reference host. Raise if one is not authorized."""
    hosts = [host for host in config.hosts.values() if selects(selection.hosts, host.name)]
    for host in hosts if config.tasks else ():
        require_scope(config, host)
    return hosts if config.hosts else [reference_host(config)]


def _write_manifest(
    config: Config,
    subject: Subject,
    mode: ScriptedMode,
    tested: Sequence[HostUnderTest],
    evidence: Evidence,
) -> JsonObject:
    """Write what is about to be tested, before its runs start."""
    plans = [plan for one in tested for plan in one.plans]
    states = [trial.served for plan in plans for trial in plan.trials]
    manifest = manifest_of(
        config, subject, mode.about_model(), [one.summary for one in tested], plans
    )
    for one in tested:
        for task, cases, start in one.shared_starts:
            add_shared_start(manifest, one.host.name, task, cases, start.parts)
            states += (part.served for part in start.parts)
    evidence.write_manifest(manifest, states)
    return manifest


def _check_fails_closed(host: Host, known: Collection[str]) -> None:
    for name in host.fails_closed:
        if name != "all" and name not in known:
            raise UsageError(
                f"the host `{host.name}` has `{name}` under `fails_closed`, which is no case",
                place=host.place,
                fix=nearest(name, known),
            )


def _mode(config: Config, options: CaseOptions) -> ScriptedMode:
    if options.model is None:
        return ScriptedMode(config, options)
    # Imported here so that `verify` does not load an HTTP client that it has no use for.
    from checker.boundary.observe.mode import ObserveMode

    return ObserveMode(config, options, options.model)


def _measurements(
    tested: Sequence[HostUnderTest], results: Sequence[CaseResult], subject: Subject
) -> Boundary:
    """The table of permissions, the notices, and everything that was left untried."""
    rows = []
    findings: list[Finding] = []
    left_out: list[LeftOut] = []
    for one in tested:
        left_out += one.left_out
        findings += permissions.not_tested(one.host, list(one.trials), results)
        logs: dict[str, list[RunLog]] = {}
        for plan, trials in one.trials.items():
            logs.setdefault(plan.roles.task.name, []).extend(
                log for runs in trials for log in runs.run_logs
            )
            left_out += permissions.untried(one.host, plan, trials)
            findings += permissions.reads_allowed(one.host, plan, trials)
            if trials and plan.roles.control and plan.case.id == "every-tool":
                rows += (table := permissions.table(one.host, plan.roles, trials, subject))
                findings += permissions.not_run(one.host, plan.roles, table)
        for task, run_logs in logs.items():
            findings += substituted_calls(one.host, task, run_logs)
    return Boundary(
        permissions=tuple(rows), findings=tuple(findings), left_out=tuple(dict.fromkeys(left_out))
    )
