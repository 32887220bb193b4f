"""The workflows and the CODEOWNERS lines of `init --github`."""

import pytest

from tests.setup.support import init, put_on_path, written
from tests.support import records_config

pytestmark = pytest.mark.slow

OWN = "/.checker/ {0}\n/checker.yaml {0}\n"
MINE = OWN.format("@me") + "/.github/ @me\n"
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


def test_the_nightly_run_reads_everything_and_neither_workflow_is_an_mcp_file(team):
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
