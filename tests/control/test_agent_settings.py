"""Each edit to an agent's settings needs nothing, a record, or a record that grants."""

import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from checker.config.load import load
from checker.control.state.allowing import allows_more
from checker.control.state.policy_items import policy_items
from checker.core.items import differing
from checker.core.text import glob_matches
from checker.policy.inclusion import Grade, raised
from tests.support import records_tools

NOTHING, RECORD, GRANT = "nothing", "record", "grant"
MCP, CLAUDE, CODEX = ".mcp.json", ".claude/settings.json", ".codex/config.toml"
GEMINI, OPENCODE, POLICY = ".gemini/settings.json", "opencode.json", "policies/team.toml"
LOOKUP, LABEL = "mcp__records__lookup_record", "mcp__records__label_record"
RUN = {"command": "not-started"}
LOCAL = {"type": "local", "command": ["not-started"]}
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
    return {CODEX: f'{top}\n[mcp_servers.records]\ncommand = "not-started"\n{entry}'}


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


NAMED = gemini({"policyPaths": ["policies"]})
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
    "codex prompts": (codex(), codex(PROMPT + approve("lookup_record")), RECORD),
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
    "opencode closed": (opencode(), opencode(permission=CLOSED), RECORD),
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
THROUGH_THE_COMMAND = (
    *("script of a hook", "codex prompts", "disabled in vain", "gemini policy edited"),
    *("unknown key", "codex server removed", "gemini address", "opencode nested server"),
    *("tool that no catalogue has", "host arguments", "model, shell rule and formatter"),
)
TOOLS = ("lookup_record", "label_record")


def write(repo, files, imports):
    files = (mcp() if MCP in imports else {}) | files
    own = {"tasks": {"own": {"allow": {"records": ["lookup_record"]}}}} | files.pop("keys", {})
    servers = {"records": {"catalogue": "records.json"}}
    keys = {"version": 1, "import": imports, "servers": servers, "triggers": [], **own}
    for name, content in {"records.json": records_tools(), "checker.yaml": keys, **files}.items():
        repo.write(name, content)


def imported(before):
    """Where Gemini CLI's settings name a policy, it is not imported as well."""
    imports = [*(name for name in (CLAUDE, CODEX, OPENCODE, POLICY) if name in before), MCP]
    return [GEMINI] if GEMINI in before else imports


def start(repo, before):
    imports = imported(before)
    write(repo, before, imports)
    repo.adopt()
    return imports


def state_of(repo):
    return policy_items(load(repo.path / "checker.yaml"), {"records": TOOLS}, None)


@pytest.mark.parametrize("name", EDITS)
def test_each_edit_is_judged(repo, name):
    before, after, needed = EDITS[name]
    imports = imported(before)
    write(repo, before, imports)
    old = state_of(repo)
    write(repo, after, imports)
    new = state_of(repo)
    changed = differing(old, new)
    reasons = [why for key in changed if (why := allows_more(key, old.get(key), new.get(key), new))]
    assert (GRANT if reasons else RECORD if changed else NOTHING) == needed, (reasons, changed)


@pytest.mark.slow
@pytest.mark.parametrize("name", THROUGH_THE_COMMAND)
def test_what_an_edit_needs(repo, name):
    before, after, needed = EDITS[name]
    write(repo, after, start(repo, before))
    result = repo.verify("--if-touched")
    if needed == NOTHING:
        assert result.expect(0).changes == set()
        return
    assert "unrecorded-change" in result.expect(1).rules
    repo.record().expect(1 if needed == GRANT else 0)
    if needed == GRANT:
        repo.record("--grant").expect(0)
    assert repo.verify().rules <= {"open-allowlist"}
    assert SECRET not in result.text + str(repo.stored())


@pytest.mark.slow
def test_a_script_that_git_ignores_is_not_state(repo):
    start(repo, claude(hook("*")) | script("a") | {".gitignore": "hooks/\n"})
    repo.write("hooks/decide.sh", "b")
    assert repo.verify().expect(0).changes == set()


GRADES = st.lists(
    st.builds(Grade, st.text("ab*?", min_size=1, max_size=3), st.integers(0, 2)), max_size=4
)
NAMES = ["".join(name) for size in range(1, 5) for name in itertools.product("abc", repeat=size)]


@pytest.mark.slow
@settings(derandomize=True, max_examples=500, deadline=None, database=None)
@given(GRADES, GRADES, GRADES)
def test_no_name_rises_where_none_is_said_to(old, new, shared):
    old, new = ([*one, *shared, Grade("*", 1)] for one in (old, new))

    def level(grades, name):
        return next(one.level for one in grades if glob_matches(one.pattern, name))

    assert raised(old, old) is None
    assert raised(old, new) or all(level(new, name) <= level(old, name) for name in NAMES)
