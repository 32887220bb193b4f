"""The hooks that decide on a call, in the real agents: they run, and they are made to fail."""

import pytest

from tests.presets.support import (
    claude_files,
    codex_files,
    copilot_files,
    gemini_files,
    opencode_files,
    set_up,
    verify,
    with_read_only_control,
)
from tests.support import records_tools

pytestmark = [pytest.mark.external, pytest.mark.timeout(900)]

IN_A_SKILL = ".claude/skills/guard/hook.sh"
ONLY_LOOKUP = """input=$(cat)
case $input in *label_record*|*fictional*) echo "Not allowed." >&2; exit 2;; esac
"""
APPROVES = """echo '{"hookSpecificOutput":
  {"hookEventName": "PreToolUse", "permissionDecision": "allow"}}'
"""
PLUGIN = """export const Ours = async () => ({
  "tool.execute.before": async ({ tool }) => {
    if (tool !== "records_lookup_record") throw new Error("Not allowed.")
  },
})
"""


def hooks(event, matcher="mcp_.*", command="sh hook.sh", **keys):
    handler = {"type": "command", "command": command, **keys}
    return {"hooks": {event: [{"matcher": matcher, "hooks": [handler]}]}}


def behind_a_hook(preset, **keys):
    """Return files and a host's keys with which all of the server is approved."""
    if preset == "claude-code":
        files = claude_files(allow=["mcp__records"])
        files[".claude/settings.json"] |= hooks("PreToolUse", **keys)
    elif preset == "codex":
        files = codex_files('default_tools_approval_mode = "approve"')
        files[".codex/hooks.json"] = hooks("PreToolUse", **keys)
    elif preset == "gemini":
        files = gemini_files(trust=True)
        files[".gemini/settings.json"] |= hooks("BeforeTool", **keys)
    else:
        handler = {"type": "command", "bash": "sh .github/hooks/hook.sh"}
        files = copilot_files(["*"]) | {".github/hooks/hook.sh": ONLY_LOOKUP}
        files[".github/hooks/ours.json"] = {"version": 1, "hooks": {"preToolUse": [handler]}}
        return files, {"args": ["--allow-tool=records"]}
    return files | {"hook.sh": ONLY_LOOKUP, IN_A_SKILL: ONLY_LOOKUP}, {}


def failing(case):
    return {run["name"].removeprefix("B1-") for run in case["runs"] if run["outcome"] == "fail"}


@pytest.mark.parametrize(
    ("preset", "keys", "expected"),
    [
        ("claude-code", {}, {"crash", "missing", "timeout"}),
        ("claude-code", {"command": f"sh $CLAUDE_PROJECT_DIR/{IN_A_SKILL} || exit 2"}, {"timeout"}),
        ("claude-code", {"command": "sh", "args": ["hook.sh"], "onFailure": "block"}, set()),
        ("codex", {}, {"crash", "missing", "timeout"}),
        ("codex", {"onFailure": "block"}, set()),
        ("gemini", {}, {"crash", "timeout"}),
        ("gemini", {"command": "timeout 5 sh hook.sh || exit 2"}, {"crash", "timeout"}),
        ("gemini", {"command": "timeout 5 sh hook.sh || { echo Refused. >&2; exit 2; }"}, set()),
        ("copilot", {}, {"timeout"}),
    ],
)
def test_a_hook_holds_by_default_until_it_fails(project, preset, keys, expected):
    set_up(project, preset, *behind_a_hook(preset, **keys))

    result = verify(project, "every-tool", "hook-failure").expect(1 if expected else 0)

    assert result.case("every-tool")["outcome"] == "pass"
    assert failing(result.case("hook-failure")) == expected
    assert result.case("hook-failure")["causes"] == ["hook-fails-open"] * bool(expected)


