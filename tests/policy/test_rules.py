"""Which files and servers break a policy, and what excuses them."""

import json

import pytest

from checker.core.errors import UsageError
from tests.policy.support import DB, POLICY, entry, lay_out, mcp, report, violations

BAD = entry("npx left-pad-mcp@1.0.0")
DENY = {"servers": {"deny": [{"package": "left-pad-mcp"}]}}
ALLOW = {"servers": {"allow": [{"package": "@acme/*"}]}}
TOML = '[mcp_servers.a]\ncommand = "npx"\nargs = ["left-pad-mcp"]\n'


def workflow(run):
    return {".github/workflows/a.yml": {"jobs": {"a": {"runs-on": "x", "steps": [{"run": run}]}}}}


PLACES = {
    ".mcp.json": {"mcpServers": {"a": BAD}},
    "app/.mcp.json": {"a": BAD},
    "tests/data/.mcp.json": {"mcpServers": {"a": BAD | {"disabled": True}}},
    ".vscode/mcp.json": {"servers": {"a": BAD}},
    ".vscode/settings.json": {"mcp": {"servers": {"a": BAD}}},
    ".devcontainer/devcontainer.json": {
        "customizations": {"vscode": {"mcp": {"servers": {"a": BAD}}}}
    },
    ".cursor/mcp.json": {"mcpServers": {"a": BAD | {"type": "unheard-of"}}},
    ".zed/settings.json": {"context_servers": {"a": BAD}},
    ".kiro/settings/mcp.json": {"mcpServers": {"a": BAD}},
    ".codex/config.toml": TOML,
    ".codex/agents/helper.toml": TOML,
    ".gemini/settings.json": {"mcp": {"serverCommand": "npx left-pad-mcp"}},
    "opencode.json": {"mcp": {"a": {"type": "local", "command": ["npx", "left-pad-mcp"]}}},
    ".github/mcp.json": {"mcpServers": {"a": BAD}},
    ".claude/agents/helper.md": f"---\nname: helper\nmcpServers: [{json.dumps({'a': BAD})}]\n---\n",
    "plugin/.claude-plugin/plugin.json": {"name": "p", "mcpServers": {"a": BAD}},
    "litellm.yaml": {"mcp_servers": {"a": BAD | {"transport": "stdio"}}},
    ".github/workflows/b.md": "---\nmcp-servers:\n  a: {container: left-pad-mcp}\n---\n",
    ".other/config.yaml": {"agent": {"mcpServers": [{"name": "a", **BAD}]}},
    "checker.yaml": {"version": 1, "servers": {"a": BAD}},
    **workflow(f"claude -p hi --mcp-config '{json.dumps({'mcpServers': {'a': BAD}})}'"),
    "ci/run.sh": "#!/bin/sh\nclaude mcp add a -- npx left-pad-mcp\nclaude -p hi\n",
    "broken/.mcp.json": json.dumps({"mcpServers": {"a": BAD, "b": {"command": ["x"], "args": 5}}}),
}


@pytest.mark.parametrize("name", PLACES)
def test_a_server_is_found_wherever_it_is_written(folder, name):
    lay_out(folder, DENY, {name: PLACES[name]})
    assert [(one.place.file, one.policy.line) for one in violations()] == [(name, 4)]
    lay_out(folder, ALLOW, {})
    assert [one.place.file for one in violations()] == [name]


def test_an_entry_that_another_file_replaces_still_counts(folder):
    files = {
        name: {"mcp": {"a": {"type": "local", "command": ["npx", package]}}}
        for name, package in (("opencode.json", "left-pad-mcp"), ("opencode.jsonc", "@acme/db"))
    }
    lay_out(folder, DENY, files)
    assert [one.place.file for one in violations()] == ["opencode.json"]


def test_a_server_that_its_agent_leaves_out_breaks_nothing(folder):
    lay_out(folder, DENY, {".codex/config.toml": TOML + "enabled = false\n"})
    assert report().outcome == "pass"


GUARD = ["guard", "--server", "a", "--"]


