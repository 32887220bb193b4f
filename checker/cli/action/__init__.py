"""The entry point of the Actions: `INPUT_*` variables in, step outputs out."""

import click


@click.command("action", hidden=True)
@click.argument("name", type=click.Choice(["check", "record"]), default="check")
def command(name: str) -> None:
    """Do what a GitHub Action does: `check` for action.yml, `record` for on-runner/record."""
    if name == "record":
        from checker.cli.action.record import run
    else:
        from checker.cli.action.check import run
    raise click.exceptions.Exit(run())
