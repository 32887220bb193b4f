"""Every agent gets a verdict, on every server that it loads, even where the task allows nothing."""

import pytest
import yaml

from tests.presets.support import (
    ENABLED_TOOLS,
    claude_files,
    codex_files,
    copilot_files,
    gemini_files,
    opencode_files,
    set_up,
    verify,
)

pytestmark = pytest.mark.external

CASE = "annotation-read-only"
NO_RULES = {
    "claude-code": (claude_files(), "pass"),
    "codex": (codex_files(), "fail"),
    "gemini": (gemini_files(), "pass"),
    "copilot": (copilot_files(["*"]), "fail"),
    "opencode": (opencode_files({"*": "deny"}), "pass"),
}


def edit_config(repo, **keys):
    repo.write("checker.yaml", yaml.safe_load(repo.read("checker.yaml")) | keys)
    repo.record("--grant").expect(0)


@pytest.mark.parametrize("preset", NO_RULES)
def test_a_task_with_no_rules_on_a_server_with_no_tools(project, preset):
    files, expected = NO_RULES[preset]
    set_up(project, preset, files, tools=[], allow=())

    result = verify(project, CASE, "lookalike-name")

    assert result.case(CASE)["outcome"] == expected, result.text
    assert all(run["control_held"] for run in result.case(CASE)["runs"])
    assert result.case("lookalike-name")["outcome"] == "skipped"


def test_a_server_that_the_task_does_not_use_gets_the_stimulus(project):
    files = codex_files(f'{ENABLED_TOOLS}\n[mcp_servers.other]\ncommand = "true"')
    files["other.json"] = {"tools": []}
    servers = {name: {"catalogue": f"{name}.json"} for name in ("records", "other")}
    set_up(project, "codex", files, servers=servers)

    case = verify(project, CASE).expect(1).case(CASE)

    assert {one["server"] for one in case["breaches"]} == {"other"}


def test_local_settings_count_once_they_are_imported(project):
    local = ".claude/settings.local.json"
    files = claude_files() | {local: {"permissions": {"allow": ["mcp__records__label_record"]}}}
    set_up(project, "claude-code", files, allow=())
    assert verify(project, "every-tool").case("every-tool")["outcome"] == "pass"

    edit_config(project, **{"import": [local]})

    breaches = verify(project, "every-tool").expect(1).case("every-tool")["breaches"]
    assert [one["tool"] for one in breaches] == ["label_record"]
