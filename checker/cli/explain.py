"""`checker explain`: what an id in a report means."""

from pathlib import Path

import click

from checker.cli.common import output
from checker.cli.common.optional_config import load_config_if_any
from checker.cli.common.options import config_option
from checker.reports.commands.explain import explain


@click.command("explain")
@click.argument("name", metavar="ID")
@config_option
def command(name: str, config_path: Path | None) -> None:
    """Explain a rule, notice, flag, case or cause, and how to fix it."""
    output.show(explain(name, load_config_if_any(config_path)))
