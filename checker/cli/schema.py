"""The `checker schema` command."""

from pathlib import Path

import click

from checker.cli.common.options import config_option
from checker.config.schema import json_schema
from checker.formats import jsontext


@click.command("schema")
@config_option
def command(config_path: Path | None) -> None:
    """Print the JSON Schema of checker.yaml, for editors."""
    click.echo(jsontext.pretty(json_schema(), sort_keys=False), nl=False)
