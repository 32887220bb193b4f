"""`checker access --user` merges a person's own files as each agent does."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from checker.audit.folders import Question, audit_folder
from tests.access.edits import (
    CLAUDE,
    CODEX,
    GEMINI,
    LABEL,
    LOCAL,
    LOOKUP,
    MCP,
    POLICY,
    RUN,
    SECRET,
    approve,
    claude,
    codex,
    gemini,
    markdown,
    mcp,
    opencode,
    policy,
    skill,
    sub_agent,
    workflow,
    write,
)
from tests.support import Repo

OWN, STATE, LOCAL_SETTINGS = (
    "~/.claude/settings.json",
    "~/.claude.json",
    ".claude/settings.local.json",
)
ALLOW = {"permissions": {"allow": [LABEL]}}
SERVERS = mcp()[MCP]
APPROVE = approve("label_record")
OWN_CODEX = f"[mcp_servers.records]\n{APPROVE}"
OWN_POLICY = {"~/.gemini/policies/own.toml": policy(("label_record", "allow", 100))[POLICY]}
OWN_OPENCODE = "~/.config/opencode/opencode.json"
DENY_LABEL, ALLOW_LABEL = ({"permission": {"records_label_record": w}} for w in ("deny", "allow"))
AUTO = {"mcpServers": {"records": RUN | {"autoApprove": ["label_record"]}}}
KIRO, VSCODE = ".kiro/settings/mcp.json", "~/.config/Code/User/settings.json"
ROO = "~/.config/Code/User/globalStorage/rooveterinaryinc.roo-cline/settings/mcp_settings.json"
SAVED = {"tool_approvals": [{"kind": "mcp", "serverName": "records", "toolName": "label_record"}]}
HERE = "<the project>"


def zed(level):
    return {
        "agent": {"tool_permissions": {"tools": {"mcp:records:label_record": {"default": level}}}}
    }


def moved(files):
    return {f"~/{name}": content for name, content in files.items()}


# The files, and then the level of label_record, or else of `*`, and the file that decides it.
MERGES = {
    "claude-code: an own allow rule": (mcp() | {OWN: ALLOW}, "unasked", OWN),
    "claude-code: the project's deny wins": (
        mcp() | claude(deny=[LABEL]) | {OWN: ALLOW},
        "refused",
        CLAUDE,
    ),
    "claude-code: the project's mode wins": (
        mcp() | claude(defaultMode="dontAsk") | moved(claude(defaultMode="bypassPermissions")),
        "refused",
        CLAUDE,
    ),
    "claude-code: an own server": ({STATE: SERVERS}, "asks", None),
    "claude-code: an own server for this project": (
        {STATE: {"projects": {HERE: SERVERS}}},
        "asks",
        None,
    ),
    "claude-code: a server switched off here": (
        mcp() | {STATE: {"projects": {HERE: {"disabledMcpServers": ["records"]}}}},
        "refused",
        STATE,
    ),
    "claude-code: a server switched off elsewhere": (
        mcp() | {STATE: {"projects": {"/other": {"disabledMcpServers": ["records"]}}}},
        "asks",
        None,
    ),
    "claude-code: the project cannot switch off an own server": (
        mcp() | claude({"disabledMcpjsonServers": ["records"]}) | {STATE: SERVERS, OWN: ALLOW},
        "unasked",
        OWN,
    ),
    "codex: an own approval": (codex() | {f"~/{CODEX}": OWN_CODEX}, "unasked", f"~/{CODEX}"),
    "codex: the project's mode wins": (
        codex(APPROVE.replace('"approve"', '"prompt"')) | {f"~/{CODEX}": OWN_CODEX},
        "asks",
        CODEX,
    ),
    "codex: a project that is not trusted does not count": (
        codex('disabled_tools = ["label_record"]')
        | {f"~/{CODEX}": f'{OWN_CODEX}[projects."{HERE}"]\ntrust_level = "untrusted"\n'},
        "unasked",
        f"~/{CODEX}",
    ),
    "gemini: an own policy": (gemini() | OWN_POLICY, "unasked", *OWN_POLICY),
    "gemini: the project's exclusion wins": (
        gemini(excludeTools=["label_record"]) | OWN_POLICY,
        "refused",
        GEMINI,
    ),
    "gemini: the project's entry replaces a trusted one": (
        gemini() | moved(gemini(trust=True)),
        "asks",
        None,
    ),
    "gemini: policies that a setting names": (
        gemini()
        | moved({GEMINI: {"policyPaths": ["~/policies"]}} | policy(("label_record", "allow", 1))),
        "unasked",
        f"~/{POLICY}",
    ),
    "opencode: an own deny": (opencode() | {OWN_OPENCODE: DENY_LABEL}, "refused", OWN_OPENCODE),
    "opencode: the project's deny wins": (
        opencode(**DENY_LABEL) | {OWN_OPENCODE: ALLOW_LABEL},
        "refused",
        "opencode.json",
    ),
    "opencode: a folder that overrides the project": (
        opencode(**DENY_LABEL) | {"~/.opencode/opencode.json": ALLOW_LABEL},
        "unasked",
        "~/.opencode/opencode.json",
    ),
    "opencode: two files for one agent": (
        opencode(**DENY_LABEL)
        | markdown(".opencode/agents/build.md")
        | markdown("~/.config/opencode/agents/build.md", **ALLOW_LABEL),
        "unasked",
        "~/.config/opencode/agents/build.md",
    ),
    "opencode: an own server": ({OWN_OPENCODE: {"mcp": {"records": LOCAL}}}, "unasked", None),
    "copilot: an own list of tools": (
        {"~/.copilot/mcp-config.json": mcp(tools=["lookup_record"])[MCP]},
        "refused",
        "~/.copilot/mcp-config.json",
    ),
    "copilot: a saved approval": (
        mcp() | {"~/.copilot/permissions-config.json": {"locations": {HERE: SAVED}}},
        "unasked",
        "~/.copilot/permissions-config.json",
    ),
    "cursor: an own allowlist": (
        {
            ".cursor/mcp.json": SERVERS,
            "~/.cursor/permissions.json": {"mcpAllowlist": ["records:*"]},
        },
        "unasked",
        "~/.cursor/permissions.json",
    ),
    "cursor: the project's deny wins in the CLI": (
        {
            ".cursor/cli.json": {"permissions": {"deny": ["Mcp(records:*)"]}},
            "~/.cursor/cli-config.json": {"permissions": {"allow": ["Mcp(records:label_record)"]}},
        },
        "refused",
        ".cursor/cli.json",
    ),
    "vscode: everything is approved": (
        {
            ".vscode/mcp.json": {"servers": {"records": RUN}},
            VSCODE: {"chat.tools.global.autoApprove": True},
        },
        "unasked",
        VSCODE,
    ),
    "kiro: an own approval": (moved({KIRO: AUTO}), "unasked", f"~/{KIRO}"),
    "kiro: the project's entry replaces it": ({KIRO: SERVERS} | moved({KIRO: AUTO}), "asks", None),
    "roo: an own approval": ({ROO: AUTO}, "unasked", ROO),
    "zed: the person's permissions win": (
        {".zed/settings.json": zed("deny"), "~/.config/zed/settings.json": zed("allow")},
        "unasked",
        "~/.config/zed/settings.json",
    ),
}


def put(repo, files):
    for name, content in files.items():
        text = content if isinstance(content, str) else json.dumps(content, indent=2)
        repo.write(name.replace("~/", "../home/"), text.replace(HERE, str(repo.path)))


@pytest.fixture
def read(tmp_path, monkeypatch):
    """Write files into a project outside git and a fresh home, and read them in this process."""
    project = Repo(tmp_path / "project")
    project.path.mkdir()
    monkeypatch.setattr(os, "environ", dict(project.env))
    monkeypatch.chdir(project.path)

    def read(files, user=True, **variables):
        os.environ.update({name: str(tmp_path / "home" / path) for name, path in variables.items()})
        put(project, files)
        return audit_folder(Path(), None, Question(user=user))

    return read


def label_of(audit, agent, actor=""):
    rows = {r.tool: r for r in audit.rows if (r.setup.agent, r.actor.name) == (agent, actor)}
    row = rows.get("label_record") or rows["*"]
    return row.level.word, row.place and row.place.file


@pytest.mark.parametrize("name", MERGES)
def test_the_files_are_merged_as_the_agent_merges_them(read, name):
    files, level, file = MERGES[name]
    assert label_of(read(files), name.partition(":")[0]) == (level, file)


@pytest.mark.parametrize(
    ("agent", "variable", "name", "content"),
    [
        ("claude-code", "CLAUDE_CONFIG_DIR", "settings.json", ALLOW),
        ("codex", "CODEX_HOME", "config.toml", OWN_CODEX),
        ("gemini", "GEMINI_CLI_HOME", GEMINI, gemini(trust=True)[GEMINI]),
        ("opencode", "XDG_CONFIG_HOME", "opencode/opencode.json", ALLOW_LABEL),
    ],
)
def test_a_variable_moves_the_folder(read, agent, variable, name, content):
    file = f"~/moved/{name}"
    audit = read({file: content} | moved(claude(deny=[LABEL])), **{variable: "moved"})
    assert label_of(audit, agent) == ("unasked", file)


def test_an_own_skill_wins_its_name_and_an_own_sub_agent_loses_it(read):
    shared = mcp() | skill(allowed_tools=LOOKUP) | sub_agent(tools=LOOKUP)
    audit = read(
        shared | moved(skill(allowed_tools=LABEL) | sub_agent(tools=LABEL) | skill("idle"))
    )
    assert {row.actor.name for row in audit.rows} == {"", "tidy", "helper"}
    assert label_of(audit, "claude-code", "tidy") == ("unasked", "~/.claude/skills/tidy/SKILL.md")
    assert label_of(audit, "claude-code", "helper") == ("refused", ".claude/agents/helper.md")


def test_a_workflows_job_has_nobodys_own_files(read):
    audit = read(mcp() | workflow("claude -p go") | {OWN: ALLOW})
    assert {row.level.word for row in audit.rows if row.actor.kind == "job"} == {"asks"}


@pytest.mark.parametrize(
    "content", [f'{{"a": {SECRET}}}', {"mcpServers": {"a": {"url": [SECRET]}}}]
)
def test_a_broken_file_is_named_and_the_rest_is_kept(read, content):
    audit = read(mcp() | {STATE: content, OWN: ALLOW})
    assert label_of(audit, "claude-code") == ("unasked", OWN)
    (note,) = [note for note in audit.not_read if note.startswith(f"{STATE}:")]
    assert "is left out" in note and SECRET not in note


def test_a_setting_that_no_rule_expresses_is_named(read):
    audit = read({OWN: {"enabledPlugins": {"tools@market": True}}})
    assert audit.not_read == [f"Your settings at {OWN}:3 may allow more than is shown."]


def test_without_the_option_no_own_file_counts(read):
    audit = read(mcp() | {STATE: "{", OWN: ALLOW}, user=False)
    assert label_of(audit, "claude-code") == ("asks", None)
    assert not any("~" in note for note in audit.not_read)


@pytest.mark.slow
def test_the_command_keeps_the_projects_records_and_leaves_no_trace_or_secret(repo):
    write(repo, mcp() | claude() | {".gitignore": f"{LOCAL_SETTINGS}\n"})
    repo.adopt()
    outside = repo.path.parent
    start = ["-c", f"open({str(outside / 'started')!r}, 'w')", SECRET]
    own_server = {"command": sys.executable, "args": start, "env": {"KEY": SECRET}}
    state = {"primaryApiKey": SECRET, "mcpServers": {"notes": own_server}}
    put(repo, {STATE: state, OWN: {"permissions": {"allow": [LOOKUP]}}, LOCAL_SETTINGS: ALLOW})
    before = {path: path.is_file() and path.read_bytes() for path in outside.rglob("*")}

    result = repo.run("access", "--user", "--json", "-").expect(0)

    assert before == {path: path.is_file() and path.read_bytes() for path in outside.rglob("*")}
    assert SECRET not in result.text
    report = json.loads(result.out)
    assert {
        (row["server"], row["tool"]): (row["file"], bool(row["record"]), row["personal"])
        for row in report["access"]
    } == {
        ("records", "lookup_record"): (CLAUDE, True, False),
        ("records", "label_record"): (LOCAL_SETTINGS, False, True),
        ("notes", "*"): (None, False, True),
    }
    assert report["repositories"][0]["personal_files"] == [STATE, OWN, LOCAL_SETTINGS]
    assert (
        "--user cannot go with --at" in repo.run("access", "--user", "--at", "HEAD").expect(2).err
    )


def test_the_home_folder_is_no_project(read, monkeypatch):
    read({OWN: ALLOW} | moved({f"work/{CODEX}": codex()[CODEX]}))
    monkeypatch.chdir(Path.home())
    assert [(row.tool, row.place.file) for row in read({}).rows] == [("label_record", OWN)]
    without = read({}, user=False)
    assert without.rows == [] and "home folder" in without.not_read[0]


def test_own_files_stay_own_where_the_home_folder_is_a_repository(read, monkeypatch):
    read({STATE: SERVERS, OWN: ALLOW})
    subprocess.run(["git", "init", "-q", Path.home()], env=os.environ, check=True)
    monkeypatch.chdir(Path.home())
    audit = read({})
    assert {row.setup.id for row in audit.rows} == {"claude-code"}
    assert label_of(audit, "claude-code") == ("unasked", OWN)
