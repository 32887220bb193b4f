"""Each host's wildcards and precedence, as the tools that a task may call."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from checker.access.names import after_prefix
from checker.control.state.policy_items import access_items
from checker.core.text import glob_matches
from tests.support import records_tools

TOOLS = [(server, tool) for server in ("fx", "my.db") for tool in ("get_a", "get_b", "put")]
FX = "fx/get_a fx/get_b fx/put"
DB = "my.db/get_a my.db/get_b my.db/put"
UNMATCHED, IGNORED, UNCOVERED = "unmatched-rule", "ignored-rule", "not-covered"
SERVERS = {"fx": {"command": "run"}, "my.db": {"command": "run"}}


def claude(other=None, **permissions):
    return ".claude/settings.json", {"permissions": permissions, **(other or {})}


def codex(text, top=""):
    return ".codex/config.toml", f'{top}\n[mcp_servers.fx]\ncommand = "run"\n{text}'


def gemini(other=None, **entry):
    return ".gemini/settings.json", {
        "mcpServers": {"fx": {"command": "run", **entry}},
        **(other or {}),
    }


def policy(*rules):
    return "policies/p.toml", f"rule = [{', '.join('{' + rule + '}' for rule in rules)}]"


def opencode(**keys):
    return "opencode.json", {"mcp": {"fx": {"command": ["run"]}}, **keys}


def plain(name="mcp.json", **entry):
    return name, {"mcpServers": {"fx": {"command": "run", **entry}}}


def allowed(config):
    return " ".join(f"{s}/{t}" for s, t in TOOLS if config.tasks["t"].permission(s, t))


def taking(project, file, **task):
    config = {"servers": SERVERS, "tasks": {"t": {"allow_from": file[0], **task}}}
    return project.load(config, dict([file]))


@pytest.mark.parametrize(
    ("file", "tools", "notices"),
    [
        (claude(allow=["Bash(ls:*)", "mcp__fx__put"]), "fx/put", ()),
        (claude(allow=["mcp__fx", "mcp__my_db__get_*"]), FX + " my.db/get_a my.db/get_b", ()),
        (
            claude(allow=["mcp__fx__*"], ask=["mcp__fx__get_a"], deny=["mcp__*__put"]),
            "fx/get_b",
            (),
        ),
        (claude(allow=["mcp__fx__put"], deny=["mcp__*"]), "", (IGNORED, UNMATCHED)),
        *(
            (claude(allow=[rule, "mcp__fx__put"]), "fx/put", (IGNORED,))
            for rule in ("mcp__*", "*", "mcp__f*", "mcp__fx__:*", "mcp__fx__get_a(x)")
        ),
        (claude(allow=["mcp__plugin_p_fx__get_a", "mcp__fx__put"]), "fx/put", (UNMATCHED,)),
        (claude(defaultMode="bypassPermissions", deny=["mcp__fx"]), DB, ()),
        (claude({"disabledMcpjsonServers": ["fx"]}, allow=["mcp__fx", "mcp__my_db"]), DB, ()),
        (codex('enabled_tools = ["get_a", "put"]\ndisabled_tools = ["put"]'), "fx/get_a", ()),
        (codex('enabled_tools = ["get_*", "put"]'), "fx/put", (IGNORED,)),
        (codex('enabled_tools = []\ndefault_tools_approval_mode = "approve"'), "", (UNMATCHED,)),
        (codex('tools.put.approval_mode = "approve"'), "fx/put", (UNCOVERED,)),
        (
            codex('default_tools_approval_mode = "prompt"\ntools.put.approval_mode = "approve"'),
            "fx/put",
            (),
        ),
        (
            codex('default_tools_approval_mode = "approve"\ntools.put.approval_mode = "prompt"'),
            "fx/get_a fx/get_b",
            (),
        ),
        (codex("", 'approval_policy = "never"\nsandbox_mode = "danger-full-access"'), FX, ()),
        (gemini(), "", (UNMATCHED,)),
        (gemini(trust=True, excludeTools=["put"]), "fx/get_a fx/get_b", ()),
        (
            gemini(trust=True, includeTools=["get_a(x)", "put"], excludeTools=["put"]),
            "fx/get_a",
            (),
        ),
        (gemini(trust=True, includeTools=[]), "", (UNMATCHED,)),
        (gemini({"mcp": {"allowed": ["my.db"]}}, trust=True), DB, ()),
        (
            gemini({"tools": {"allowed": ["mcp_fx_*"], "exclude": ["mcp_fx_put"]}}),
            "fx/get_a fx/get_b",
            (),
        ),
        (gemini({"tools": {"core": ["mcp_fx_put"]}}, trust=True), "fx/put", ()),
        (gemini({"tools.allowed": ["mcp_fx_put"]}), "", (IGNORED, UNMATCHED)),
        (gemini({"permissions": {"allow": ["mcp__fx"]}}), "", (IGNORED, UNMATCHED)),
        (
            policy(
                'mcpName = "*", toolName = "*", decision = "deny", priority = 1',
                'mcpName = "fx", toolName = ["get_a", "put"], decision = "allow", priority = 5',
                'toolName = "mcp_fx_put", decision = "ask_user", priority = 9',
                'toolName = "run_shell_command", decision = "allow", priority = 9',
            ),
            "fx/get_a",
            (),
        ),
        (
            policy('toolAnnotations = {readOnlyHint = true}, decision = "allow"'),
            "",
            (IGNORED, UNCOVERED, UNMATCHED),
        ),
        (opencode(), FX, ()),
        (opencode(permission={"fx_*": "deny", "fx_put": "allow", "bash": "ask"}), "fx/put", ()),
        (opencode(permission={"fx_put": "deny", "fx_*": "allow"}), FX, (IGNORED,)),
        (opencode(permission={"*": "ask", "*_get_?": {"*": "allow"}}), "fx/get_a fx/get_b", ()),
        (opencode(permission="deny"), "", (UNMATCHED,)),
        (
            opencode(tools={"fx*": False}, agent={"build": {"tools": {"fx_put": True}}}),
            "fx/put",
            (),
        ),
        (opencode(agent={"plan": {"tools": {"fx*": False}}}), FX, (UNCOVERED,)),
        (opencode(agent={"explore": {"permission": {"fx_*": "deny"}}}), FX, ()),
        (opencode(agent={"explore": {"permission": {"fx_put": "allow"}}}), FX, (UNCOVERED,)),
        (
            (".cursor/permissions.json", {"mcpAllowlist": ["FX:GET_*", "*:put"]}),
            FX + " my.db/put",
            (),
        ),
        ((".cursor/permissions.json", {"mcpAllowlist": ["fx", "fx:put"]}), "fx/put", (IGNORED,)),
        (
            (".cursor/cli.json", {"permissions": {"allow": ["Mcp(*:*)"], "deny": ["Mcp(fx:*)"]}}),
            DB,
            (),
        ),
        (plain(".github/mcp.json", tools=["put"]), "fx/put", ()),
        (plain(".github/mcp.json", tools=["*"]), FX, ()),
        (plain(autoApprove=["*"], disabledTools=["put"]), "fx/get_a fx/get_b", ()),
        (plain(alwaysAllow=["put", "get_*"]), "fx/put", (IGNORED,)),
        (plain(".mcp.json", alwaysAllow=["put"]), "fx/put", (IGNORED,)),
        ((".vscode/mcp.json", {"servers": SERVERS}), "", (UNMATCHED,)),
    ],
)
def test_what_a_host_s_file_allows(project, file, tools, notices):
    config = taking(project, file)
    assert allowed(config) == tools
    assert {notice.rule for notice in config.notices} == set(notices)


def test_deny_wins_across_a_task_and_its_files(project):
    project.write("mcp.json", plain(autoApprove=["get_a", "get_b"])[1])
    file = claude(allow=["mcp__my_db"], deny=["mcp__fx__get_a", "mcp__my_db__put"])
    config = taking(
        project,
        file,
        allow_from=["mcp.json", file[0]],
        allow={"fx": ["put"], "my.db": ["put"]},
        deny={"my.db": ["get_a"]},
    )
    assert allowed(config) == "fx/get_b fx/put my.db/get_b"


HOOK = {"hooks": [{"type": "command", "command": "decide"}]}


@pytest.mark.parametrize(
    ("before", "unrelated", "related"),
    [
        (
            claude(allow=["mcp__fx__a", "mcp__fx__b"]),
            claude(
                {"model": "m", "hooks": {"PreToolUse": [{"matcher": "Bash|Edit", **HOOK}]}},
                allow=["mcp__fx__b", "Bash(*)", "mcp__fx__a"],
                deny=["Read(.env)"],
            ),
            claude({"hooks": {"PreToolUse": [HOOK]}}, allow=["mcp__fx__a", "mcp__fx__b"]),
        ),
        (claude(), claude({"env": {}}), claude({"enableAllProjectMcpServers": True})),
        (
            codex('enabled_tools = ["a", "b"]'),
            codex('enabled_tools = ["b", "a"]\nstartup_timeout_sec = 5', 'model = "m"'),
            codex(""),
        ),
        (
            gemini(),
            gemini({"ui": {}, "tools": {"allowed": ["run_shell_command(git)"]}}),
            gemini(trust=True),
        ),
        (
            opencode(permission={"fx_*": "deny", "fx_a": "allow", "fx_b": "allow"}),
            opencode(permission={"fx_*": "deny", "fx_b": "allow", "bash": "ask", "fx_a": "allow"}),
            opencode(permission={"fx_a": "allow", "fx_*": "deny", "fx_b": "allow"}),
        ),
        (
            (".vscode/settings.json", {}),
            (".vscode/settings.json", {"editor.tabSize": 2}),
            (".vscode/settings.json", {"chat.tools.global.autoApprove": True}),
        ),
        (
            (".cursor/permissions.json", {"mcpAllowlist": ["auth:login"]}),
            (".cursor/permissions.json", {"mcpAllowlist": ["auth:login"], "terminalAllowlist": []}),
            (".cursor/permissions.json", {"mcpAllowlist": ["auth:delete"]}),
        ),
        (plain(), plain(description="x"), plain(autoApprove=["put"])),
    ],
)
def test_only_permission_settings_are_state(project, before, unrelated, related):
    def state(file):
        config = taking(project, file)
        return {key: placed.item.digest for key, placed in access_items(config).items()}

    assert state(before) == state(unrelated)
    assert state(before) != state(related)


@pytest.mark.slow
@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(
    st.text("ab_*?", max_size=6), st.text("ab_", max_size=3), st.text("ab_", min_size=1, max_size=3)
)
def test_a_joined_pattern_splits_into_the_same_matches(pattern, server, tool):
    split = any(glob_matches(rest, tool) for rest in after_prefix(pattern, server))
    assert split == glob_matches(pattern, server + tool)


@pytest.mark.slow
def test_widening_a_host_s_file_needs_a_grant_and_an_unrelated_edit_nothing(repo):
    repo.write("records.json", records_tools())
    repo.write(".mcp.json", {"mcpServers": {"records": {"command": "not-started"}}})
    repo.write(*claude(allow=["mcp__records__lookup_record"]))
    repo.write(
        "checker.yaml",
        "version: 1\nimport: [.mcp.json]\nservers: {records: {catalogue: records.json}}\n"
        "tasks: {coding: {allow_from: .claude/settings.json}}\ntriggers: []\n",
    )
    repo.adopt()

    repo.write(*claude(allow=["Bash(ls)", "mcp__records__lookup_record"]))
    assert repo.verify().expect(0).changes == set()

    repo.write(
        *claude(
            allow=["mcp__records__lookup_record", "mcp__records__label_record", "mcp__records__x"]
        )
    )
    widened = repo.verify("--if-touched").expect(1)
    assert ("permission", "label_record", "added") in widened.changes
    assert widened.notices == {UNMATCHED}
    assert "--grant" in repo.record().expect(1).text
