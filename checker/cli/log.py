"""`checker log`: the history of the records."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import permutations
from pathlib import Path

import click

from checker import store
from checker.cli.common import output
from checker.cli.common.options import config_option, output_option
from checker.config.load import load
from checker.control.diff import renames
from checker.control.diff.changes import changes_between
from checker.control.store.earlier_values import values_of
from checker.control.store.history import read_ledger, with_commit
from checker.core.changes import Edit, Group, Step
from checker.core.items import Item, Key
from checker.reports import json_report
from checker.reports.commands.log import LogEntry, render_entry
from checker.reports.shared import change_rows
from checker.survey.selection import require_known
from checker.system import files
from checker.system.git.repository import Repository

Version = tuple[Key, str | None]
"""An item and its digest, or None where it does not exist."""
Values = Mapping[tuple[Key, str], Item]


@click.command("log")
@click.argument("server", required=False)
@click.argument("name", required=False)
@config_option
@output_option("--json", "json_path", "the records as JSON")
def command(
    server: str | None, name: str | None, config_path: Path | None, json_path: Path | None
) -> None:
    """Show who changed what, when and why, latest first.

    Give a SERVER to see only its changes. Add the NAME of a tool or other item to see only that,
    with the words that changed. A renamed server's history goes on under its earlier name.
    """
    entries = _entries(config_path, server, name)
    if json_path:
        files.write_output(json_path, json_report.render_log(entries))
    texts = (render_entry(one, output.colour(), whole=server is not None) for one in entries)
    output.show("\n\n".join(texts) or "There are no records.", err=json_path == files.STDOUT)


def _entries(config_path: Path | None, server: str | None, name: str | None) -> list[LogEntry]:
    config = load(config_path)
    ledger = read_ledger(config.folder)
    if server is not None:
        servers = {key.server for key in ledger.touched if key.server} | config.servers.keys()
        require_known("log", [server], sorted(servers))
    if name is not None:
        names = {key.name or key.kind for key in ledger.touched if key.server == server}
        require_known(f"log {server}", [name], sorted(names))
    repository = Repository.around(config.folder)
    commits = repository.adding_commits(store.CHANGES) if repository else {}

    records, known_as = [], {server}
    for record in reversed(ledger.records):
        known_as |= {old for old, new in renames.pairs(record.steps) if new in known_as}
        steps = {
            key: step
            for key, step in record.steps.items()
            if (server is None or key.server in known_as) and name in (None, key.name or key.kind)
        }
        if steps:
            records.append(replace(with_commit(record, commits), steps=steps))
    if name is None:
        return [LogEntry(record, {}) for record in records]
    wanted = {(k, d) for record in records for k, step in record.steps.items() for d in step if d}
    values = values_of(wanted, config.folder, repository)
    return [LogEntry(record, _edits_by_item(record.steps, values)) for record in records]


def _edits_by_item(steps: Mapping[Key, Step], values: Values) -> dict[Key, Sequence[Edit] | None]:
    """An item that moved to its server's new name is compared with itself under the old one."""
    edits = {
        key: _edits((key, step.before), (key, step.after), values) for key, step in steps.items()
    }
    for (old, gone), (new, come) in permutations(steps.items(), 2):
        if old._replace(server=new.server) == new and not gone.after and not come.before:
            edits |= {old: (), new: _edits((old, gone.before), (new, come.after), values)}
    return edits


def _edits(before: Version, after: Version, values: Values) -> Sequence[Edit] | None:
    if any((key, digest) not in values for key, digest in (before, after) if digest):
        return None
    old, new = (
        {after[0]: values[key, digest]} if digest else {} for key, digest in (before, after)
    )
    changes = tuple(changes_between(old, new))
    edits = tuple(edit for change in changes for edit in change.edits)
    return change_rows.edits_of(Group("", changes, edits), removed_too=True)
