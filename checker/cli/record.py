"""`checker record`: show the changes that no record covers, and record them."""

import contextlib
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from checker import record, store
from checker.cli.common import output
from checker.cli.common.options import FILE, base_option, config_option, selector
from checker.config.load import load
from checker.core.errors import UsageError
from checker.core.findings import Problem
from checker.core.text import count, visible
from checker.proposal import Proposal, Request, propose
from checker.reports.commands.pending import grant_needed, render_drift, render_pending
from checker.reports.shared import plain_text
from checker.survey.checkout import ignored_by_git
from checker.system import files, processes
from checker.system.git.program import identity
from checker.system.git.repository import Repository

_WAYS_OUT = """\
Nothing was recorded. If a server cannot be read from here, do one of these:
  Record what a run elsewhere saw, such as CI's: {command} --from REPORT.json
  Go on without its tools: {command} --grant {unread}
  Record only another server: {command} --server NAME"""


@click.command("record")
@config_option
@click.option("--why", required=True, metavar="TEXT", help="The reason for the changes.")
@click.option("--by", metavar="NAME", help="Who is making the record. Default: your git identity.")
@click.option("--ticket", metavar="ID", help="A ticket or issue to name in the record.")
@click.option("--grant", is_flag=True, help="Also accept changes that allow more or check less.")
@click.option(
    "--waive", is_flag=True, help="Add a waiver of 90 days for each finding that can have one."
)
@click.option("--renew", is_flag=True, help="Give each waiver that has lapsed 90 more days.")
@click.option(
    "--unread",
    multiple=True,
    metavar="NAME",
    help="Go on without this server's tools, and mark it so in the config. May be repeated.",
)
@click.option("--yes", "-y", is_flag=True, help="Do not ask for confirmation.")
@selector("server")
@base_option
@click.option(
    "--from",
    "report",
    type=FILE,
    metavar="REPORT.json",
    help="Record what an earlier `verify --json` run saw, without contacting any server.",
)
def command(
    config_path: Path | None,
    why: str,
    by: str | None,
    ticket: str | None,
    grant: bool,
    waive: bool,
    renew: bool,
    unread: tuple[str, ...],
    yes: bool,
    servers: tuple[str, ...],
    base: str | None,
    report: Path | None,
) -> None:
    """Show and record the pending changes, and update the baseline.

    Also edits the config: it imports the agents' files that are new, and drops the entries for
    what is gone.
    """
    if not why.strip(" \t\n."):
        raise UsageError("--why gives no reason", fix="Say in a few words why this changed.")
    config = load(config_path)
    author = author_of(by, config.folder)
    request = Request(why, base, servers, report, unread, waive, renew)
    with writing_in(config.folder):
        with output.progress() as progress:
            proposal = propose(config, request, progress)
        given = {"--base": base, "--config": config_path and config_path.as_posix()}
        flags = [f"{flag} {shlex.quote(value)}" for flag, value in given.items() if value]
        flags += ["--waive"] * waive + ["--renew"] * renew
        again = " ".join(['checker record --why "..."', *flags])
        if problems := proposal.needed.problems:
            code = _stopped_by(problems, again, unread)
        else:
            code = _confirm_and_write(proposal, author, why, ticket, grant, yes, again)
    raise click.exceptions.Exit(code)


@contextlib.contextmanager
def writing_in(folder: Path) -> Iterator[None]:
    """Lock the folder, so that a second writer waits and then sees what the first one wrote."""
    waiting = "Waiting for another `checker record` or `init` in this folder to finish."
    with processes.locked(folder, lambda: output.show(waiting, err=True)):
        yield
    for finding in ignored_by_git(folder, Repository.around(folder)):
        output.show(plain_text.of_finding(finding, output.colour()), err=True)


def author_of(by: str | None, folder: Path) -> str:
    if author := (by or identity(folder) or "").strip():
        return author
    raise UsageError(
        "a record must name its author, and git has no user name or email here",
        fix='Pass --by "Name <address>", or set user.name and user.email in git.',
    )


def _stopped_by(problems: Sequence[Problem], command: str, unread: Sequence[str]) -> int:
    for problem in problems:
        output.show_problem(problem)
    names = dict.fromkeys([*unread, *(problem.name for problem in problems)])
    flags = shlex.join(word for name in names for word in ("--unread", name))
    output.show(_WAYS_OUT.format(command=visible(command), unread=visible(flags)), err=True)
    return 3


def _confirm_and_write(
    proposal: Proposal, by: str, why: str, ticket: str | None, grant: bool, yes: bool, again: str
) -> int:
    """Show the changes, ask, and write the record. Return the exit code.

    `again` is the start of a `checker record` command with the same base and config.
    """
    pending = proposal.needed
    output.show(render_pending(pending, output.colour()))
    if pending.is_empty:
        return 0
    if pending.comparison.needs_grant and not grant:
        output.show_problem(grant_needed(pending))
        return 1
    if not yes and not output.confirm("Record this?"):
        output.show("Nothing was recorded.", err=True)
        return 1
    if proposal.whole and _takes_the_rest(proposal.whole, pending, grant, yes, again):
        pending = proposal.whole
    written = record.write(pending, by=by, why=why, ticket=ticket, grants=grant)
    folder = files.place_of(pending.config.folder / store.FOLDER).file
    config = f"{files.place_of(pending.config.path).file} and " * bool(pending.config_edits)
    if written is None:
        output.show(f"Fixed the files in {folder}/. No new record was needed.")
    else:
        what = count(len(written.steps), "item" if written.adopts else "change")
        done = f"Adopted {what} as found, unreviewed," if written.adopts else f"Recorded {what}"
        output.show(f"{done} in {folder}/changes/{written.id}.json")
    output.show(f"Commit {config}{folder}/.")
    if pending.comparison.history.base_is_damaged and not grant:
        output.show("`verify` stays inconclusive against this base until you record with --grant.")
    return 0


def _takes_the_rest(
    whole: record.PendingRecord, needed: record.PendingRecord, grant: bool, yes: bool, again: str
) -> bool:
    """Show the changes that the branch neither made nor needs. Only a person may add them."""
    servers = sorted(whole.drifted - needed.drifted)
    output.show(render_drift(whole, output.colour(), servers))
    lacks_grant = whole.comparison.needs_grant and not grant
    if not (yes or lacks_grant) and output.offer("Record these too, for the same reason?"):
        return True
    flags = ["--grant"] * lacks_grant + [word for name in servers for word in ("--server", name)]
    command = f"{again} {shlex.join(flags)}"
    output.show(visible(f"These are left out. To record them apart, run: {command}"))
    return False
