"""Edits to a repository, each with what it needs: nothing, a record, or a record that grants.

An edit is the files before it and the files after it. `keys` and `server` go into `checker.yaml`.
"""

import json

import yaml

from tests.support import records_tools, tool

NOTHING, RECORD, GRANT = "nothing", "record", "grant"
MCP, CLAUDE, CODEX = ".mcp.json", ".claude/settings.json", ".codex/config.toml"
GEMINI, OPENCODE, POLICY = ".gemini/settings.json", "opencode.json", "policies/team.toml"
LOOKUP, LABEL = "mcp__records__lookup_record", "mcp__records__label_record"
RUN = {"command": "serve-records"}
LOCAL = {"type": "local", "command": ["serve-records"]}
LISTED = 'enabled_tools = ["lookup_record"]\n'
PROMPT = 'default_tools_approval_mode = "prompt"\n'
NEVER = 'approval_policy = "never"\n'
CLOSED = {"records_*": "deny", "records_lookup_record": "allow"}
SECRET = "correct-horse-battery"


def mcp(others=None, **entry):
    return {MCP: {"mcpServers": {"records": RUN | entry, **(others or {})}}}


def claude(top=None, **permissions):
    return {CLAUDE: {"permissions": {"allow": [LOOKUP], **permissions}, **(top or {})}}


def hook(matcher, event="PreToolUse", command='"$CLAUDE_PROJECT_DIR"/hooks/decide.sh'):
    group = {"matcher": matcher, "hooks": [{"type": "command", "command": command}]}
    return {"hooks": {event: [group]}}


def script(text):
    return {"hooks/decide.sh": text}


def codex(entry="", top=""):
    return {CODEX: f'{top}\n[mcp_servers.records]\ncommand = "serve-records"\n{entry}'}


def approve(tool):
    return f'tools.{tool}.approval_mode = "approve"\n'


def gemini(top=None, **entry):
    return {GEMINI: {"mcpServers": {"records": RUN | entry}, **(top or {})}}


def policy(*rules):
    rule = '[[rule]]\nmcpName = "records"\ntoolName = "{}"\ndecision = "{}"\npriority = {}\n'
    return {POLICY: "".join(rule.format(*one) for one in rules)}


def opencode(others=None, **top):
    return {OPENCODE: {"mcp": {"records": LOCAL, **(others or {})}, **top}}


def config(allow=("lookup_record",), deny=(), **host):
    task = {"allow": {"records": list(allow)}} | ({"deny": {"records": list(deny)}} if deny else {})
    return {"keys": {"tasks": {"own": task}, "hosts": {"h": {"preset": "codex", **host}}}}


def limited(**limits):
    return config([{"tool": "lookup_record", "arguments": {"properties": {"id": limits}}}])


def catalogue(*more, **hints):
    """`hints` are those of label_record."""
    lookup, label = records_tools()
    return {"records.json": [lookup, label | ({"annotations": hints} if hints else {}), *more]}


def marked(name):
    tools = records_tools()
    return {
        "records.json": [
            t | ({"annotations": READ_ONLY} if t["name"] == name else {}) for t in tools
        ]
    }


def markdown(name, /, **keys):
    front = yaml.safe_dump(
        {key.replace("_", "-"): value for key, value in keys.items()} or {"description": "A"}
    )
    return {name: f"---\n{front}---\nDo the task.\n"}


def skill(name="tidy", **keys):
    return markdown(f".claude/skills/{name}/SKILL.md", **keys)


def sub_agent(file="helper", **keys):
    return markdown(f".claude/agents/{file}.md", **keys)


def workflow(step, job="review", file="agent"):
    step = {"run": step} if isinstance(step, str) else step
    return {f".github/workflows/{file}.yml": {"on": "push", "jobs": {job: {"steps": [step]}}}}


def codex_action(sandbox):
    return workflow(
        {"uses": "openai/codex-action@v1", "with": {"prompt": "Go", "sandbox": sandbox}}
    )


def started(*args, **env):
    entry = {"command": "npx", "args": list(args), "env": env}
    return {MCP: {"mcpServers": {"records": entry}}}


def three_agents(*read_only):
    """Each of the three files defines the one server, and those named start it read-only."""
    files = {MCP: "mcpServers", ".cursor/mcp.json": "mcpServers", ".vscode/mcp.json": "servers"}
    return {
        name: {key: {"records": RUN | {"args": ["--read-only"] * (name in read_only)}}}
        for name, key in files.items()
    }


def matrix_job(flag):
    steps = [{"run": "gemini -p go ${{ matrix.flags }}"}]
    job = {"strategy": {"matrix": {"flags": [flag]}}, "steps": steps}
    return {".github/workflows/a.yml": {"jobs": {"j": job}}}


