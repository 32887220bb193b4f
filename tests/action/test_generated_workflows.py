"""The workflows of `init --github`, unedited, under nektos/act.

The team has Claude Code, a server that is pinned in `.mcp.json`, and one whose version is in
the lock file. The packages are stand-ins, which the real npm installs from loopback.
"""

import json
import shlex
import subprocess
import threading

import pytest

from checker.agents.table import PRESETS
from tests.action.act import Act
from tests.action.forge import REPOSITORY, merge, pull_request
from tests.action.registry import Registry
from tests.servers import scripted
from tests.setup.support import install_agent
from tests.support import records_tools, tool

pytestmark = pytest.mark.external

AGENT, TESTED = PRESETS["claude-code"].package.rsplit("@", 1)
BUMP = "dependabot/npm_and_yarn/records-2.0.0"


class Team:
    def __init__(self, repo, registry, act):
        self.repo, self.registry, self.act = repo, registry, act
        self.started = repo.write("../started", "")
        """Gets a line for each start of a server."""

    def publish_server(self, name, version, tools):
        """Its tools are in a file outside the repository, so a test can change them later."""
        script = {"tools": tools, "pids": str(self.started)}
        entry = scripted.entry(self.repo.write(f"../{name}-{version}.json", script))
        command = shlex.join([entry["command"], *entry["args"]])
        self.registry.publish(name, version, name, f"exec {command}")

    def publish_agent(self, version, traits=""):
        install_agent(self.repo, traits)
        script = f'[ "$1" != --version ] || exec echo {version}\n{self.repo.read("../bin/claude")}'
        self.registry.publish(AGENT, version, "claude", script)

    def use(self, version):
        servers = {
            "records": {"command": "npx", "args": ["-y", f"records@{version}"]},
            "notes": {"command": "npx", "args": ["notes"]},
        }
        self.repo.write(".mcp.json", {"mcpServers": servers})

    def tip(self, branch="main"):
        return self.repo.git("rev-parse", f"refs/heads/{branch}")

    def commit_on(self, branch):
        self.repo.git("checkout", "-q", "-b", branch)
        self.repo.commit()
        self.repo.git("checkout", "-q", "main")

    def check(self, branch):
        base, head = self.tip(), self.tip(branch)
        merged = merge(self.repo, base, head, "refs/pull/1/merge")
        return self.act.run("checker", "pull_request", merged, pull_request(base, head, branch))

    def record(self, branch, reason="Reviewed", grant=False, **variables):
        inputs = {"branch": branch, "reason": reason, "grant": json.dumps(grant)}
        event = ("workflow_dispatch", self.tip(), {"inputs": inputs})
        return self.act.run("checker-record", *event, **variables)

    def new_record(self, branch):
        (name,) = self.repo.git("diff", "--name-only", f"main...{branch}", "*/changes/*").split()
        return json.loads(self.repo.git("show", f"{branch}:{name}"))


@pytest.fixture
def registry():
    with Registry() as registry:
        threading.Thread(target=registry.serve_forever).start()
        yield registry
        registry.shutdown()


@pytest.fixture
def team(repo, registry, action_folder, tmp_path):
    """`init` has been run on the branch `adopt`."""
    team = Team(repo, registry, Act(repo, action_folder, tmp_path / "act"))
    for home in (tmp_path / "home", team.act.home):
        registry.configure(home)
    team.publish_server("records", "1.0.0", records_tools())
    team.publish_server("notes", "1.0.0", [tool("read_note")])
    team.publish_agent(TESTED)
    team.use("1.0.0")
    repo.env["PATH"] = f"{tmp_path}/bin:{team.act.env['PATH']}"
    repo.write(".claude/settings.json", {"permissions": {"allow": ["mcp__records__lookup_record"]}})
    repo.write(".gitignore", "node_modules/\n")
    repo.write("package.json", {"dependencies": {"notes": "1.0.0"}})
    subprocess.run(["npm", "install", "--silent"], cwd=repo.path, env=repo.env, check=True)
    repo.commit("Start")
    repo.run("init", "--yes", "--no-cases", "--github", "--action", "acme/checker@v1").expect(0)
    team.commit_on("adopt")
    return team


@pytest.fixture
def adopted(team):
    team.repo.git("merge", "-q", "adopt")
    return team


def bump(team):
    team.publish_server("records", "2.0.0", [*records_tools(), tool("count_records")])
    team.use("2.0.0")
    team.commit_on(BUMP)


