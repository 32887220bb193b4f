"""Options that several commands take."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])

FILE = click.Path(path_type=Path)
"""click does not check the path, so that our own error names the fix and reports are written."""

config_option = click.option(
    "--config",
    "config_path",
    type=FILE,
    metavar="PATH",
    help="The config file. Default: checker.yaml in this folder or the nearest one above it.",
)


def _not_empty(_context: click.Context, _option: click.Parameter, ref: str | None) -> str | None:
    if ref is not None and not ref.strip():
        raise click.BadParameter("it is empty. If it comes from a variable, check that it is set.")
    return ref


base_option = click.option(
    "--base",
    metavar="REF",
    callback=_not_empty,
    help="Compare with the merge base of REF and HEAD. Default: the CI event's base, else HEAD.",
)


def with_policies_of_environment(given: Iterable[str]) -> tuple[Path, ...]:
    """Add the files that CHECKER_POLICY names. Each must hold, so a flag does not replace them."""
    listed = os.environ.get("CHECKER_POLICY", "").replace("\n", os.pathsep).split(os.pathsep)
    return tuple(map(Path, dict.fromkeys([*given, *filter(None, map(str.strip, listed))])))


policy_option = click.option(
    "--policy",
    "policies",
    multiple=True,
    metavar="FILE",
    callback=lambda context, option, names: with_policies_of_environment(
        _not_empty(context, option, name) or "" for name in names
    ),
    help="An organisation's policy to meet. It can be repeated, and CHECKER_POLICY adds more.",
)
offline_option = click.option(
    "--offline", is_flag=True, help="Contact no server. Use the recorded catalogues instead."
)
jobs_option = click.option(
    "--jobs",
    type=click.IntRange(min=1),
    metavar="N",
    help="How many runs to make at the same time. Default: based on the number of cores.",
)


def output_option(flag: str, name: str, what: str) -> Callable[[Command], Command]:
    """An option that names a file to write. `name` is the command's parameter for it."""
    text = f"Write {what} to FILE, or to standard output if it is -."
    return click.option(flag, name, type=FILE, metavar="FILE", help=text)


def selector(noun: str) -> Callable[[Command], Command]:
    return click.option(
        f"--{noun}",
        f"{noun}s",
        multiple=True,
        metavar="NAME",
        help=f"Use only this {noun}. Repeat the option to name several.",
    )


def case_options(command: Command) -> Command:
    """Add the options with which `verify` and `observe` select and run cases."""
    evidence = click.option(
        "--evidence",
        type=FILE,
        metavar="DIR",
        help="Write the evidence of every run, and a manifest of what was tested, to this folder.",
    )
    for option in reversed(
        [*map(selector, ("server", "host", "task", "case")), evidence, jobs_option]
    ):
        command = option(command)
    return command
