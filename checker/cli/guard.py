"""`checker guard`: stand between an agent and one server, and enforce the baseline."""

import os
import sys
from pathlib import Path

import click

from checker.cli.common.options import FILE, config_option
from checker.core.errors import UsageError
from checker.guard import DEFAULT_ON_DRIFT, ON_DRIFT, local, replies
from checker.guard.log import GuardLog
from checker.guard.recorded import read_recorded
from checker.protocol import framing
from checker.protocol.faults import guard_met
from checker.protocol.session import LISTING_VARIABLE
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
@click.option("--url", metavar="URL", help="The address of a remote server, in place of a command.")
@click.option(
    "--header",
    "headers",
    multiple=True,
    metavar="'NAME: ${VARIABLE}'",
    help="Send this header to --url. The guard fills in the variable. Repeat it for several.",
)
@config_option
@click.argument("words", metavar="[-- COMMAND...]", nargs=-1)
def command(
    server: str,
    task: str | None,
    on_drift: str,
    log_path: Path | None,
    url: str | None,
    headers: tuple[str, ...],
    config_path: Path | None,
    words: tuple[str, ...],
) -> None:
    """Stand in front of a server, and show the agent only what is on record.

    Put this in the agent's file, with the server's own command after `--` or its address as --url.
    It is no sandbox: an agent with a shell can go around it.
    """
    if (url is None) != bool(words) or (headers and url is None):
        raise UsageError(
            "the guard needs either --url or a command, and takes --header only with --url",
            fix="Write `checker guard --server NAME -- COMMAND...` for a server that it starts, "
            "or `checker guard --server NAME --url URL` for a remote one. Put each header in "
            "single quotes.",
        )
    # There may be no baseline yet, so this cannot wait for a request.
    if LISTING_VARIABLE in os.environ:
        click.echo(framing.encode(replies.to_checker(None)), nl=False)
        raise UsageError(replies.MET_BY_CHECKER.rstrip("."), fix=guard_met().fix)
    path = config_path or find(Path.cwd())
    if config_path and not config_path.is_file():
        fix = "Give --config the path from the folder in which the agent starts the server."
        raise UsageError("there is no such file", place=place_of(path), fix=fix)
    recorded = read_recorded(path.parent, server, task)
    if url is None:
        sys.exit(local.serve(words, recorded, on_drift, GuardLog(server, log_path)))
    from checker.guard.address import read_address  # The HTTP library is slow to import.
    from checker.guard.remote import RemoteServer

    address = read_address(server, url, headers)
    RemoteServer(address, recorded, on_drift, GuardLog(server, log_path)).serve()
