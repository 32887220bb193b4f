"""What each agent's edits write. No host runs here, and no edit may need a grant."""

import json

import pytest

from checker.access.rules import Level
from checker.agents.common.restrict import SettingsEdit
from checker.config.load import load
from checker.core.catalogue import ToolRef
from checker.core.progress import silent
from checker.repair.draft import Draft
from checker.repair.steps import HostSettings
from checker.survey.checkout import Checkout
from checker.survey.gather import take_survey
from tests.presets.support import (
    claude_files,
    codex_files,
    copilot_files,
    gemini_files,
    opencode_files,
    with_read_only_control,
)
from tests.support import records_tools, tool

pytestmark = pytest.mark.slow

LOOKUP, LABEL = "lookup_record", "label_record"
ASK_THEN_BOTH = {"records_*": "ask", f"records_{LOOKUP}": "allow", f"records_{LABEL}": "allow"}
APPROVE = {"approval_mode": "approve"}


def configure(repo, preset, files, tools, **host):
    for name, content in files.items():
        repo.write(name, content)
    repo.write("records.json", {"tools": tools})
    config = {
        "version": 1,
        "import": [*files],
        "servers": {"records": {"catalogue": "records.json"}},
        "tasks": {"work": {"allow_from": [*files][-1]}},
        "hosts": {"agent": {"preset": preset, **host}},
        "authorization": {"owner": "Test team", "scope": ["agent"]},
    }
    return repo.write("checker.yaml", config)


def adopted(repo, preset, files, tools):
    path = configure(repo, preset, files, tools)
    repo.adopt()
    return opened(path)


def opened(path):
    config = load(path)
    draft = Draft(take_survey(config, Checkout.of(config, None), silent))
    return draft, HostSettings(draft, config.hosts["agent"])


def rule(name):
    return f"mcp__records__{name}"


@pytest.mark.parametrize(
    ("preset", "files", "number", "at", "expected"),
    [
        (
            "claude-code",
            claude_files(allow=["Bash(ls)", "mcp__records", "Read"], deny=[rule(LABEL)]),
            1,
            "permissions allow",
            ["Bash(ls)", rule(LOOKUP), "Read"],
        ),
        ("claude-code", claude_files(allow=[rule("la*")]), 1, "permissions allow", [rule(LABEL)]),
        (
            "codex",
            codex_files('default_tools_approval_mode = "approve"'),
            1,
            "mcp_servers records tools",
            {LOOKUP: APPROVE, LABEL: APPROVE},
        ),
        (
            "codex",
            codex_files('default_tools_approval_mode = "approve"'),
            2,
            "mcp_servers records enabled_tools",
            [LOOKUP, LABEL],
        ),
        ("codex", codex_files(), 1, "mcp_servers records tools", {LOOKUP: APPROVE}),
        (
            "codex",
            codex_files(f'enabled_tools = ["{LOOKUP}", "{LABEL}"]'),
            1,
            "mcp_servers records tools",
            {LOOKUP: APPROVE},
        ),
        ("gemini", gemini_files(trust=True), 1, "mcpServers records includeTools", [LOOKUP, LABEL]),
        ("copilot", copilot_files(["*"]), 1, "mcpServers records tools", [LOOKUP, LABEL]),
        (
            "copilot",
            {".mcp.json": claude_files()[".mcp.json"]},
            0,
            "mcpServers records tools",
            [LOOKUP],
        ),
        (
            "opencode",
            opencode_files({"bash": "ask"}),
            0,
            "permission",
            ASK_THEN_BOTH | {"bash": "ask"},
        ),
        (
            "opencode",
            opencode_files({"*_label_record": "ask"}),
            0,
            "agent explore permission",
            {"records_*": "deny", "records_*_label_record": "ask", f"records_{LABEL}": "ask"},
        ),
        ("opencode", opencode_files("allow"), 0, "permission", {"*": "allow"} | ASK_THEN_BOTH),
        (
            "opencode",
            opencode_files({"*": "deny", "records_l*": "allow", "*_label_*": "deny"}),
            0,
            "permission",
            {"*": "deny", "records_l*": "ask", f"records_{LOOKUP}": "allow", "*_label_*": "deny"},
        ),
    ],
)
def test_a_edit_names_todays_tools_and_needs_no_grant(repo, preset, files, number, at, expected):
    """The server's last tool has a name that would be a wildcard in any rule."""
    tools = [*with_read_only_control(), tool("*", annotations={"readOnlyHint": True})]
    before, settings = adopted(repo, preset, files, tools)

    after = settings.after(settings.restrictor.edits[number], "records")

    (value,) = (edit.document.value for edit in after.edits.values())
    for key in at.split():
        value = value[key]
    assert json.dumps(value) == json.dumps(expected)
    assert not after.why_wider(before) and not after.wildcards


@pytest.mark.parametrize(
    ("preset", "files"),
    [
        ("claude-code", claude_files(allow=["mcp__records"])),
        ("codex", codex_files('default_tools_approval_mode = "approve"')),
        ("gemini", gemini_files(trust=True)),
        ("opencode", opencode_files({})),
        ("opencode", opencode_files("allow")),
        ("opencode", opencode_files({"records_*": "ask", "records_drop": "allow"})),
    ],
)
def test_a_destructive_tool_can_be_made_to_ask_and_no_other_changes(repo, preset, files):
    drop = ToolRef("records", "drop")
    tools = [*with_read_only_control(), tool("drop", annotations={"destructiveHint": True})]
    before, settings = adopted(repo, preset, files, tools)
    assert settings.tools.destructive == [drop]

    after = settings.after(settings.restrictor.asking, "records")

    edited = HostSettings(after, after.config.hosts["agent"])
    assert edited.tools.levels == settings.tools.levels | {drop: Level.ASKS}
    assert not edited.tools.destructive and not after.why_wider(before)


@pytest.mark.parametrize("name", ["explore", "title", "summary", "compaction"])
@pytest.mark.parametrize("asking", [False, True])
def test_a_built_in_agent_of_opencode_that_refuses_all_still_does(repo, name, asking):
    tools = [*with_read_only_control(), tool("drop", annotations={"destructiveHint": True})]
    _, settings = adopted(repo, "opencode", opencode_files({}), tools)
    edit = settings.restrictor.asking if asking else settings.restrictor.edits[0]

    actors = settings.after(edit, "records").config.agents["opencode"].actors

    (actor,) = (one for one in actors.values() if one.name == name)
    assert {actor.rules.level("records", one["name"]) for one in tools} == {Level.REFUSED}


def test_an_edit_after_which_a_sub_agent_asks_where_it_refused_is_wider(repo):
    before, settings = adopted(repo, "opencode", opencode_files({}), with_read_only_control())

    def ask(editable):
        editable.files["opencode.json"]["permission"] = {"records_*": "ask"}

    assert "explore" in settings.after(SettingsEdit(ask, ""), "records").why_wider(before)


@pytest.mark.parametrize(("flags", "kept"), [((), []), (("--grant",), [LOOKUP])])
def test_a_new_hint_is_kept_by_name_only_once_it_is_granted(repo, flags, kept):
    adopted(repo, "codex", codex_files(), records_tools())
    repo.write("records.json", {"tools": with_read_only_control()})
    repo.record(*flags)

    assert opened(repo.path / "checker.yaml")[1].tools.goal("records").by_hint == kept
