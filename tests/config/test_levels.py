"""What each real agent was seen to do with certain settings. `tests/oracle` runs the agents."""

import json

import pytest

from checker.access.hints import HARMLESS, READ_ONLY
from checker.access.reach import Project, Route
from checker.access.rules import Level
from checker.access.setup import MAIN, AgentServer
from tests.access.edits import (
    CLAUDE,
    CODEX,
    COPILOT,
    GEMINI,
    LABEL,
    MCP,
    NEVER,
    OPENCODE,
    POLICY,
    codex,
    editor,
    gemini,
    hook,
    markdown,
    mcp,
    opencode,
    skill,
    sub_agent,
)

REFUSED, ASKS, UNKNOWN, UNASKED = Level
LOCAL, JOB, HELPER = ".claude/settings.local.json", "job", "sub-agent helper"
ANSWERING = hook("*", "PermissionRequest")
LONG = "export_" + "every_record_and_" * 3 + "label_to_a_file"


def row(files, level, actor=MAIN, tool="label_record", hints=(), notice=""):
    """`notice` is a part of the message or the advice of an `ignored-rule` notice."""
    return files, level, actor, tool, frozenset(hints), notice


def claude(top=None, **permissions):
    return mcp() | {CLAUDE: {"permissions": permissions, **(top or {})}}


def job(command):
    return {"job.sh": f"#!/bin/sh\n{command}\n"}


def policy(decision, priority=100, **keys):
    rule = {"mcpName": "records", "toolName": "label_record", "decision": decision, **keys}
    lines = (f"{key} = {json.dumps(value)}\n" for key, value in rule.items())
    return {POLICY: f"[[rule]]\n{''.join(lines)}priority = {priority}\n"}


def with_policies(top=None, **entry):
    return gemini({"policyPaths": ["policies"], **(top or {})}, **entry)


def profile(*lines):
    return codex(top=NEVER + "\n".join(('default_permissions = "own"', *lines)))


ALLOWED, DENIED = claude(allow=[LABEL]), claude(allow=["mcp__records"], deny=[LABEL])
CLAUDE_CODE = {
    "a dot is written as _": row(
        claude(allow=["mcp__records__notes_search"]), UNASKED, tool="notes.search"
    ),
    "a rule with the dot is ignored": row(
        claude(allow=["mcp__records__notes.search"]),
        ASKS,
        tool="notes.search",
        notice="`mcp__records__notes_search`",
    ),
    "a hook may approve any tool": row(claude(hook("*")), UNKNOWN),
    "a hook before the call does not lift ask": row(claude(hook("*"), ask=[LABEL]), ASKS),
    "a hook answers for ask": row(claude(ANSWERING, ask=[LABEL]), UNKNOWN),
    "a hook answers in plan mode": row(claude(ANSWERING, defaultMode="plan"), UNKNOWN),
    "a skill's hook answers for the project's ask": row(
        claude(ask=[LABEL]) | skill(**ANSWERING), UNKNOWN, "skill tidy"
    ),
    "no hook lifts deny": row(claude(ANSWERING, deny=[LABEL]), REFUSED),
    "hooks are off": row(claude(hook("*") | {"disableAllHooks": True}), ASKS),
    "a later file switches hooks on": row(
        claude(hook("*") | {"disableAllHooks": True}) | {LOCAL: {"disableAllHooks": False}}, UNKNOWN
    ),
    **{
        f"{key} of the wrong type voids a refusal": row(
            ALLOWED | {LOCAL: {"permissions": {"deny": [LABEL]}, key: "x"}}, UNASKED, notice=key
        )
        for key in ("statusLine", "sandbox")
    },
    "a void file's mode limits nothing": row(
        ALLOWED | {LOCAL: {"permissions": {"defaultMode": "plan"}, "verbose": 1}}, UNASKED
    ),
    "lists of allowed servers add up": row(
        claude({"allowedMcpServers": [{"serverName": "other"}]}, allow=[LABEL])
        | {LOCAL: {"allowedMcpServers": [{"serverName": "records"}]}},
        UNASKED,
    ),
    "a comment keeps the servers from loading": row(
        {MCP: "// Ours\n" + json.dumps(mcp()[MCP])}, ASKS, notice="loads no server"
    ),
    "empty brackets in a skill": row(
        claude() | skill(allowed_tools=f"{LABEL}()"), UNASKED, "skill tidy"
    ),
    "a skill has no mode": row(ALLOWED | skill(permissionMode="plan"), UNASKED, "skill tidy"),
    "a skill has its sub-agent's hooks": row(
        claude() | skill(context="fork", agent="helper") | sub_agent(**hook("*")),
        UNKNOWN,
        "skill tidy",
    ),
    "a sub-agent's mode": row(ALLOWED | sub_agent(permissionMode="plan"), REFUSED, HELPER),
    "the session's mode overrides it": row(
        claude(allow=[LABEL], defaultMode="acceptEdits") | sub_agent(permissionMode="plan"),
        UNASKED,
        HELPER,
    ),
    "brackets in a sub-agent's tools": row(
        ALLOWED | sub_agent(tools=f"{LABEL}(id:1)"), UNASKED, HELPER
    ),
    "a pattern refuses a sub-agent nothing": row(
        ALLOWED | sub_agent(disallowedTools="mcp__records__la*"), UNASKED, HELPER, notice="wildcard"
    ),
    "a lone star voids its refusals": row(
        ALLOWED | sub_agent(disallowedTools=["*", LABEL]), UNASKED, HELPER
    ),
    "a skill's key in a sub-agent": row(
        ALLOWED | sub_agent(disallowed_tools=LABEL), UNASKED, HELPER, notice="`disallowedTools`"
    ),
    "the setting agent brings its hooks": row(
        claude({"agent": "helper"}) | sub_agent(**hook("*")), UNKNOWN
    ),
    "--agent brings its hooks": row(
        claude() | sub_agent(**hook("*")) | job("claude -p Go --agent helper"), UNKNOWN, JOB
    ),
    "--agent brings its limits": row(
        ALLOWED | sub_agent(tools="Read") | job("claude -p Go --agent helper"), REFUSED, JOB
    ),
    "a star in brackets in a flag": row(
        claude() | job("claude -p Go --allowedTools 'mcp__records(*)'"), UNASKED, JOB
    ),
    "--settings names a file": row(
        claude() | {"ci.json": ALLOWED[CLAUDE]} | job("claude -p Go --settings ci.json"),
        UNASKED,
        JOB,
    ),
    **{
        f"{flag} and the project's refusal": row(
            DENIED | job(f"claude -p Go --allowedTools {LABEL} {flag}"), level, JOB
        )
        for flag, level in (
            ("--setting-sources user", UNASKED),
            ("--setting-sources user,project", REFUSED),
            ("--restricted", UNASKED),
        )
    },
    "--mcp-config starts a server that is switched off": row(
        claude({"disabledMcpjsonServers": ["records"]}, allow=[LABEL])
        | job("claude -p Go --mcp-config .mcp.json"),
        UNASKED,
        JOB,
    ),
}

