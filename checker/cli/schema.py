"""The `checker schema` command."""

from pathlib import Path

import click

from checker.cli.common.options import config_option
from checker.config.schema import ConfigFile, json_schema
from checker.control.policy.schema import PolicyFile
from checker.formats import jsontext


@click.command("schema")
@config_option
@click.option("--policy", "of_policy", is_flag=True, help="Print that of a policy file instead.")
def command(config_path: Path | None, of_policy: bool) -> None:
    """Print the JSON Schema of checker.yaml, for editors."""
    schema = json_schema(PolicyFile if of_policy else ConfigFile)
    click.echo(jsontext.pretty(schema, sort_keys=False), nl=False)
