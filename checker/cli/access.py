"""`checker access`: what each agent may call, and what runs with nobody asked."""

import os
from collections.abc import Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

import click

from checker.audit.folders import Question, audit_folder
from checker.audit.result import Audit
from checker.cli.common import output
from checker.cli.common.options import config_option, output_option, policy_option
from checker.cli.common.reporting import require_own_files
from checker.core.errors import UsageError
from checker.core.findings import Problem
from checker.reports.commands import access
from checker.survey.policy import read_policies
from checker.system import files, processes
from checker.system.git import past
from checker.system.native import folders as native_folders


@click.command("access")
@click.argument(
    "folders", nargs=-1, type=click.Path(path_type=Path, readable=False), metavar="[FOLDER]..."
)
@config_option
@policy_option
@click.option(
    "--at",
    metavar="DATE|REF",
    help="Answer from git: for the commit REF, or for the one that this branch was at when DATE "
    "(YYYY-MM-DD, in UTC) ended.",
)
@click.option(
    "--user",
    is_flag=True,
    help="Add your own agent files: those in your home folder, and those that git ignores.",
)
@click.option("--unasked", is_flag=True, help="Show only what runs, or may run, with nobody asked.")
@output_option("--json", "json_path", "the table as JSON")
@output_option("--csv", "csv_path", "the table as CSV")
def command(
    folders: tuple[Path, ...],
    config_path: Path | None,
    policies: tuple[Path, ...],
    at: str | None,
    user: bool,
    unasked: bool,
    json_path: Path | None,
    csv_path: Path | None,
) -> None:
    """Show what each agent may call, why, and which record granted it.

    It reads the agents' files and the recorded catalogues, and starts nothing. With no config or no
    catalogue, it shows the rules themselves. Give FOLDERs to see those repositories in one table.
    With a policy, it also shows what breaks that.
    """
    paths = [path for path in (json_path, csv_path) if path]
    require_own_files(paths)
    if user and at is not None:
        message = "--user cannot go with --at, since git has no history of your own files"
        raise UsageError(message, fix="Leave out one of the two.")
    if folders and config_path:
        message = "--config cannot go with a FOLDER, since each is read with its own config"
        raise UsageError(message, fix="Leave out one of the two.")
    folders = tuple(path for folder in folders for path in native_folders.expand(folder))
    moment = None if at is None else past.moment(at)
    question = Question(moment, user, read_policies(policies), bool(folders))
    audits = (
        _audit_each(folders, question) if folders else [audit_folder(Path(), config_path, question)]
    )
    table = access.Table(audits, unasked, by_repository=bool(folders))
    if json_path:
        files.write_output(json_path, table.as_json())
    if csv_path:
        files.write_output(csv_path, table.as_csv())
    output.show(table.as_text(), err=files.STDOUT in paths)
    errors = [(audit.repository, audit.error) for audit in audits if audit.error]
    for name, error in errors:
        problem = Problem.of(error, "config")
        output.show_problem(
            replace(problem, message=f"{name}: {error.message}") if folders else problem
        )
    if errors:
        raise click.exceptions.Exit(min(error.exit_code for _, error in errors))


def _audit_each(folders: Sequence[Path], question: Question) -> list[Audit]:
    """Return one answer for each repository, in the order of the folders."""
    audits: dict[str, Audit] = {}
    work = partial(_audit_or_error, question=question)
    with past.by_folder_alone(), output.progress() as progress, ExitStack() as stack:
        results: Iterable[Audit] = map(work, folders)
        # Copying a commit's files takes most of the time.
        if question.at is not None and len(folders) > 1:
            pool = ProcessPoolExecutor(initializer=processes.ignore_interrupts)
            stack.callback(pool.shutdown, cancel_futures=True)
            results = pool.map(work, folders)
        for done, audit in enumerate(results, 1):
            progress("Reading repositories", done, len(folders))
            audits.setdefault(os.path.realpath(audit.repository), audit)
    return list(audits.values())


def _audit_or_error(folder: Path, question: Question) -> Audit:
    """Return a folder's answer. Whatever goes wrong, it does not stop the other folders."""
    try:
        return audit_folder(folder, None, question)
    except Exception as cause:
        return Audit(repository=folder.as_posix(), error=output.as_error(cause))
