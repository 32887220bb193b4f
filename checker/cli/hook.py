"""The commit hook's entry point. See .pre-commit-hooks.yaml."""

import shlex
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import click

from checker import store
from checker.cli.common.options import base_option, config_option, policy_option
from checker.cli.common.reporting import run_and_report
from checker.config.model import Config
from checker.core.findings import Finding, notice
from checker.core.progress import Progress
from checker.core.report import Report
from checker.system.files import place_of
from checker.system.git.repository import Repository, in_ci
from checker.verify import Options, verify


@click.command("hook", hidden=True)
@config_option
@base_option
@policy_option
def command(config_path: Path | None, base: str | None, policies: tuple[Path, ...]) -> None:
    """Check before a commit that changes are recorded. Starts no server and runs no case."""
    # Hooks are also run in CI, on checkouts that cannot reach the event's base.
    options = Options(
        base=base or ("HEAD" if in_ci() else None),
        if_touched=True,
        offline=True,
        no_cases=True,
        policies=policies,
        config_flag=config_path.as_posix() if config_path else None,
    )

    def check(config: Config, progress: Progress) -> Report:
        report = verify(config, options, progress)
        return replace(report, findings=(*report.findings, *_unstaged(config.folder)))

    raise click.exceptions.Exit(run_and_report(check, config_path, {}, policies=policies).exit_code)


def _unstaged(folder: Path) -> Iterator[Finding]:
    """Warn of each record or baseline file that was checked but would not be committed."""
    repository = Repository.around(folder)
    if repository is None:
        return
    fix = f"git add {shlex.quote(place_of(folder / store.FOLDER).file)}"
    for part in (store.CHANGES, store.BASELINE):
        for name in repository.unstaged(folder / part):
            path = repository.root / name
            if store.is_stored(path.name):
                message = f"{path.name} is not staged, so it was checked but will not be committed"
                yield notice("unstaged-file", message, place_of(path), fix)
