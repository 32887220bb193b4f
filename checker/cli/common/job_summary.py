"""GitHub's job summary, and the link in it to the workflow that records."""

import json
import os
import shlex
from pathlib import Path
from urllib.parse import quote

from checker.cli.common import output
from checker.core.jsonvalue import value_at
from checker.core.report import Report
from checker.reports.markdown import RecordPage
from checker.setup.github.workflow_files import workflow_files


def append(text: str) -> None:
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        try:
            with Path(summary).open("a", encoding="utf-8", errors="backslashreplace") as file:
                file.write(text)
        except OSError as error:
            output.show(f"The job summary could not be written: {error.strerror}", err=True)


def repository_url() -> str:
    server = os.environ.get("GITHUB_SERVER_URL", "https://github.com")
    return f"{server}/{quote(os.environ.get('GITHUB_REPOSITORY', ''))}"


def record_page(report: Report) -> RecordPage | None:
    """Return where to start the record workflow, if there is one and it can serve this run."""
    words = shlex.split(report.record_command)
    if not words or {"--waive", "--renew", "--unread"} & {*words} or not (branch := _branch()):
        return None
    workflow = workflow_files(Path(report.root), Path(report.config)).record
    if not workflow.is_file():
        return None
    url = f"{repository_url()}/actions/workflows/{workflow.name}"
    return RecordPage(url, branch, needs_grant="--grant" in words)


def _branch() -> str | None:
    """Return the branch that this run checks. A fork's and a merge queue's cannot be pushed to."""
    env = os.environ
    if head := env.get("GITHUB_HEAD_REF"):
        try:
            event = json.loads(Path(env["GITHUB_EVENT_PATH"]).read_bytes())
        except (KeyError, OSError, ValueError):
            return None
        source = value_at(event, "pull_request", "head", "repo", "full_name")
        return head if source == env.get("GITHUB_REPOSITORY") else None
    # The record workflow's first job reads another branch than the one that it was started on.
    if env.get("GITHUB_EVENT_NAME") == "merge_group" or env.get("INPUT_MODE") == "read":
        return None
    return env.get("GITHUB_REF_NAME") if env.get("GITHUB_REF_TYPE") == "branch" else None