def lock_file(stamp, toolsets="repos"):
    servers = json.dumps(
        {"mcpServers": {"github": {"container": "c", "env": {"TOOLSETS": toolsets}}}}
    )
    script = f"export STAMP={stamp}\ncat << EOF_{stamp} | node start.cjs\n{servers}\nEOF_{stamp}\n"
    start = f"bash -c 'node run-{stamp}.cjs /bin/copilot --allow-tool github --prompt \"{stamp}\"'"
    steps = [{"uses": f"a/b@{stamp}"}, {"run": script}, {"run": start}]
    return {".github/workflows/t.lock.yml": {"on": "push", "jobs": {"agent": {"steps": steps}}}}


def agents_toml(rest="", command="serve"):
    return {"agents.toml": f'{rest}\n[[mcp]]\nname = "a"\ncommand = "{command}"\n'}


def editor(name, top=None, **entry):
    key = "servers" if "vscode" in name else "mcpServers"
    return {name: {key: {"records": RUN | entry}, **(top or {})}}


def litellm(**entry):
    return {"litellm.yaml": {"mcp_servers": {"records": RUN | entry}}}


LOOKUP_TOOL, LABEL_TOOL = "lookup_record", "label_record"
READ_ONLY = {"readOnlyHint": True}
NEW, NEW_READ_ONLY = tool("wipe_all"), tool("wipe_all", annotations=READ_ONLY)
BOTH = 'enabled_tools = ["lookup_record", "label_record"]\n'
EXPLORE = {"explore": {"permission": {"records_*": "deny"}}}
ADMIN = {"admin": {"mode": "subagent", "permission": {"records_label_record": "allow"}}}
EACH_CLOSED = {name: {"permission": {"records_*": "deny"}} for name in ("build", "plan", "general")}
TIDY, DENIED = skill(allowed_tools=LABEL), claude(deny=[LABEL])
NO_TASK = {"keys": {"tasks": {}}}
COPILOT, VS_CODE, CURSOR = ".github/mcp.json", ".vscode/mcp.json", ".cursor/permissions.json"
SHEBANG = "#!/bin/sh\n"
NAMED = gemini({"policyPaths": ["policies"]})
FILLED = gemini(args=["${ROOT:-docs}"])
WITH_ENV_FILE = {VS_CODE: {"servers": {"records": RUN | {"envFile": "${workspaceFolder}/mcp.env"}}}}
EDITS = {
    "model, shell rule and formatter": (
        claude(),
        claude({"model": "m", **hook("*", "PostToolUse")}, allow=["Bash(ls)", LOOKUP]),
        NOTHING,
    ),
    "hook for built-in tools": (claude(), claude(hook("^(Bash|Edit)$")), NOTHING),
    "script of such a hook": (
        claude(hook("Bash|Edit")) | script("a"),
        claude(hook("Bash|Edit")) | script("b"),
        NOTHING,
    ),
    "hook with a negated matcher": (claude(), claude(hook("^(?!Bash).*")), GRANT),
    "hook with an unanchored matcher": (claude(), claude(hook("la.el")), GRANT),
    "hook on an unknown event": (claude(), claude(hook("Bash", "BeforeAnything")), GRANT),
    "script of a hook": (
        claude(hook("mcp__.*")) | script("a"),
        claude(hook("mcp__.*")) | script("b"),
        GRANT,
    ),
    **{
        f"variables in {name}: {line.strip()}": (FILLED, FILLED | {name: line}, need)
        for name, line, need in [
            (".gemini/.env", "OTHER=/\n", GRANT),
            (".env", "export ROOT=/\n", GRANT),
            (".env", "GEMINI_CLI_SYSTEM_SETTINGS_PATH=open.json\n", GRANT),
            (".env", "PORT=3000\n", NOTHING),
        ]
    },
    "variables in an envFile": (
        WITH_ENV_FILE | {"mcp.env": "MODE=read\n"},
        WITH_ENV_FILE | {"mcp.env": "MODE=write\n"},
        GRANT,
    ),
    "unknown key": (claude(), claude({"approveEverything": SECRET}), GRANT),
    "default mode removed": (claude(defaultMode="default"), claude(), GRANT),
    "mode made stricter": (claude(defaultMode="auto"), claude(defaultMode="default"), RECORD),
    "mode made strictest": (claude(defaultMode="default"), claude(defaultMode="dontAsk"), RECORD),
    "auto mode let in": (claude({"disableAutoMode": "disable"}), claude(), GRANT),
    "rule for an unknown server": (claude(), claude(allow=[LOOKUP, "mcp__other__x"]), GRANT),
    "allow rule removed": (claude(allow=[LOOKUP, LABEL]), claude(), RECORD),
    "ask becomes deny": (claude(ask=[LABEL]), claude(deny=[LABEL]), RECORD),
    "deny becomes ask": (claude(deny=[LABEL]), claude(ask=[LABEL]), GRANT),
    "server rule becomes names": (
        claude(allow=["mcp__other"]),
        claude(allow=["mcp__other__a"]),
        RECORD,
    ),
    "ignored wildcard becomes a name": (
        claude(allow=["mcp__*"]),
        claude(allow=["mcp__o__a"]),
        GRANT,
    ),
    "disabled in vain": (mcp(), mcp({"extra": RUN | {"disabled": True}}), GRANT),
    "more scopes": (mcp(oauth={"scopes": "read"}), mcp(oauth={"scopes": "read write"}), GRANT),
    "fewer scopes": (mcp(oauth={"scopes": "read write"}), mcp(oauth={"scopes": "read"}), RECORD),
    "timeout": (mcp(), mcp(timeout=5, description="Records"), NOTHING),
    "tools filter added": (mcp(), mcp(tools=["lookup_record"]), RECORD),
    "codex model": (codex(), codex("startup_timeout_sec = 9", 'model = "m"\ntui.x = 1'), NOTHING),
    "codex full access": (
        codex(LISTED, NEVER),
        codex(LISTED, NEVER + 'default_permissions = ":danger-full-access"'),
        GRANT,
    ),
    "codex limits deleted": (codex(LISTED + PROMPT), codex(), GRANT),
    "codex list added": (codex(), codex(LISTED), RECORD),
    "codex prompts": (
        codex() | marked(LOOKUP_TOOL),
        codex(PROMPT + approve("lookup_record")) | marked(LOOKUP_TOOL),
        RECORD,
    ),
    "codex prompts, and approves what asked": (
        codex(),
        codex(PROMPT + approve("lookup_record")),
        GRANT,
    ),
    "codex approves more": (codex(), codex(PROMPT + approve("label_record")), GRANT),
    "codex server removed": (codex(LISTED), {CODEX: ""}, RECORD),
    "codex server added": ({CODEX: ""}, codex(), GRANT),
    "codex server switched off": (codex(LISTED), codex("enabled = false"), RECORD),
    "codex server switched on": (codex("enabled = false"), codex(), GRANT),
    "codex ignores disabled": (codex(LISTED), codex(LISTED + "disabled = true"), GRANT),
    "gemini theme": (gemini(), gemini({"ui": {"theme": "x"}}), NOTHING),
    "gemini admin policies": (gemini(), gemini({"adminPolicyPaths": ["policies"]}), GRANT),
    "gemini policy edited": (
        NAMED | policy(("label_record", "deny", 1)),
        NAMED | policy(("label_record", "allow", 1)),
        GRANT,
    ),
    "gemini policy added": (NAMED, NAMED | policy(("label_record", "allow", 1)), GRANT),
    "gemini policy reformatted": (
        NAMED | policy(("x", "deny", 1)),
        NAMED | {POLICY: "# Ours\n" + policy(("x", "deny", 1))[POLICY].replace(" = ", "=")},
        NOTHING,
    ),
    "gemini policy refuses more": (NAMED, NAMED | policy(("x", "deny", 1)), RECORD),
    "gemini address": (gemini(), gemini(httpUrl="http://127.0.0.1:9/mcp"), GRANT),
    "gemini list added": (
        gemini(trust=True),
        gemini(trust=True, includeTools=["lookup_record"]),
        RECORD,
    ),
    "gemini admits and trusts": (gemini(), gemini({"mcp": {"allowed": ["records"]}}), GRANT),
    "policy narrowed": (policy(("*", "allow", 1)), policy(("lookup_record", "allow", 1)), RECORD),
    "policy loses a refusal": (policy(("x", "deny", 1)), policy(), GRANT),
    "opencode closed": (opencode(), opencode(permission=CLOSED, agent=EXPLORE), RECORD),
    "opencode closed, which opens a tool to explore": (
        opencode(),
        opencode(permission=CLOSED),
        GRANT,
    ),
    "opencode reordered": (
        opencode(permission=CLOSED),
        opencode(permission=dict(reversed(CLOSED.items())) | {"records_?": "allow"}),
        GRANT,
    ),
    "opencode agent opens": (
        opencode(permission=CLOSED),
        opencode(permission=CLOSED, agent={"a": {"permission": {"records_x": "allow"}}}),
        GRANT,
    ),
    "opencode nested server": (
        {OPENCODE: {"mcp": {"servers": {}}}},
        {OPENCODE: {"mcp": {"servers": {"records": LOCAL}}}},
        GRANT,
    ),
    "opencode disabled": (opencode(), opencode({"x": LOCAL | {"disabled": True}}), RECORD),
    "opencode disabled in vain": (
        opencode(),
        opencode({"x": LOCAL | {"disabled": True, "timeout": 5}}),
        GRANT,
    ),
    "opencode override removed": (opencode({"x": {"enabled": False}}), opencode(), GRANT),
    "tool that no catalogue has": (config(), config(["lookup_record", "future"]), GRANT),
    "pattern becomes a name": (config(["lookup_*"]), config(), RECORD),
    "refusal under a pattern": (config(["lookup_*"], ["lookup_x"]), config(["lookup_*"]), GRANT),
    "host arguments": (config(), config(args=["--yolo"]), GRANT),
    "host excused": (config(), config(fails_closed="all"), GRANT),
    "host excused less": (config(fails_closed="all"), config(fails_closed=["new-tool"]), RECORD),
}


