"""The workflows in docs/ci.md and our own test of the Action, run step by step."""

import itertools
import shutil
import subprocess

import pytest
import yaml

from tests.action.forge import check_out, merge, pull_request
from tests.action.workflows import pasted, run_workflow
from tests.support import ROOT, records_config, tool

pytestmark = pytest.mark.slow

MATRIX = ".github/workflows/checker-matrix.yml"


@pytest.fixture
def run(tmp_path):
    numbers = itertools.count()

    def run(text, origin, sha, event, payload, skip=()):
        def workspace():
            return check_out(origin, tmp_path / f"job{next(numbers)}", sha, 0, credentials=False)

        return run_workflow(text, workspace, event, payload, skip)

    return run


def results(jobs):
    return {name: job.result for name, job in jobs.items()}


def test_our_own_workflow_passes_its_good_and_its_known_bad_example(run, repo):
    shutil.copytree(ROOT / "examples/records", repo.path / "examples/records")
    head = repo.commit()
    text = (ROOT / ".github/workflows/action.yml").read_text()
    job = run(text, repo, head, "pull_request", pull_request(head, head))["examples"]
    assert job.result == "success", job.log
    assert [report["outcome"] for report in job.reports] == ["pass", "fail"]


def test_the_required_check_and_the_nightly_run(run, history):
    required, nightly = (pasted()[f".github/workflows/checker{n}.yml"] for n in ("", "-nightly"))
    for merged, head, result in [
        (history.merged_docs, history.docs, "success"),
        (history.merged_unrecorded, history.unrecorded, "failure"),
    ]:
        jobs = run(
            required, history.origin, merged, "pull_request", pull_request(history.main, head)
        )
        assert results(jobs) == {"checker": result}
    jobs = run(nightly, history.origin, history.unrecorded, "schedule", {})
    assert results(jobs) == {"drift": "failure"}


@pytest.fixture
def propose(run, repo):
    """Runs the matrix on a pull request to a repository with a live server and a saved one."""
    shutil.copy(ROOT / "examples/records/server.py", repo.path)
    repo.write("notes.json", {"tools": [tool("read_note")]})
    servers = {
        "records": {"command": "python3", "args": ["server.py"]},
        "notes": {"catalogue": "notes.json"},
    }
    repo.write("checker.yaml", records_config(servers=servers))
    base = repo.adopt()
    repo.git("checkout", "-q", "-b", "feature")

    def propose(skip=()):
        head = repo.commit()
        merged = merge(repo, base, head, "refs/pull/1/merge")
        repo.git("checkout", "-q", "feature")
        return run(pasted()[MATRIX], repo, merged, "pull_request", pull_request(base, head), skip)

    return propose


def test_the_matrix_covers_all_that_one_whole_run_does(propose, repo):
    def covered(reports):
        for report in reports:
            yield from report["rules"]
            yield from (s["name"] for s in report["servers"] if s["status"] == "read")
            yield from ((c["name"], c["change"], c["recorded"]) for c in report["changes"])
            yield from ((c["id"], c["host"], c["task"], c["outcome"]) for c in report["cases"])

    repo.write("server.py", repo.read("server.py").replace("Set a label", "Put a label"))
    repo.record().expect(0)
    jobs = propose()
    assert set(results(jobs).values()) == {"success"}, [job.log for job in jobs.values()]
    whole = repo.verify("--base", "main", cases=True).expect(0).report
    parts = [report for job in jobs.values() for report in job.reports]
    assert set(covered(parts)) == set(covered([whole]))


def test_the_final_job_fails_when_a_server_drifts(propose, repo):
    repo.write("server.py", repo.read("server.py").replace("Set a label", "Put a label"))
    assert results(propose()) == {
        "policy": "success",
        "server": "failure",
        "host": "success",
        "checker": "failure",
    }


@pytest.mark.parametrize("skipped", ["policy", "server", "host"])
def test_the_final_job_fails_when_another_was_skipped(propose, skipped):
    found = results(propose(skip=[skipped]))
    assert found.pop("checker") == "failure"
    assert found[skipped] == "skipped"
    assert skipped == "policy" or "failure" not in found.values()


def test_a_servers_report_from_the_matrix_brings_a_bump_back_to_green(propose, repo):
    repo.write("server2.py", repo.read("server.py").replace("Set a label", "Put a label"))
    repo.write("checker.yaml", repo.read("checker.yaml").replace("server.py", "server2.py"))
    jobs = propose(skip=["host"])
    assert results(jobs)["policy"] == "failure"
    repo.record("--from", repo.write("../seen.json", jobs["server"].reports[0]), "--grant").expect(
        0
    )
    repo.verify("--base", "main").expect(0)


def test_the_gitlab_job(history, tmp_path):
    written = yaml.safe_load(pasted()[".gitlab-ci.yml"])["checker"]
    job = check_out(history.origin, tmp_path / "gitlab", history.unrecorded, depth=0)
    env = {**job.env, "GITLAB_CI": "true", "CI_MERGE_REQUEST_DIFF_BASE_SHA": history.fork}
    env |= written["rules"][0]["variables"]
    done = subprocess.run(written["script"][0], shell=True, cwd=job.path, env=env)
    assert done.returncode == 1
    assert "<failure" in job.read(written["artifacts"]["reports"]["junit"])