LISTED = codex('enabled_tools = ["label_record"]')
CODEX_CLI = {
    "a listed tool still asks": row(LISTED, ASKS),
    "a hint lifts that": row(LISTED, UNASKED, hints=(READ_ONLY, HARMLESS)),
    "a profile writes anywhere": row(
        profile('permissions.own.filesystem.":root" = "write"'), UNASKED
    ),
    "so does one that extends it": row(
        profile('permissions.own.extends = "a"', 'permissions.a.filesystem.":root"."." = "write"'),
        UNASKED,
    ),
    "a profile extends itself": row(profile('permissions.own.extends = "own"'), ASKS),
    "a hook answers": row(codex() | {".codex/hooks.json": ANSWERING}, UNKNOWN),
    "a hook before the call does not": row(codex() | {".codex/hooks.json": hook("*")}, ASKS),
    "--approve-for-me": row(codex() | job("codex exec --approve-for-me Go"), UNKNOWN, JOB),
    "a sub-agent cannot limit a server": row(
        codex('default_tools_approval_mode = "approve"')
        | {".codex/agents/a.toml": 'name = "helper"\n[mcp_servers.records]\nenabled = false'},
        UNASKED,
        HELPER,
        notice="of the main agent",
    ),
}

NO_PLANS = {"general": {"plan": {"enabled": False}}}
GEMINI_CLI = {
    "a policy outranks trust": row(with_policies(trust=True) | policy("deny", 300), REFUSED),
    "trust outranks a policy": row(with_policies(trust=True) | policy("deny", 100), UNASKED),
    **{
        f"a policy at {priority} against {tools}": row(
            with_policies({"tools": tools}) | policy("allow", priority), level
        )
        for tools, priority, level in (
            ({"exclude": ["mcp_*"]}, 500, UNASKED),
            ({"exclude": ["mcp_*"]}, 300, REFUSED),
            ({"exclude": ["label_record"]}, 999, REFUSED),
            ({"core": ["read_file"]}, 300, UNASKED),
            ({"core": ["read_file"]}, 200, REFUSED),
        )
    },
    "an admin's policy outranks every setting": row(
        gemini({"adminPolicyPaths": ["policies"], "tools": {"exclude": ["*"]}})
        | policy("allow", 0),
        UNASKED,
    ),
    "a priority out of range voids the file": row(
        with_policies(trust=True) | policy("deny", 1000), UNASKED, notice="whole file"
    ),
    "a tool of any server": row(
        with_policies(trust=True) | policy("deny", 500, mcpName="*"), UNASKED, notice="patterns"
    ),
    "a wildcard is for one server": row(
        gemini({"tools": {"exclude": ["mcp_records_label_*"]}}, trust=True), UNASKED
    ),
    "brackets exclude nothing": row(
        gemini({"tools": {"exclude": ["mcp_records_label_record(x)"]}}, trust=True), UNASKED
    ),
    "a long name matches nothing": row(
        with_policies(trust=True) | policy("deny", 500, toolName=LONG),
        UNASKED,
        tool=LONG,
        notice="shortens",
    ),
    "its short form does": row(
        gemini({"tools": {"allowed": [f"mcp_records_{LONG[:18]}...{LONG[-30:]}"]}}),
        UNASKED,
        tool=LONG,
    ),
    "--allowed-mcp-server-names trusts": row(
        gemini() | job("gemini -p Go --allowed-mcp-server-names records"), UNASKED, JOB
    ),
    "--policy": row(
        gemini() | policy("allow") | job("gemini -p Go --policy policies"), UNASKED, JOB
    ),
    "--policy replaces the project's": row(
        with_policies(trust=True) | policy("deny", 500) | job("gemini -p Go --policy none.toml"),
        UNASKED,
        JOB,
    ),
    "a refusal for another mode": row(
        with_policies() | policy("deny", modes=["default"]) | job("gemini -p Go -y"), UNASKED, JOB
    ),
    "a job's model can leave plan mode for yolo": row(gemini() | job("gemini -p Go"), UNKNOWN, JOB),
    "unless plan mode is off": row(gemini(NO_PLANS) | job("gemini -p Go"), ASKS, JOB),
}

