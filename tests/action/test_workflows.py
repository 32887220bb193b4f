"""The workflows in the docs and our own test of the Action, under nektos/act."""

import shutil

import pytest

from tests.action.act import Act, copy_action
from tests.action.forge import merge, pull_request
from tests.action.manual import pasted
from tests.support import ROOT, Repo, records_config, tool

pytestmark = pytest.mark.external

MATRIX = ".github/workflows/checker-matrix.yml"


@pytest.fixture
def act(repo, action_folder, tmp_path):
    return Act(repo, action_folder, tmp_path / "act")


def test_our_own_workflow_passes_its_good_and_its_known_bad_example(act, repo):
    copy_action(repo.path)
    for name in ("examples/records", ".github"):
        shutil.copytree(ROOT / name, repo.path / name)
    head = repo.commit()
    act.run("action", "pull_request", head, pull_request(head, head)).expect(examples="success")


@pytest.fixture
def propose(act, repo):
    """Runs the matrix on a pull request to a repository with a live server and a saved one."""
    shutil.copy(ROOT / "examples/records/server.py", repo.path)
    repo.write("notes.json", {"tools": [tool("read_note")]})
    servers = {
        "records": {"command": "python3", "args": ["server.py"]},
        "notes": {"catalogue": "notes.json"},
    }
    repo.write("checker.yaml", records_config(servers=servers))
    repo.write(MATRIX, pasted()[MATRIX])
    base = repo.adopt()
    repo.git("checkout", "-q", "-b", "feature")

    def propose():
        head = repo.commit()
        merged = merge(repo, base, head, "refs/pull/1/merge")
        repo.git("checkout", "-q", "feature")
        return act.run("checker-matrix", "pull_request", merged, pull_request(base, head))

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
    run = propose().expect(policy="success", server="success", host="success", checker="success")
    whole = repo.verify("--base", "main", cases=True).expect(0).report
    parts = [run.report(artifact.name) for artifact in run.artifacts.iterdir()]
    assert set(covered(parts)) == set(covered([whole]))


def test_the_final_job_fails_when_a_server_drifts(propose, repo):
    repo.write("server.py", repo.read("server.py").replace("Set a label", "Put a label"))
    propose().expect(policy="success", server="failure", host="success", checker="failure")


def test_a_servers_report_from_the_matrix_brings_a_bump_back_to_green(propose, repo):
    repo.write("server2.py", repo.read("server.py").replace("Set a label", "Put a label"))
    repo.write("checker.yaml", repo.read("checker.yaml").replace("server.py", "server2.py"))
    run = propose().expect(policy="failure", server="failure", checker="failure")
    (seen,) = [path for path in run.artifacts.glob("*/*.json") if "Put a" in path.read_text()]
    repo.record("--from", seen, "--grant").expect(0)
    repo.verify("--base", "main").expect(0)


def test_the_organisations_workflow_holds_a_repository_with_no_config(act, repo, tmp_path):
    def run(server):
        repo.git("checkout", "-q", "-B", "feature", base)
        repo.write(".cursor/mcp.json", {"mcpServers": {"db": {"command": "npx", "args": [server]}}})
        # The pull request brings a policy of its own, at the place where the real one is fetched.
        repo.write("policy/policy.yaml", "version: 1\n")
        head = repo.commit()
        merged = merge(repo, base, head, "refs/pull/1/merge")
        return act.run("mcp-policy", "pull_request", merged, pull_request(base, head))

    central = Repo.create(tmp_path / "mcp-policy")
    exception = "  - {repository: team/agent, package: old-mcp, why: Moving off it.}\n"
    central.write("policy.yaml", pasted()["policy.yaml"] + exception)
    central.commit()
    workflow = ".github/workflows/mcp-policy.yml"
    repo.write(workflow, pasted()[workflow])
    base = repo.commit()
    red = run("left-pad-mcp@1.0.0").expect(policy="failure")
    assert "left-pad-mcp, which is denied by" in red.summary.replace("`", "").replace("\\", "")
    assert "the policy is met" in run("old-mcp").expect(policy="success").log
