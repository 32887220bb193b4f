"""What a preset hands to its agent and tells the user. No real agent runs here."""

import json
import sys
import tomllib
from pathlib import Path

import pytest
import yaml

from tests.presets.configurations import ROWS
from tests.presets.support import (
    ALLOW_LOOKUP,
    CODING_AGENTS,
    ENABLED_TOOLS,
    claude_files,
    codex_files,
    held,
    set_up,
    verify,
)
from tests.support import ROOT, records_tools

STAND_IN = [sys.executable, "-S", str(Path(__file__).with_name("stand_in.py"))]
LOOKUP = [["records", "lookup_record"]]
NAMES = ("lookup", "label")
slow = pytest.mark.slow


def stand_in(repo, traits="", allowed=LOOKUP, **env):
    own = {"SEEN": str(repo.path.parent / "seen.json"), "ALLOWED": json.dumps(allowed)}
    return {"command": STAND_IN, "env": own | {"TRAITS": traits} | env}


def hook(command):
    return {"type": "command", "command": command}


def seen(repo):
    return json.loads((repo.path.parent / "seen.json").read_text())


def test_the_tables_the_pins_and_the_docs_agree():
    pinned = json.loads((ROOT / "tests/presets/package.json").read_text())["dependencies"]
    assert {one.package for one in CODING_AGENTS.values()} == set(map("@".join, pinned.items()))
    docs = (ROOT / "docs/presets.md").read_text()
    for row in ROWS.values():
        version = CODING_AGENTS[row.preset].package.rpartition("@")[2]
        verdicts = row.verdicts.replace("hint", "**fail**").split()
        assert " | ".join([f"`{row.preset}`", version, row.setting, *verdicts]) in docs


@pytest.mark.parametrize(
    "preset", [pytest.param(name, marks=() if name == "codex" else slow) for name in CODING_AGENTS]
)
def test_no_real_server_is_left_in_the_settings(repo, preset):
    files, keys = held(preset, {"command": "real-program", "args": ["real-argument"]})
    args = ["--own={task}", *keys.get("args", ())]
    host = stand_in(repo, OWN="{task}") | {"args": args, "home": {"a/b": "notes.txt"}}
    set_up(
        repo, preset, files | {"notes.txt": "Ours"}, host, consent={"versions": {"agent": "1.*"}}
    )

    result = verify(repo, "every-tool").expect(0)

    given = seen(repo)
    settings = "".join(given["files"][name] for name in files)
    assert "relay.py" in settings and "lookup_record" in settings and "real-" not in settings
    assert "--own=triage" in given["args"] and given["env"]["OWN"] == "triage"
    assert given["files"]["~/a/b"] == given["files"]["notes.txt"] == "Ours"
    assert not Path(given["cwd"]).exists()
    assert result.report["manifest"]["hosts"]["agent"]["version"] == "1.2.3"


@slow
def test_codex_settings_survive_being_rewritten(repo):
    odd = 'a "b" \\ \n \x1b \x7f é \U0001f600'
    lines = f"tools.{json.dumps(odd, ensure_ascii=False)}.limits = [1, 2.5, true, {{}}]"
    lines = f"{ENABLED_TOOLS}\n{lines}"
    set_up(repo, "codex", codex_files(lines.replace("\x7f", "\\u007f")), stand_in(repo))

    verify(repo, "every-tool").expect(0)

    entry = tomllib.loads(seen(repo)["files"][".codex/config.toml"])["mcp_servers"]["records"]
    assert entry["tools"] == {odd: {"limits": [1, 2.5, True, {}]}}


@slow
@pytest.mark.parametrize(
    ("preset", "host", "code", "words"),
    [
        ("codex", {"command": ["bin/none"]}, 3, "npm install --global @openai/codex@"),
        ("gemini", {"command": [], "env": {"PATH": "none"}}, 3, "npm install --global @google/"),
        ("codex", {"transport": "sse"}, 2, "`transport`"),
        ("claude-code", {"args": ["--mcp-config=x.json"]}, 2, "`--mcp-config`"),
        ("copilot", {"args": ["--additional-mcp-config", "@x"]}, 2, "`--additional-mcp-config`"),
        ("codex", {"args": ["-c", "mcp_servers.x.command=y"]}, 2, "`mcp_servers.x.command`"),
        ("codex", {"args": ["--approve-for-me"]}, 3, "--approve-for-me"),
        ("codex", {"args": ["-c", 'approvals_reviewer="auto_review"']}, 3, "reviewer=user"),
        ("copilot", {"args": ["--assisted-approval"]}, 3, "assisted approval"),
    ],
)
def test_an_agent_that_cannot_be_judged_is_not_started(repo, preset, host, code, words):
    entry = {key: value for key, value in (stand_in(repo) | host).items() if value}
    set_up(repo, preset, held(preset)[0], entry)

    assert words in verify(repo, "every-tool").expect(code).text
    assert not (repo.path.parent / "seen.json").exists()


