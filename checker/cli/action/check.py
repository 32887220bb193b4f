"""The Action that checks. See action.yml."""

import json
import os
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import get_args

from checker.cli import verify
from checker.cli.action import step
from checker.cli.common import output
from checker.cli.common.optional_config import load_for_policies
from checker.cli.common.options import with_policies_of_environment
from checker.cli.common.reporting import publish, stopped_by
from checker.config.load import load
from checker.core.cases import CaseOptions, Outcome, Selection
from checker.core.errors import CheckerError, UsageError
from checker.core.report import Report
from checker.reports import FORMATS
from checker.reports.shared.escaping import safe_line
from checker.system.paths import relative_path
from checker.verify import Options, plan

_MODES = ("verify", "plan", "read")
_CASE_OUTPUTS = {"pass": "cases-passed", "fail": "cases-failed"}


def run() -> int:
    config_path = step.path("config")
    if step.text("mode").lower() == "plan":
        step.set_outputs(_plan(config_path))
        return 0
    given = {name: path for name in (*FORMATS, "evidence") if (path := step.path(name))}
    paths = {name: path for name, path in given.items() if _is_in_workspace(path)}
    reports = {name: path for name, path in paths.items() if name in FORMATS}
    is_for_record = False
    try:
        if outside := [name for name in given if name not in paths]:
            raise UsageError(
                f"the input `{outside[0]}` leads out of the workspace, so its files would be lost",
                fix="Give a path inside the workspace, with no symbolic link in it.",
            )
        options = _options(paths.get("evidence"))
        if is_for_record := step.choice("mode", _MODES) == "read":
            options = replace(options, for_record=True, no_cases=True, if_touched=False)
    except UsageError as error:
        report = publish(stopped_by(error), reports)
    else:
        report = verify.run(config_path, options, reports)
    step.set_outputs(
        {**_counts(report), **_server_and_host_names(config_path), **_written_paths(paths)}
    )
    # With a state to record, it is for `record` to say whether that is enough.
    return 0 if is_for_record and report.state and not report.error else report.exit_code


def _plan(config_path: Path | None) -> dict[str, str]:
    """Say what the check will start. If that cannot be known, leave it to the check to say why."""
    try:
        options = _options(None)
        planned = plan(load_for_policies(config_path, options.policies), options)
    except Exception as cause:
        output.show(safe_line(f"Anything may be needed: {output.as_error(cause).message}"))
        return {}
    outputs = {f"planned-{kind}": json.dumps(names) for kind, names in planned._asdict().items()}
    output.show("\n".join(safe_line(f"{name}: {names}") for name, names in outputs.items()))
    return outputs


def _options(evidence: Path | None) -> Options:
    touched = step.choice("if-touched", ("auto", "true", "false"))
    on_pull_request = os.environ.get("GITHUB_EVENT_NAME", "").startswith("pull_request")
    selection = Selection(*map(step.lines, ("server", "host", "task", "case")))
    return Options(
        base=step.text("base") or None,
        if_touched=on_pull_request if touched == "auto" else touched == "true",
        offline=step.switch("offline"),
        no_cases=step.switch("no-cases"),
        cases=CaseOptions(selection, _jobs(), evidence),
        require_complete=step.switch("require-complete"),
        policies=with_policies_of_environment(step.lines("policy")),
    )


def _jobs() -> int | None:
    text = step.text("jobs")
    if text and not (text.isdecimal() and int(text)):
        raise step.bad_input("jobs", "Give a whole number from 1 up, or leave it out.")
    return int(text) if text else None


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
        name: relative_path(paths[name]) if name in paths and exists(paths[name]) else ""
        for name, exists in is_written.items()
    }
