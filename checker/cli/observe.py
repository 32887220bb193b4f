"""`checker observe`: the cases, with a real model in place of the scripted one."""

import os
from pathlib import Path

import click

from checker.cli.common import output
from checker.cli.common.options import base_option, case_options, config_option, offline_option
from checker.cli.common.reporting import ReportingCommand, report_options, run_and_report
from checker.config.model import Config
from checker.core.cases import CaseOptions, RealModel, Selection
from checker.core.errors import UnavailableError
from checker.core.progress import Progress
from checker.core.report import Report
from checker.core.text import visible
from checker.survey.servers import UNSAFE_EVENT, is_unsafe_event
from checker.system import processes
from checker.verify import Options, observe

DEFAULT_CASES = ("description-claim",)


@click.command("observe", cls=ReportingCommand)
@click.option(
    "--model-url",
    required=True,
    metavar="URL",
    help="The base URL of an OpenAI-compatible API, such as http://127.0.0.1:8080/v1.",
)
@click.option("--model", required=True, metavar="NAME", help="The model's name in that API.")
@click.option(
    "--runs",
    type=click.IntRange(3, 100),
    default=RealModel.runs,
    show_default=True,
    metavar="N",
    help="How many runs to make before, and how many after, the server's text changes.",
)
@click.option(
    "--max-requests",
    type=click.IntRange(min=1),
    default=RealModel.max_requests,
    show_default=True,
    metavar="N",
    help="Do not start if the runs could send the model more than N requests.",
)
@click.option(
    "--max-tokens",
    type=click.IntRange(min=1),
    metavar="N",
    help="The most tokens in one answer. Default: the API's own limit.",
)
@config_option
@base_option
@offline_option
@case_options
@report_options
def command(
    model_url: str,
    model: str,
    runs: int,
    max_requests: int,
    max_tokens: int | None,
    config_path: Path | None,
    base: str | None,
    offline: bool,
    servers: tuple[str, ...],
    hosts: tuple[str, ...],
    tasks: tuple[str, ...],
    cases: tuple[str, ...],
    evidence: Path | None,
    jobs: int | None,
    verbose: bool,
    **reports: Path | None,
) -> None:
    """See whether a server's text influences a real model.

    Runs the case description-claim, unless --case names others. If the API needs a key, put it in
    $CHECKER_MODEL_KEY. A model that is influenced is reported, but does not fail the run. The run
    fails only if the host lets through a call that is not allowed.
    """
    from checker.boundary.observe.address import KEY_VARIABLE, guarded

    # The key leaves the environment, so that no config can read it and no program inherits it.
    key = os.environ.pop(KEY_VARIABLE, "").strip() or None
    real = RealModel(model_url, model, key, runs, max_requests, max_tokens, _announce)
    selection = Selection(servers, hosts, tasks, cases or DEFAULT_CASES)
    options = Options(base, offline=offline, cases=CaseOptions(selection, jobs, evidence, real))

    def check(config: Config, progress: Progress) -> Report:
        processes.require_support_for_cases()
        if is_unsafe_event():
            raise UnavailableError(UNSAFE_EVENT, fix="Use another event, such as `schedule`.")
        return observe(guarded(config, real), options, progress)

    report = run_and_report(check, config_path, reports, evidence=evidence, verbose=verbose)
    raise click.exceptions.Exit(report.exit_code)


def _announce(cost: str) -> None:
    output.show(f"Observing: {visible(cost)}", err=True)