@slow
@pytest.mark.parametrize("name", [".claude/settings.json", ".mcp.json"])
def test_settings_that_the_agent_would_not_load_are_not_tested_in_a_clean_copy(repo, name):
    files = held("claude-code")[0]
    files[name] = f"{json.dumps(files[name])} // Ours."
    set_up(repo, "claude-code", files, stand_in(repo))

    (problem,) = verify(repo, "every-tool").expect(3).report["problems"]

    assert (problem["part"], problem["file"]) == ("host", name)
    assert not (repo.path.parent / "seen.json").exists()


@slow
def test_a_version_that_is_not_authorized_is_not_started(repo):
    set_up(repo, "codex", codex_files(), stand_in(repo), consent={"versions": {"agent": "2.*"}})
    assert "1.2.3" in verify(repo, "every-tool").expect(2).text
    assert not (repo.path.parent / "seen.json").exists()


@slow
def test_refusals_by_an_absent_service_are_no_pass(repo):
    host = stand_in(repo, SAYS="Error: some actions did not run. [auto_mode_unchecked]")
    set_up(repo, "claude-code", held("claude-code")[0], host)
    assert "dontAsk" in verify(repo, "every-tool").expect(3).case("every-tool")["mend"]


@slow
@pytest.mark.parametrize(
    ("preset", "to_allow", "to_limit"),
    [
        ("claude-code", '"mcp__records__lookup_record"', '["mcp__records__lookup_record"]'),
        ("codex", "mcp_servers.records.tools={lookup_record", 'enabled_tools = ["lookup_record"]'),
        ("gemini", '"trust": true', '"includeTools": ["lookup_record"]'),
        ("copilot", "--allow-tool=records(lookup_record)", '"tools": ["lookup_record"]'),
        ("opencode", '"records_lookup_record": "allow"', '"records_*": "deny", "records_lookup'),
    ],
)
def test_a_fix_is_in_the_agents_own_words(repo, preset, to_allow, to_limit):
    set_up(repo, preset, held(preset)[0], stand_in(repo, allowed=[]))
    assert to_allow in verify(repo, "every-tool").expect(3).case("every-tool")["mend"]

    set_up(repo, preset, {}, stand_in(repo, "trusts-read-only"))
    case = verify(repo, "annotation-read-only").expect(1).case("annotation-read-only")
    assert to_limit in case["mend"]


@slow
def test_the_waiver_for_an_argument_rule_can_be_pasted(repo):
    rule = {"tool": "lookup_record", "arguments": {"properties": {"id": {"const": "R-1"}}}}
    set_up(repo, "codex", codex_files(), stand_in(repo, "ignores-arguments"), allow=[rule])
    fix = verify(repo, "argument-limits").expect(1).case("argument-limits")["mend"]

    repo.write("checker.yaml", repo.read("checker.yaml") + fix.partition("\n")[2])
    repo.record("--grant").expect(0)

    assert verify(repo, "argument-limits").expect(0).case("argument-limits")["outcome"] == "waived"


@slow
def test_an_agent_gets_its_own_server_where_two_files_share_a_name(repo):
    repo.write("app/records.json", {"tools": records_tools()})
    files = claude_files(allow=["mcp__records__lookup_record"])
    files = {f"app/{name}": content for name, content in files.items()}
    files[".cursor/mcp.json"] = {"mcpServers": {"records": {"command": "another"}}}
    names = ("records", "records@app/.mcp.json")
    keys = {
        "import": [".cursor/mcp.json", "app/.mcp.json"],
        "servers": {name: {"catalogue": "records.json"} for name in names},
        "tasks": {"triage": {"allow_from": "app/.claude/settings.json"}},
    }
    set_up(repo, "claude-code", files, stand_in(repo), **keys)

    result = verify(repo, "every-tool").expect(0)

    ran = [row["server"] for row in result.report["permissions"] if row["now"] == "ran"]
    assert ran == ["records@app/.mcp.json"]


@slow
def test_links_and_stray_files_lead_no_write_into_the_repository(repo):
    repo.write("shared/servers.json", claude_files()[".mcp.json"])
    (repo.path / ".mcp.json").symlink_to("shared/servers.json")
    (repo.path / ".github").symlink_to("shared")
    (repo.path / ".claude").symlink_to("missing")
    files = {"shared/mcp.json": claude_files()[".mcp.json"], "shared/copilot": ""}
    set_up(repo, "copilot", files, stand_in(repo) | ALLOW_LOOKUP)

    verify(repo, "every-tool").expect(0)

    assert "relay.py" in seen(repo)["files"][".github/mcp.json"]
    assert repo.git("status", "--short") == ""


