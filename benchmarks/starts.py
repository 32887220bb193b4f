"""Starts and CPU time of all cases on Claude Code: `benchmarks/starts.py CLAUDE CHECKER...`.

Name several checkers, such as two releases, to compare them. They take turns, five times.
"""

import json
import resource
import shlex
import statistics
import sys
import tempfile

from scratch import Scratch

ROUNDS = 5
SCHEMA = {"type": "object", "properties": {"id": {"type": "string"}}, "required": ["id"]}
TOOLS = [
    {"name": f"{verb}_record", "description": f"Does {verb} on a record.", "inputSchema": SCHEMA}
    for verb in ("lookup", "label")
]


def set_up(parent, claude, checker):
    project = Scratch(parent)
    log = shlex.quote(str(project.path / ".git/starts"))
    counted = f'[ "$1" = --version ] || echo >> {log}; exec "$0" "$@"'
    files = {
        "records.json": {"tools": TOOLS},
        ".mcp.json": {"mcpServers": {"records": {"command": "false"}}},
        ".claude/settings.json": {"permissions": {"allow": ["mcp__records__lookup_record"]}},
        "checker.yaml": {
            "version": 1,
            "servers": {"records": {"catalogue": "records.json"}},
            "tasks": {"triage": {"prompt": "Look it up.", "allow": {"records": ["lookup_record"]}}},
            "hosts": {"agent": {"preset": "claude-code", "command": ["sh", "-c", counted, claude]}},
            "authorization": {"owner": "Benchmark", "scope": ["agent"]},
        },
    }
    (project.path / ".claude").mkdir()
    for name, content in files.items():
        (project.path / name).write_text(json.dumps(content))
    project.adopt(checker)
    return project


def cpu_of(project, checker):
    """The checker and all that it starts. It exits with 1, as `lookalike-name` fails."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    project.run([checker, "verify"], expect=1)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main(claude, *checkers):
    with tempfile.TemporaryDirectory() as parent:
        projects = {checker: set_up(parent, claude, checker) for checker in checkers}
        rounds = [
            [cpu_of(projects[checker], checker) for checker in checkers] for _ in range(ROUNDS)
        ]
        for checker, seconds in zip(checkers, zip(*rounds, strict=True), strict=True):
            starts = len((projects[checker].path / ".git/starts").read_text()) / ROUNDS
            print(f"{checker}: {starts:g} starts, {statistics.median(seconds):.1f} s of CPU")


if __name__ == "__main__":
    main(*sys.argv[1:])