SERVER, ALL = editor(COPILOT), "copilot -p Go --allow-all-tools"
APPROVING = {".github/hooks/a.json": {"hooks": {"PermissionRequest": [{"bash": "echo"}]}}}
COPILOT_CLI = {
    "disabledTools is ignored": row(editor(COPILOT, disabledTools=["label_record"]), ASKS),
    "excludeTools is not": row(editor(COPILOT, excludeTools=["label_record"]), REFUSED),
    "tools as text": row(editor(COPILOT, tools="*"), REFUSED, notice="not a list"),
    ".mcp.json wins": row(editor(COPILOT, tools=[]) | mcp(), ASKS, notice="does not read this"),
    "a hook answers": row(SERVER | APPROVING, UNKNOWN),
    "a hook outranks --deny-tool": row(
        SERVER | APPROVING | job("copilot -p Go --deny-tool records"), UNKNOWN, JOB
    ),
    **{
        f"Claude Code's hook for {matcher}": row(SERVER | {CLAUDE: hook(matcher)}, level)
        for matcher, level in (
            ("*", UNKNOWN),
            ("records-label_record", UNKNOWN),
            ("Bash|Edit", ASKS),
            ("mcp__.*", ASKS),
        )
    },
    "a flag writes a dot as -": row(
        SERVER | job("copilot -p Go --allow-tool 'records(notes-search)'"),
        UNASKED,
        JOB,
        "notes.search",
    ),
    "a flag with the dot is ignored": row(
        SERVER | job(f"{ALL} --deny-tool 'records(notes.search)'"),
        UNASKED,
        JOB,
        "notes.search",
        notice="`records(notes-search)`",
    ),
    "a flag has no wildcards": row(SERVER | job(f"{ALL} --deny-tool 'records(*)'"), UNASKED, JOB),
    "a flag cuts a long name": row(
        SERVER | job(f"{ALL} --deny-tool 'records({LONG[:56]})'"), REFUSED, JOB, LONG
    ),
    **{
        f"a custom agent lists {name}": row(
            SERVER | markdown(".github/agents/helper.agent.md", tools=[name]), ASKS, HELPER
        )
        for name in ("RECORDS/Label_Record", "records-label_record")
    },
    "--agent": row(
        SERVER | markdown(".github/agents/a.md", name="b", tools=[]) | job(f"{ALL} --agent b"),
        REFUSED,
        JOB,
    ),
    "--additional-mcp-config names a file": row(
        editor(COPILOT, tools=[])
        | editor("ci.json")
        | job(f"{ALL} --additional-mcp-config @ci.json"),
        UNASKED,
        JOB,
    ),
}

