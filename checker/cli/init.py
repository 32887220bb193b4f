"""The `checker init` command. The work is done in `checker.setup`."""

import os
from pathlib import Path

import click

from checker.cli.common import output
from checker.cli.common.options import FILE, base_option, policy_option
from checker.cli.record import author_of, writing_in
from checker.core.text import count, visible
from checker.reports import terminal
from checker.setup.init import Console, InitOptions, initialise
from checker.store.location import CONFIG_NAME


@click.command("init")
@click.option(
    "--config",
    "config_path",
    type=FILE,
    metavar="PATH",
    help="Where to write the config. Default: checker.yaml in this folder.",
)
@click.option(
    "--yes", "-y", is_flag=True, help="Start the servers without asking, and do not sign in."
)
@click.option(
    "--github",
    "for_github",
    is_flag=True,
    help="Also write the GitHub workflows and CODEOWNERS lines.",
)
@click.option(
    "--action",
    metavar="OWNER/REPO@REF",
    help="The Action that the workflows of --github use. Default: a placeholder to replace.",
)
@click.option(
    "--by",
    metavar="NAME",
    help="Who adopts the baseline and authorizes the tests. Default: your git identity.",
)
@click.option(
    "--code-owner",
    metavar="@TEAM",
    help="Who must approve records in CODEOWNERS. Default: the address in --by.",
)
@click.option(
    "--grant",
    is_flag=True,
    help="Allow the permissions found. Needed if the repository already has records.",
)
@click.option("--no-cases", is_flag=True, help="Do not run the cases on the agents.")
@base_option
@policy_option
def command(
    config_path: Path | None,
    yes: bool,
    for_github: bool,
    action: str | None,
    by: str | None,
    code_owner: str | None,
    grant: bool,
    no_cases: bool,
    base: str | None,
    policies: tuple[Path, ...],
) -> None:
    """Find your MCP settings, and write checker.yaml and a baseline."""
    path = Path(os.path.abspath(config_path or CONFIG_NAME))  # noqa: PTH100
    console = Console(
        say=lambda line: output.show(visible(line) + "\n"),
        confirm=lambda question: yes or output.confirm(question),
        offer=None if yes else output.offer,
        progress=output.progress,
        author=lambda: author_of(by, path.parent),
        writing=lambda: writing_in(path.parent),
    )
    options = InitOptions(path, for_github, action, code_owner, grant, base, no_cases, policies)
    if violations := initialise(options, console):
        output.show(terminal.render_findings(violations, output.colour()))
        output.show(
            f"`checker verify` fails until the policy is met: {count(len(violations), 'finding')}."
        )
        raise click.exceptions.Exit(1)
