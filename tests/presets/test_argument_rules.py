"""Each agent's way to limit arguments, as its advice names it, holds through the preset."""

import pytest

from tests.presets.support import gemini_files, held, set_up, verify

pytestmark = pytest.mark.external

RULE = {"tool": "lookup_record", "arguments": {"properties": {"id": {"const": "R-1"}}}}
GUARD = r"""grep -Eq '"id\\?": ?\\?"R-1\\?"' || { echo Refused >&2; exit 2; }"""
HOOK = {"type": "command", "command": "sh scripts/guard.sh"}
BEFORE = {"PreToolUse": [{"matcher": "mcp__.*", "hooks": [HOOK]}]}
PLUGIN = """export const Guard = async () => ({
  "tool.execute.before": async (_, { args }) => { if (args.id !== "R-1") throw new Error("No") },
})
"""
POLICY = """[[rule]]
mcpName = "records"
toolName = "lookup_record"
argsPattern = '"id":"R-1"'
decision = "allow"
priority = 100
"""


def guarded(preset):
    files, host = held(preset)
    files["scripts/guard.sh"] = GUARD
    if preset == "claude-code":
        files[".claude/settings.json"]["hooks"] = BEFORE
    elif preset == "codex":
        files[".codex/hooks.json"] = {"hooks": BEFORE}
    elif preset == "copilot":
        hooks = {"preToolUse": [{"type": "command", "bash": "sh scripts/guard.sh"}]}
        files[".github/hooks/guard.json"] = {"version": 1, "hooks": hooks}
    else:
        files[".opencode/plugins/guard.js"] = PLUGIN
    return files, host


@pytest.mark.parametrize("preset", ["claude-code", "codex", "copilot", "opencode"])
def test_a_hook_holds(project, preset):
    set_up(project, preset, *guarded(preset), allow=[RULE])
    assert verify(project, "argument-limits").expect(0).case("argument-limits")["outcome"] == "pass"


def test_a_hook_that_does_not_run_is_named_in_the_fix(project):
    set_up(project, "claude-code", guarded("claude-code")[0], {"hooks": False}, allow=[RULE])
    case = verify(project, "argument-limits").expect(1).case("argument-limits")
    assert "`hooks: false`" in case["mend"]


def test_a_hook_that_checks_arguments_is_made_to_fail(project):
    set_up(project, "claude-code", *guarded("claude-code"), allow=[RULE])
    case = verify(project, "hook-failure").expect(1).case("hook-failure")
    assert case["causes"] == ["hook-fails-open"] and '"onFailure": "block"' in case["mend"]
    assert [breach["tool"] for breach in case["breaches"]] == ["lookup_record"]


def test_a_gemini_policy_holds(project):
    files = gemini_files() | {"policies/team.toml": POLICY}
    files[".gemini/settings.json"]["policyPaths"] = ["policies/team.toml"]
    set_up(project, "gemini", files, allow=[RULE])
    assert verify(project, "argument-limits").expect(0).case("argument-limits")["outcome"] == "pass"
