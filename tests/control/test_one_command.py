"""The `checker record` that a red run prints clears an honest change, with no edit by hand."""

import pytest
import yaml

from tests.control import vendors
from tests.control.helpers import record_paths, waiver
from tests.control.vendors import AGENTS, FILES, SERVERS, allowing, recorded_tools, run_printed
from tests.support import tool

pytestmark = pytest.mark.slow

OTHER_NOTES = {"mcpServers": {"notes": SERVERS["notes"] | {"env": {"MODE": "b"}}}}
NEW_SERVER = {"mcpServers": {"archive": {"command": "npx", "args": ["old-notes-mcp@1.0.0"]}}}
SKILL = "---\nallowed-tools: mcp__notes__read_note\n---\nRead.\n"


def with_entries(config):
    config["servers"] = {"notes": {"discover": "if-possible"}}
    config["tasks"]["codex"] |= {"deny": {"notes": ["read_note"]}}
    config["waivers"] = [
        waiver(rule="duplicate-name", server="notes"),
        waiver(cause="trusted-hint", host="codex"),
        waiver(case="cross-server", server="made-up"),
    ]


def with_a_second_notes(config):
    config["import"].append(".cursor/mcp.json")
    config["servers"] = {"notes@.cursor/mcp.json": {"timeout": 5}}


def without_claudes_settings(config):
    config["import"].remove(".claude/settings.json")
    config["tasks"]["claude-code"] = {"allow": {}}


def without_notes(settings):
    del settings["mcpServers"]["notes"]


def with_other_notes(settings):
    settings["mcpServers"] |= OTHER_NOTES["mcpServers"]


CHANGES = {
    # The files at the base, the change, and what the config must then say.
    "a server goes": (
        {"checker.yaml": with_entries},
        {".mcp.json": without_notes, ".gemini/settings.json": without_notes},
        lambda c: (
            "servers" not in c and len(c["waivers"]) == 2 and "deny" not in c["tasks"]["codex"]
        ),
    ),
    "an agent goes": (
        {"checker.yaml": with_entries},
        {".gemini/settings.json": None},
        lambda c: [*c["hosts"]] == [*c["tasks"]] == c["authorization"]["scope"] == [*AGENTS][:2],
    ),
    "an agent goes with its waiver": (
        {"checker.yaml": lambda c: c.update(waivers=[waiver(cause="trusted-hint", host="codex")])},
        {".codex/config.toml": None},
        lambda c: "waivers" not in c and "codex" not in c["hosts"],
    ),
    "an agent keeps another file": (
        {},
        {".claude/settings.json": None},
        lambda c: c["tasks"]["claude-code"] == {} and "claude-code" in c["hosts"],
    ),
    "everything goes": (
        {"checker.yaml": lambda c: c.update(servers={"notes": {"timeout": 5}})},
        dict.fromkeys([".mcp.json", *AGENTS.values()]),
        lambda c: [*c] == ["version", "triggers"],
    ),
    "two files come to agree": (
        {"checker.yaml": with_a_second_notes, ".cursor/mcp.json": OTHER_NOTES},
        {".cursor/mcp.json": {"mcpServers": {"notes": SERVERS["notes"]}}},
        lambda c: "servers" not in c,
    ),
    "a file moves, and its server keeps its entry": (
        {"checker.yaml": with_entries, ".gemini/settings.json": {"general": {}}},
        {".mcp.json": None, ".github/mcp.json": FILES[".mcp.json"]},
        lambda c: c["import"] == [*AGENTS.values(), ".github/mcp.json"] and c["servers"],
    ),
    "two files come": (
        {},
        {".cursor/mcp.json": NEW_SERVER, ".claude/skills/read/SKILL.md": SKILL},
        lambda c: {*c["import"][4:]} == {".cursor/mcp.json", ".claude/skills/**"},
    ),
    "a host's settings come": (
        {"checker.yaml": without_claudes_settings, ".claude/settings.json": None},
        {".claude/settings.json": FILES[".claude/settings.json"]},
        lambda c: c["tasks"]["claude-code"]["allow_from"] == [".claude/settings.json"],
    ),
    "a host's settings come with a pattern": (
        {"checker.yaml": without_claudes_settings, ".claude/settings.json": None},
        {".claude/settings.json": allowing("mcp__notes")},
        lambda c: [w["rule"] for w in c["waivers"]] == ["open-allowlist"],
    ),
    "an example comes beside one that is checked": (
        {
            "checker.yaml": lambda c: c["import"].append("examples/a/**"),
            "examples/a/.mcp.json": NEW_SERVER,
        },
        {"examples/b/.mcp.json": NEW_SERVER},
        lambda c: c["exclude"] == ["examples/b/.mcp.json"],
    ),
    "the first server with the project's code comes": (
        {"checker.yaml": lambda c: c.update(triggers=["package.json", ".claude/**"])},
        {
            ".mcp.json": lambda s: s["mcpServers"].update(
                own={"command": "npx", "args": ["tsx", "src/notes.ts"]}
            )
        },
        lambda c: c["triggers"] == ["package.json", ".claude/**", "**"],
    ),
    "test data comes": (
        {},
        {"tests/data/.mcp.json": NEW_SERVER},
        lambda c: c["exclude"] == ["tests/**"] and len(c["import"]) == 4,
    ),
}


