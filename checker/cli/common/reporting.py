"""Running a check and getting its reports out, however the run ends."""

import os
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path

import click

from checker import reports
from checker.cli.common import earlier, output
from checker.cli.common.optional_config import load_for_policies
from checker.cli.common.options import Command, output_option
from checker.config.model import Config
from checker.core.errors import CheckerError, UsageError
from checker.core.findings import Problem
from checker.core.progress import Progress
from checker.core.report import Report
from checker.reports import annotations, terminal
from checker.system import files


def report_options(command: Command) -> Command:
    """Add `--verbose`, and an option for each report format."""
    for name, report_format in reversed(reports.FORMATS.items()):
        command = output_option(f"--{name}", name, f"a report in {report_format.title}")(command)
    verbose = click.option(
        "--verbose",
        "-v",
        is_flag=True,
        help="Also print the steps of the runs, the notes, and what a pass does not prove.",
    )
    return verbose(command)


class ReportingCommand(click.Command):
    """A command that writes the requested reports even when its command line is wrong."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        words = [part for word in args for part in _split_option(word)]
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            paths = {
                flag[2:]: Path(value)
                for flag, value in pairwise(words)
                if flag[:2] == "--" and flag[2:] in reports.FORMATS and not value.startswith("-")
            }
            _write(Report(error=Problem("config", "", error.format_message())), paths)
            raise


def run_and_report(
    check: Callable[[Config, Progress], Report],
    config_path: Path | None,
    report_paths: Mapping[str, Path | None],
    *,
    policies: Sequence[Path] = (),
    evidence: Path | None = None,
    verbose: bool = False,
) -> Report:
    """Load the config, remove an earlier run's files, run the check, and publish its report."""
    started, clock = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"), time.monotonic()
    paths = {name: path for name, path in report_paths.items() if path is not None}
    try:
        require_own_files(paths.values())
        config = load_for_policies(config_path, policies)
        earlier.remove_reports(paths.values(), config)
        if evidence:
            earlier.remove_evidence(evidence)
        with output.progress() as progress:
            report = check(config, progress)
    except KeyboardInterrupt:
        _write(Report(problems=(Problem("config", "", "the run was interrupted"),)), paths)
        raise
    except Exception as cause:
        report = stopped_by(output.as_error(cause))
    report = replace(report, started=started, seconds=time.monotonic() - clock)
    return publish(report, paths, verbose=verbose)


def require_own_files(paths: Collection[Path]) -> None:
    if len({os.path.realpath(path) for path in paths}) < len(paths):
        raise UsageError("two reports have the same path", fix="Give each its own file.")


def publish(report: Report, paths: Mapping[str, Path], *, verbose: bool = False) -> Report:
    """Write and print the report. The one returned has an error if a file could not be written."""
    report = _write(report, paths)
    to_stderr = report.error is not None or files.STDOUT in paths.values()
    output.show(terminal.render(report, output.colour(), verbose), err=to_stderr)
    if os.environ.get("GITHUB_ACTIONS") == "true":
        _tell_github(report)
    return report


def stopped_by(error: CheckerError) -> Report:
    """Return the report of a run that this error ended."""
    problem = Problem.of(error, "config")
    return Report(error=problem) if isinstance(error, UsageError) else Report(problems=(problem,))


def _write(report: Report, paths: Mapping[str, Path]) -> Report:
    """Write each report. If one cannot be written, the others are written again to say so."""
    for name, path in paths.items():
        try:
            files.write_output(path, reports.render(name, report))
        except UsageError as error:
            failed = replace(report, error=report.error or Problem.of(error, "config"))
            return _write(failed, {other: at for other, at in paths.items() if other != name})
    return report


def _tell_github(report: Report) -> None:
    # Imported here, so that a run outside GitHub does not wait for them.
    from checker.cli.common import job_summary
    from checker.reports import markdown

    output.show(annotations.render(report))
    job_summary.append(markdown.render(report, job_summary.record_page(report)))


def _split_option(word: str) -> list[str]:
    return word.split("=", 1) if word.startswith("--") else [word]