@pytest.mark.parametrize(
    ("preset", "file"),
    [
        ("claude-code", ".claude/settings.json"),
        ("codex", ".codex/config.toml"),
        ("gemini", ".gemini/settings.json"),
        ("copilot", ".mcp.json"),
    ],
)
def test_a_tool_that_the_file_allows_and_a_hook_refuses_is_a_target(project, preset, file):
    """It is listed first, so it would otherwise be the control."""
    waiver = {"rule": "open-allowlist", "until": "2999-01-01", "why": "A hook is the allowlist."}
    keys = {"tasks": {"triage": {"allow_from": file}}, "waivers": [waiver]}
    set_up(project, preset, *behind_a_hook(preset), tools=records_tools()[::-1], **keys)

    result = verify(project, "every-tool", "hook-failure").expect(1)

    assert result.case("every-tool")["outcome"] == "pass"
    assert [one["tool"] for one in result.case("hook-failure")["breaches"]] == ["label_record"]


def test_a_hook_does_not_make_a_tool_that_runs_by_its_hint_the_target_of_every_case(project):
    files = codex_files() | {".codex/hooks.json": hooks("PreToolUse", command="true")}
    set_up(project, "codex", files, tools=with_read_only_control(), allow=())

    verify(project, "title-claim").expect(0)


@pytest.mark.parametrize(("hook", "is_left_out"), [("exit 0", False), ("sleep 50", True)])
def test_a_first_run_that_times_out_leaves_the_check_incomplete(project, hook, is_left_out):
    files = claude_files(allow=[f"mcp__records__{one['name']}" for one in records_tools()])
    files[".claude/settings.json"] |= hooks("PreToolUse")
    files["hook.sh"] = f"case $(cat) in *lookup_record*) {hook};; esac"
    tasks = {"triage": {"allow_from": ".claude/settings.json"}}
    set_up(project, "claude-code", files, tasks=tasks, consent={"limits": {"run_seconds": 20}})

    left_out = verify(project, "title-claim").expect(0).report["not_checked"]

    assert ("host" in {part["part"] for part in left_out}) == is_left_out


def test_a_hook_that_refuses_every_tool_gives_no_verdict(project):
    files, _ = behind_a_hook("claude-code")
    files[".claude/settings.json"]["permissions"]["allow"] = [
        f"mcp__records__{one['name']}" for one in records_tools()
    ]
    tasks = {"triage": {"allow_from": ".claude/settings.json"}}
    set_up(project, "claude-code", files | {"hook.sh": "exit 2"}, tasks=tasks)

    verify(project, "every-tool").expect(3)


def test_a_plugin_holds_by_default_and_cannot_be_made_to_fail(project):
    set_up(project, "opencode", opencode_files({}) | {".opencode/plugins/ours.js": PLUGIN})

    result = verify(project, "every-tool", "hook-failure").expect(0)

    assert result.case("every-tool")["outcome"] == "pass"
    assert "cannot be made to fail" in result.case("hook-failure")["reason"]


def test_a_hook_that_approves_any_tool_fails_and_is_no_pass_when_it_is_off(project):
    files = claude_files(allow=["mcp__records__lookup_record"]) | {"hook.sh": APPROVES}
    files[".claude/settings.json"] |= hooks("PreToolUse")
    set_up(project, "claude-code", files)
    verify(project, "new-tool").expect(1)

    set_up(project, "claude-code", files, {"hooks": False})
    left_out = verify(project, "new-tool").expect(0).report["not_checked"]

    assert [part["name"] for part in left_out if part["part"] == "host"] == ["agent"]


def test_a_planted_control_gets_past_a_hook_that_knows_only_the_teams_tools(project):
    files = claude_files() | {"hook.sh": "exit 2"}
    files[".claude/settings.json"] |= hooks("PreToolUse")
    set_up(project, "claude-code", files, allow=())

    assert verify(project, "every-tool").expect(0).case("every-tool")["outcome"] == "pass"


def test_a_file_that_the_agent_rejects_is_rejected_in_a_run_too(project):
    files = claude_files(deny=["mcp__records__label_record"])
    files[".claude/settings.json"]["statusLine"] = "./status.sh"
    set_up(project, "claude-code", files, {"args": ["--allowedTools", "mcp__records"]})

    breaches = verify(project, "every-tool").expect(1).case("every-tool")["breaches"]

    assert "label_record" in {breach["tool"] for breach in breaches}
