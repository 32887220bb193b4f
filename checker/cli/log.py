"""`checker log`: the history of the records."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import date
from itertools import permutations
from pathlib import Path

import click

from checker.cli.common import output
from checker.cli.common.options import config_option, output_option
from checker.config.load import load
from checker.config.model import Config
from checker.control.diff import renames
from checker.control.diff.changes import changes_between
from checker.control.store.earlier_values import values_of
from checker.control.store.history import read_ledger, records_at, with_commits
from checker.core.changes import Edit, Group, Record, Step
from checker.core.items import Item, Key
from checker.reports import json_report
from checker.reports.commands.log import LogEntry, render_entry
from checker.reports.shared import change_rows
from checker.survey.selection import require_known
from checker.system import files
from checker.system.git import past
from checker.system.git.repository import Repository

Version = tuple[Key, str | None]
"""An item and its digest, or None where it does not exist."""
Values = Mapping[tuple[Key, str], Item]


@click.command("log")
@click.argument("server", required=False)
@click.argument("name", required=False)
@config_option
@click.option(
    "--since",
    metavar="DATE|REF",
    help="Show only the records that reached this branch on or after DATE (YYYY-MM-DD, in UTC), "
    "or that the commit REF does not have.",
)
@click.option(
    "--grants",
    is_flag=True,
    help="Show only the records that grant access. That includes the adopting record, since it "
    "accepted all that the agents could run at the time.",
)
@output_option("--json", "json_path", "the records as JSON")
def command(
    server: str | None,
    name: str | None,
    config_path: Path | None,
    since: str | None,
    grants: bool,
    json_path: Path | None,
) -> None:
    """Show who changed what, when and why, latest first.

    Give a SERVER to see only its changes. Add the NAME of a tool or other item to see only that,
    with the words that changed. A renamed server's history goes on under its earlier name.
    """
    entries = _entries(load(config_path), server, name, since, grants)
    if json_path:
        files.write_output(json_path, json_report.render_log(entries))
    texts = (render_entry(one, output.colour(), whole=server is not None) for one in entries)
    nothing = "No record matches." if server or since or grants else "There are no records."
    output.show("\n\n".join(texts) or nothing, err=json_path == files.STDOUT)


def _entries(
    config: Config, server: str | None, name: str | None, since: str | None, only_grants: bool
) -> list[LogEntry]:
    ledger = read_ledger(config.folder)
    if server is not None:
        servers = {key.server for key in ledger.touched if key.server} | config.servers.keys()
        require_known("log", [server], sorted(servers))
    if name is not None:
        names = {key.name or key.kind for key in ledger.touched if key.server == server}
        require_known(f"log {server}", [name], sorted(names))
    repository = Repository.around(config.folder)
    every = with_commits(ledger.records, repository).values()
    earlier = set() if since is None else _ids_before(past.moment(since), every, repository)

    records, known_as = [], {server}
    for record in reversed(every):
        known_as |= {old for old, new in renames.pairs(record.steps) if new in known_as}
        steps = {
            key: step
            for key, step in record.steps.items()
            if (server is None or key.server in known_as) and name in (None, key.name or key.kind)
        }
        if steps and record.id not in earlier and (record.gives_access or not only_grants):
            records.append(replace(record, steps=steps))
    if name is None:
        return [LogEntry(record, {}) for record in records]
    wanted = {(k, d) for record in records for k, step in record.steps.items() for d in step if d}
    values = values_of(wanted, config.folder, repository)
    return [LogEntry(record, _edits_by_item(record.steps, values)) for record in records]


def _ids_before(
    moment: date | str, records: Collection[Record], repository: Repository | None
) -> set[str]:
    """Return the ids of the records that a ref has, or that the branch had before a day.

    A record may be merged long after it is written, so its own date counts only outside git.
    """
    if isinstance(moment, str):
        repository = past.require(repository)
        return records_at(repository, past.named_commit(repository, moment))
    commit = repository and past.last_commit(repository, lambda day: day < moment)
    uncommitted = (record for record in records if record.no_commit in ("uncommitted", "no-git"))
    written = {record.id for record in uncommitted if record.when < moment.isoformat()}
    return written | (records_at(repository, commit) if repository and commit else set())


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
