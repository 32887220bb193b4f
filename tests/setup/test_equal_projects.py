"""Projects with equal settings share a host, for as long as they stay equal."""

import cProfile
import pstats

import pytest

from checker.config.load import load
from checker.survey import counts
from tests.setup.support import init, put_on_path, written

HOOKS = {"PreToolUse": [{"hooks": [{"type": "command", "command": "sh guard.sh"}]}]}
SETTINGS = {"permissions": {"allow": ["mcp__docs__read"]}, "hooks": HOOKS}
FILES = {
    ".mcp.json": {"mcpServers": {"docs": {"command": "no-such"}}},
    ".claude/settings.json": SETTINGS,
    ".codex/config.toml": '[mcp_servers.docs]\ncommand = "no-such"\nenabled_tools = ["read"]\n',
    "guard.sh": "exit 0",
}


def add_projects(repo, projects):
    for project in projects:
        for name, content in FILES.items():
            repo.write(f"{project}/{name}", content)


def untested(result):
    return {one["name"] for one in result.report["not_checked"] if one["part"] == "host"}


@pytest.mark.slow
def test_they_share_a_host_and_each_stays_under_change_control(bare):
    put_on_path(bare, "claude", "codex")
    add_projects(bare, [".", "apps/a", "apps/b", "apps/other"])
    bare.write("apps/other/.claude/settings.json", {"permissions": {"allow": []}})

    assert "also stands for apps/a, apps/b" in init(bare).expect(0).out.replace(" and ", ", ")

    config = written(bare)
    assert set(config["hosts"]) == set(config["tasks"])
    assert set(config["hosts"]) == {"claude-code", "claude-code@apps/other", "codex"}
    bare.commit()
    assert untested(bare.verify().expect(0)) == set()

    wider = SETTINGS | {"permissions": {"allow": ["mcp__docs__read", "mcp__docs__erase"]}}
    bare.write("apps/b/.claude/settings.json", wider)
    assert "--grant" in bare.verify().expect(1).out
    bare.record("--grant").expect(0)
    result = bare.verify().expect(0)
    assert untested(result) == {"claude-code@apps/b"}
    assert result.report["coverage"]["hosts"]["found"] == 4
    assert "allow_from: apps/b/.claude/settings.json" in result.out


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        (".claude/settings.json", SETTINGS | {"model": "opus"}, set()),
        (".claude/settings.json", SETTINGS | {"hooks": {}}, {"claude-code@b"}),
        ("guard.sh", "exit 2", {"claude-code@b"}),
        (".mcp.json", {"mcpServers": {"docs": {"command": "other"}}}, {"claude-code@b"}),
        (".claude/agents/a.md", "---\nname: a\ntools: Read\n---\n", {"claude-code@b"}),
        (".codex/config.toml", FILES[".codex/config.toml"].replace("read", "erase"), {"codex@b"}),
    ],
)
def test_a_project_that_comes_to_differ_is_named(repo, name, content, expected):
    add_projects(repo, "abc")
    repo.write(f"b/{name}", content)
    files = {"claude-code": "a/.claude/settings.json", "codex": "a/.codex/config.toml"}
    config = {
        "version": 1,
        "import": ["*.json", "*.toml"],
        "tasks": {agent: {"allow_from": file} for agent, file in files.items()},
        "hosts": {agent: {"preset": agent, "tasks": [agent]} for agent in files},
    }
    gaps = counts.gaps(load(repo.write("checker.yaml", config)))
    assert {gap.name for gap in gaps if gap.part == "host"} == expected


@pytest.mark.slow
def test_the_work_of_loading_grows_no_faster_than_the_number_of_projects(repo):
    path = repo.write("checker.yaml", {"version": 1, "import": ["*.json", "*.toml"]})

    def calls(projects):
        add_projects(repo, (f"apps/{number}" for number in range(projects)))
        load(path)
        with cProfile.Profile() as profile:
            load(path)
        return pstats.Stats(profile).total_calls

    assert calls(10) * 6.3 > calls(60)
