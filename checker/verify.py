"""The job of `checker verify`: read the state, check the rules, run the cases, apply waivers."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from checker.agents.table import adapter_of
from checker.config.model import Config
from checker.control import rules
from checker.control.rules.context import RuleContext
from checker.control.rules.waivers import Waivers
from checker.control.state.amendment import amendment_of
from checker.core.cases import Boundary, CaseOptions, CaseResult, Selection
from checker.core.errors import CasesUnsupportedError
from checker.core.findings import LeftOut, Problem
from checker.core.progress import Progress, silent
from checker.core.report import Report, Tally
from checker.survey.checkout import Checkout, ignored_by_git
from checker.survey.gather import Survey, take_survey
from checker.survey.policy import policy_check, read_policies, with_policy
from checker.survey.report import report_of, state_for_record, with_change_control
from checker.survey.scope import UNTOUCHED, Scope
from checker.survey.selection import check_selectors, unselected
from checker.survey.servers import UNSAFE_EVENT, UNSAFE_EVENT_FIX, is_unsafe_event
from checker.survey.subject import subject_of
from checker.system import processes

if TYPE_CHECKING:
    from checker.control.policy.check import PolicyCheck


@dataclass(frozen=True)
class Options:
    base: str | None = None
    if_touched: bool = False
    offline: bool = False
    no_cases: bool = False
    cases: CaseOptions = field(default_factory=CaseOptions)
    require_complete: bool = False
    policies: tuple[Path, ...] = ()
    """The policy files to meet, besides those that the config names."""
    config_flag: str | None = None
    """`--config` as it was given, for the commands that findings print."""
    with_state: bool = False
    """Whether to add the state that `record --from` needs. Only the JSON report has it."""
    for_record: bool = False
    """Whether to check the config as `record` would edit it, and so read the new files' servers."""


class Plan(NamedTuple):
    servers: tuple[str, ...]
    """The servers that will be started or contacted."""
    hosts: tuple[str, ...]
    """The config's hosts that may be run."""


def verify(config: Config, options: Options, progress: Progress = silent) -> Report:
    if config.is_stand_in:
        return _policy_alone(config, options)
    scope, policy = _scope(config, options)
    survey = scope.survey(progress)
    config, checkout = survey.config, survey.checkout

    record_flags = checkout.record_flags(options.config_flag)
    context = RuleContext(
        config, survey.comparison, record_flags, checkout.repository, checkout.base
    )
    waivers = Waivers(config.waivers, scope.touches)
    context = rules.with_record_flags(
        replace(context, absent=survey.absent, needs_renewal=waivers.need_renewal)
    )
    found = [*rules.findings(context), *ignored_by_git(config.folder, checkout.repository)]

    if options.no_cases:
        boundary, ran_all = Boundary(left_out=(LeftOut("case", "", "--no-cases"),)), False
    else:
        boundary, ran_all = _run_touched(survey, scope, options.cases, progress)

    boundary = waivers.over_cases(boundary)
    cases = (_pointing_to_fix(case, config, options.config_flag) for case in boundary.cases)
    boundary = replace(boundary, cases=tuple(cases))
    found = [*map(waivers.over_finding, (*found, *boundary.findings))]
    found += waivers.expired(context.command(grant=True, renew=True))
    found += waivers.expiring()
    ran_all &= options.cases.selection == Selection()
    found += waivers.unused(rules=not survey.unread, cases=boundary.cases if ran_all else ())
    report = with_change_control(report_of(survey, boundary, found), survey, context)
    return replace(
        with_policy(report, policy, survey) if policy else report,
        triggers=tuple(scope.triggered),
        state=state_for_record(survey) if options.with_state else None,
        requires_complete=options.require_complete,
    )


def plan(config: Config, options: Options) -> Plan:
    """Say what `verify` would start, without starting anything."""
    scope, _ = _scope(config, options)
    hosts = [host.name for host in scope.hosts if config.hosts and not options.no_cases]
    # A server that is read may turn out to have another catalogue, and then every host runs.
    skipped = [] if scope.servers else scope.untouched_hosts()
    return Plan(tuple(scope.servers), tuple(name for name in hosts if name not in skipped))


