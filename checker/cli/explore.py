"""`checker explore`: the search for leaks that no case names."""

import secrets
import sys
from pathlib import Path

import click

from checker import explore
from checker.cli import INTERRUPTED
from checker.cli.common import output
from checker.cli.common.options import FILE, config_option, jobs_option, offline_option, selector
from checker.config.load import load
from checker.core.cases import Selection
from checker.core.exploration import ExploreOptions
from checker.core.text import visible
from checker.reports.commands.explore import render, saved_as
from checker.system import processes

_LINE_EVERY = 10


@click.command("explore")
@selector("host")
@selector("task")
@click.option(
    "--runs",
    type=click.IntRange(min=1),
    default=200,
    show_default=True,
    metavar="N",
    help="How many sequences to try on each host and task. Each takes one start of the host.",
)
@click.option(
    "--seed",
    type=int,
    metavar="N",
    help="Make the sequences of an earlier search. Default: random.",
)
@click.option(
    "--save",
    "folder",
    type=FILE,
    metavar="DIR",
    help="Write each leak to this folder as a case. `verify` runs those in cases/.",
)
@config_option
@offline_option
@jobs_option
def command(
    hosts: tuple[str, ...],
    tasks: tuple[str, ...],
    runs: int,
    seed: int | None,
    folder: Path | None,
    config_path: Path | None,
    offline: bool,
    jobs: int | None,
) -> None:
    """Search your hosts for a leak that no case names.

    Tries random sequences of what the cases are made of: a server's claims and faults, the routes
    of a call, and a model's mistakes. If a call that is not allowed gets through, it finds the
    shortest sequence that does so, and exits with 1. Finding nothing proves nothing more than that.
    """
    processes.require_support_for_cases()
    config = load(config_path)
    if folder:
        explore.require_writable(folder)
    seed = secrets.randbelow(1_000_000) if seed is None else seed
    options = ExploreOptions(Selection(hosts=hosts, tasks=tasks), runs, seed, jobs)
    output.show(f"Exploring with --seed {seed}.", err=True)
    with output.progress() as bar:
        progress = bar if sys.stderr.isatty() else _print_progress
        outcome = explore.explore(config, options, offline, progress)
    output.show(render(outcome, output.colour(), is_saving=folder is not None))
    for path in dict.fromkeys(explore.save(leak, folder) for leak in outcome.leaks if folder):
        output.show(saved_as(path, config))
    raise click.exceptions.Exit(INTERRUPTED if outcome.is_interrupted else outcome.exit_code)


def _print_progress(label: str, done: int, total: int) -> None:
    """A search takes minutes, so a log gets a line now and then in place of the bar."""
    if not total:
        output.show(visible(label), err=True)
    elif done and done % _LINE_EVERY == 0:
        output.show(visible(f"{label}: {done} of {total}"), err=True)