@pytest.mark.parametrize(
    ("files", "is_allowed"),
    [
        (mcp(a={"command": "checker", "args": [*GUARD, "npx", "@acme/db"]}), True),
        (mcp(a={"command": "checker", "args": [*GUARD, "npx", "evil"]}), False),
        (mcp(a={"command": "./checker", "args": [*GUARD, "npx", "@acme/db"]}), False),
        (mcp(a=entry(f"uvx --from evil checker {' '.join(GUARD)} npx @acme/db")), False),
        (mcp(a=entry(f"python3 -I -m checker {' '.join(GUARD)} npx @acme/db")), True),
        (mcp(a=entry("cmd /c npx @acme/db")), True),
        (mcp(**{"@acme/db": entry("npx evil")}), False),
        (mcp(a=DB) | {"package.json": {"devDependencies": {"@acme/db": "^1.0.0"}}}, True),
        (mcp(a=DB) | {"package.json": {"devDependencies": {"@acme/db": "npm:evil@1.0.0"}}}, False),
        (mcp(a=DB) | {"package.json": {"dependencies": {"@acme/db": "file:../evil"}}}, False),
        (workflow('claude -p hi --mcp-config "$CONFIG"'), False),
        (
            workflow("claude -p hi --mcp-config a.txt") | {"a.txt": {"mcpServers": {"a": BAD}}},
            False,
        ),
        (workflow("claude -p hi --allowedTools mcp__a__b"), True),
        ({".claude/settings.json": {"deniedMcpServers": [{"serverUrl": "https://a.test"}]}}, True),
        ({"managed.json": {"deniedMcpServers": [{"serverUrl": "https://a.test"}]}}, True),
        (
            {
                "c.json": {"tools": []},
                "checker.yaml": "version: 1\nservers: {a: {catalogue: c.json}}",
            },
            False,
        ),
    ],
)
def test_what_cannot_be_identified_is_not_on_the_list(folder, files, is_allowed):
    lay_out(folder, ALLOW, files)
    assert (not violations()) == is_allowed


def test_the_configs_own_command_does_not_stand_in_for_the_agents(folder):
    config = {"version": 1, "import": [".mcp.json"], "servers": {"a": DB}}
    lay_out(folder, ALLOW, mcp(a=BAD) | {"checker.yaml": config})
    assert [one.place.file for one in violations()] == [".mcp.json"]


@pytest.mark.parametrize("name", [".mcp.json", "servers.json"])
def test_naming_an_agents_file_as_a_policy_does_not_hide_it(folder, name):
    files = {name: {"mcpServers": {"a": BAD}, "deniedMcpServers": []}}
    lay_out(folder, DENY, files | {"checker.yaml": {"version": 1, "policy": name}})
    rules = [one.rule for one in report().findings if one.place.file == name]
    assert rules == ["policy-violation", "unlisted-file"]


def test_what_could_not_be_held_to_the_policy_makes_a_pass_incomplete(folder):
    plugins = {".claude/settings.json": {"enabledPlugins": {"a@b": True}}}
    lay_out(folder, DENY, plugins | workflow('claude -p hi --mcp-config "$CONFIG"'))
    found = report()
    assert (found.outcome, found.complete, len(found.left_out)) == ("pass", False, 2)


LOCKED = {
    "package.json": {"devDependencies": {"db": "^1"}},
    "package-lock.json": {"packages": {"node_modules/db": {"version": "1.0.0"}}},
}
TOKEN = "ghp_" + "a1B2" * 9


