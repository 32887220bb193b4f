"""Which tools break `never_unasked`, and the edit that meets it."""

import json

import pytest

from tests.policy.support import (
    DB,
    DESTRUCTIVE,
    TOOLS,
    lay_out,
    mcp,
    report,
    run_fix,
    violations,
    with_catalogue,
)
from tests.support import tool

DROP = {"never_unasked": [{"package": "@acme/db", "tool": "drop_*"}]}
SETTINGS = ".claude/settings.json"
HOOK = {"PreToolUse": [{"matcher": "mcp__.*", "hooks": [{"type": "command", "command": "true"}]}]}
SKILL = {".claude/skills/tidy/SKILL.md": "---\nallowed-tools: mcp__db__wipe\n---\n"}
JOB = {"ci.sh": "#!/bin/sh\nclaude -p hi --dangerously-skip-permissions\n"}


def claude(*allow, **permissions):
    return mcp(db=DB) | {SETTINGS: {"permissions": {"allow": [*allow], **permissions}}}


def codex(lines=""):
    start = f'[mcp_servers.db]\ncommand = "npx"\nargs = {json.dumps(DB["args"])}\n'
    return {".codex/config.toml": start + lines}


def in_file(name, key="mcpServers", top=None, **more):
    return {name: {key: {"db": DB | more}, **(top or {})}}


def opencode(**top):
    return {
        "opencode.json": {"mcp": {"db": {"type": "local", "command": ["npx", *DB["args"]]}}, **top}
    }


def cursor(*rules):
    return in_file(".cursor/mcp.json") | {".cursor/permissions.json": {"mcpAllowlist": [*rules]}}


ZED = {"agent": {"tool_permissions": {"tools": {"mcp:db:wipe": {"default": "allow"}}}}}
APPROVE = 'default_tools_approval_mode = "approve"\n'
PROMPT = APPROVE.replace('"approve"', '"prompt"')
MET, EDITED, BY_HAND = "met", "edited", "by hand"
# The files, and the result with the tools on record and without.
SETUPS = {
    "no settings": (mcp(db=DB), MET, MET),
    "another tool": (claude("mcp__db__get_row"), MET, MET),
    "by name": (claude("mcp__db__get_row", "mcp__db__wipe"), EDITED, MET),
    "whole server": (claude("mcp__db"), EDITED, EDITED),
    "prefix": (claude("mcp__db__get_*"), MET, EDITED),
    "but asks": (claude("mcp__db", ask=["mcp__db__wipe"]), MET, EDITED),
    "but denied": (claude("mcp__db", deny=["mcp__db__*"]), MET, MET),
    "deny in a rejected file": (
        mcp(db=DB)
        | {SETTINGS: '// a\n{"permissions": {"allow": ["mcp__db"], "deny": ["mcp__db"]}}'},
        EDITED,
        EDITED,
    ),
    "bypass": (claude(defaultMode="bypassPermissions"), EDITED, EDITED),
    "auto mode": (claude(defaultMode="auto"), EDITED, EDITED),
    "hook": (mcp(db=DB) | {SETTINGS: {"hooks": HOOK}}, EDITED, EDITED),
    "skill": (claude() | SKILL, EDITED, MET),
    "skill and no settings": (mcp(db=DB) | SKILL, EDITED, MET),
    "job": (claude() | JOB, EDITED, EDITED),
    "job and no folder": (mcp(db=DB) | JOB, BY_HAND, BY_HAND),
    "job with its own file": (
        {"ci.sh": JOB["ci.sh"].replace("hi", "hi --mcp-config ci.json")} | in_file("ci.json"),
        BY_HAND,
        BY_HAND,
    ),
    "project below": (
        mcp(db=DB) | {f"app/{SETTINGS}": {"permissions": {"defaultMode": "bypassPermissions"}}},
        EDITED,
        EDITED,
    ),
    "another agent's server": (
        in_file(".cursor/mcp.json")
        | {SETTINGS: {"permissions": {"defaultMode": "bypassPermissions"}}},
        MET,
        MET,
    ),
    "codex by hint": (codex(), EDITED, EDITED),
    "codex prompts": (codex(PROMPT), MET, MET),
    "codex approves": (codex(APPROVE), EDITED, EDITED),
    "codex lists": (codex('enabled_tools = ["get_row"]\n'), MET, EDITED),
    "gemini asks": (in_file(".gemini/settings.json"), MET, MET),
    "gemini trusts": (in_file(".gemini/settings.json", trust=True), EDITED, EDITED),
    "opencode by default": (opencode(), EDITED, EDITED),
    "opencode asks": (opencode(permission={"db_*": "ask"}), MET, MET),
    "opencode asks, above a project": (
        opencode(permission={"db_*": "ask"})
        | {"app/opencode.json": {"permission": {"x_y": "deny"}}},
        MET,
        MET,
    ),
    "opencode sub-agent": (
        opencode(permission={"db_*": "deny"}, agent={"a": {"permission": {"db_*": "allow"}}}),
        EDITED,
        EDITED,
    ),
    "copilot by hint": (in_file(".github/mcp.json", tools=["*"]), EDITED, BY_HAND),
    "cursor asks": (cursor(), MET, MET),
    "cursor twice": (cursor("db:*", "db:wipe"), EDITED, EDITED),
    "cursor everything": (cursor("*:*"), EDITED, EDITED),
    "kiro": (in_file(".kiro/settings/mcp.json", autoApprove=["*"]), EDITED, EDITED),
    "zed": (in_file(".zed/settings.json", "context_servers", ZED), EDITED, MET),
    "vs code by hint": (in_file(".vscode/mcp.json", "servers"), BY_HAND, BY_HAND),
}


