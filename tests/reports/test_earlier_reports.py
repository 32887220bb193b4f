"""A run that is killed leaves no earlier pass behind, and removes nothing else."""

import os
import shutil
import signal

import pytest

from checker.reports import FORMATS
from tests.action.forge import run_action

KILLS_THE_CHECKER = {"command": "sh", "args": ["-c", "kill -KILL $PPID"]}
EVERY_FORMAT = [word for name in FORMATS for word in (f"--{name}", f"out/{name}")]


def run_killed(repo, *args, **config):
    """The checker is killed as soon as it starts the server."""
    repo.set_up_records(servers={"records": KILLS_THE_CHECKER}, **config)
    repo.run("verify", *args).expect(-signal.SIGKILL)


def test_every_earlier_report_is_removed(adopted):
    adopted.run("verify", "--no-cases", *EVERY_FORMAT).expect(0)
    assert {path.name for path in (adopted.path / "out").iterdir()} == set(FORMATS)
    run_killed(adopted, *EVERY_FORMAT)
    assert not list((adopted.path / "out").iterdir())


@pytest.mark.slow
def test_the_action_removes_earlier_reports_and_evidence(adopted):
    inputs = {name: f"out/{name}" for name in (*FORMATS, "evidence")} | {"case": "title-claim"}

    def written():
        return [path for path in (adopted.path / "out").rglob("*") if path.is_file()]

    run_action(adopted, "schedule", {}, inputs).expect(0)
    assert len(written()) > len(FORMATS) + 1
    adopted.set_up_records(servers={"records": KILLS_THE_CHECKER})
    run_action(adopted, "schedule", {}, inputs).expect(-signal.SIGKILL)
    assert not written()


@pytest.mark.slow
def test_what_is_not_our_report_stays(adopted):
    others = {
        "junit": '<?xml version="1.0"?>\n<testsuites name="pytest"/>',
        "markdown": "## checker: how we use it\n\nNotes.\n",
    }
    for name, text in others.items():
        adopted.write(name, text)
    os.mkfifo(adopted.path / "pipe")
    flags = ["--junit=junit", "--markdown=markdown", "--sarif=pipe", "--html=records.json"]
    run_killed(adopted, *flags, "--json=checker.yaml")
    assert {name: adopted.read(name) for name in others} == others
    assert all((adopted.path / name).exists() for name in ("pipe", "records.json", "checker.yaml"))


@pytest.mark.slow
def test_a_report_stays_if_it_is_an_input_or_the_target_of_a_link(adopted):
    adopted.run("verify", "--no-cases", "--json", "target").expect(0)
    report = adopted.read("target")
    for name in ("watched", "-"):
        shutil.copy(adopted.path / "target", adopted.path / name)
    (adopted.path / "link").symlink_to("target")
    adopted.run("verify", "--config", "target", "--json", "target").expect(2)
    run_killed(adopted, "--json=link", "--junit=watched", "--html=-", watch=["watched"])
    assert not (adopted.path / "link").is_symlink()
    assert [adopted.read(name) for name in ("target", "watched", "-")] == [report] * 3


@pytest.mark.slow
def test_reports_that_git_does_not_ignore_can_be_written_again(adopted):
    for _ in range(2):
        adopted.run("verify", "--no-cases", *EVERY_FORMAT).expect(0)
    adopted.write(".cursor/mcp.json", {"mcpServers": {"a": {"command": "a"}}})
    assert "this run reads" in adopted.run("verify", "--json", ".cursor/mcp.json").expect(2).text