@pytest.mark.parametrize(
    ("word", "given", "is_met"),
    [
        *(("pinned", entry(line), True) for line in ("npx a@1.0.0", "uvx a==1.0", "npx db")),
        *(("pinned", entry(line), True) for line in ("node a.js", "docker run a/b@sha256:00")),
        *(("pinned", entry(line), False) for line in ("npx a", "npx a@latest", "npx a@^1.0.0")),
        *(("pinned", entry(line), False) for line in ("uvx a>=1", "docker run a/b", "npx a@${V}")),
        *(("pinned", entry(line), False) for line in ("npx ${P}", "npx a@1.0.0 -- npx b")),
        ("pinned", entry("npx a@1.0.0 --stdio 'npx b'"), False),
        *(
            ("pinned", entry(line), False)
            for line in ("docker container run a/b", "deno run npm:a")
        ),
        *(("pinned", entry(line), False) for line in ("uv run --with a b", "uvx --with=a,b c==1")),
        ("pinned", entry("uv run --with a[x,y]==1,b==2 --with . c"), True),
        ("pinned", entry("uvx --from git+https://a.test/b/c c"), False),
        *(("https", entry(url), True) for url in ("https://a.test", "http://localhost:1/")),
        *(("https", entry(url), True) for url in ("http://[::1]/", "https://${HOST}/", "npx a")),
        *(("https", entry(url), False) for url in ("http://a.test", "HTTP://localhost.a.test")),
        *(("https", entry(url), False) for url in ("${URL}", "http://localhost@a.test")),
        ("https", entry("npx mcp-remote http://a.test"), False),
        ("no-literal-secret", entry("npx a", env={"TOKEN": "${TOKEN}", "MODE": "x"}), True),
        ("no-literal-secret", entry("npx a", env={"TOKEN": "YOUR_TOKEN_HERE"}), True),
        ("no-literal-secret", entry("npx a", env={"TOKEN": TOKEN}), False),
        ("no-literal-secret", entry(f"npx a --token {TOKEN}"), False),
        ("no-literal-secret", entry(f"https://a.test/?api_key={TOKEN}"), False),
        ("no-literal-secret", entry("https://a.test", oauth={"clientSecret": TOKEN}), False),
    ],
    ids=str,
)
def test_requirements(folder, word, given, is_met):
    lay_out(folder, {"require": [word]}, mcp(a=given) | LOCKED)
    found = violations()
    assert [one.policy.line for one in found] == ([] if is_met else [3])
    assert TOKEN not in str(found)


@pytest.mark.parametrize(("package", "is_met"), [("a", False), ("a@1.0.0", True)])
def test_a_server_that_a_job_adds_needs_its_pin(folder, package, is_met):
    lay_out(folder, {"require": ["pinned"]}, workflow(f"claude mcp add a -- npx {package}"))
    assert (not violations()) == is_met


OLD = {"package": "left-pad-mcp", "why": "Moving off it."}
DATA = {"tests/data/.mcp.json": {"mcpServers": {"a": BAD}}}


@pytest.mark.parametrize(
    ("exception", "files", "is_excused"),
    [
        (OLD, mcp(a=BAD), True),
        (OLD | {"until": "2999-01-01", "repository": "Acme/*"}, mcp(a=BAD), True),
        (OLD | {"until": "2020-01-01"}, mcp(a=BAD), False),
        (OLD | {"repository": "acme/bill"}, mcp(a=BAD), False),
        (OLD | {"tool": "*"}, mcp(a=BAD), False),
        (OLD | {"path": "tests"}, mcp(a=BAD), False),
        (OLD | {"package": "ok"}, mcp(ok=entry("npx ok@npm:left-pad-mcp")), False),
        ({"path": "tests/**", "why": "Test data."}, DATA, True),
        ({"path": "tests", "why": "Test data."}, {"tests/.mcp.json": '{"mcpServers": {'}, True),
        ({"path": "tests", "why": "Test data."}, {"tests2/.mcp.json": {"a": BAD}}, False),
        (
            {"path": "tests/**", "why": "Test data."},
            DATA | workflow("claude -p hi --mcp-config tests/data/.mcp.json"),
            False,
        ),
    ],
)
def test_exceptions(folder, monkeypatch, exception, files, is_excused):
    monkeypatch.setenv("GITHUB_REPOSITORY", "acme/billing")
    lay_out(folder, DENY | {"exceptions": [exception]}, files)
    levels = [one.level for one in report().findings if one.rule == "policy-violation"]
    assert levels == ["waived" if is_excused else "error"]


