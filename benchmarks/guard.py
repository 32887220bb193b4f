"""What `checker guard` adds to a server, beside a direct connection and bastiongateway.

Run by `make bench`, on Linux. Each proxy allows one of the server's tools and writes its log.
Start-up is the time from the spawn to the first list of tools. Memory is the proxy's own peak.
"""

import argparse
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from scratch import Scratch
from speed import SERVER, tool

TOOLS, CALLS = 30, 1_000
CALL = {"name": "read_record_0", "arguments": {"field_0": "R-1"}}
RULE = {"properties": {"field_0": {"type": "string", "pattern": "^R-"}}}
GREETING = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "benchmark", "version": "1"},
}
DIRECT, GUARD, PEER = "Nothing", "checker guard", "bastiongateway"


def candidates(project, options):
    server = [sys.executable, "-S", str(SERVER), "tools.json"]
    limited = {"tool": CALL["name"], "arguments": RULE}
    config = {
        "version": 1,
        "servers": {"records": {"command": server[0], "args": server[1:]}},
        "tasks": {
            "read": {"allow": {"records": [CALL["name"]]}},
            "limited": {"allow": {"records": [limited]}},
        },
    }
    for name, content in (
        ("tools.json", {"tools": [tool(number, False) for number in range(TOOLS)]}),
        ("checker.yaml", config),
        ("policy.yaml", {"default": "deny", "allow": [CALL["name"]]}),
    ):
        (project.path / name).write_text(json.dumps(content))
    project.adopt(options.checker)
    guard = [options.checker, "guard", "--server", "records", "--log", "guard.jsonl", "--task"]
    peer = [options.bastiongate, "run", "--policy", "policy.yaml", "--log", "gate.jsonl"]
    return {
        DIRECT: server,
        GUARD: [*guard, "read", "--", *server],
        f"{GUARD}, with an argument rule": [*guard, "limited", "--", *server],
        PEER: [*peer, "--", *server],
    }


def measure(project, command):
    """Milliseconds to start, milliseconds for a call, and megabytes."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    began = time.perf_counter()
    with subprocess.Popen(command, cwd=project.path, env=project.env, **pipes) as process:

        def send(**members):
            process.stdin.write(json.dumps({"jsonrpc": "2.0", **members}).encode() + b"\n")
            process.stdin.flush()

        def ask(number, method, params):
            send(id=number, method=method, params=params)
            return json.loads(process.stdout.readline())["result"]

        ask(0, "initialize", GREETING)
        send(method="notifications/initialized")
        assert ask(1, "tools/list", {})["tools"]
        start_up, calls = time.perf_counter() - began, []
        for number in range(2, CALLS + 2):
            began = time.perf_counter()
            result = ask(number, "tools/call", CALL)
            calls.append(time.perf_counter() - began)
            assert result["content"][0]["text"] == "The record is open.", result
        peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
    return 1000 * start_up, 1000 * statistics.median(calls), int(peak[1]) / 1024


def main(project, options):
    commands = candidates(project, options)
    rounds = [[measure(project, one) for one in commands.values()] for _ in range(options.rounds)]
    medians = {
        name: [statistics.median(column) for column in zip(*runs, strict=True)]
        for name, runs in zip(commands, zip(*rounds, strict=True), strict=True)
    }
    print(f"| In front of {TOOLS} tools | Start-up | A call | Memory |\n|---|---|---|---|")
    for name, (start_up, call, size) in medians.items():
        memory = "" if name == DIRECT else f"{size:.0f} MB"
        print(f"| {name} | {start_up:.0f} ms | {call:.2f} ms | {memory} |")
    start_up, call = (
        (medians[GUARD][n] - medians[DIRECT][n]) / (medians[PEER][n] - medians[DIRECT][n])
        for n in (0, 1)
    )
    print(
        f"\nThe guard adds {start_up:.2f} of what {PEER} adds to the start-up (target 1), and "
        f"{call:.2f} of what it adds to a call (target 0.75). The target for memory is 30 MB.\n"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--checker", required=True)
    parser.add_argument("--bastiongate", required=True)
    parser.add_argument("--rounds", type=int, default=7)
    with tempfile.TemporaryDirectory() as folder:
        main(Scratch(folder), parser.parse_args())