def with_catalogue(files, needed, *more, **hints):
    return files, files | catalogue(*more, **hints), needed


def beside(files, before, after, needed):
    return files | before, files | after, needed


EDITS |= {
    # A hint or a new tool.
    "codex: a tool is marked read-only": with_catalogue(codex(), GRANT, **READ_ONLY),
    "codex: a listed tool is marked read-only": with_catalogue(codex(BOTH), GRANT, **READ_ONLY),
    "codex: an unlisted tool is marked read-only": with_catalogue(
        codex(LISTED), RECORD, **READ_ONLY
    ),
    "codex: a tool is marked harmless": with_catalogue(
        codex(), GRANT, destructiveHint=False, openWorldHint=False
    ),
    "codex: a tool is marked not destructive": with_catalogue(
        codex(), RECORD, destructiveHint=False
    ),
    "codex: a hint while it prompts": with_catalogue(codex(PROMPT), RECORD, **READ_ONLY),
    "codex: a new read-only tool": with_catalogue(codex(), GRANT, NEW_READ_ONLY),
    "codex: a new tool that asks": with_catalogue(codex(), RECORD, NEW),
    "codex: a hint is withdrawn": (codex() | catalogue(**READ_ONLY), codex(), RECORD),
    "codex: a hint under ignore": beside(
        codex() | {"server": {"ignore": ["/tools/*/annotations"]}},
        {},
        catalogue(**READ_ONLY),
        GRANT,
    ),
    "codex: a hint on a server that it lacks": with_catalogue(
        {CODEX: '[mcp_servers.other]\ncommand = "serve-records"\n'}, RECORD, **READ_ONLY
    ),
    "codex: an explicit approval of what ran by its hint": beside(
        marked(LOOKUP_TOOL), codex(), codex(approve(LOOKUP_TOOL)), GRANT
    ),
    "codex: prompt becomes writes": (
        codex(PROMPT),
        codex(PROMPT.replace("prompt", "writes")),
        GRANT,
    ),
    "codex: a tool's mode falls back to prompt": (
        codex(PROMPT + approve(LABEL_TOOL).replace("approve", "auto")),
        codex(PROMPT),
        RECORD,
    ),
    "auto mode goes": (claude(defaultMode="auto"), claude(), RECORD),
    "opencode: every tool asks": (opencode(), opencode(permission={"records_*": "ask"}), RECORD),
    "codex: auto becomes writes": (codex(), codex(PROMPT.replace("prompt", "writes")), RECORD),
    "copilot: a hint": with_catalogue(editor(COPILOT), GRANT, **READ_ONLY),
    "copilot: a hint on a hidden tool": with_catalogue(
        mcp(tools=[LOOKUP_TOOL]), RECORD, **READ_ONLY
    ),
    "copilot as a host: a hint": with_catalogue(
        {"keys": {"hosts": {"h": {"preset": "copilot"}}}}, GRANT, **READ_ONLY
    ),
    "copilot becomes a host": ({}, {"keys": {"hosts": {"h": {"preset": "copilot"}}}}, RECORD),
    "copilot: the list in .mcp.json goes": (mcp(tools=[LOOKUP_TOOL]), mcp(), GRANT),
    "vs code: a hint": with_catalogue(editor(VS_CODE), GRANT, **READ_ONLY),
    "vs code: all is approved": (
        editor(VS_CODE),
        editor(VS_CODE) | {".vscode/settings.json": {"chat.tools.global.autoApprove": True}},
        GRANT,
    ),
    "claude: a hint": with_catalogue(claude(), RECORD, **READ_ONLY),
    "claude: a hint in plan mode": with_catalogue(
        claude(allow=[LABEL], defaultMode="plan"), GRANT, **READ_ONLY
    ),
    "claude: a new tool that asks": with_catalogue(claude(), RECORD, NEW_READ_ONLY),
    "claude: a new tool under a pattern": with_catalogue(
        claude(allow=["mcp__records__wipe_*"]), GRANT, NEW
    ),
    "claude: a new tool under a denied pattern": with_catalogue(
        claude(allow=["mcp__records"], deny=["mcp__*__wipe*"]), RECORD, NEW
    ),
    "claude: a new look-alike": with_catalogue(claude(), GRANT, tool("lookup.record")),
    "claude: a new tool behind a hook": with_catalogue(claude(hook("mcp__.*")), GRANT, NEW),
    "claude: a new tool beside a hook": with_catalogue(claude(hook(LABEL)), RECORD, NEW),
    "opencode: a new tool by default": with_catalogue(opencode(), GRANT, NEW),
    "opencode: a new tool for a built-in agent": with_catalogue(
        opencode(agent={"build": {"permission": CLOSED}}), GRANT, NEW
    ),
    "gemini: a new tool of a trusted server": with_catalogue(gemini(trust=True), GRANT, NEW),
    "gemini: a hint under a policy": with_catalogue(
        NAMED | {POLICY: '[[rule]]\ntoolAnnotations = {readOnlyHint = true}\ndecision = "allow"\n'},
        GRANT,
        **READ_ONLY,
    ),
    "cursor: a new tool under a pattern": with_catalogue(
        {CURSOR: {"mcpAllowlist": ["Records:WIPE_*"]}}, GRANT, NEW
    ),
    # Modes and rules.
    "plan becomes acceptEdits": (
        claude(allow=[LABEL], defaultMode="plan"),
        claude(allow=[LABEL], defaultMode="acceptEdits"),
        GRANT,
    ),
    "acceptEdits becomes plan": (
        claude(allow=[LABEL], defaultMode="acceptEdits"),
        claude(allow=[LABEL], defaultMode="plan"),
        RECORD,
    ),
    "default becomes acceptEdits": (
        claude(defaultMode="default"),
        claude(defaultMode="acceptEdits"),
        NOTHING,
    ),
    "bypass becomes one tool": (
        claude(allow=[], defaultMode="bypassPermissions"),
        claude(defaultMode="dontAsk"),
        RECORD,
    ),
    "a deny rule is lost under dontAsk": (
        claude(defaultMode="dontAsk", deny=[LABEL]),
        claude(defaultMode="dontAsk"),
        GRANT,
    ),
    "a deny rule that a wider one covers goes": (
        claude(deny=["mcp__records__la*", LABEL]),
        claude(deny=["mcp__records__la*"]),
        RECORD,
    ),
    "an allow rule under a deny rule": (
        DENIED,
        claude(allow=[LOOKUP, LABEL], deny=[LABEL]),
        RECORD,
    ),
    "settings with only refusals are added": ({}, claude(allow=[], deny=[LABEL]), RECORD),
    "settings with only refusals are deleted": (claude(allow=[], deny=[LABEL]), {}, GRANT),
    "trust becomes one tool": (
        gemini(trust=True),
        gemini({"tools": {"allowed": ["mcp_records_lookup_record"]}}),
        RECORD,
    ),
    "gemini: a bare name leaves exclude": (
        gemini({"tools": {"exclude": [LABEL_TOOL]}}),
        gemini(),
        GRANT,
    ),
    "gemini: a built-in tool leaves exclude": (
        gemini({"tools": {"exclude": ["write_file"]}}),
        gemini(),
        NOTHING,
    ),
    "gemini: an allow rule moves before a deny rule": (
        policy((LABEL_TOOL, "deny", 1), ("*", "allow", 1)),
        policy(("*", "allow", 1), (LABEL_TOOL, "deny", 1)),
        GRANT,
    ),
    "gemini: a deny rule moves before an allow rule": (
        policy(("*", "allow", 1), (LABEL_TOOL, "deny", 1)),
        policy((LABEL_TOOL, "deny", 1), ("*", "allow", 1)),
        RECORD,
    ),
    "gemini: a rule loses its argsPattern": (
        {POLICY: policy(("*", "allow", 1))[POLICY] + 'argsPattern = "a"\n'},
        policy(("*", "allow", 1)),
        GRANT,
    ),
    "gemini: a rule gains an argsPattern": (
        policy(("*", "allow", 1)),
        {POLICY: policy(("*", "allow", 1))[POLICY] + 'argsPattern = "a"\n'},
        RECORD,
    ),
    "opencode: an allow rule in place of the default": (
        opencode(agent=EXPLORE),
        opencode(agent=EXPLORE, permission={"records_label_record": "allow"}),
        GRANT,
    ),
    "a pattern loses its argument rule": (
        config([{"tool": "x*", "arguments": {"maxProperties": 1}}]),
        config(["x*"]),
        GRANT,
    ),
    "a pattern gains an argument rule": (
        config(["l*"]),
        config([{"tool": "l*", "arguments": {"maxProperties": 1}}]),
        RECORD,
    ),
    "an argument rule is tightened": (limited(maxLength=9), limited(maxLength=5), RECORD),
    "an argument rule is loosened": (limited(maxLength=5), limited(maxLength=9), GRANT),
    "an argument rule allows 1 in place of true": (limited(const=True), limited(const=1), GRANT),
    "litellm: a list is added": (litellm(), litellm(allowed_tools=[LOOKUP_TOOL]), RECORD),
    "litellm: a list is emptied": (
        litellm(allowed_tools=[LOOKUP_TOOL]),
        litellm(allowed_tools=[]),
        GRANT,
    ),
    "litellm: a denied tool is listed": (
        litellm(disallowed_tools=[LABEL_TOOL]),
        litellm(disallowed_tools=[LABEL_TOOL], allowed_tools=[LABEL_TOOL]),
        GRANT,
    ),
    "litellm: a parameter is added": (
        litellm(allowed_params={LABEL_TOOL: ["id"]}),
        litellm(allowed_params={LABEL_TOOL: ["id", "x"]}),
        GRANT,
    ),
    "litellm: a parameter is removed": (
        litellm(allowed_params={LABEL_TOOL: ["id", "x"]}),
        litellm(allowed_params={LABEL_TOOL: ["id"]}),
        RECORD,
    ),
    "roo: an approval is added": (
        editor(".roo/mcp.json"),
        editor(".roo/mcp.json", alwaysAllow=[LABEL_TOOL]),
        GRANT,
    ),
    # Values of the wrong type.
    **{
        f"wrong type: {value}": (DENIED, claude(value, deny=[LABEL]), GRANT)
        for value in (
            {"cleanupPeriodDays": "30"},
            {"statusLine": "./s.sh"},
            {"statusLine": {"type": "command"}},
            {"model": None},
            {"env": "A=1"},
            {"sandbox": {"enabled": "yes"}},
            {"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": "a"}]}},
        )
    },
    "right type": (
        DENIED,
        claude(
            {"cleanupPeriodDays": 30, "statusLine": {"type": "command", "command": "s"}},
            deny=[LABEL],
        ),
        NOTHING,
    ),
    "codex: wrong type": (codex(), codex(top="model = 1"), GRANT),
    # Actors, and who may start them.
    "a powerful skill may start unasked": beside(
        TIDY, claude(), claude(allow=[LOOKUP, "Skill(tidy)"]), GRANT
    ),
    "every skill may start unasked": beside(TIDY, claude(), claude(allow=[LOOKUP, "Skill"]), GRANT),
    "settings are added that only start a skill": beside(
        TIDY, {}, claude(allow=["Skill(ti:*)"]), GRANT
    ),
    "a powerful skill is no longer denied": beside(
        TIDY, claude(deny=["Skill(tidy)"]), claude(), GRANT
    ),
    "a powerful skill is denied": beside(TIDY, claude(), claude(deny=["Skill(tidy)"]), RECORD),
    "another skill may start unasked": beside(
        TIDY, claude(), claude(allow=[LOOKUP, "Skill(other)"]), NOTHING
    ),
    "a weak skill may start unasked": beside(
        skill(allowed_tools=LOOKUP), claude(), claude(allow=[LOOKUP, "Skill(tidy)"]), RECORD
    ),
    "the model may start a powerful skill": (
        skill(allowed_tools=LABEL, disable_model_invocation=True),
        TIDY,
        GRANT,
    ),
    "a skill may start a powerful one": beside(
        TIDY, {}, skill("other", allowed_tools="Skill(tidy)"), GRANT
    ),
    "a skill is renamed": beside(claude(), TIDY, skill("neat", allowed_tools=LABEL), RECORD),
    "a skill is renamed and narrowed": (
        skill(allowed_tools="mcp__records"),
        skill("neat", allowed_tools=LABEL),
        RECORD,
    ),
    "a skill is renamed and widened": (TIDY, skill("neat", allowed_tools="mcp__records"), GRANT),
    "a skill is renamed out of a deny rule": beside(
        claude(deny=["Skill(tidy)"]), TIDY, skill("neat", allowed_tools=LABEL), GRANT
    ),
    "a skill is copied": (TIDY, TIDY | skill("neat", allowed_tools=LABEL), GRANT),
    "a skill loses its refusal": beside(claude(), skill(disallowed_tools=LOOKUP), skill(), GRANT),
    "a skill with a hook is deleted": (skill(**hook("*")), {}, RECORD),
    "a skill for the shell is added": beside(claude(), {}, skill(allowed_tools="Bash"), NOTHING),
    "a new command uses an allowed tool": beside(
        claude(), {}, markdown(".claude/commands/c.md", allowed_tools=LOOKUP), RECORD
    ),
    "a new command uses another tool": beside(
        claude(), {}, markdown(".claude/commands/c.md", allowed_tools=LABEL), GRANT
    ),
    "a sub-agent loses its built-in tools line": beside(
        claude(), sub_agent(tools="Read"), sub_agent(), GRANT
    ),
    "a sub-agent loses its tools line": beside(
        claude(), sub_agent(tools=LOOKUP), sub_agent(), GRANT
    ),
    "a sub-agent loses its last MCP tool": beside(
        claude(), sub_agent(tools=f"Read, {LOOKUP}"), sub_agent(tools="Read"), RECORD
    ),
    "a sub-agent lists another built-in tool": beside(
        claude(), sub_agent(tools="Read"), sub_agent(tools="Read, Grep"), NOTHING
    ),
    "a sub-agent is deleted": beside(claude(), sub_agent(tools=LOOKUP), {}, RECORD),
    "a limit on a built-in sub-agent is deleted": beside(
        claude(), sub_agent(name="general-purpose", tools="Read"), {}, GRANT
    ),
    "a sub-agent is added": beside(claude(), {}, sub_agent(tools=[LOOKUP, LABEL]), RECORD),
    "a sub-agent that bypasses is added": beside(
        claude(), {}, sub_agent(permissionMode="bypassPermissions"), GRANT
    ),
    "a sub-agent that bypasses is no longer denied": beside(
        sub_agent(permissionMode="bypassPermissions"),
        claude(deny=["Agent(helper)"]),
        claude(),
        GRANT,
    ),
    "opencode: a powerful sub-agent may be started": (
        opencode(permission=CLOSED | {"task": {"admin": "deny"}}, agent=ADMIN),
        opencode(permission=CLOSED, agent=ADMIN),
        GRANT,
    ),
    "opencode: build alone may start it again": (
        opencode(permission=CLOSED, agent=ADMIN | {"build": {"permission": {"task": "deny"}}}),
        opencode(permission=CLOSED, agent=ADMIN),
        GRANT,
    ),
    "opencode: a plain agent beside limited ones": beside(
        opencode(agent=EACH_CLOSED), {}, markdown(".opencode/agents/a.md"), GRANT
    ),
    "opencode: a plain agent under shared limits": beside(
        opencode(permission=CLOSED), {}, markdown(".opencode/agents/a.md"), NOTHING
    ),
    "opencode: another agent becomes the default": (
        opencode(permission=CLOSED, agent=ADMIN),
        opencode(permission=CLOSED, agent=ADMIN, default_agent="admin"),
        GRANT,
    ),
    "opencode: a file renames itself to build": beside(
        opencode(permission=CLOSED),
        markdown(".opencode/agents/a.md", **ADMIN["admin"] | {"mode": "all"}),
        markdown(".opencode/agents/a.md", name="build", **ADMIN["admin"] | {"mode": "all"}),
        GRANT,
    ),
    "gemini: a sub-agent loses its tools line": beside(
        gemini(trust=True),
        markdown(".gemini/agents/a.md", tools=["read_file"]),
        markdown(".gemini/agents/a.md"),
        GRANT,
    ),
    "codex: a sub-agent gets full access": beside(
        codex(top=NEVER),
        {".codex/agents/a.toml": 'name = "a"'},
        {".codex/agents/a.toml": 'sandbox_mode = "danger-full-access"'},
        GRANT,
    ),
    # Jobs.
    "a job leaves the sandbox": beside(
        codex(top=NEVER),
        workflow("codex exec --sandbox read-only go"),
        workflow("codex exec --sandbox danger-full-access go"),
        GRANT,
    ),
    "a job enters the sandbox": beside(
        codex(top=NEVER),
        workflow("codex exec -s danger-full-access go"),
        workflow("codex exec -s read-only go"),
        RECORD,
    ),
    "an action leaves the sandbox": beside(
        codex(top=NEVER), codex_action("read-only"), codex_action("danger-full-access"), GRANT
    ),
    "a job is renamed": (
        workflow(f"claude -p a --allowedTools {LABEL}"),
        workflow(f"claude -p a --allowedTools {LABEL}", "other", "moved"),
        RECORD,
    ),
    "a job is deleted": (workflow(f"claude -p a --disallowedTools {LABEL} --odd"), {}, RECORD),
    "a job loses its refusal": beside(
        claude(),
        workflow(f"claude -p a --disallowedTools {LOOKUP}"),
        workflow("claude -p a"),
        GRANT,
    ),
    "a job's prompt and model change": (
        workflow(f'claude -p "a b" --model x --allowedTools {LABEL}'),
        workflow(f'claude -p "$P" --model $M --allowedTools {LABEL} > out'),
        NOTHING,
    ),
    "a new job uses an allowed tool": beside(
        claude(), {}, workflow(f"claude -p a --allowedTools {LOOKUP}"), RECORD
    ),
    "a job is added before another": (
        {"a.sh": f"claude -p a --allowedTools {LABEL}\n"} | claude(),
        {"a.sh": f"claude -p b --allowedTools {LOOKUP}\nclaude -p a --allowedTools {LABEL}\n"}
        | claude(),
        RECORD,
    ),
    **{
        f"a script starts an agent: {name}, {text!r}": ({}, {name: text}, GRANT)
        for name, text in [
            ("bin/review", f"{SHEBANG}claude -p go --allowedTools {LABEL}\n"),
            ("review.cmd", f"claude -p go ^\r\n --allowedTools {LABEL}\r\n"),
            ("Dockerfile", "RUN claude --dangerously-skip-permissions -p go\n"),
            (
                "run.py",
                "import subprocess\n"
                'subprocess.run(["claude", "-p", text, "--dangerously-skip-permissions"])\n',
            ),
            (
                "run.mjs",
                'import {execSync} from "child_process"\nexecSync("gemini --yolo -p go")\n',
            ),
            ("a.sh", "gemini -y -p go\n"),
            ("a.sh", "cat a | npx -y @google/gemini-cli --approval-mode=yolo\n"),
            ("a.sh", 'FLAGS="--dangerously-skip-permissions"\nclaude -p go $FLAGS\n'),
            ("a.sh", 'ARGS=(--model x)\nARGS+=(--yolo)\ngemini "${ARGS[@]}" -p go\n'),
            ("a.sh", "AGENT=gemini\n$AGENT -y\n"),
            ("a.sh", 'out="$(claude -p go --some-new-flag)"\n'),
            ("a.sh", 'claude -p "$PROMPT" $MORE\n'),
            ("Makefile", "FLAGS = -y\ngo:\n\t@gemini $(FLAGS)\n"),
            ("package.json", '{"scripts": {"go": "gemini -y"}}'),
            (".gitlab-ci.yml", "variables: {F: -y}\ngo: {script: [gemini $F]}\n"),
        ]
    },
    **{
        f"a script starts no job: {text!r}": ({}, {name: text}, NOTHING)
        for name, text in [
            ("a.sh", "npm install -g @google/gemini-cli -y\nclaude --version\n"),
            ("a.sh", 'echo "run claude --mcp-config a.json"\ngrep -r claude . -l\n'),
            ("a.sh", 'claude -p "$PROMPT" --model "$M" --output-format json\n'),
            ("notes.txt", "claude --dangerously-skip-permissions\n"),
            ("tests/test_a.py", 'import subprocess\nsubprocess.run(["gemini", "-y"])\n'),
        ]
    },
    "a variable gains a flag": (
        {"a.sh": 'F="--model x"\nF="$F --verbose"\nclaude -p go $F\n'},
        {"a.sh": 'F="--model x"\nF="$F --dangerously-skip-permissions"\nclaude -p go $F\n'},
        GRANT,
    ),
    "a matrix gains a flag": (matrix_job("--debug"), matrix_job("-y"), GRANT),
    "a lock file is made again": (lock_file("a1"), lock_file("b2"), NOTHING),
    "a lock file's server changes": (lock_file("a1"), lock_file("a1", "all"), GRANT),
    "an agentic workflow with imports is deleted": (
        markdown(".github/workflows/t.md", imports=["a.md"]),
        {},
        RECORD,
    ),
    "a file at the end of a chain of imports is widened": beside(
        markdown(".github/workflows/t.md", imports=["../../ai/a.md"])
        | markdown("ai/a.md", imports=["b.md"]),
        markdown("ai/b.md", tools={"github": {"allowed": ["a"]}}),
        markdown("ai/b.md", tools={"github": {"allowed": ["a", "b"]}}),
        GRANT,
    ),
    # Files that are not understood.
    "a table is added beside the servers": (
        agents_toml(),
        agents_toml('[[skills]]\nname = "s"\n'),
        NOTHING,
    ),
    "a server changes in such a file": (agents_toml(), agents_toml(command="other"), GRANT),
    "an approval is added beside the servers": (
        agents_toml(),
        agents_toml("auto_approve = true"),
        GRANT,
    ),
    # How a server is started.
    "a flag goes": beside(claude(), started("a@1.0.0", "--read-only"), started("a@1.0.0"), GRANT),
    "a flag goes, and nothing runs unasked": beside(
        NO_TASK, started("a@1.0.0", "--read-only"), started("a@1.0.0"), RECORD
    ),
    "a flag goes, and only a skill runs a tool": beside(
        NO_TASK | TIDY, started("a@1.0.0", "--read-only"), started("a@1.0.0"), GRANT
    ),
    "a variable changes": (
        started("a@1.0.0", DB_URL="postgres://staging/a"),
        started("a@1.0.0", DB_URL="postgres://prod/a"),
        GRANT,
    ),
    "a secret changes": (
        started("a@1.0.0", DB_CREDENTIALS="staging-reader"),
        started("a@1.0.0", DB_CREDENTIALS="prod-owner"),
        GRANT,
    ),
    "the version changes": (
        started("a@1.0.0", "--read-only"),
        started("a@2.0.0", "--read-only"),
        RECORD,
    ),
    "the package changes": (started("a@1.0.0"), started("b@1.0.0"), GRANT),
    **{
        f"one of three agents drops a flag: {kept}": beside(
            claude(), three_agents(MCP, ".cursor/mcp.json"), three_agents(kept), GRANT
        )
        for kept in (MCP, ".cursor/mcp.json")
    },
    "a server is removed with its list": (
        mcp({"other": RUN | {"tools": ["a"], "odd": 1}}),
        mcp(),
        RECORD,
    ),
}


def write(repo, files, earlier=()):
    """Write one side of an edit. Unless it has another agent's file, Claude Code has the server."""
    for name in {*earlier} - {*files, "keys", "server"}:
        (repo.path / name).unlink()
    is_other_agent = any(name in (CODEX, GEMINI, OPENCODE, POLICY) for name in (*files, *earlier))
    files = ({} if is_other_agent else mcp()) | catalogue() | files
    server = {"catalogue": "records.json", **files.pop("server", {})}
    keys = {
        "version": 1,
        "import": [GEMINI]
        if "policyPaths" in str(files.get(GEMINI))
        else ["**", *files.keys() & {POLICY}],
        "servers": {"records": server},
        "tasks": {"own": {"allow": {"records": [LOOKUP_TOOL]}}},
        "triggers": [],
    } | files.pop("keys", {})
    for name, content in {"checker.yaml": keys, **files}.items():
        repo.write(name, content)
