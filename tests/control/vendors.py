"""A repository with three agents and two servers that other people publish."""

import json
import shlex
import sys
from copy import deepcopy

from tests.servers import scripted
from tests.support import records_tools, tool

WORKFLOW = """\
jobs:
  checker:
    steps:
      - run: npm install --global @anthropic-ai/claude-code@2.1.0
      - run: sh ci/prepare.sh
      - uses: OWNER/checker/on-runner@v0.1.0
"""
SERVERS = {
    "records": {"command": "npx", "args": ["-y", "records-mcp@1.0.0", "."]},
    "notes": {"command": "npx", "args": ["@acme/notes-mcp"], "env": {"MODE": "${MODE:-a}"}},
}
CODEX = """\
[mcp_servers.records]
command = "npx"
args = ["-y", "records-mcp@1.0.0", "."]
enabled_tools = ["lookup_record"]
"""
AGENTS = {
    "claude-code": ".claude/settings.json",
    "codex": ".codex/config.toml",
    "gemini": ".gemini/settings.json",
}
FILES = {
    "README.md": "Hello\n",
    "src/app.py": "",
    "ci/prepare.sh": "true\n",
    ".github/workflows/checker.yml": WORKFLOW,
    "package.json": {
        "devDependencies": {"@acme/notes-mcp": "^1"},
        "scripts": {"postinstall": "npm run mend", "mend": "node mend.js", "test": "node test.js"},
    },
    "package-lock.json": {"packages": {"node_modules/@acme/notes-mcp": {"version": "1.0.0"}}},
    ".mcp.json": {"mcpServers": SERVERS},
    ".claude/settings.json": {"permissions": {"allow": ["mcp__records__lookup_record"]}},
    ".codex/config.toml": CODEX,
    ".gemini/settings.json": {"mcpServers": {"notes": SERVERS["notes"]}},
    "checker.yaml": {
        "version": 1,
        "import": [".mcp.json", *AGENTS.values()],
        "tasks": {name: {"allow_from": file} for name, file in AGENTS.items()},
        "hosts": {name: {"preset": name, "tasks": [name]} for name in AGENTS},
        "authorization": {"owner": "Team", "scope": [*AGENTS]},
        "triggers": ["**"],
    },
}


def publish(repo, server, *tools, version="1.0.0"):
    """What the server's maker serves. Its script lies outside the repository."""
    usual = records_tools() if server == "records" else [tool("read_note")]
    repo.write(
        f"../{server}.json",
        {"tools": [*usual, *tools], "version": version, "revisions": ["2025-11-25"]},
    )


def take_down(repo, server):
    (repo.path.parent / f"{server}.json").unlink()


def started(repo):
    """Return the command lines that `npx` was given since the last call."""
    log = repo.path.parent / "started"
    lines = log.read_text().splitlines() if log.exists() else []
    log.unlink(missing_ok=True)
    return lines


def write(repo, files):
    """None deletes a file, and a function edits the value that `FILES` has for it."""
    for name, content in files.items():
        if content is None:
            (repo.path / name).unlink()
        elif callable(content):
            content(value := deepcopy(FILES[name]))
            repo.write(name, value)
        else:
            repo.write(name, content)


def set_up(repo, **files):
    outside = shlex.quote(str(repo.path.parent))
    script = f"""#!/bin/sh
echo "$*" >> {outside}/started
case "$*" in *records*) name=records ;; *notes*) name=notes ;; *) exit 1 ;; esac
test -f {outside}/$name.json || exit 1
exec {shlex.quote(sys.executable)} -S {shlex.quote(scripted.__file__)} {outside}/$name.json
"""
    repo.write("../bin/npx", script).chmod(0o755)
    for program in ("claude", "codex", "gemini"):
        repo.write(f"../bin/{program}", script).chmod(0o755)
    repo.env["PATH"] = f"{repo.path.parent}/bin:{repo.env['PATH']}"
    publish(repo, "records")
    publish(repo, "notes")
    write(repo, FILES)
    write(repo, files)
    base = repo.adopt()
    started(repo)
    return base


def allowing(*rules):
    return lambda settings: settings["permissions"]["allow"].extend(rules)


def run_printed(repo, result, **options):
    """Run the `checker record` that a red run has printed."""
    words = shlex.split(result.report["record_command"].replace('"..."', "Reviewed"))
    return repo.run(*words[1:], "--yes", **options)


def recorded_tools(repo, server):
    return set(json.loads(repo.read(f".checker/baseline/{server}.json")).get("tools", ()))
