"""Coverage cannot shrink without a grant, and every report says how much was checked."""

import json
import shutil
from pathlib import Path

import pytest
import yaml

from tests.control.helpers import edit_json
from tests.support import ROOT, records_config, records_tools, tool

pytestmark = pytest.mark.slow
SERVER = Path(__file__).parent.parent / "compatibility/first-reading/server.py"
LIVE = {"command": "python3", "args": ["live.py"]}


@pytest.fixture
def covered(repo):
    shutil.copy(SERVER, repo.path / "live.py")
    shutil.copytree(ROOT / "tests/compatibility/format-1/cases", repo.path / "cases")
    repo.write(".mcp.json", {"mcpServers": {"imported": LIVE}})
    repo.write("policy.txt", "Strict.")
    repo.write("agent.py", "")
    repo.set_up_records(
        **{"import": [".mcp.json"]},
        servers={"records": {"catalogue": "records.json"}, "live": dict(LIVE)},
        hosts={"agent": {"command": ["sh", "-c", "python3 agent.py --rules=rules/a.txt"]}},
        watch=["policy.txt"],
        triggers=["package.json"],
    )
    repo.adopt()
    return repo


def edit(repo, change):
    config = yaml.safe_load(repo.read("checker.yaml"))
    change(config)
    repo.write("checker.yaml", config)


def live(**keys):
    return lambda repo: edit(repo, lambda config: config["servers"]["live"].update(keys))


def drop(key, *files):
    def change(repo):
        edit(repo, lambda config: config.pop(key))
        for name in files:
            repo.git("rm", "-q", name)

    return change


LOSSES = {
    "a saved catalogue beside a command": live(catalogue="records.json"),
    "fewer client capabilities": live(client_capabilities={"roots": {}}),
    "an import whose file stays": drop("import"),
    "an excluded path": lambda repo: edit(repo, lambda config: config.update(exclude=["docs"])),
    "a deleted case": lambda repo: repo.git("rm", "-q", "cases/vendor-flag.yaml"),
    "another folder of cases": lambda repo: (
        repo.write("none/.keep", ""),
        edit(repo, lambda config: config.update(cases="none")),
    ),
    "the only allowed tool is renamed": lambda repo: repo.write(
        "records.json", {"tools": [tool("find_record"), records_tools()[1]]}
    ),
}
HONEST = {
    "an import with its file": drop("import", ".mcp.json"),
    "a watched file": drop("watch", "policy.txt"),
    "a server": lambda repo: edit(repo, lambda config: config["servers"].pop("live")),
    "a renamed case": lambda repo: repo.git("mv", "cases/vendor-flag.yaml", "cases/flag.yaml"),
    "a pattern for a name": lambda repo: edit(repo, lambda c: c.update({"import": ["*.json"]})),
}


def assert_needs_a_grant(repo, **where):
    assert "--grant" in repo.verify(**where).expect(1).report["record_command"]
    repo.record(**where).expect(1)
    repo.record("--grant", why="Meant", **where).expect(0)
    repo.verify(**where).expect(0)
    (record,) = repo.path.rglob("*-meant-*.json")
    edit_json(record, grants=False)
    assert repo.verify(**where).expect(1).rules == {"ungranted-widening"}
    repo.record("--grant", **where).expect(0)
    repo.verify(**where).expect(0)


@pytest.mark.parametrize("name", LOSSES)
def test_checking_less_needs_a_grant(covered, name):
    LOSSES[name](covered)
    assert_needs_a_grant(covered)


@pytest.mark.parametrize("name", HONEST)
def test_what_leaves_nothing_unchecked_needs_only_a_record(covered, name):
    HONEST[name](covered)
    covered.verify().expect(1)
    covered.record().expect(0)
    covered.verify().expect(0)


