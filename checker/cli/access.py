"""`checker access`: what each agent may call, and what runs with nobody asked."""

import contextlib
from pathlib import Path

import click

from checker import audit
from checker.cli.common import output
from checker.cli.common.options import config_option, output_option
from checker.cli.common.reporting import require_own_files
from checker.core.errors import UsageError
from checker.reports.commands import access
from checker.store.location import find
from checker.system import files


@click.command("access")
@config_option
@click.option("--unasked", is_flag=True, help="Show only what runs, or may run, with nobody asked.")
@output_option("--json", "json_path", "the table as JSON")
@output_option("--csv", "csv_path", "the table as CSV")
def command(
    config_path: Path | None, unasked: bool, json_path: Path | None, csv_path: Path | None
) -> None:
    """Show what each agent may call, why, and which record granted it.

    It reads the agents' files and the recorded catalogues, and starts nothing. With no config or no
    catalogue, it shows the rules themselves.
    """
    paths = [path for path in (json_path, csv_path) if path]
    require_own_files(paths)
    with contextlib.suppress(UsageError):
        config_path = config_path or find(Path.cwd())
    table = access.Table(audit.audit(audit.config_for(config_path)), unasked)
    if json_path:
        files.write_output(json_path, table.as_json())
    if csv_path:
        files.write_output(csv_path, table.as_csv())
    output.show(table.as_text(), err=files.STDOUT in paths)