def passed_on(report):
    assert {case["outcome"] for case in report["cases"]} <= {"pass", "skipped"}
    return {case["host"] for case in report["cases"] if case["outcome"] == "pass"}


def test_the_pull_request_that_adopts_is_green(team):
    team.publish_server("notes", "2.0.0", [tool("only_without_npm_ci")])
    report = team.check("adopt").expect(checker="success").report()
    assert [server["status"] for server in report["servers"]] == ["read", "read"]
    assert passed_on(report) == {"claude-code"}


def test_a_change_to_the_readme_installs_and_starts_nothing_in_the_merge_queue_too(adopted):
    team = adopted
    team.repo.write("README.md", "Hello\n")
    team.commit_on("docs")
    team.publish_server("records", "1.0.0", [tool("delete_project")])
    team.started.write_text("")
    team.registry.asked.clear()

    assert not team.check("docs").expect(checker="success").report()["complete"]
    queued = merge(team.repo, "main", "docs", "refs/heads/gh-readonly-queue/main/pr-1")
    group = {"merge_group": {"base_sha": team.tip(), "head_sha": queued}}
    team.act.run("checker", "merge_group", queued, group).expect(checker="success")
    assert (team.registry.asked, team.started.read_text()) == ([], "")


def test_a_config_that_the_plan_cannot_read_is_reported_by_the_check(adopted):
    adopted.repo.write("checker.yaml", "version: 1\nserver: {}\n")
    adopted.commit_on("typo")
    assert adopted.check("typo").expect(checker="failure").report()["outcome"] == "error"
    assert AGENT in adopted.registry.asked


def test_a_bump_is_red_until_a_maintainer_records_it(adopted, tmp_path):
    team = adopted
    bump(team)
    team.repo.write("README.md", "The branch is now behind.\n")
    team.repo.commit()
    red = team.check(BUMP).expect(checker="failure")
    assert f"https://github.com/{REPOSITORY}/actions/workflows/checker-record.yml" in red.summary

    before, pasted = team.tip(BUMP), tmp_path / "pasted"
    reason = f"--grant $(touch {pasted}) `touch {pasted}`\"; touch {pasted}; '\n::error::[skip ci]"
    team.record(BUMP, reason, grant=True).expect(read="success", record="success")
    record = team.new_record(BUMP)
    assert (record["why"], record["by"].split()[0]) == (reason, "maintainer")
    assert team.tip(f"{BUMP}^") == before
    assert not pasted.exists()

    assert passed_on(team.check(BUMP).expect(checker="success").report()) == {"claude-code"}


def test_a_branch_that_moves_between_the_jobs_gets_no_record(adopted):
    team = adopted
    bump(team)
    branch = "x$(touch${IFS}$HOME/pasted);`false`'\""
    team.repo.git("branch", branch, BUMP)
    later = team.repo.git("commit-tree", "-p", BUMP, "-m", "Later", f"{BUMP}^{{tree}}")
    move = shlex.join(["git", "-C", str(team.repo.path), "branch", "--force", branch, later])
    run = team.record(branch, grant=True, AFTER_UPLOAD=move)
    assert "has moved" in run.expect(read="success", record="failure").summary
    assert team.tip(branch) == later
    assert not (team.act.home / "pasted").exists()


def test_drift_fails_at_night_and_is_recorded_on_a_new_branch(adopted):
    team, main = adopted, adopted.tip()
    team.publish_agent("99.0.0")
    drifted = {"tools": [*records_tools()[:1], tool("label_record", "Drifted.")]}
    team.repo.write("../records-1.0.0.json", drifted)

    night = team.act.run("checker-nightly", "schedule", main)
    night.expect(checker_nightly="failure", newest_agents="success")
    assert "checker-record.yml" in night.summary
    for artifact, version in {"": TESTED, "-newest-agents": "99.0.0"}.items():
        report = night.report(f"checker-reports{artifact}")
        assert passed_on(report) == {"claude-code"}
        assert [host["version"] for host in report["hosts"]] == [version]

    run = team.record("main").expect(read="success", record="success")
    branch = team.repo.git("branch", "--list", "checker/*")
    assert team.tip() == team.tip(f"{branch}^") == main
    assert f"/compare/{branch}?expand=1" in run.summary
    team.repo.git("checkout", "-q", branch)
    team.repo.verify("--base", "main").expect(0)