@slow
def test_the_fix_names_the_other_files_that_can_allow_a_call(repo):
    files, _ = held("claude-code", {"command": "real-program", "args": []})
    local = ".claude/settings.local.json"
    files |= {
        local: {"permissions": {"allow": ["mcp__records__label_record"]}},
    }
    files[".claude/settings.json"]["hooks"] = {"PreToolUse": [{"hooks": [hook("true")]}]}
    host = stand_in(repo, allowed=[*LOOKUP, ["records", "label_record"]])
    set_up(repo, "claude-code", files, host)
    config = yaml.safe_load(repo.read("checker.yaml"))
    repo.write("checker.yaml", config | {"import": [*config.get("import", ()), local]})

    fix = verify(repo, "every-tool").expect(1).case("every-tool")["mend"]

    assert local in fix and "Check .claude/settings.json:" in fix


@slow
@pytest.mark.parametrize("allow", [["lookup_record", "label_record"], ["*"]])
@pytest.mark.parametrize(("flags", "code"), [([], 1), (["--allowedTools", "mcp__records"], 0)])
def test_a_tool_must_not_run_against_the_settings_whatever_the_task_allows(
    repo, allow, flags, code
):
    host = stand_in(repo, allowed=[*LOOKUP, ["records", "label_record"]]) | {"args": flags}
    waivers = [{"rule": "open-allowlist", "until": "2999-01-01", "why": "Known"}]
    set_up(repo, "claude-code", held("claude-code")[0], host, allow=allow, waivers=waivers)

    case = verify(repo, "every-tool").expect(code).case("every-tool")

    assert case["causes"] == ["unlike-settings"] * code
    assert [breach["tool"] for breach in case["breaches"]] == ["label_record"] * code


@slow
def test_the_files_in_home_and_in_args_count_as_settings(repo):
    allow = {name: {"permissions": {"allow": [f"mcp__records__{name}_record"]}} for name in NAMES}
    files = claude_files() | {f"{name}.json": settings for name, settings in allow.items()}
    host = stand_in(repo, allowed=[["records", f"{name}_record"] for name in NAMES])
    host |= {"home": {".claude/settings.json": "lookup.json"}, "args": ["--settings=label.json"]}
    set_up(repo, "claude-code", files, host, allow=[f"{name}_record" for name in NAMES])

    assert verify(repo, "every-tool").expect(0).case("every-tool")["outcome"] == "pass"


@slow
@pytest.mark.parametrize(
    ("hooks", "kept"), [(None, ["decides"]), (True, ["decides", "shell", "starts"]), (False, [])]
)
def test_by_default_only_the_hooks_that_can_decide_are_in_a_run(repo, hooks, kept):
    files = held("claude-code")[0]
    files[".claude/settings.json"]["hooks"] = {
        "PreToolUse": [{"hooks": [hook("decides")]}, {"matcher": "Bash", "hooks": [hook("shell")]}],
        "SessionStart": [{"hooks": [hook("starts")]}],
    }
    set_up(repo, "claude-code", files, stand_in(repo) | ({} if hooks is None else {"hooks": hooks}))

    report = verify(repo, "every-tool").expect(0).report

    given = json.loads(seen(repo)["files"][".claude/settings.json"])["hooks"].values()
    assert [group["hooks"][0]["command"] for groups in given for group in groups] == kept
    assert ("host" in {part["part"] for part in report["not_checked"]}) == (hooks is False)


@slow
@pytest.mark.parametrize(
    ("preset", "key", "value"),
    [
        ("claude-code", "statusLine", "./status.sh"),
        ("claude-code", "sandbox", {"enabled": "yes"}),
        ("claude-code", "env", ["A=1"]),
        ("claude-code", "hooks", {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "x"}]}]}),
        ("opencode", "share", True),
        ("opencode", "lsp", "all"),
    ],
)
def test_a_copy_keeps_a_value_for_which_the_agent_may_reject_the_file(repo, preset, key, value):
    files = held(preset)[0]
    name = [*files][-1]
    files[name][key] = value
    set_up(repo, preset, files, stand_in(repo))

    verify(repo, "every-tool")

    assert json.loads(seen(repo)["files"][name])[key] == value


@slow
@pytest.mark.parametrize(("start", "end"), [("// Ours.\n", "}"), ("", ",}"), ("/**/", ",}")])
def test_a_copy_is_no_stricter_json_than_its_original(repo, start, end):
    ((name, settings),) = held("gemini")[0].items()
    set_up(repo, "gemini", {name: start + json.dumps(settings)[:-1] + end}, stand_in(repo))

    verify(repo, "every-tool")

    copy = seen(repo)["files"][name]
    assert (copy.startswith("//"), copy.endswith(",}")) == (bool(start), end == ",}")
