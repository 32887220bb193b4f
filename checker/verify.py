"""The job of `checker verify`: read the state, check the rules, run the cases, apply waivers."""

import shlex
from dataclasses import dataclass, field, replace

from checker.agents.table import adapter_of
from checker.config.model import Config
from checker.control import rules
from checker.control.rules.context import RuleContext
from checker.control.rules.waivers import Waivers
from checker.core.cases import Boundary, CaseOptions, CaseResult, Selection
from checker.core.findings import LeftOut, Problem
from checker.core.progress import Progress, silent
from checker.core.report import Report
from checker.survey.checkout import Checkout, ignored_by_git
from checker.survey.gather import Survey, take_survey
from checker.survey.report import report_of, state_for_record, with_change_control
from checker.survey.selection import check_selectors, unselected
from checker.survey.servers import UNSAFE_EVENT, UNSAFE_EVENT_FIX, is_unsafe_event
from checker.survey.subject import subject_of

_UNTOUCHED = "--if-touched, and no relevant file differs from the base commit"


@dataclass(frozen=True)
class Options:
    base: str | None = None
    if_touched: bool = False
    offline: bool = False
    no_cases: bool = False
    cases: CaseOptions = field(default_factory=CaseOptions)
    require_complete: bool = False
    config_flag: str | None = None
    """`--config` as it was given, for the commands that findings print."""
    with_state: bool = False
    """Whether to add the state that `record --from` needs. Only the JSON report has it."""


def verify(config: Config, options: Options, progress: Progress = silent) -> Report:
    selection = options.cases.selection
    check_selectors(config, selection)
    checkout = Checkout.of(config, options.base)
    untouched = _UNTOUCHED if options.if_touched and checkout.is_untouched(config) else ""
    survey = _survey(config, checkout, options, progress, untouched)

    record_flags = checkout.record_flags(options.config_flag)
    context = RuleContext(
        survey.config, survey.comparison, record_flags, checkout.repository, checkout.base
    )
    found = [*rules.findings(context), *ignored_by_git(config.folder, checkout.repository)]

    if no_cases := "--no-cases" if options.no_cases else untouched:
        boundary = Boundary(left_out=(LeftOut("case", "", no_cases),))
    else:
        boundary = run_cases_on(survey, options.cases, progress)

    waivers = Waivers(config.waivers)
    boundary = waivers.over_cases(boundary)
    cases = (_pointing_to_fix(case, config, options.config_flag) for case in boundary.cases)
    boundary = replace(boundary, cases=tuple(cases))
    found = [*map(waivers.over_finding, (*found, *boundary.findings)), *waivers.expired()]
    found += waivers.expiring()
    ran_all = selection == Selection() and not no_cases
    found += waivers.unused(rules=not survey.unread, cases=boundary.cases if ran_all else ())
    report = with_change_control(report_of(survey, boundary, found), survey, context)
    state = state_for_record(survey) if options.with_state else None
    return replace(report, state=state, requires_complete=options.require_complete)


def observe(config: Config, options: Options, progress: Progress = silent) -> Report:
    """Run the cases with a real model, and skip change control."""
    check_selectors(config, options.cases.selection)
    survey = _survey(config, Checkout.of(config, options.base), options, progress)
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


def _survey(
    config: Config, checkout: Checkout, options: Options, progress: Progress, untouched: str = ""
) -> Survey:
    reason = "--offline" if options.offline else untouched
    servers = options.cases.selection.servers
    survey = take_survey(config, checkout, progress, selected=servers, not_contacting=reason)
    return survey.excusing_new_servers()


def run_cases_on(survey: Survey, options: CaseOptions, progress: Progress) -> Boundary:
    # Imported here so that a run with --no-cases does not wait for it to load.
    from checker.boundary.runner import run_cases

    config = survey.config
    if config.hosts and is_unsafe_event():
        refusal = Problem("host", "", f"no host was run: {UNSAFE_EVENT}", fix=UNSAFE_EVENT_FIX)
        return Boundary(problems=(refusal,))
    boundary = run_cases(config, subject_of(survey), options, progress)
    return replace(boundary, left_out=(*unselected(config, options.selection), *boundary.left_out))
