"""The workflows and the CODEOWNERS lines of `init --github`."""

import pytest

from checker.agents.table import PRESETS
from checker.core.errors import UsageError
from checker.setup.github.action_name import parse_action
from tests.setup.support import init, put_on_path, written
from tests.support import records_config

pytestmark = pytest.mark.slow

OWN = "/.checker/ {0}\n/checker.yaml {0}\n"
WORKFLOWS = [f".github/workflows/checker{end}.yml" for end in ("", "-nightly", "-record")]
MINE = OWN.format("@me") + "".join(f"/{path} @me\n" for path in (*WORKFLOWS, ".github/CODEOWNERS"))
SECURITY = "/.github/workflows/ @acme/security\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (SECURITY, MINE + SECURITY),
        ("*.json @data\n*.y*ml @ops", MINE + "*.json @data\n*.y*ml @ops"),
        ("\ufeff" + SECURITY, "\ufeff" + MINE + SECURITY),
        ("* @all # ours\n" + SECURITY, "* @all # ours\n" + OWN.format("@all @me") + SECURITY),
        ("#\r\n* @all", "#\r\n* @all\r\n" + OWN.format("@all @me").replace("\n", "\r\n")),
        ("* @me @you\n", "* @me @you\n"),
        ("/checker.yaml @old\n*\n", "/checker.yaml @old\n*\n" + MINE),
    ],
)
def test_no_path_loses_its_code_owner(repo, before, after):
    repo.write("checker.yaml", records_config())
    path = repo.write(".github/CODEOWNERS", before.encode())
    for _ in range(2):
        repo.run("init", "--github", "--code-owner", "@me").expect(0)
        assert path.read_bytes().decode() == after


def test_whoever_runs_it_does_not_join_the_present_owners(repo):
    repo.write("checker.yaml", records_config())
    repo.write("docs/CODEOWNERS", "* @all\n")
    repo.run("init", "--github").expect(0)
    assert repo.read("docs/CODEOWNERS") == "* @all\n"
    assert not (repo.path / ".github/CODEOWNERS").exists()


def test_the_nightly_run_reads_everything_and_no_workflow_is_an_mcp_file(team):
    team.write(".cursor/mcp.json", {"mcpServers": {"d": {"command": "d", "args": ["${env:KEY}"]}}})
    put_on_path(team, "claude")
    team.commit()
    init(team, "--github").expect(0)

    nightly = written(team, ".github/workflows/checker-nightly.yml")
    assert set(nightly[True]) == {"schedule", "workflow_dispatch"}  # YAML 1.1 reads `on` as true.
    step = nightly["jobs"]["checker-nightly"]["steps"][-2]
    assert step["uses"].startswith("OWNER/checker/on-runner@v")
    assert step["env"] == {"KEY": "${{ secrets.KEY }}"}
    team.commit()
    result = team.verify("--base", "HEAD~1").expect(0)
    assert "unlisted-file" not in result.notices


@pytest.mark.parametrize(
    ("allowed", "usual", "newest"),
    [
        (None, None, "@openai/codex@latest"),
        ("0.*", None, "'@openai/codex@0.*'"),
        ("0.9.*", "'@openai/codex@0.9.*'", None),
        ("0.9.1", "@openai/codex@0.9.1", None),
        ("0.1??.*", None, None),
    ],
)
def test_no_job_installs_a_version_that_is_not_authorized(repo, allowed, usual, newest):
    consent = {"owner": "Me", "scope": ["a"], "versions": {"a": allowed} if allowed else {}}
    repo.set_up_records(hosts={"a": {"preset": "codex"}}, authorization=consent)
    repo.run("init", "--github").expect(0)
    jobs = written(repo, WORKFLOWS[1])["jobs"].values()
    runs = [step["run"] for job in jobs for step in job["steps"] if "run" in step]
    packages = filter(None, [usual or PRESETS["codex"].package, newest])
    assert runs == [f"npm install --global {package}" for package in packages]


def test_the_job_that_can_write_gets_no_secret_and_has_no_script(repo):
    server = {"command": "npx", "args": ["--no", "x"], "env": {"KEY": "${A_TOKEN}"}}
    repo.write("app/checker.yaml", records_config(servers={"records": server}))
    repo.run("init", "--github", cwd="app").expect(0)
    jobs = written(repo, ".github/workflows/checker-app-record.yml")["jobs"]
    assert [job["permissions"]["contents"] for job in jobs.values()] == ["read", "write"]
    assert "secrets.A_TOKEN" in str(jobs["read"])
    assert not any({"run", "env"} & step.keys() for step in jobs["record"]["steps"])
    assert jobs["record"]["steps"][-1]["with"]["config"] == "app/checker.yaml"


@pytest.mark.parametrize("text", ["a-b/c.d@v1.2", "a-b/c.d/on-runner@v1.2"])
def test_either_name_of_the_action_gives_the_same_steps(text):
    assert parse_action(text).on_runner == "a-b/c.d/on-runner@v1.2"


@pytest.mark.parametrize(
    "text", ["", "a/b", "a/b@", "a@v1", "a/b/c@v1", "a/..@v1", "a/b@v1\n", "a/b@${{ x }}", "a/b@-x"]
)
def test_any_other_name_of_the_action_is_refused(text):
    with pytest.raises(UsageError):
        parse_action(text)
