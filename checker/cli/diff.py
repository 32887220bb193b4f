"""`checker diff`: show changes without recording them."""

import contextlib
import sys
from collections.abc import Sequence
from pathlib import Path

import click

from checker import record, reports
from checker.cli.common import output
from checker.cli.common.options import (
    FILE,
    base_option,
    config_option,
    offline_option,
    output_option,
    selector,
)
from checker.cli.common.reporting import require_own_files, stopped_by
from checker.config.load import load
from checker.control.diff import breaking, ranking
from checker.control.diff.changes import changes_between
from checker.core.changes import Change
from checker.core.errors import UsageError
from checker.core.items import Key
from checker.core.report import ServerSummary
from checker.discovery.saved import read_catalogue
from checker.reports import json_report, terminal
from checker.reports.commands import pending as pending_text
from checker.reports.commands.diff import Differences, counts_text, render_markdown, render_summary
from checker.store.catalogue_items import items_of
from checker.survey.versions import reported_version, with_versions
from checker.system import files


@click.command("diff")
@click.argument("catalogues", nargs=-1, type=FILE, metavar="[OLD NEW]")
@config_option
@base_option
@offline_option
@selector("server")
@output_option("--json", "json_path", "the changes as JSON")
@output_option("--markdown", "markdown_path", "the changes as Markdown")
@click.option(
    "--fail-on",
    type=click.Choice(["any", "breaking"]),
    default="any",
    help="Exit with 1 for any change (the default), or only for one that can break callers.",
)
def command(
    catalogues: tuple[Path, ...],
    config_path: Path | None,
    base: str | None,
    offline: bool,
    servers: tuple[str, ...],
    json_path: Path | None,
    markdown_path: Path | None,
    fail_on: str,
) -> None:
    """Show the unrecorded changes, or compare two catalogue files.

    The exit code is 1 if there are changes of the kind that --fail-on names.
    """
    asked = {"json": json_path, "markdown": markdown_path}
    paths = {name: path for name, path in asked.items() if path}
    require_own_files(paths.values())
    try:
        with contextlib.redirect_stdout(
            sys.stderr if files.STDOUT in paths.values() else sys.stdout
        ):
            if catalogues:
                found, code = _compare_files(catalogues)
            else:
                found, code = _show_pending(config_path, base, offline, servers, fail_on)
    except Exception as cause:
        error = output.as_error(cause)
        for name, path in paths.items():
            files.write_output(path, reports.render(name, stopped_by(error)))
        raise error from None
    if json_path:
        files.write_output(json_path, json_report.render_changes(found))
    if markdown_path:
        files.write_output(markdown_path, render_markdown(found))
    fails = found.breaking if fail_on == "breaking" else found.changes
    raise click.exceptions.Exit(1 if fails else code)


def _compare_files(paths: Sequence[Path]) -> tuple[Differences, int]:
    if len(paths) != 2:
        raise UsageError("diff takes two catalogue files or none", fix="checker diff OLD NEW")
    name = paths[1].stem if paths[0].stem == paths[1].stem else "catalogue"
    old, new = map(read_catalogue, paths)
    changes = changes_between(items_of(name, old), items_of(name, new))
    was, now = reported_version(old.server_info), reported_version(new.server_info)
    server = ServerSummary(name, "read", {}, old_version=was, version=now)
    found = Differences(changes, ranking.groups(changes), [server], _breaking(changes))
    edits = terminal.render_groups(found.groups, output.colour(), whole=True)
    _show(found, edits or "No changes.")
    return found, 0


def _show_pending(
    config_path: Path | None,
    base: str | None,
    offline: bool,
    servers: tuple[str, ...],
    fail_on: str,
) -> tuple[Differences, int]:
    """The exit code is the one for the case that no change fails the command."""
    config = load(config_path)
    with output.progress() as progress:
        pending = record.prepare(config, progress, base=base, servers=servers, offline=offline)
    changes = [] if pending.is_empty else pending.comparison.pending
    summaries = [ServerSummary(name, "read", {}) for name in config.servers]
    found = Differences(
        changes,
        pending_text.grouped(pending, changes),
        with_versions(summaries, pending.comparison, pending.versions),
        _breaking(changes),
        [*pending_text.remarks(pending), *(problem.message for problem in pending.problems)],
        unread=sorted(pending.unread),
        is_inconclusive=bool(pending.problems),
    )
    if not (pending.problems and pending.is_empty):
        _show(found, pending_text.render_pending(pending, output.colour(), whole=True))
    for problem in pending.problems:
        output.show_problem(problem)
    if fail_on == "any" and not pending.is_empty:
        return found, 1
    return found, 3 if pending.problems else 0


def _breaking(changes: Sequence[Change]) -> dict[Key, list[str]]:
    return {change.key: reasons for change in changes if (reasons := breaking.reasons(change))}


def _show(found: Differences, edits: str) -> None:
    parts = [render_summary(found, output.colour()), edits]
    parts += [counts_text(found)] if found.changes else []
    output.show("\n\n".join(filter(None, parts)))
