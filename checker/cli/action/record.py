"""The Action that records a report on a branch and pushes it. See on-runner/record/action.yml.

Its job can write to the repository, so it runs nothing that the branch holds. The report comes
from a job that did. It is only data for `checker record --from`, and does not choose the base.
"""

import os
import subprocess
import sys
from pathlib import Path
from urllib.parse import quote

from checker import store
from checker.cli.action import step
from checker.cli.action.branch import Author, Branch, without_runner_settings
from checker.cli.common import job_summary, output
from checker.core.errors import CheckerError, UsageError
from checker.core.findings import Problem
from checker.reports.shared import plain_text
from checker.reports.shared.escaping import safe_line
from checker.reports.shared.markdown_text import SHARE_BYTES, block, code, paragraphs
from checker.store.location import CONFIG_NAME

_REQUIRED = ("branch", "commit", "reason", "report", "default-branch")
_NEEDS_GRANT = "To allow this, start the workflow again with `grant` ticked."


def run() -> int:
    try:
        return _record_and_push()
    except CheckerError as error:
        output.show_error(error)
        _sum_up("Not recorded", block(plain_text.of_problem(Problem.of(error, "config"), "error")))
        return error.exit_code


def _record_and_push() -> int:
    for name in _REQUIRED:
        if not step.text(name):
            raise UsageError(f"the input `{name}` is empty", fix="Give it a value.")
    author, config = _maintainer(), step.path("config") or Path(CONFIG_NAME)
    with without_runner_settings():
        branch = Branch.check_out(*map(step.text, ("branch", "commit", "default-branch")))
        if Path(os.path.realpath(config)) != Path.cwd() / config:
            raise UsageError(
                f"the path {config} has a symbolic link or `..`, so it may lead to any file",
                fix="Run `checker record` in a checkout of the branch instead.",
            )
        exit_code, printed = _run_record(config, branch.base, author)
        if exit_code:
            _sum_up("Not recorded", _NEEDS_GRANT if exit_code == 1 else "", printed)
            return exit_code
        commit = branch.commit_only([config, config.parent / store.FOLDER], author)
    if commit is None:
        advice = "If its pull request is still red, bring the branch up to date with its base."
        _sum_up("Nothing to record", advice if branch.is_behind else "", printed)
        return 0
    target = branch.push(commit)
    output.show(safe_line(f"Pushed {commit[:12]} to {target}."))
    step.set_outputs({"branch": target, "commit": commit})
    if target == branch.name:
        next_step = "GitHub may hold the pull request's checks until you approve them."
    else:
        page = f"{job_summary.repository_url()}/compare/{quote(target)}?expand=1"
        next_step = f"[Open a pull request]({page}) to merge it."
    _sum_up("Recorded", f"Pushed {commit} to {code(target)}. {next_step}", printed)
    return 0


def _maintainer() -> Author:
    """Return who started this run. For a re-run, that is who asked for the re-run."""
    first = os.environ.get("GITHUB_ACTOR")
    if not (login := os.environ.get("GITHUB_TRIGGERING_ACTOR") or first):
        raise UsageError("the runner does not say who started this run", fix="Set GITHUB_ACTOR.")
    number = os.environ.get("GITHUB_ACTOR_ID") if login == first else None
    mailbox = f"{number}+{login}" if number else login
    return Author(login, f"{mailbox}@users.noreply.github.com")


def _run_record(config: Path, base: str, author: Author) -> tuple[int, str]:
    """Run `checker record`. Return its exit code, and what it printed as Markdown."""
    values = {
        "config": config,
        "from": step.text("report"),
        "base": base,
        "why": step.text("reason"),
        "by": f"{author.name} <{author.email}>",
    }
    flags = [f"--{name}={value}" for name, value in values.items()]
    flags += ["--grant"] * step.switch("grant")
    # -I keeps the checkout off the import path.
    done = subprocess.run(
        [sys.executable, "-I", "-m", "checker", "record", "--yes", *flags],
        env={**os.environ, "NO_COLOR": "1"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    printed = "\n".join(map(safe_line, done.stdout.decode(errors="replace").splitlines()))
    output.show(printed)
    return done.returncode, block(printed, 25 * SHARE_BYTES)


def _sum_up(title: str, *parts: str) -> None:
    job_summary.append(paragraphs(f"## checker: {title}", *parts) + "\n")
