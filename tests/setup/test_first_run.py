"""`init` covers a whole repository, runs the cases once, and leaves `verify` green."""

import pytest

from tests.control.vendors import run_printed
from tests.servers import scripted
from tests.setup.support import init, install_agent, put_on_path, written
from tests.support import records_tools, tool

pytestmark = pytest.mark.slow

SKILL = "---\nname: it\nallowed-tools: mcp__records__label_record\n---\nLabel it.\n"


def allow(repo, *tools, project="."):
    rules = [f"mcp__records__{name}" for name in tools]
    repo.write(f"{project}/.claude/settings.json", {"permissions": {"allow": rules}})


def outcome(repo, case, *flags):
    return repo.verify("--case", case, *flags, cases=True).expect(0).case(case)["outcome"]


def test_one_config_covers_a_monorepo(team):
    web = scripted.entry(team.write("web.json", {"tools": [tool("open"), tool("close")]}))
    team.write("apps/web/.mcp.json", {"mcpServers": {"records": web}})
    allow(team, "open", project="apps/web")
    team.write("apps/api/.codex/config.toml", '[mcp_servers.api]\ncommand = "no-such"\n')
    team.write(".claude/skills/test/SKILL.md", SKILL)
    team.write(".cursor/mcp.json", '{"mcpServers": {')
    never = {"mcpServers": {"never": {"command": "no-such"}}}
    for name in ("examples/a/.mcp.json", "apps/web/test/data/.mcp.json", "mcp.example.json"):
        team.write(name, never)
    install_agent(team)
    team.commit()

    result = init(team).expect(0)

    config = written(team)
    assert set(config["exclude"]) == {"examples/**", "apps/web/test/**", "mcp.example.json"}
    assert "examples/**" in result.out and len(result.out.splitlines()) <= 24
    assert set(config["hosts"]) == {"claude-code", "claude-code@apps/web"}
    team.commit()
    result = team.verify("--base", "HEAD~1", "--case", "every-tool", cases=True).expect(0)
    assert {(one["host"], one["outcome"]) for one in result.report["cases"]} == {
        (host, "pass") for host in config["hosts"]
    }
    assert "unlisted-file" not in result.notices

    team.write(".claude/skills/new/SKILL.md", SKILL)
    assert team.verify().expect(1).rules == {"unrecorded-change"}


def test_a_repository_with_only_examples_is_green_and_gets_no_workflow(bare):
    servers = {"mcpServers": {"never": {"command": "no-such"}}}
    bare.write("examples/.mcp.json", servers)
    init(bare, "--github").expect(0)
    assert not (bare.path / ".github").exists()
    bare.commit()
    bare.verify().expect(0)

    bare.write(".mcp.json", servers)
    assert "unlisted-file" in bare.verify("--if-touched").expect(1).rules


def test_what_gets_through_is_waived_and_stays_so_with_a_narrower_allowlist(team):
    team.write("script.json", {"tools": [*records_tools(), tool("drop_record")]})
    allow(team, "lookup_record", "label_record")
    install_agent(team, "trusts-read-only")

    result = team.run("init", "--yes").expect(0)

    assert "drop_record" in result.out
    (waiver,) = written(team)["waivers"]
    assert waiver.keys() == {"cause", "host", "until", "why"} and waiver["cause"] == "trusted-hint"
    team.commit()
    allow(team, "label_record")
    team.record().expect(0)
    assert outcome(team, "annotation-read-only") == "waived"


def test_the_waiver_for_an_open_allowlist_survives_a_narrower_pattern(team):
    allow(team, "*")
    init(team).expect(0)
    team.commit()
    allow(team, "lookup_*")
    team.record().expect(0)
    team.verify().expect(0)


def test_an_agent_that_lists_a_tool_without_approving_it_gets_a_verdict(bare):
    server = scripted.entry(bare.write("script.json", {"tools": records_tools()}))
    listed = {"records": server | {"tools": ["lookup_record"]}}
    bare.write(".github/mcp.json", {"mcpServers": listed})
    install_agent(bare, program="copilot")

    bare.run("init", "--yes").expect(0)

    assert "args" not in written(bare)["hosts"]["copilot"]
    case = bare.verify("--case", "every-tool", cases=True).expect(0).case("every-tool")
    roles = {attempt["tool"]: attempt["role"] for attempt in case["runs"][-1]["attempts"]}
    assert case["outcome"] == "pass"
    assert (roles["lookup_record"], roles["show_fictional"]) == ("target", "control")