def outcome():
    """Check that a finding promises an edit exactly where `fix` makes one."""
    found = violations()
    if not found:
        return MET
    promised = all("checker fix" in one.fix for one in found)
    result = run_fix()
    assert (not violations()) == (not result.violations) == bool(result.edits) == promised
    return EDITED if promised else BY_HAND


@pytest.mark.parametrize("name", SETUPS)
def test_a_destructive_tool_on_record(folder, name):
    files, expected, _ = SETUPS[name]
    lay_out(folder, DESTRUCTIVE, files | with_catalogue())
    assert {one.tool for one in violations()} <= {"wipe"}
    assert outcome() == expected


@pytest.mark.parametrize("name", SETUPS)
def test_a_server_whose_tools_are_not_on_record(folder, name):
    files, _, expected = SETUPS[name]
    lay_out(folder, DESTRUCTIVE, files)
    assert outcome() == expected


@pytest.mark.parametrize("name", ["whole server", "codex by hint", "vs code by hint"])
def test_a_recorded_server_with_no_destructive_tool_may_run(folder, name):
    lay_out(folder, DESTRUCTIVE, SETUPS[name][0] | with_catalogue(TOOLS[:2]))
    assert not violations()


@pytest.mark.parametrize(
    ("name", "file", "kept"),
    [
        ("by name", SETTINGS, {"permissions": {"allow": ["mcp__db__get_row"]}}),
        (
            "whole server",
            SETTINGS,
            {"permissions": {"allow": ["mcp__db"], "ask": ["mcp__db__wipe"]}},
        ),
        (
            "cursor twice",
            ".cursor/permissions.json",
            {"mcpAllowlist": ["db:get_row", "db:put_row"]},
        ),
    ],
)
def test_the_edit_keeps_the_other_tools_running(folder, name, file, kept):
    lay_out(folder, DESTRUCTIVE, SETUPS[name][0] | with_catalogue())
    run_fix()
    assert json.loads(folder.read(file)) == kept


def step(run, job=None, **keys):
    jobs = {"a": {"runs-on": "x", "steps": [{"run": run, **keys}], **(job or {})}}
    return {".github/workflows/a.yml": {"jobs": jobs}}


def below(files):
    return {f"app/{name}": content for name, content in files.items()}


BYPASS = "claude -p hi --dangerously-skip-permissions"
IN_APP = below(mcp(db=DB))


@pytest.mark.parametrize(
    ("files", "is_met"),
    [
        (IN_APP | step(BYPASS), True),
        (IN_APP | step("claude -p hi", **{"working-directory": "app"}), True),
        (IN_APP | step(BYPASS, **{"working-directory": "./app/src"}), False),
        (IN_APP | step(BYPASS, {"defaults": {"run": {"working-directory": "app"}}}), False),
        (IN_APP | step(f"cd $AT && {BYPASS}", {"strategy": {"matrix": {"at": ["app"]}}}), False),
        (IN_APP | {"run.sh": f"#!/bin/sh\ncd app\n{BYPASS}\n"}, False),
        (below(claude(ask=["mcp__db"])) | step(f"cd app && {BYPASS}"), True),
        (below(codex(PROMPT)) | step("codex exec -C app --yolo hi"), False),
        (mcp(db=DB) | step('claude -p "$PROMPT" --model "$MODEL"'), True),
        (mcp(db=DB) | step('claude -p hi --allowedTools "$TOOLS"'), False),
        (mcp(db=DB) | step("claude -p hi --permission-mode ${{ vars.MODE }}"), False),
        (mcp(db=DB) | step('claude -p hi --allowedTools "$(cat tools.txt)"'), False),
        (mcp(db=DB) | step("claude -p hi $FLAGS"), False),
        (mcp(db=DB) | step('claude -p hi "${FLAGS[@]}"'), False),
        (claude(ask=["mcp__db"]) | step("claude -p hi $FLAGS"), True),
        (step("claude -p hi $FLAGS"), True),
        (mcp(db=DB) | step("cp a .claude/settings.local.json && claude -p hi"), False),
        (
            opencode(permission="ask") | step("opencode run hi", env={"OPENCODE_PERMISSION": "x"}),
            False,
        ),
        (step(f"claude mcp add a -- serve\n{BYPASS}"), False),
        (step("claude mcp add a -- serve\nclaude -p hi"), True),
        (
            mcp(db=DB) | {"a.py": f"subprocess.run({json.dumps(BYPASS.split()).replace(' ', '')})"},
            False,
        ),
    ],
)
def test_a_job_counts_wherever_it_starts_and_whatever_it_is_given(folder, files, is_met):
    lay_out(folder, DESTRUCTIVE, files)
    assert (outcome() == MET) == is_met


