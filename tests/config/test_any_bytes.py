"""Whatever a file holds, it loads or is refused with a place."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from checker.agents.table import PROJECT_FILES
from checker.core.errors import UsageError
from checker.formats.jsonc import JsonDocument
from checker.formats.yamlfile import YamlDocument
from tests.config.storing import assert_can_be_stored

SEEDED = settings(
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
ODD = [None, True, 0, 1.5, "", " ", "*", "\0", "\ud800", "${", [], [None], [[]], [{}], {}, {"": {}}]
ENTRY = {
    "command": "run",
    "args": ["a"],
    "env": {"A": "b"},
    "cwd": "x",
    "envFile": ".env",
    "type": "stdio",
    "enabled": True,
    "trust": True,
    "tools": ["a"],
    "autoApprove": ["a"],
    "includeTools": ["a"],
    "excludeTools": ["b"],
}
HOST_FILE = {
    "mcpServers": {"s": ENTRY, "u": {"url": "http://a.test", "headers": {"A": "b"}}},
    "permissions": {"allow": ["mcp__s__a", "Mcp(s:a)"], "deny": ["mcp__*"], "defaultMode": "plan"},
    "hooks": {"PreToolUse": [{"matcher": "mcp__.*"}]},
    "deniedMcpServers": [{"serverName": "u"}],
    "mcpAllowlist": ["s:a"],
    "tools": {"allowed": ["mcp_s_a"]},
}
OPENCODE = {
    "mcp": {"s": {"command": ["run"]}},
    "permission": {"s_*": {"*": "deny"}},
    "agent": {"build": {"tools": {"s_a": True}}},
}
CONFIG = {
    "version": 1,
    "servers": {"s": {"command": "run", "args": ["a"], "cwd": "x", "ignore": ["/a"], "timeout": 1}},
    "tasks": {"t": {"allow": {"s": ["a", {"tool": "b", "arguments": {"type": "object"}}]}}},
    "hosts": {"h": {"preset": "codex", "tasks": ["t"], "home": {"a": "checker.yaml"}}},
    "authorization": {"owner": "o", "scope": ["h"], "limits": {"runs": 1}},
    "waivers": [{"rule": "open-allowlist", "why": "w", "until": "2027-01-01"}],
    "cases": ".",
}
ONE_OF_EACH = [name for name in PROJECT_FILES if name.endswith(".json") and "local" not in name]


def damaged(value):
    """`value` with each of its parts in turn replaced by each odd value."""
    yield from ODD
    if isinstance(value, dict):
        for key, child in value.items():
            yield from ({**value, key: one} for one in damaged(child))
    elif isinstance(value, list):
        for at, child in enumerate(value):
            yield from ([*value[:at], one, *value[at + 1 :]] for one in damaged(child))


def loads(project, config, files=None):
    try:
        loaded = project.load(config, files)
    except UsageError as error:
        assert error.place and error.fix
        return False
    assert_can_be_stored(loaded)
    return True


@pytest.mark.slow
@pytest.mark.parametrize("name", ONE_OF_EACH)
def test_any_value_anywhere_in_a_host_s_file(project, name):
    config = {
        "import": [name],
        "servers": {"s": {"command": "x"}},
        "tasks": {"t": {"allow_from": name}},
    }
    whole = OPENCODE if "opencode" in name else HOST_FILE
    outcomes = {loads(project, config, {name: json.dumps(one)}) for one in damaged(whole)}
    assert outcomes == {True, False}


@pytest.mark.slow
def test_any_value_anywhere_in_the_config(project):
    assert {loads(project, json.dumps(one)) for one in damaged(CONFIG)} == {True, False}


PIECES = [*"{}[],:\"'#&*!|>-?%\\/=. \t\n\r\0", "<<", "---", "a", "1", "é", "\x85", "version: 1\n"]


@pytest.mark.slow
@SEEDED
@given(st.binary(max_size=40) | st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_any_bytes(project, content):
    """A config or a file with no server is valid, so each is also asked for the server `s`."""
    task = "\ntasks: {t: {allow: {s: [lookup]}}}\n"
    assert not loads(project, content + (task if isinstance(content, str) else task.encode()))
    for name in ("a.json", "a.toml"):
        config = {"import": [name], "tasks": {"t": {"allow": {"s": ["lookup"]}}}}
        assert not loads(project, config, {name: content})


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text('/*,]}"\\ a\n#', max_size=6),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("/*,a"), inner, max_size=3),
    max_leaves=8,
)


@SEEDED
@given(VALUES)
@pytest.mark.slow
def test_comments_and_trailing_commas_change_no_value(value):
    lines = json.dumps([value], indent=1).split("\n")
    closing = [line.strip()[0] in "]}" for line in lines[1:]] + [False]
    noisy = [
        f'/* " */{line}{"," * ends} // ], "' for line, ends in zip(lines, closing, strict=True)
    ]
    assert JsonDocument("\n".join(noisy), "f").value == [value]
    assert YamlDocument("\n".join(lines), "f").value == [value]
