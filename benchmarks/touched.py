"""The time of `verify --if-touched` on a change that touches nothing. Run by `make bench`.

The repository has three agents and six servers, each a package with 30 tools. One program stands in
for the servers and the agents, and the benchmark stops if it is started.
"""

import argparse
import itertools
import json
import statistics
import sys
import tempfile
from pathlib import Path

from scratch import Scratch
from speed import SERVER, tool

SERVERS = {f"s{n}": {"command": "npx", "args": ["-y", f"mcp-{n}@1.0.0", "."]} for n in range(6)}
CODEX = "".join(
    f'[mcp_servers.{name}]\ncommand = "npx"\nargs = {json.dumps(entry["args"])}\n'
    for name, entry in SERVERS.items()
)
SETTINGS = {
    "claude-code": (
        ".claude/settings.json",
        '{"permissions": {"allow": ["mcp__s0__read_record_0"]}}',
    ),
    "codex": (".codex/config.toml", CODEX),
    "gemini": (".gemini/settings.json", json.dumps({"mcpServers": SERVERS})),
}
CONFIG = {
    "version": 1,
    "import": [".mcp.json", *(file for file, _ in SETTINGS.values())],
    "tasks": {name: {"allow_from": file} for name, (file, _) in SETTINGS.items()},
    "hosts": {name: {"preset": name, "tasks": [name]} for name in SETTINGS},
    "authorization": {"owner": "Benchmark", "scope": list(SETTINGS)},
    "triggers": ["**"],
}
POLICY = {
    "version": 1,
    "servers": {"allow": [{"package": "mcp-*"}], "deny": [{"package": "left-pad-mcp"}]},
    "never_unasked": [{"destructive": True}, {"tool": "drop_*"}],
    "require": ["pinned", "https", "no-literal-secret"],
}


def seconds(parent, checker, sources, has_policy):
    project, outside = Scratch(parent), Path(tempfile.mkdtemp(dir=parent))
    (outside / "tools.json").write_text(json.dumps({"tools": [tool(n, False) for n in range(30)]}))
    serve = f"exec {sys.executable} -S {SERVER} {outside}/tools.json 0"
    for program in ("npx", "claude", "codex", "gemini"):
        (outside / program).write_text(f"#!/bin/sh\ntouch {outside}/started\n{serve}\n")
        (outside / program).chmod(0o755)
    project.env["PATH"] = f"{outside}:{project.env['PATH']}"
    files = dict(SETTINGS.values()) | {f"src/{n % 100}/{n}.py": "pass\n" for n in range(sources)}
    files |= {".mcp.json": json.dumps({"mcpServers": SERVERS}), "checker.yaml": json.dumps(CONFIG)}
    for name, text in files.items():
        (project.path / name).parent.mkdir(parents=True, exist_ok=True)
        (project.path / name).write_text(text)
    project.run(["git", "init", "-q"])
    project.run(["git", "add", "."])
    project.adopt(checker)
    (outside / "started").unlink()
    (project.path / "README.md").write_text("A new line.\n")
    (outside / "policy.json").write_text(json.dumps(POLICY))
    flags = ["--policy", str(outside / "policy.json")] * has_policy
    times = [project.run([checker, "verify", "--if-touched", *flags])[0] for _ in range(7)]
    if (outside / "started").exists():
        sys.exit("A server or an agent was started.")
    return statistics.median(times)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--checker", required=True)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for count, has_policy in itertools.product((100, 20_000), (False, True)):
            taken = seconds(folder, arguments.checker, count, has_policy)
            where = f"among {count:,} files" + ", with a policy," * has_policy
            print(f"A README-only change {where} takes {taken:.2f} s (goal: 1 s).")