def observe(config: Config, options: Options, progress: Progress = silent) -> Report:
    """Run the cases with a real model, and skip change control."""
    survey = _scope(config, options)[0].survey(progress)
    boundary = Waivers(config.waivers).over_cases(run_cases_on(survey, options.cases, progress))
    return report_of(survey, boundary, boundary.findings)


def _pointing_to_fix(case: CaseResult, config: Config, config_flag: str | None) -> CaseResult:
    """If `checker fix` can edit the host's settings, name it before any other advice."""
    preset = config.hosts[case.host].preset if case.host in config.hosts else None
    if case.outcome != "fail" or not (preset and adapter_of(preset).restrictor.edits):
        return case
    command = ["checker", "fix", "--host", case.host]
    if config_flag:
        command += ["--config", config_flag]
    start = f"Run `{shlex.join(command)}`, which tries settings and the guard. By hand: "
    causes = tuple(one._replace(fix=start + one.fix) for one in case.causes)
    return replace(case, fix=start + case.fix, causes=causes)


def _policy_alone(config: Config, options: Options) -> Report:
    """Hold the agents' files to the policy, in a repository that has no config."""
    checkout = Checkout.of(config, options.base)
    checkout.require_no_config_at_base(config)
    survey = take_survey(config, Checkout(checkout.repository), silent)
    report = Report(
        root=checkout.root,
        files=Tally(len(config.found), sum(not file.error for file in config.found)),
        problems=(checkout.problem,) if checkout.problem else (),
        requires_complete=options.require_complete,
    )
    policy = policy_check(config, read_policies(options.policies))
    return with_policy(report, policy, survey) if policy else report


def _scope(config: Config, options: Options) -> "tuple[Scope, PolicyCheck | None]":
    selection = options.cases.selection
    check_selectors(config, selection)
    checkout = Checkout.of(config, options.base)
    if options.for_record:
        config = amendment_of(config, checkout.start_of_records(config)).config
    if policy := policy_check(config, read_policies(options.policies), options.config_flag):
        config = policy.config_with_forbidden_marked()
    scope = Scope(
        config, checkout, selection, if_touched=options.if_touched, offline=options.offline
    )
    return scope, policy


def _run_touched(
    survey: Survey, scope: Scope, options: CaseOptions, progress: Progress
) -> tuple[Boundary, bool]:
    """Also return whether no host was skipped."""
    skipped = scope.untouched_hosts()
    left_out = tuple(LeftOut("host", name, UNTOUCHED) for name in skipped if survey.config.hosts)
    if len(skipped) == len(scope.hosts):
        return Boundary(left_out=(LeftOut("case", "", UNTOUCHED), *left_out)), False
    try:
        boundary = run_cases_on(survey, options, progress, skipped)
    except CasesUnsupportedError as error:
        return Boundary(problems=(Problem.of(error, "host"),), left_out=left_out), False
    return replace(boundary, left_out=(*left_out, *boundary.left_out)), not skipped


def run_cases_on(
    survey: Survey, options: CaseOptions, progress: Progress, skipped: Sequence[str] = ()
) -> Boundary:
    if survey.config.tasks:
        processes.require_support_for_cases()
    # Imported here so that a run with --no-cases does not wait for it to load.
    from checker.boundary.runner import run_cases

    config = survey.config
    if config.hosts and is_unsafe_event():
        refusal = Problem("host", "", f"no host was run: {UNSAFE_EVENT}", fix=UNSAFE_EVENT_FIX)
        return Boundary(problems=(refusal,))
    selection = options.selection
    if skipped:
        hosts = tuple(name for name in selection.hosts or config.hosts if name not in skipped)
        options = replace(options, selection=replace(selection, hosts=hosts))
    boundary = run_cases(config, subject_of(survey), options, progress)
    return replace(boundary, left_out=(*unselected(config, selection), *boundary.left_out))