CLOSED, OPENED = {"permission": {"records_*": "deny"}}, {"records_label_record": "allow"}
OPENCODE_CLI = {
    "a dot is written as _": row(
        opencode(permission={"records_notes_search": "deny"}), REFUSED, tool="notes.search"
    ),
    "a final space and star": row(opencode(permission={"records_label_record *": "ask"}), ASKS),
    "explore starts closed": row(opencode(), REFUSED, "sub-agent explore"),
    "a top-level rule opens it": row(opencode(permission=OPENED), UNASKED, "sub-agent explore"),
    "and a hidden agent": row(
        opencode(permission=OPENED, agent={"build": CLOSED}), UNASKED, "sub-agent title"
    ),
    **{
        f"with {key}, plan is the default": row(
            opencode(agent={"build": {key: True}, "plan": CLOSED}), REFUSED
        )
        for key in ("disable", "hidden")
    },
    "any file can be build": row(
        opencode() | markdown(".opencode/agents/a.md", name="build", **CLOSED), REFUSED
    ),
    **{
        f"--agent {name}": row(
            opencode(agent={"build": CLOSED}) | job(f"opencode run --agent {name} Go"), level, JOB
        )
        for name, level in (("plan", UNASKED), ("general", REFUSED), ("unknown", REFUSED))
    },
    **{
        flag: row(opencode(permission="ask") | job(f"opencode run Go {flag}"), UNASKED, JOB)
        for flag in ("--auto", "--yolo", "--dangerously-skip-permissions")
    },
    "--command": row(
        opencode(agent={"build": CLOSED})
        | markdown(".opencode/commands/ship.md", agent="plan")
        | job("opencode run --command ship"),
        UNASKED,
        JOB,
    ),
    "a later file's tools override an agent's permission": row(
        opencode(agent={"build": CLOSED})
        | markdown(".opencode/agents/build.md", tools={"records_*": True}),
        UNASKED,
    ),
    "a pattern under mode keeps its position under agent": row(
        opencode(
            agent={"build": {"permission": CLOSED["permission"] | OPENED}}, mode={"build": CLOSED}
        ),
        UNASKED,
    ),
    "build is disabled under agents": row(
        opencode(agents={"build": {"disabled": True}}, agent={"plan": CLOSED}), REFUSED
    ),
    "agents gives way to agent in its own file": row(
        opencode(agents={"build": {"hidden": True}}, agent={"build": CLOSED}), REFUSED
    ),
    "but not to another file": row(
        opencode(agents={"build": {"hidden": True}})
        | markdown(".opencode/agents/a.md", name="build", **CLOSED),
        UNASKED,
    ),
    "and a later file's agent wins": row(
        opencode(agents={"build": {"hidden": True}})
        | markdown(".opencode/agents/a.md", name="build", hidden=False, **CLOSED),
        REFUSED,
    ),
}

ROWS = {
    f"{agent}: {name}": (agent, *values)
    for agent, rows in {
        "claude-code": CLAUDE_CODE,
        "codex": CODEX_CLI,
        "gemini": GEMINI_CLI,
        "copilot": COPILOT_CLI,
        "opencode": OPENCODE_CLI,
    }.items()
    for name, values in rows.items()
}


@pytest.mark.parametrize("name", ROWS)
def test_the_level_is_what_the_real_agent_does(project, name):
    agent, files, level, actor_id, tool, hints, notice = ROWS[name]
    settings = [file for file in (MCP, CLAUDE, CODEX, GEMINI, COPILOT, OPENCODE) if file in files]
    config = project.load({"import": [*settings, "**"]}, files)
    actors = config.agents[agent].actors
    (actor,) = (actors[key] for key in actors if actor_id in (key, actors[key].kind))
    route = Route("records", "records", AgentServer("records"))
    assert Project({}, {}, {"records": {tool: [hints]}}).access(actor, route, tool).level == level
    ignored = (f"{n.message} {n.fix}" for n in config.notices if n.rule == "ignored-rule")
    assert notice in " ".join(ignored)


def test_codex_reaches_a_server_by_streamable_http_whatever_its_type(project):
    text = '[mcp_servers.records]\nurl = "https://records.example/mcp"\ntype = "sse"\n'
    assert project.imported(CODEX, text).servers["records"].transport == "http"