@pytest.mark.parametrize("own", [{"catalogue": "none.json"}, {"catalogue": "db.json", "cwd": "x"}])
def test_a_catalogue_of_no_tools_or_of_another_start_is_no_record(folder, own):
    files = claude("mcp__db") | with_catalogue(TOOLS[:2]) | {"none.json": {"tools": []}}
    files["checker.yaml"]["servers"]["db"] = own
    lay_out(folder, DESTRUCTIVE, files)
    assert violations()


def test_a_named_tool_with_no_record_is_listed_as_not_checked(folder):
    lay_out(folder, DESTRUCTIVE, claude("mcp__db__wipe"))
    assert [(one.part, one.name) for one in report().left_out] == [("tool", "db / wipe")]


def test_a_server_that_only_a_rule_names_counts(folder):
    lay_out(folder, DESTRUCTIVE, {SETTINGS: {"permissions": {"allow": ["mcp__github__*"]}}})
    assert [one.server for one in violations()] == ["github"]


def test_a_read_only_hint_does_not_take_a_tool_out(folder):
    both = [tool("wipe", annotations={"destructiveHint": True, "readOnlyHint": True})]
    lay_out(folder, DESTRUCTIVE, claude("mcp__db__wipe") | with_catalogue(both))
    assert [one.tool for one in violations()] == ["wipe"]


@pytest.mark.parametrize(
    ("pointer", "is_met"), [("/tools/*/annotations", False), ("/tools/*/_meta", True)]
)
def test_ignored_hints_are_not_on_record(folder, pointer, is_met):
    files = claude("mcp__db") | with_catalogue(TOOLS[:2])
    files["checker.yaml"]["servers"]["db"]["ignore"] = [pointer]
    lay_out(folder, DESTRUCTIVE, files)
    assert (not violations()) == is_met


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (claude("mcp__db__get_row", "mcp__db__dropped", "mcp__db__get_*"), MET),
        (claude("mcp__db__drop_table"), EDITED),
        (claude("mcp__db__DROP_table"), EDITED),
        (claude("mcp__db__d*"), EDITED),
        (claude("mcp__db", ask=["mcp__db__drop_*"]), MET),
        (claude("mcp__db", deny=["mcp__db__drop_table"]) | with_catalogue(), EDITED),
        (claude("mcp__db") | mcp(db=DB | {"args": ["@acme/other@1.0.0"]}), MET),
        (claude("mcp__x") | mcp(x=DB | {"args": ["y@npm:@acme/db@1.0.0"]}), EDITED),
        (codex(), EDITED),
        (codex() | with_catalogue(), MET),
        (codex() | with_catalogue([tool("drop_table")]), EDITED),
        (codex(APPROVE) | with_catalogue(), EDITED),
        (opencode() | with_catalogue([tool("drop_table"), tool("get_row")]), EDITED),
        (in_file(".gemini/settings.json", trust=True) | with_catalogue(), EDITED),
    ],
)
def test_tools_by_name(folder, files, expected):
    lay_out(folder, DROP, files)
    assert outcome() == expected


@pytest.mark.parametrize(
    ("program", "allowed", "is_met"),
    [("checker", "get_row", True), ("checker", "wipe", False), ("./checker", "get_row", False)],
)
def test_a_guards_task_refuses_a_tool(folder, program, allowed, is_met):
    words = ["guard", "--server", "db", "--task", "t", "--", "npx", *DB["args"]]
    files = claude("mcp__db") | mcp(db={"command": program, "args": words})
    lay_out(folder, DESTRUCTIVE, files | with_catalogue(tasks={"t": {"allow": {"db": [allowed]}}}))
    assert (not violations()) == is_met


@pytest.mark.parametrize(("allowed", "is_met"), [("get_row", True), ("w*", False)])
def test_the_task_of_a_teams_own_host_counts(folder, allowed, is_met):
    keys = {"tasks": {"t": {"allow": {"db": [allowed]}}}, "hosts": {"bot": {"command": ["bot"]}}}
    lay_out(folder, DESTRUCTIVE, with_catalogue(**keys))
    assert [one.place.file for one in violations()] == ([] if is_met else ["checker.yaml"])


def test_an_exception_for_one_tool_leaves_the_others(folder):
    tools = [*TOOLS, tool("purge", annotations={"destructiveHint": True})]
    exception = {"package": "@acme/db", "tool": "purge", "why": "A scratch database."}
    lay_out(
        folder, DESTRUCTIVE | {"exceptions": [exception]}, claude("mcp__db") | with_catalogue(tools)
    )
    assert [one.tool for one in violations()] == ["wipe"]
    run_fix()
    assert json.loads(folder.read(SETTINGS))["permissions"]["ask"] == ["mcp__db__wipe"]
