"""`checker verify`: the check that a pull request has to pass."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import click

from checker.cli.common.options import (
    base_option,
    case_options,
    config_option,
    offline_option,
    policy_option,
)
from checker.cli.common.reporting import ReportingCommand, report_options, run_and_report
from checker.core.cases import CaseOptions, Selection
from checker.core.report import Report
from checker.verify import Options, verify


@click.command("verify", cls=ReportingCommand)
@config_option
@base_option
@policy_option
@click.option(
    "--if-touched",
    is_flag=True,
    help="Read only the servers, and test only the hosts, that the change touches.",
)
@offline_option
@click.option("--no-cases", is_flag=True, help="Only check that changes are recorded. Run no case.")
@click.option(
    "--require-complete",
    is_flag=True,
    help="Exit with 3 if anything that applies was not checked.",
)
@case_options
@report_options
def command(
    config_path: Path | None,
    base: str | None,
    policies: tuple[Path, ...],
    if_touched: bool,
    offline: bool,
    no_cases: bool,
    require_complete: bool,
    servers: tuple[str, ...],
    hosts: tuple[str, ...],
    tasks: tuple[str, ...],
    cases: tuple[str, ...],
    evidence: Path | None,
    jobs: int | None,
    verbose: bool,
    **reports: Path | None,
) -> None:
    """Check that changes are recorded, and test your hosts.

    Compares the servers' catalogues and the allowlists with the base, and fails on a change that
    no record covers. Then runs the cases, which test that each host refuses the tools that are not
    allowed, whatever a server says about them.

    With a policy, it also works where there is no checker.yaml. It then holds the agents' files to
    the policy, and starts nothing.
    """
    chosen = CaseOptions(Selection(servers, hosts, tasks, cases), jobs, evidence)
    options = Options(base, if_touched, offline, no_cases, chosen, require_complete, policies)
    raise click.exceptions.Exit(run(config_path, options, reports, verbose=verbose).exit_code)


def run(
    config_path: Path | None,
    options: Options,
    reports: Mapping[str, Path | None],
    *,
    verbose: bool = False,
) -> Report:
    """Verify, print the report, and write it in each format to its path."""
    config_flag = config_path.as_posix() if config_path else None
    options = replace(options, config_flag=config_flag, with_state=reports.get("json") is not None)
    return run_and_report(
        lambda config, progress: verify(config, options, progress),
        config_path,
        reports,
        policies=options.policies,
        evidence=options.cases.evidence,
        verbose=verbose,
    )
