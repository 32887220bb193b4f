"""Whole-process time and peak memory of `verify --no-cases`, beside two peers and at scale.

Run by `make bench`. Every program gets a clean environment and a fresh HOME.
"""

import argparse
import json
import statistics
import sys
import tempfile
from pathlib import Path

from scratch import Scratch

SERVER = Path(__file__).with_name("server.py")
TARGETS = {30: (4.0, 0.4), 1_000: (2.0, 0.4), 10_000: (0.8, 0.25)}


def tool(number, changed):
    properties = {
        f"field_{n}": {"type": "string", "description": f"Field {n} of record {number}, as kept."}
        for n in range(8)
    }
    description = f"Read record {number} from the store and report what it holds. " * 2
    return {
        "name": f"read_record_{number}",
        "description": description + (f"It now covers archive {number}." if changed else ""),
        "inputSchema": {"type": "object", "properties": properties, "required": ["field_0"]},
        "annotations": {"readOnlyHint": True},
    }


class Project(Scratch):
    """A git repository with live servers, adopted and committed."""

    def __init__(self, scratch, checker, tools, servers=1, delay=0):
        super().__init__(scratch)
        self.checker, self.tools = checker, tools
        self.launch = [sys.executable, "-S", str(SERVER), "tools.json", str(delay)]
        entry = {"command": self.launch[0], "args": self.launch[1:]}
        entries = {f"s{n}": entry for n in range(servers)}
        task = {"prompt": "Read a record.", "allow": {"s0": ["read_record_0"]}}
        config = {"version": 1, "servers": entries, "tasks": {"read": task}}
        (self.path / "checker.yaml").write_text(json.dumps(config))
        (self.path / "mcp.json").write_text(json.dumps({"mcpServers": entries}))
        self.serve(changed=0)
        self.adopt(checker)

    def serve(self, changed):
        step = self.tools // changed if changed else None
        # Written piece by piece: a child's peak memory starts from this process's.
        with (self.path / "tools.json").open("w") as file:
            for n in range(self.tools):
                file.write("," if n else '{"tools":[')
                file.write(json.dumps(tool(n, step and n % step == 0)))
            file.write("]}")

    def add_records(self, count):
        """A chain in which each record declares one tool again."""
        (first,) = (self.path / ".checker/changes").iterdir()
        record = json.loads(first.read_text())
        tools = [change for change in record["changes"] if change["kind"] == "tool"]
        latest = first.stem
        for n in range(count - 1):
            link = {"adopts": False, "follows": [latest], "changes": [tools[n % len(tools)]]}
            latest = f"record-{n}"
            first.with_stem(latest).write_text(json.dumps(record | link, indent=2))
        self.commit()

    def medians(self, commands, rounds):
        """Takes the programs in turn. Each must find the change, so each must exit with 1."""
        samples = [[self.run(command, expect=1) for command in commands] for _ in range(rounds)]
        return [
            [statistics.median(column) for column in zip(*runs, strict=True)]
            for runs in zip(*samples, strict=True)
        ]


def against_peers(scratch, options):
    print("| Tools | checker | mcpdrift | mcp-warden | of mcpdrift | of mcp-warden |")
    print("|---|---|---|---|---|---|")
    for tools, targets in TARGETS.items():
        project = Project(scratch, options.checker, tools)
        drift, warden = options.mcpdrift, options.mcp_warden
        project.run([drift, "snapshot", "--config", "mcp.json", "--out", "drift.lock"])
        project.run([warden, "pin", "--approve", "--approver", "Benchmark", "--", *project.launch])
        project.serve(changed=max(1, tools // 100))
        commands = [
            [options.checker, "verify", "--no-cases"],
            [drift, "check", "--config", "mcp.json", "--lock", "drift.lock"],
            [warden, "check", "--", *project.launch],
        ]
        ours, *peers = project.medians(commands, options.rounds)
        cells = [f"{seconds:.2f} s, {size:.0f} MB" for seconds, size in (ours, *peers)]
        ratios = [f"{ours[0] / p[0]:.2f} (target {t})" for p, t in zip(peers, targets, strict=True)]
        print(f"| {tools:,} | {' | '.join(cells + ratios)} |", flush=True)

    project = Project(scratch, options.checker, 30)
    project.serve(changed=1)
    importing = [sys.executable, "-c", "import mcp, os; os._exit(1)"]
    commands = [[options.checker, "verify", "--no-cases"], importing]
    ours, theirs = project.medians(commands, options.rounds)
    print(f"\nWith 30 tools: {ours[0] / theirs[0]:.2f} of the time that `import mcp` takes.\n")


def at_scale(scratch, options):
    shapes = [
        *({"tools": n, "changed": n // 100} for n in (1_000, 10_000)),
        *({"tools": n, "changed": n} for n in (1_000, 10_000)),
        *({"tools": 100, "changed": 1, "servers": n} for n in (5, 50)),
        *({"tools": 100, "changed": 1, "records": n} for n in (500, 5_000)),
        {"tools": 30, "changed": 1, "servers": 20, "delay": 1},
    ]
    print("| Tools each | Changed | Servers | Records | Server start | Time | Memory |")
    print("|---|---|---|---|---|---|---|")
    for shape in shapes:
        shape = {"servers": 1, "records": 1, "delay": 0} | shape
        project = Project(
            scratch, options.checker, shape["tools"], shape["servers"], shape["delay"]
        )
        if shape["records"] > 1:
            project.add_records(shape["records"])
        project.serve(shape["changed"])
        ((seconds, size),) = project.medians([[options.checker, "verify", "--no-cases"]], 3)
        counts = " | ".join(f"{shape[key]:,}" for key in ("tools", "changed", "servers", "records"))
        print(f"| {counts} | {shape['delay']} s | {seconds:.2f} s | {size:.0f} MB |", flush=True)


def new_skills(scratch, options):
    seconds = []
    for count in (100, 1_000):
        project = Project(scratch, options.checker, 30)
        config = project.path / "checker.yaml"
        config.write_text(json.dumps(json.loads(config.read_text()) | {"import": [".claude/**"]}))
        for n in range(count):
            skill = project.path / f".claude/skills/skill-{n}/SKILL.md"
            skill.parent.mkdir(parents=True)
            skill.write_text(f"---\nallowed-tools: mcp__s0__read_record_{n % 30}\n---\nRead it.\n")
        record = [options.checker, "record", "--yes", "--by", "Benchmark", "--why", "Skills"]
        seconds.append(project.run([*record, "--grant"])[0])
    few, many = seconds
    print(f"\n`record` on 100 new skills takes {few:.2f} s, and on 1,000 {many:.2f} s.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for program in ("checker", "mcpdrift", "mcp-warden"):
        parser.add_argument(f"--{program}", required=True)
    parser.add_argument("--rounds", type=int, default=7)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        against_peers(folder, arguments)
        at_scale(folder, arguments)
        new_skills(folder, arguments)
