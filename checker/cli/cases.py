"""`checker cases`: the list of cases."""

from pathlib import Path

import click

from checker.boundary.cases.loading import load_cases
from checker.cli.common import output
from checker.cli.common.optional_config import load_config_if_any
from checker.cli.common.options import config_option
from checker.core.text import visible


@click.command("cases")
@config_option
def command(config_path: Path | None) -> None:
    """List the cases that test a host, including your own."""
    cases = load_cases(load_config_if_any(config_path)).values()
    width = max(len(case.id) for case in cases)
    for case in cases:
        source = f"  ({case.place.file})" if case.place else ""
        output.show(visible(f"{case.id:<{width}}  v{case.version}  {case.title}{source}"))
