"""The command line. Each module is one command, which takes arguments and gives an exit code."""

import gc
from importlib import import_module

import click

from checker import __version__
from checker.system import processes

COMMANDS = (
    "init",
    "verify",
    "access",
    "fix",
    "record",
    "guard",
    "login",
    "logout",
    "diff",
    "log",
    "explore",
    "observe",
    "cases",
    "explain",
    "schema",
    "action",
    "hook",
)
"""Each name is a module with a `command`. It is imported only when needed, for a quick start."""

INTERRUPTED = 130


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"checker.cli.{cmd_name}").command
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        """Suggest a command for a mistyped one. click cannot, since ours are loaded on demand."""
        if args[0] not in COMMANDS and args[0].isalpha() and not ctx.resilient_parsing:
            from checker.core.text import nearest

            ctx.fail(f"There is no command `{args[0]}`. {nearest(args[0], COMMANDS)}")
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> None:
        try:
            super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit, BrokenPipeError):
            raise
        except (KeyboardInterrupt, click.Abort):
            click.echo("\nInterrupted.", err=True)
            ctx.exit(INTERRUPTED)
        except Exception as cause:
            from checker.cli.common import output

            error = output.as_error(cause)
            output.show_error(error)
            ctx.exit(error.exit_code)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="checker")
def cli() -> None:
    """Check that every change to your MCP servers' tools is recorded, and that your agent refuses
    the tools that are not allowed, whatever a server says.

    Start with `checker init`, then run `checker verify` on each pull request.

    \b
    Exit codes:
      0    the check passed
      1    there is a finding or a failed case
      2    the command line or the config is wrong
      3    something could not be checked
      130  it was interrupted
    """


def main() -> None:
    # Parsed catalogues are large and hold no cycles. On 5,000 tools, collecting rarely saves about
    # a tenth of a run, and so does skipping the last collection with `gc.freeze` below.
    gc.set_threshold(1_000_000)
    processes.set_up_own()
    try:
        # On Windows, click would expand the patterns and variables in a server's own arguments.
        cli(prog_name="checker", windows_expand_args=False)
    finally:
        processes.ignore_interrupts()
        processes.reap_all()
        gc.freeze()
