"""`checker fix`: edit the agents' settings so that the failed cases pass."""

from functools import partial
from pathlib import Path

import click

from checker import fix
from checker.cli.common import output
from checker.cli.common.options import config_option, selector
from checker.config.load import load
from checker.reports.commands.fix import GUARD_OFFER, render_outcome


@click.command("fix")
@config_option
@selector("host")
@click.option("--guard", is_flag=True, help="Where no setting helps, add `checker guard`.")
@click.option(
    "--ask-destructive",
    is_flag=True,
    help="Also make each tool that says it is destructive ask a person.",
)
@click.option("--dry-run", is_flag=True, help="Show the edits, and write nothing.")
@click.option("--yes", "-y", is_flag=True, help="Write the edits without asking.")
def command(
    config_path: Path | None,
    hosts: tuple[str, ...],
    guard: bool,
    ask_destructive: bool,
    dry_run: bool,
    yes: bool,
) -> None:
    """Edit your agents' settings so that the failed cases pass.

    Runs the cases, waived ones too, and tries edits on scratch copies of the agents' files. Shows
    the edits that worked, and asks before it writes them. It never allows more than before.
    """

    def accepts_guard() -> bool:
        if guard or yes or dry_run:
            return guard
        output.show(GUARD_OFFER)
        return output.confirm("Try the guard?")

    say = partial(output.show, err=True)
    outcome = fix.prepare(
        load(config_path), hosts, ask_destructive, output.progress, accepts_guard, say
    )
    output.show(render_outcome(outcome, output.colour()))
    written = bool(outcome.edits) and not dry_run and (yes or output.confirm("Write these edits?"))
    if written:
        fix.write(outcome)
        output.show('Wrote the edits. Now run: checker record --why "..."')
    elif outcome.edits:
        output.show("Nothing was written.")
    raise click.exceptions.Exit(outcome.exit_code(written))
