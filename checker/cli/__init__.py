"""Arguments in, exit code out."""

import gc
import io
import sys
from importlib import import_module

import click

from checker import __version__
from checker.system import posix

COMMANDS = (
    "init",
    "verify",
    "record",
    "diff",
    "log",
    "observe",
    "cases",
    "explain",
    "schema",
    "action",
    "hook",
)
"""Each is the `command` of the module of that name, imported only when it is run."""

INTERRUPTED = 130


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"checker.cli.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> None:
        from checker.cli import output

        try:
            super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit, BrokenPipeError):
            raise
        except (KeyboardInterrupt, click.Abort):
            click.echo("\nInterrupted.", err=True)
            ctx.exit(INTERRUPTED)
        except Exception as cause:
            error = output.as_error(cause)
            output.show_error(error)
            ctx.exit(error.exit_code)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="checker")
def cli() -> None:
    """Check that MCP catalogue changes are on record, and that no server's text can grant a
    permission in your host.

    Exit codes: 0 pass, 1 a finding or a failed case, 2 usage or configuration, 3 inconclusive.
    """


def main() -> None:
    # Parsed catalogues are large and hold no cycles; collecting them often only costs time.
    gc.set_threshold(1_000_000)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    posix.interrupt_on_termination()
    posix.fit_threads_under_memory_cap()
    try:
        cli(prog_name="checker")
    finally:
        posix.ignore_interrupts()
        posix.reap_all()
        gc.freeze()