@pytest.mark.parametrize("with_records", [False, True])
def test_a_config_that_moves_is_compared_with_the_one_before(repo, with_records):
    repo.write("policy.txt", "Strict.")
    repo.set_up_records(hosts={"agent": {"command": ["agent"]}}, watch=["policy.txt"])
    repo.adopt()
    repo.git("rm", "-q", "checker.yaml")
    repo.write(
        "ci/checker.yaml", {"version": 1, "servers": {"records": {"catalogue": "../records.json"}}}
    )
    if with_records:
        repo.git("mv", ".checker", "ci/.checker")
    assert_needs_a_grant(repo, cwd="ci")


@pytest.mark.parametrize(("entry", "code"), [("../policy.txt", 0), ("policy.txt", 1)])
def test_paths_are_compared_from_where_the_config_was(repo, entry, code):
    repo.write("policy.txt", "Strict.")
    repo.set_up_records(watch=["policy.txt"])
    repo.adopt()
    repo.write("ci/policy.txt", "Strict.")
    repo.git("mv", ".checker", "checker.yaml", "records.json", "ci")
    repo.write("ci/checker.yaml", records_config(watch=[entry]))
    repo.verify(cwd="ci").expect(1)
    repo.record(cwd="ci").expect(code)
    repo.record("--grant", cwd="ci").expect(0)
    repo.verify(cwd="ci").expect(0)


def test_if_touched_counts_what_commands_name_and_is_off_on_a_schedule(covered):
    def servers_read(**options):
        return covered.verify("--if-touched", **options).report["coverage"]["servers"]["read"]

    covered.write("README.md", "Unrelated.")
    assert servers_read() == 1
    assert servers_read(env={"GITHUB_EVENT_NAME": "schedule"}) == 3
    assert servers_read(env={"GITLAB_CI": "true", "CI_PIPELINE_SOURCE": "schedule"}) == 3
    edits = {
        "live.py": covered.read("live.py") + "\n",
        "agent.py": "\n",
        "rules/a.txt": "",
        "apps/web/.mcp.json": {"mcpServers": {"web": LIVE}},
    }
    for name, content in edits.items():
        covered.write(name, content)
        assert servers_read() == 3, name
        covered.commit()
    covered.git("rm", "-q", "apps/web/.mcp.json")
    assert servers_read() == 3


def test_every_report_ends_with_the_counts(covered):
    covered.write(".codex/config.toml", '[mcp_servers.docs]\ncommand = "docs"\n')
    covered.commit()
    result = covered.verify("--markdown", "../r.md", "--html", "../r.html", "--junit", "../r.xml")
    assert result.expect(0).report["coverage"] == {
        "files": {"found": 2, "read": 1},
        "servers": {"found": 3, "read": 3},
        "hosts": {"found": 3, "tested": 0},
    }
    summary = result.report["summary"]
    assert "1 of 2 files read, 3 of 3 servers read, 0 of 3 hosts tested" in summary
    for text in (result.out, covered.read("../r.md"), covered.read("../r.html")):
        assert summary in text.splitlines()[-1]
    assert summary in covered.read("../r.xml")


def test_a_run_that_checked_nothing_says_so_first(repo):
    server = {"url": "http://127.0.0.1:1/mcp", "discover": "never"}
    repo.write("checker.yaml", {"version": 1, "servers": {"remote": server}})
    repo.adopt()
    result = repo.verify(cases=True).expect(0)
    assert result.out.startswith("No tool was read and no host was tested")
    assert result.report["summary"].partition(": ")[2].startswith("no tool was read")


def test_require_complete_makes_an_incomplete_run_inconclusive(adopted):
    assert adopted.verify("--require-complete", cases=True).expect(0).report["complete"]
    assert adopted.verify("--require-complete").expect(3).report["outcome"] == "inconclusive"
    inputs = {"INPUT_REQUIRE-COMPLETE": "true", "INPUT_NO-CASES": "true"}
    adopted.run("action", env=inputs).expect(3)
    adopted.write("records.json", json.loads(adopted.read("records.json").replace("Set", "Put")))
    adopted.verify("--require-complete").expect(1)
