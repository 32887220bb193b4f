"""The Action that records on a branch and pushes, after the mode `read` has made its report."""

import json
import re

import pytest

from tests.action import forge
from tests.action.forge import RECORD_ACTION, check_out, describe, outputs, run_action, summary
from tests.servers import scripted
from tests.support import records_config, tool

pytestmark = pytest.mark.slow

READ = {"mode": "read", "base": "refs/remotes/origin/main"}


class Jobs:
    """The two jobs, on a hosted repository in which `feature` changes a description."""

    def __init__(self, origin, folder):
        self.origin, self.folder = origin, folder
        origin.git("checkout", "-q", "-b", "feature")
        describe(origin, "label_record", "Set a label. ##[error]\n::error::Also for look-ups.")

    def read(self, branch="feature", **secrets):
        self.branch, self.commit = branch, self.origin.commit()
        self.origin.git("checkout", "-q", "--detach")
        self.origin.git("update-ref", f"refs/heads/{branch}", self.commit)
        first = check_out(self.origin, self.folder / "read", self.commit, 0, credentials=False)
        run_action(first, "workflow_dispatch", {}, READ, **secrets).expect(0)
        self.report = first.path / outputs(first)["json"]
        default = self.origin.git("rev-parse", "refs/heads/main")
        self.job = check_out(self.origin, self.folder / "record", default, 0)
        return self

    def record(self, **given):
        given = {
            "branch": self.branch,
            "commit": self.commit,
            "report": self.report,
            "reason": "Reviewed",
            "default-branch": "main",
            **given,
        }
        actor = {"GITHUB_ACTOR": "ada", "GITHUB_ACTOR_ID": "7", "GITHUB_TRIGGERING_ACTOR": "ada"}
        env = forge.github(self.job, "workflow_dispatch", {}, **actor)
        before = self.origin.git("for-each-ref")
        result = self.job.run("action", "record", env=env | forge.inputs(given, RECORD_ACTION))
        assert (self.origin.git("for-each-ref") != before) == bool(outputs(self.job))
        assert not re.search(r"^\s*::|##\[", result.text, re.MULTILINE)
        return result

    def pushed(self, *flags):
        return self.origin.git("show", *flags, outputs(self.job)["commit"])


@pytest.fixture
def jobs(adopted, tmp_path):
    return Jobs(adopted, tmp_path)


@pytest.mark.parametrize("branch", ["feature", "--force", "dependabot/npm/x", "origin/main"])
def test_it_pushes_one_commit_in_the_maintainers_name(jobs, branch):
    jobs.read(branch).job.write("stray.txt", "")
    jobs.record(reason="--grant [skip ci]").expect(0)
    assert jobs.origin.git("rev-parse", f"refs/heads/{branch}^") == jobs.commit
    assert jobs.pushed("-s", "--format=%an <%ae>") == "ada <7+ada@users.noreply.github.com>"
    body = "[dependabot skip]" if branch.startswith("dependabot/") else ""
    assert jobs.pushed("-s", "--format=%b") == body
    names = jobs.pushed("--name-only", "--format=").split()
    assert {name.split("/")[0] for name in names} == {".checker"}
    jobs.origin.git("checkout", "-q", outputs(jobs.job)["commit"])
    jobs.origin.verify("--base", "main").expect(0)


def test_more_access_needs_the_grant_switch(jobs):
    config = records_config()
    config["tasks"]["triage"]["allow"]["records"].append("label_record")
    jobs.origin.write("checker.yaml", config)
    jobs.read().record().expect(1)
    assert "`grant` ticked" in summary(jobs.job)
    jobs.record(grant="true").expect(0)


def test_the_commit_has_the_edit_to_the_config_that_a_new_file_needs(jobs):
    server = scripted.entry(jobs.origin.write("notes.json", {"tools": [tool("read_note")]}))
    jobs.origin.write(".mcp.json", {"mcpServers": {"notes": server | {"env": {"K": "${A_TOKEN}"}}}})
    jobs.read(A_TOKEN="dummy-secret").record(grant="true").expect(0)
    assert "checker.yaml" in jobs.pushed("--name-only", "--format=").split()
    jobs.origin.git("checkout", "-q", outputs(jobs.job)["commit"])
    jobs.origin.verify("--base", "main", env={"A_TOKEN": "dummy-secret"}).expect(0)


