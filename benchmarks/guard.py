"""What `checker guard` adds to a server, beside a direct connection and bastiongateway.

Run by `make bench`, on Linux. Each proxy allows one of the server's tools and writes its log.
Start-up is the time from the spawn to the first list of tools. Memory is the proxy's own peak
before the larger results. The client and the server parse no result while the clock runs.
"""

import argparse
import itertools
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

TOOLS, NAME = 30, "read_record_0"
RESULTS = {"100 bytes": (100, 1_000), "100 kB": (100_000, 50), "10 MB": (10_000_000, 3)}
"""The size of a result, and how many calls are timed."""
RULE = {"properties": {"field_0": {"type": "string", "pattern": "^R-"}}}
GREETING = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "benchmark", "version": "1"},
}
DIRECT, GUARD, PEER = "Nothing", "checker guard", "bastiongateway"


def candidates(project, options):
    server = [sys.executable, "-S", str(SERVER), "tools.json"]
    limited = {"tool": NAME, "arguments": RULE}
    config = {
        "version": 1,
        "servers": {"records": {"command": server[0], "args": server[1:]}},
        "tasks": {
            "read": {"allow": {"records": [NAME]}},
            "limited": {"allow": {"records": [limited]}},
        },
    }
    for name, content in (
        ("tools.json", {"tools": [tool(number, False) for number in range(TOOLS)]}),
        ("checker.yaml", config),
        ("policy.yaml", {"default": "deny", "allow": [NAME]}),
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
    """Milliseconds to start, milliseconds for a call with each result, and megabytes."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 2**16}
    began, numbers = time.perf_counter(), itertools.count()
    with subprocess.Popen(command, cwd=project.path, env=project.env, **pipes) as process:

        def send(**members):
            process.stdin.write(json.dumps({"jsonrpc": "2.0", **members}).encode() + b"\n")
            process.stdin.flush()

        def ask(method, params):
            send(id=next(numbers), method=method, params=params)
            return process.stdout.readline()

        def call(size):
            params = {"name": NAME, "arguments": {"field_0": "R-1", "field_1": str(size)}}
            began = time.perf_counter()
            reply = ask("tools/call", params)
            seconds = time.perf_counter() - began
            assert len(json.loads(reply)["result"]["content"][0]["text"]) == size, reply[:999]
            return seconds

        ask("initialize", GREETING)
        send(method="notifications/initialized")
        assert json.loads(ask("tools/list", {}))["result"]["tools"]
        seconds, peak = [time.perf_counter() - began], None
        for size, calls in RESULTS.values():
            seconds.append(statistics.median(call(size) for _ in range(calls)))
            status = Path(f"/proc/{process.pid}/status").read_text()
            peak = peak or int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1024
    return *(1000 * part for part in seconds), peak


def main(project, options):
    commands = candidates(project, options)
    rounds = [[measure(project, one) for one in commands.values()] for _ in range(options.rounds)]
    medians = {
        name: [statistics.median(column) for column in zip(*runs, strict=True)]
        for name, runs in zip(commands, zip(*rounds, strict=True), strict=True)
    }
    columns = ["Start-up", *RESULTS]
    print(f"| In front of {TOOLS} tools | {' | '.join(columns)} | Memory |\n{'|---' * 6}|")
    for name, (*times, size) in medians.items():
        memory = "" if name == DIRECT else f"{size:.0f} MB"
        print(f"| {name} | {' | '.join(f'{ms:,.3f} ms' for ms in times)} | {memory} |")
    print(f"\nWhat the guard adds, over what {PEER} adds. The target for memory is 30 MB.")
    for at, column in enumerate(columns):
        ours, theirs = (medians[name][at] - medians[DIRECT][at] for name in (GUARD, PEER))
        print(f"{column}: {ours / theirs:.2f} (target {0.75 if at else 1})")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--checker", required=True)
    parser.add_argument("--bastiongate", required=True)
    parser.add_argument("--rounds", type=int, default=7)
    with tempfile.TemporaryDirectory() as folder:
        main(Scratch(folder), parser.parse_args())