@pytest.mark.parametrize("name", CHANGES)
def test_the_printed_command_makes_the_edits(repo, name):
    before, change, is_right = CHANGES[name]
    base = vendors.set_up(repo, **before)
    vendors.write(repo, change)
    repo.commit()

    red = repo.verify("--if-touched", "--base", base).expect(1)
    recorded = run_printed(repo, red).expect(0)

    assert "Edits to checker.yaml:" in recorded.out
    assert is_right(yaml.safe_load(repo.read("checker.yaml"))), repo.read("checker.yaml")
    green = repo.verify("--base", base).expect(0)
    assert not green.notices & {"leftover-entry", "unlisted-file"}
    assert "No pending changes" in repo.record("--base", base).expect(0).out


def test_until_then_the_whole_diff_is_shown(repo):
    vendors.set_up(repo, **{"checker.yaml": with_entries})
    vendors.write(repo, {".mcp.json": without_notes, ".gemini/settings.json": None})
    result = repo.verify().expect(1)
    assert ("tool", "read_note", "removed") in result.changes
    assert "leftover-entry" in result.notices


@pytest.mark.parametrize(
    "edit",
    [
        lambda config: config["import"].append(".mcp.jsn"),
        lambda config: config.update(servers={"nots": {"timeout": 5}}),
        lambda config: config["tasks"]["codex"].update(deny={"nots": ["read_note"]}),
        lambda config: config.update(waivers=[waiver(case="new-tool", host="codx")]),
    ],
)
def test_a_misspelling_is_no_leftover(repo, edit):
    vendors.set_up(repo)
    vendors.write(repo, {"checker.yaml": edit})
    repo.verify().expect(2)
    repo.record("--grant").expect(2)


def test_nothing_is_edited_until_it_is_confirmed_and_the_rest_of_the_file_stays(repo):
    text = "\ufeff# Ours\r\nversion: 1\r\nimport:\r\n  - .mcp.json  # First\r\n\r\n# The end\r\n"
    vendors.set_up(repo, **{"checker.yaml": text}, **dict.fromkeys(AGENTS.values()))
    repo.write(".cursor/mcp.json", NEW_SERVER)
    repo.commit()

    repo.run("record", "--why", "Cursor", "--grant", stdin="n\n").expect(1)
    assert repo.git("status", "--porcelain") == ""
    repo.run("record", "--why", "Cursor", "--grant", stdin="y\n").expect(0)
    edited = text.replace("First\r\n", "First\r\n  - .cursor/mcp.json\r\n")
    assert (repo.path / "checker.yaml").read_bytes() == edited.encode()


def test_a_report_records_a_new_file_only_with_its_servers(repo):
    base = vendors.set_up(repo)
    repo.write(".claude/skills/read/SKILL.md", SKILL)
    report = repo.write("../seen.json", repo.verify().expect(1).report)
    repo.write(".cursor/mcp.json", NEW_SERVER)
    repo.record("--from", report, "--grant").expect(3)
    vendors.write(repo, {".cursor/mcp.json": None})
    vendors.started(repo)
    repo.record("--from", report, "--grant").expect(0)
    assert vendors.started(repo) == []
    repo.verify("--base", base).expect(0)


@pytest.mark.parametrize(
    ("edit", "code"),
    [
        ({".claude/settings.json": allowing("mcp__records__label_record")}, 0),
        ({".claude/settings.json": lambda s: s["permissions"].update(deny=["mcp__notes"])}, 0),
        ({".claude/settings.json": allowing("mcp__notes__read_note")}, 3),
        ({".cursor/mcp.json": OTHER_NOTES}, 3),
        ({"package-lock.json": lambda lock: lock.update(name="a"), ".codex/config.toml": None}, 3),
        ({}, 3),
    ],
)
def test_a_server_out_of_reach_stops_only_a_change_that_needs_it(repo, edit, code):
    vendors.set_up(repo)
    vendors.take_down(repo, "notes")
    vendors.write(repo, edit)
    repo.record("--grant").expect(code)
    assert recorded_tools(repo, "notes") == {"read_note"}
    assert len(record_paths(repo)) == (1 if code else 2)