def test_an_unrelated_server_that_is_down_does_not_stop_it(repo, tmp_path):
    script = repo.write("../notes.json", {"tools": [tool("read_note")]})
    repo.set_up_records(
        servers={"records": {"catalogue": "records.json"}, "notes": scripted.entry(script)},
        triggers=["agent/**"],
    )
    repo.adopt()
    script.unlink()
    jobs = Jobs(repo, tmp_path).read()
    assert json.loads(jobs.report.read_text())["state"]["failed"] == ["notes"]
    jobs.record().expect(0)
    assert outputs(jobs.job)["branch"] == "feature"


def test_nothing_of_the_branch_is_run(jobs, tmp_path):
    ran = tmp_path / "ran"
    for name in ("checker/__init__", "click", "json", "sitecustomize"):
        jobs.origin.write(f"{name}.py", f"open({str(ran)!r}, 'w')\n")
    for name in ("post-checkout", "pre-commit", "pre-push", "reference-transaction", "filter"):
        jobs.origin.write(f"hooks/{name}", f"#!/bin/sh\ntouch {ran}\n").chmod(0o755)
    jobs.origin.write(".gitattributes", "*.json filter=own\n")
    server = scripted.entry(jobs.origin.write("own.json", {"tools": [], "pids": str(ran)}))
    servers = {"records": {"catalogue": "records.json"}, "own": server}
    jobs.origin.write("checker.yaml", records_config(servers=servers))
    jobs.read()
    ran.unlink()
    jobs.job.git("config", "core.hooksPath", "hooks")
    for step in ("clean", "smudge"):
        jobs.job.git("config", "--global", f"filter.own.{step}", "hooks/filter; cat")
    jobs.record(grant="true").expect(0)
    assert outputs(jobs.job)["branch"] == "feature"
    assert not ran.exists()


@pytest.mark.parametrize("move", [("-f", "feature", "main"), ("-D", "feature")])
def test_a_branch_that_is_rewound_or_deleted_after_the_checkout_stays_so(jobs, move):
    jobs.read().origin.git("branch", *move)
    jobs.record().expect(3)
    assert "Not recorded" in summary(jobs.job)


def test_a_branch_that_is_behind_gets_no_record_that_would_conflict(jobs):
    origin = jobs.origin
    origin.commit()
    origin.git("checkout", "-q", "main")
    describe(origin, "lookup_record", "Find a record.")
    origin.adopt()
    origin.git("checkout", "-q", "feature")
    assert "up to date with main" in jobs.read().record().expect(3).err


def test_with_nothing_to_record_it_pushes_nothing(jobs):
    jobs.origin.git("checkout", "--", ".")
    jobs.read().record().expect(0)
    assert not outputs(jobs.job)


def test_the_report_does_not_choose_the_base(jobs):
    report = json.loads(jobs.read().report.read_text())
    report["state"]["base"] = jobs.job.git("commit-tree", "-m", "Unrelated", "HEAD^{tree}")
    jobs.report.write_text(json.dumps(report))
    jobs.record().expect(0)
    assert outputs(jobs.job)["branch"] == "feature"


@pytest.mark.parametrize(
    "given",
    [
        {"branch": "feature~0"},
        {"branch": "gone\n::error::x"},
        {"reason": " "},
        {"grant": "yes"},
        {"report": "records.json"},
        {"config": "link.yaml"},
    ],
    ids=str,
)
def test_bad_input_is_an_error(jobs, given):
    (jobs.origin.path / "link.yaml").symlink_to("checker.yaml")
    jobs.read().record(**given).expect(2)
    assert "Not recorded" in summary(jobs.job)


def test_reading_fails_only_if_it_has_no_report_to_give(repo, tmp_path):
    repo.write("checker.yaml", records_config(servers={"records": {"command": "false"}}))
    job = check_out(repo, tmp_path / "job", repo.commit(), 0)
    run_action(job, "workflow_dispatch", {}, READ).expect(0)
    assert outputs(job)["outcome"] != "pass"
    job.write("checker.yaml", "version: [")
    run_action(job, "workflow_dispatch", {}, READ).expect(2)
