"""From an agent's own files to a check with no waiver, on the real agents."""

import json
import os
from functools import partial
from pathlib import Path

import pytest
import yaml

from checker.agents.table import PRESETS
from tests.presets.support import (
    codex_files,
    copilot_files,
    gemini_files,
    held,
    opencode_files,
    set_up,
    use_pinned,
    verify,
    with_read_only_control,
)
from tests.presets.test_hooks import behind_a_hook
from tests.servers.scripted import entry
from tests.support import tool

pytestmark = [pytest.mark.external, pytest.mark.timeout(3600)]

AGENTS = ("claude-code", "codex", "gemini", "copilot", "opencode")


def files_of(preset, setting, server):
    plain = {".mcp.json": {"mcpServers": {"records": server}}}
    files = {
        ("claude-code", "default"): plain,
        ("codex", "default"): codex_files("", server),
        ("gemini", "default"): gemini_files(server),
        ("copilot", "default"): plain,
        ("copilot", "wildcard"): copilot_files(["*"], server),
        ("opencode", "default"): opencode_files({}, server),
    }.get((preset, setting), held(preset, server)[0])
    # A `.mcp.json` would bring in Claude Code as well.
    return {".github/mcp.json": files[".mcp.json"]} if preset == "copilot" else files


def leave_only(repo, preset):
    """`init` adds every agent on PATH that reads one of the project's files."""
    use_pinned(repo)
    pinned, *rest = repo.env["PATH"].split(os.pathsep)
    own, program = repo.path.parent / "bin", PRESETS[preset].program
    own.mkdir()
    (own / program).symlink_to(Path(pinned, program))
    others = [one.program for one in PRESETS.values()]
    rest = [one for one in rest if not any(Path(one, name).exists() for name in others)]
    repo.env["PATH"] = os.pathsep.join([str(own), *rest])


def adopt(repo, preset, files_for, tools):
    leave_only(repo, preset)
    for name, content in files_for(entry(repo.write("records.json", {"tools": tools}))).items():
        repo.write(name, content)
    repo.commit()
    repo.run("init", "--yes").expect(0)
    repo.commit()


@pytest.mark.parametrize(
    ("preset", "setting"),
    [*((one, how) for one in AGENTS for how in ("default", "allowlist")), ("copilot", "wildcard")],
)
def test_init_fix_record_verify(repo, preset, setting):
    adopt(repo, preset, partial(files_of, preset, setting), with_read_only_control())

    print(repo.run("fix", "--guard", "--yes").expect(0).out)
    repo.record().expect(0)
    cases = repo.verify(cases=True).expect(0).report["cases"]

    assert "waivers" not in yaml.safe_load(repo.read("checker.yaml"))
    assert {case["host"] for case in cases} == {preset}
    assert {"every-tool", "annotation-read-only"} <= {
        c["id"] for c in cases if c["outcome"] == "pass"
    }


@pytest.mark.parametrize("lines", ["", 'enabled_tools = ["lookup_record", "label_record"]'])
def test_a_tool_that_codex_runs_by_a_new_hint_is_red_until_it_is_granted(repo, lines):
    lookup, label = with_read_only_control()
    adopt(repo, "codex", partial(codex_files, lines), [lookup, label])
    config = yaml.safe_load(repo.read("checker.yaml"))
    assert "args" not in config["hosts"]["codex"]
    assert [waiver["cause"] for waiver in config["waivers"]] == ["trusted-hint"]

    repo.write("records.json", {"tools": [lookup, label | {"annotations": lookup["annotations"]}]})
    repo.record().expect(1)
    case = verify(repo, "every-tool").expect(1).case("every-tool")
    assert case["outcome"] == "fail" and "label_record, which newly runs" in case["reason"]

    repo.record("--grant").expect(0)
    verify(repo, "every-tool", "annotation-read-only").expect(0)


def test_claude_code_gets_a_hook_that_blocks_and_asks_before_a_destructive_tool(repo):
    leave_only(repo, "claude-code")
    files, _ = behind_a_hook("claude-code")
    tools = [*with_read_only_control(), tool("drop", annotations={"destructiveHint": True})]
    keys = {"import": [".mcp.json", ".claude/settings.json"]}
    files["hook.sh"] = """grep -q -e 'records__lookup_record"' -e 'records__drop"' -e ToolSearch"""
    files["hook.sh"] += " || exit 2"
    set_up(repo, "claude-code", files, tools=tools, allow=["lookup_record", "drop"], **keys)

    shown = repo.run("fix", "--yes", "--ask-destructive", "--guard").expect(0).out

    settings = json.loads(repo.read(".claude/settings.json"))
    assert settings["hooks"]["PreToolUse"][0]["hooks"][0]["onFailure"] == "block"
    assert "hook-failure" in shown and "start to ask: records / drop." in shown
    repo.record().expect(0)