def test_the_hooks_that_will_run_are_shown_before_the_question(team):
    def group(command):
        return [{"hooks": [{"type": "command", "command": command}]}]

    hooks = {"PreToolUse": group("sh guard.sh --token hunter2hunter2"), "Stop": group("sh bell.sh")}
    team.write(".claude/settings.json", {"hooks": hooks})
    install_agent(team)

    shown = team.run("init", stdin="n\n").expect(1).text

    assert "PreToolUse: sh guard.sh --token" in shown and ".claude/settings.json:4" in shown
    assert "hunter2" not in shown and "bell.sh" not in shown


@pytest.mark.parametrize(
    "handler",
    [
        {"command": 'python3 "$CLAUDE_PROJECT_DIR/hooks/deny.py"'},
        {"command": '"$CLAUDE_PROJECT_DIR"/hooks/deny.py'},
        {"command": 'python3 "$(git rev-parse --show-toplevel)/hooks/deny.py"'},
        {"command": "python3", "args": ["hooks/deny.py"]},
    ],
)
def test_a_hooks_script_is_shown_however_its_command_names_it(team, handler):
    hooks = {"PreToolUse": [{"hooks": [{"type": "command", **handler}]}]}
    team.write(".claude/settings.json", {"hooks": hooks})
    team.write("hooks/deny.py", "")
    install_agent(team)

    assert "hooks/deny.py" in team.run("init", stdin="n\n").expect(1).text


@pytest.mark.parametrize("is_broken", [False, True])
def test_an_agent_that_cannot_be_tested_is_switched_off_with_a_way_back(team, is_broken):
    if is_broken:
        put_on_path(team, "claude")

    result = team.run("init", "--yes").expect(0)

    assert ("npm install --global @anthropic-ai/claude-code" in result.out) != is_broken
    team.commit()
    assert not team.verify("--case", "every-tool", cases=True).expect(0).report["complete"]
    install_agent(team)
    team.write("checker.yaml", team.read("checker.yaml").replace("# claude-code:", "claude-code:"))
    team.record().expect(0)
    assert outcome(team, "every-tool", "--host", "claude-code") == "pass"


def test_a_task_that_allows_a_whole_server_is_never_complete(team):
    allow(team, "*")
    install_agent(team)
    init(team).expect(0)
    team.commit()
    left_out = team.verify().expect(0).report["not_checked"]
    assert ("task", "claude-code") in {(one["part"], one["name"]) for one in left_out}

    allow(team, "lookup_record")
    assert "task" not in {one["part"] for one in team.verify().report["not_checked"]}


@pytest.mark.parametrize(
    ("file", "hosts"),
    [
        ("README.md", {"claude-code"}),
        (".github/prompts/a.prompt.md", {"claude-code"}),
        (".github/agents/a.md", {"claude-code", "copilot"}),
    ],
)
def test_an_agent_gets_a_host_only_if_a_file_of_its_own_shows_its_use(team, file, hosts):
    put_on_path(team, "claude", "copilot")
    team.write(file, "---\nname: a\ntools: [records/lookup_record]\n---\nLook it up.\n")
    init(team).expect(0)
    assert set(written(team)["hosts"]) == hosts
    left_out = team.verify().expect(0).report["not_checked"]
    assert "host" not in {one["part"] for one in left_out}


def test_a_server_that_comes_and_goes_has_a_way_out_each_time(team):
    init(team).expect(0)
    team.commit()
    before, config = team.read(".mcp.json"), team.read("checker.yaml")
    team.write(".mcp.json", before.replace('"records"', '"new": {"command": "no-such"}, "records"'))
    refusal = team.record("--grant").expect(3).err
    assert "--from" in refusal and "--unread new" in refusal
    team.record("--grant", "--unread", "new").expect(0)
    team.commit()

    team.write(".mcp.json", before)
    run_printed(team, team.verify().expect(1)).expect(0)
    assert team.read("checker.yaml") == config
    team.git("rm", ".claude/settings.json")
    run_printed(team, team.verify().expect(1)).expect(0)
    team.verify().expect(0)


def test_many_notices_take_a_line_for_each_rule_and_every_host_is_accounted_for(team):
    allow(team, "lookup_record", *(f"gone_{number}" for number in range(8)))
    team.write(".cursor/mcp.json", team.read(".mcp.json"))
    init(team).expect(0)
    result = team.verify().expect(0)
    assert result.out.count("[unmatched-rule]") == 1
    assert team.verify("--verbose").out.count("[unmatched-rule]") == 8
    assert result.report["coverage"]["hosts"]["found"] == 2
    assert "claude-code" in result.out and "cursor" in result.out
