"""`checker fix`: edit the agents' settings to close failed cases and meet the policy."""

from functools import partial
from pathlib import Path

import click

from checker import fix
from checker.cli.common import output
from checker.cli.common.optional_config import load_or_stand_in
from checker.cli.common.options import config_option, policy_option, selector
from checker.config.load import load
from checker.reports.commands.fix import GUARD_OFFER, render_outcome


@click.command("fix")
@config_option
@policy_option
@click.option(
    "--pin",
    is_flag=True,
    help="Pin each unpinned npm or PyPI server to its present version. Alone, it runs no case.",
)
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
    policies: tuple[Path, ...],
    pin: bool,
    hosts: tuple[str, ...],
    guard: bool,
    ask_destructive: bool,
    dry_run: bool,
    yes: bool,
) -> None:
    """Edit your agents' settings so that the failed cases pass and the policy is met.

    Runs the cases, waived ones too, and tries edits on scratch copies of the agents' files. Shows
    the edits that worked, and asks before it writes them. It never allows more than before.

    With a policy or --pin, it also works where there is no checker.yaml.
    """

    def accepts_guard() -> bool:
        if guard or yes or dry_run:
            return guard
        output.show(GUARD_OFFER)
        return output.confirm("Try the guard?")

    config = load_or_stand_in(config_path) if policies or pin else load(config_path)
    config_flag = str(config_path) if config_path else None
    options = fix.FixOptions(hosts, ask_destructive, guard, pin, policies, config_flag)
    console = fix.Console(output.progress, accepts_guard, partial(output.show, err=True))
    outcome = fix.prepare(config, options, console)
    output.show(render_outcome(outcome, output.colour()))
    written = bool(outcome.edits) and not dry_run and (yes or output.confirm("Write these edits?"))
    if written:
        fix.write(outcome)
        then = "" if config.is_stand_in else ' Now run: checker record --why "..."'
        output.show(f"Wrote the edits.{then}")
    elif outcome.edits:
        output.show("Nothing was written.")
    raise click.exceptions.Exit(outcome.exit_code(written))