@pytest.mark.parametrize(
    "edit",
    [
        {".cursor/mcp.json": {"mcpServers": {"far": {"command": "not-installed"}}}},
        {".mcp.json": lambda servers: servers["mcpServers"]["notes"].update(command="gone")},
    ],
)
def test_the_printed_way_out_goes_on_without_a_server(repo, edit):
    base = vendors.set_up(repo, **{".gemini/settings.json": {"general": {}}})
    vendors.write(repo, edit)
    stopped = repo.record("--grant").expect(3)
    flags = (
        stopped.err.partition('its tools: checker record --why "..."')[2].splitlines()[0].split()
    )
    repo.record(*flags[1:]).expect(1)
    repo.record(*flags).expect(0)
    assert not repo.verify("--base", base).expect(0).report["complete"]


@pytest.mark.parametrize(
    ("server", "at_home"),
    [
        ({"command": "not-installed"}, {}),
        (NEW_SERVER["mcpServers"]["archive"] | {"env": {"A": "${KEY}"}}, {}),
        (NEW_SERVER["mcpServers"]["archive"] | {"env": {"A": "${KEY}"}}, {"KEY": "a-long-secret"}),
    ],
)
@pytest.mark.parametrize("records_first", [False, True])
def test_a_new_server_that_the_run_lacks_takes_one_command(repo, server, at_home, records_first):
    base = vendors.set_up(repo)
    vendors.write(repo, {".mcp.json": lambda file: file["mcpServers"].update(archive=server)})
    if records_first:
        repo.record("--grant", env=at_home).expect(0 if at_home else 3)
    red = repo.verify("--if-touched", "--base", base)
    assert red.code and f"`discover: if-possible`: {red.report['record_command']}" in red.out

    run_printed(repo, red, env=at_home).expect(0)

    assert recorded_tools(repo, "archive") == ({"read_note"} if at_home else set())
    assert not repo.verify("--if-touched", "--base", base).expect(0).report["complete"]


def test_the_printed_command_gives_up_no_server_that_is_only_down_or_not_asked(repo):
    base = vendors.set_up(repo)
    vendors.take_down(repo, "notes")
    vendors.write(repo, {".claude/settings.json": allowing("mcp__notes__read_note")})
    red = repo.verify("--base", base).expect(1)
    assert "--unread" not in red.text

    vendors.write(repo, dict.fromkeys([".mcp.json", AGENTS["gemini"]], with_other_notes))
    red = repo.verify("--base", base).expect(1)
    assert "--unread" not in red.report["record_command"]
    assert f"--grant --base {base} --unread notes" in red.out

    vendors.write(repo, {".mcp.json": lambda file: file["mcpServers"].update(a={"command": "b"})})
    assert "--unread" not in repo.verify("--offline").expect(1).text


def test_a_first_record_of_nothing_is_green_and_what_follows_needs_a_grant(repo):
    repo.write("checker.yaml", "version: 1\n")
    repo.commit()
    run_printed(repo, repo.verify().expect(1)).expect(0)
    repo.verify().expect(0)
    repo.commit()

    repo.write(".claude/settings.json", {"permissions": {"allow": ["mcp__notes__read_note"]}})
    repo.record().expect(1)
    run_printed(repo, repo.verify().expect(1)).expect(0)
    repo.verify().expect(0)


class TestAServerThatChangedByItself:
    @pytest.fixture
    def drifted(self, repo):
        vendors.set_up(repo)
        vendors.publish(repo, "notes", tool("erase_note"), version="0.9.0")
        return repo

    @pytest.mark.parametrize(
        ("flags", "answers", "is_taken"),
        [(["--yes"], "", False), ([], "y\n", False), ([], "y\nn\n", False), ([], "y\ny\n", True)],
    )
    def test_it_is_shown_apart_and_asked_about(self, drifted, flags, answers, is_taken):
        vendors.write(drifted, {".claude/settings.json": allowing("mcp__records__label_record")})
        result = drifted.run("record", "--why", "Label", "--grant", *flags, stdin=answers).expect(0)
        own, _, apart = result.out.partition("server notes (version 1.0.0 on record, 0.9.0 now)")
        assert "erase_note" in apart
        assert "erase_note" not in own
        assert ("erase_note" in recorded_tools(drifted, "notes")) == is_taken
        drifted.verify("--if-touched").expect(0)

    @pytest.mark.parametrize(
        "edit", [{}, {".claude/settings.json": allowing("mcp__notes__read_note")}]
    )
    def test_it_is_recorded_if_that_is_what_the_check_needs(self, drifted, edit):
        vendors.write(drifted, edit)
        assert "Not changed by this branch" in drifted.record("--grant").expect(0).out
        drifted.verify().expect(0)

    def test_it_asks_for_no_grant_from_a_change_that_needs_none(self, drifted):
        vendors.write(drifted, {".claude/settings.json": allowing("mcp__notes")})
        vendors.publish(drifted, "notes")
        drifted.record("--grant", "--waive").expect(0)
        drifted.commit()
        vendors.publish(drifted, "notes", tool("erase_note"))
        drifted.write(".claude/settings.json", {"permissions": {"allow": ["mcp__notes"]}})
        assert "--grant --server notes" in drifted.record().expect(0).out
        assert recorded_tools(drifted, "notes") == {"read_note"}