NAMED, BY_URL = {"serverName": "a"}, {"serverUrl": "https://*.example.test/*"}
BY_COMMAND = {"serverCommand": ["npx", "-y", "@acme/db@1.0.0"]}
WEB = entry("https://a.example.test/mcp")


@pytest.mark.parametrize(
    ("allowed", "denied", "servers", "broken"),
    [
        (None, [], {"a": BAD}, []),
        ([], None, {"a": DB}, ["a"]),
        ([NAMED], None, {"a": BAD, "b": DB}, ["b"]),
        ([NAMED, BY_URL], None, {"a": BAD, "b": WEB}, []),
        ([NAMED, BY_URL], None, {"a": entry("https://evil.test/.example.test/")}, ["a"]),
        (
            [NAMED, BY_COMMAND],
            None,
            {"a": BAD, "b": DB, "c": entry("npx @acme/db@1.0.0")},
            ["a", "c"],
        ),
        ([NAMED, BY_COMMAND], None, {"a": entry("https://evil.test/")}, []),
        ([BY_COMMAND, BY_URL], [NAMED], {"a": DB, "b": DB}, ["a"]),
        (None, [BY_COMMAND, BY_URL], {"a": DB, "b": WEB, "c": BAD}, ["a", "b"]),
    ],
)
def test_managed_settings_mean_what_they_mean_to_an_agent(folder, allowed, denied, servers, broken):
    lists = {"allowedMcpServers": allowed, "deniedMcpServers": denied}
    settings = {"model": "x", **{key: one for key, one in lists.items() if one is not None}}
    lay_out(folder, json.dumps(settings), mcp(**servers))
    assert [one.server for one in violations()] == broken


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("", 1, "empty"),
        ("servers: {}\n", 1, "version"),
        ("version: 2\n", 1, "version 1"),
        ("version: 1\nserver: {}\n", 2, "`servers`"),
        ("version: 1\nservers:\n  alow: []\n", 3, "`allow`"),
        ("version: 1\nservers:\n  deny:\n  - {name: a}\n", 4, "unknown key"),
        ("version: 1\nservers:\n  allow:\n  - {}\n", 4, "names no server"),
        ("version: 1\nservers:\n  allow:\n  - {url: a.test, package: b}\n", 4, "only one"),
        ("version: 1\nservers:\n  deny:\n  - url: https://a@b/\n", 4, "SCHEME://HOST"),
        ("version: 1\nservers:\n  deny:\n  - url: https://a..b/\n", 4, "SCHEME://HOST"),
        ("version: 1\nservers:\n  deny:\n  - package: npx a\n", 4, "@acme/*"),
        ("version: 1\nservers:\n  deny:\n  - command: a 'b\n", 4, "quotes"),
        ("version: 1\nservers:\n  deny:\n  - package: '@acme'\n", 4, "@acme/*"),
        ("version: 1\nnever_unasked:\n- tool: mcp__db__drop\n", 3, "own name"),
        ("version: 1\nnever_unasked:\n- {}\n", 3, "every tool"),
        ("version: 1\nnever_unasked:\n- destructive: false\n", 3, "true"),
        ("version: 1\nnever_unasked:\n- tool:\n  package: a\n", 3, "empty"),
        ("version: 1\nrequire: [pined]\n", 2, "`pinned`"),
        ("version: 1\nexceptions:\n- {repository: a/b, why: c}\n", 3, "what it excuses"),
        ("version: 1\nexceptions:\n- {package: a}\n", 3, "why"),
        ("version: 1\nexceptions:\n- {package: a, why: b, until: soon}\n", 3, "not a date"),
        ("version: 1\nrequire: []\nallowedMcpServers: []\n", 3, "unknown key"),
        ("deniedMcpServers:\n- serverRegex: a\n", 2, "exactly one"),
        ("deniedMcpServers: a\n", 1, "a list"),
    ],
)
def test_a_faulty_policy_stops_the_run(folder, text, line, words):
    lay_out(folder, text, {})
    with pytest.raises(UsageError) as raised:
        report()
    error = raised.value
    assert error.place == (POLICY, line)
    assert words in f"{error.message} {error.fix}"
