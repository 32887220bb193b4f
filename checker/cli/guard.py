"""`checker guard`: stand between an agent and one server, and enforce the baseline."""

import sys
from pathlib import Path

import click

from checker.cli.common.options import FILE, config_option
from checker.core.errors import UsageError
from checker.guard import DEFAULT_ON_DRIFT, ON_DRIFT
from checker.guard.log import GuardLog
from checker.guard.pipes import serve
from checker.guard.recorded import read_recorded
from checker.store.location import find
from checker.system.files import place_of


@click.command("guard", context_settings={"allow_interspersed_args": False})
@click.option("--server", required=True, metavar="NAME", help="The server's name in the config.")
@click.option("--task", metavar="TASK", help="Also hide and refuse what this task does not allow.")
@click.option(
    "--on-drift",
    type=click.Choice(ON_DRIFT),
    default=DEFAULT_ON_DRIFT,
    show_default=True,
    help="Hide a tool that has changed, serve its recorded definition, or only log the change.",
)
@click.option(
    "--log",
    "log_path",
    type=FILE,
    metavar="FILE",
    help="Add each decision and each drift to this file, as JSON Lines.",
)
@config_option
@click.argument("words", metavar="-- COMMAND...", nargs=-1, required=True)
def command(
    server: str,
    task: str | None,
    on_drift: str,
    log_path: Path | None,
    config_path: Path | None,
    words: tuple[str, ...],
) -> None:
    """Run a stdio server, and show the agent only what is on record.

    Put this in the agent's file, in front of the server's own command. It does not cover remote
    servers, and it is no sandbox: an agent with a shell can go around it.
    """
    path = config_path or find(Path.cwd())
    if config_path and not config_path.is_file():
        fix = "Give --config the path from the folder in which the agent starts the server."
        raise UsageError("there is no such file", place=place_of(path), fix=fix)
    recorded = read_recorded(path.parent, server, task)
    sys.exit(serve(words, recorded, on_drift, GuardLog(server, log_path)))
