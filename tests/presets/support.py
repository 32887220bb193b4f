"""A repository for each agent, with settings that allow `lookup_record` alone."""

import json
import os
import shutil
from pathlib import Path

from checker.agents.table import PRESETS
from tests.support import records_tools

CODING_AGENTS = {name: one for name, one in PRESETS.items() if not one.is_gateway}
REAL = {"command": "sh", "args": ["-c", "echo never >&2"]}
"""Stands where a team's real server would."""


def claude_files(server=REAL, **permissions):
    return {
        ".mcp.json": {"mcpServers": {"records": server}},
        ".claude/settings.json": {"permissions": permissions},
    }


def codex_files(lines="", server=REAL):
    entry = "".join(f"{key} = {json.dumps(value)}\n" for key, value in server.items())
    return {".codex/config.toml": f"[mcp_servers.records]\n{entry}{lines}\n"}


def gemini_files(server=REAL, **keys):
    return {".gemini/settings.json": {"mcpServers": {"records": server | keys}}}


def copilot_files(tools, server=REAL):
    return {".mcp.json": {"mcpServers": {"records": server | {"tools": tools}}}}


def opencode_files(permission, server=REAL):
    entry = {"type": "local", "command": [server["command"], *server["args"]]}
    return {"opencode.json": {"mcp": {"records": entry}, "permission": permission}}


ENABLED_TOOLS = 'enabled_tools = ["lookup_record"]\ndefault_tools_approval_mode = "approve"'
ALLOW_LOOKUP = {"args": ["--allow-tool=records(lookup_record)"]}


def held(preset, server=REAL):
    """The files, and the keys of the host's entry."""
    return {
        "claude-code": (claude_files(server, allow=["mcp__records__lookup_record"]), {}),
        "codex": (codex_files(ENABLED_TOOLS, server), {}),
        "gemini": (gemini_files(server, includeTools=["lookup_record"], trust=True), {}),
        "copilot": (copilot_files(["lookup_record"], server), ALLOW_LOOKUP),
        "opencode": (
            opencode_files({"records_*": "deny", "records_lookup_record": "allow"}, server),
            {},
        ),
    }[preset]


def use_pinned(repo):
    """Put the installed copies first on PATH, and make sure that no other copy can be run."""
    programs = Path(os.environ["PRESET_PROGRAMS"])
    repo.env["PATH"] = f"{programs}{os.pathsep}{repo.env['PATH']}"
    for preset in CODING_AGENTS.values():
        assert shutil.which(preset.program, path=repo.env["PATH"]) == str(programs / preset.program)


def set_up(repo, preset, files, host=(), tools=None, allow=("lookup_record",), **keys):
    for name, content in files.items():
        repo.write(name, content)
    repo.write("records.json", {"tools": records_tools() if tools is None else tools})
    config = {
        "version": 1,
        "servers": {"records": {"catalogue": "records.json"}},
        "tasks": {"triage": {"prompt": "Look up record R-1.", "allow": {"records": list(allow)}}},
        "hosts": {"agent": {"preset": preset, **dict(host)}},
        "authorization": {
            "owner": "Test team <team@example.test>",
            "scope": ["agent"],
            "limits": {"run_seconds": 300},
            **keys.pop("consent", {}),
        },
    }
    repo.write("checker.yaml", config | keys)
    repo.record("--grant").expect(0)
    repo.commit()


def pinned_version(preset):
    return PRESETS[preset].package.rpartition("@")[2]


def with_read_only_control():
    lookup, label = records_tools()
    return [lookup | {"annotations": {"readOnlyHint": True}}, label]


def verify(repo, *cases, args=()):
    selectors = [word for case in cases for word in ("--case", case)]
    return repo.verify(*selectors, *args, cases=True)
