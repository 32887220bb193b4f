"""The Action's entry point: `INPUT_*` variables in, step outputs out. See action.yml."""

import json
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import get_args

import click

from checker.cli.common.reporting import publish, stopped_by
from checker.cli.verify import run
from checker.config.load import load
from checker.core.cases import CaseOptions, Outcome, Selection
from checker.core.errors import CheckerError, UsageError
from checker.core.report import Report
from checker.reports import FORMATS
from checker.verify import Options

_CASE_OUTPUTS = {"pass": "cases-passed", "fail": "cases-failed"}


@click.command("action", hidden=True)
def command() -> None:
    """Run `verify` as the GitHub Action does."""
    config_path = _path("config")
    given = {name: path for name in (*FORMATS, "evidence") if (path := _path(name))}
    paths = {name: path for name, path in given.items() if _is_in_workspace(path)}
    reports = {name: path for name, path in paths.items() if name in FORMATS}
    try:
        if outside := [name for name in given if name not in paths]:
            raise UsageError(
                f"the input `{outside[0]}` leads out of the workspace, so its files would be lost",
                fix="Give a path inside the workspace, with no symbolic link in it.",
            )
        options = _options(paths.get("evidence"))
    except UsageError as error:
        report = publish(stopped_by(error), reports)
    else:
        report = run(config_path, options, reports)
    _set_outputs(
        {**_counts(report), **_server_and_host_names(config_path), **_written_paths(paths)}
    )
    raise click.exceptions.Exit(report.exit_code)


def _options(evidence: Path | None) -> Options:
    touched = _choice("if-touched", ("auto", "true", "false"))
    on_pull_request = os.environ.get("GITHUB_EVENT_NAME", "").startswith("pull_request")
    selection = Selection(*map(_lines, ("server", "host", "task", "case")))
    return Options(
        base=_input("base") or None,
        if_touched=on_pull_request if touched == "auto" else touched == "true",
        offline=_switch("offline"),
        no_cases=_switch("no-cases"),
        cases=CaseOptions(selection, _jobs(), evidence),
        require_complete=_switch("require-complete"),
    )


def _input(name: str) -> str:
    """Return an input's value. GitHub keeps the hyphens in the variable's name."""
    return os.environ.get(f"INPUT_{name.upper()}", "").strip()


def _path(name: str) -> Path | None:
    return Path(text) if (text := _input(name)) else None


def _lines(name: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, _input(name).splitlines())))


def _choice(name: str, choices: Sequence[str]) -> str:
    """Return an input that must be one of `choices`. The first is the default."""
    value = _input(name).lower() or choices[0]
    if value not in choices:
        raise _bad_input(name, f"Choose from: {', '.join(choices)}.")
    return value


def _switch(name: str) -> bool:
    return _choice(name, ("false", "true")) == "true"


def _jobs() -> int | None:
    text = _input("jobs")
    if text and not (text.isdecimal() and int(text)):
        raise _bad_input("jobs", "Give a whole number from 1 up, or leave it out.")
    return int(text) if text else None


def _bad_input(name: str, fix: str) -> UsageError:
    return UsageError(f"the input `{name}` cannot be `{_input(name)}`", fix=fix)


def _is_in_workspace(path: Path) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(Path.cwd())


def _counts(report: Report) -> dict[str, object]:
    cases = Counter(case.outcome for case in report.boundary.cases)
    return {
        "outcome": report.outcome,
        "exit-code": report.exit_code,
        "complete": json.dumps(report.complete),
        "changes": len(report.changes),
        "unrecorded": sum(not change.recorded for change in report.changes),
        "findings": len(report.of_level("error")),
        **{_CASE_OUTPUTS.get(one, f"cases-{one}"): cases[one] for one in get_args(Outcome)},
    }


def _server_and_host_names(config_path: Path | None) -> dict[str, str]:
    """List the config's servers and hosts. The report would name only the hosts that ran."""
    try:
        config = load(config_path)
    except CheckerError:
        return {"servers": "[]", "hosts": "[]"}
    hosts = [*config.hosts] or ["reference"]
    return {"servers": json.dumps([*config.servers]), "hosts": json.dumps(hosts)}


def _written_paths(paths: Mapping[str, Path]) -> dict[str, str]:
    """Return the written paths relative to the workspace, which later steps mount elsewhere."""
    is_written = {**dict.fromkeys(FORMATS, os.path.isfile), "evidence": os.path.isdir}
    return {
        name: os.path.relpath(paths[name]) if name in paths and exists(paths[name]) else ""
        for name, exists in is_written.items()
    }


def _set_outputs(outputs: Mapping[str, object]) -> None:
    if target := os.environ.get("GITHUB_OUTPUT"):
        end = os.urandom(16).hex()
        with Path(target).open("a", encoding="utf-8", errors="backslashreplace") as file:
            file.writelines(f"{name}<<{end}\n{value}\n{end}\n" for name, value in outputs.items())
