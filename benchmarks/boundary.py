"""What the cases cost with a catalogue of 100 tools: `python benchmarks/boundary.py [ROUNDS]`.

Each figure is the median of `verify` less `verify --no-cases`, run in turn as whole processes.
"""

import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from checker.boundary import reference_host

TOOLS = 100
CHECKER = str(Path(sys.executable).with_name("checker"))
LIMIT = {"properties": {"count": {"maximum": 50}}}
ALLOWED = [f"tool_{number}" for number in range(0, TOOLS, 3)]

# The reference host's program behind a second's sleep, logging how long it lived.
SLOW_HOST = """
import runpy, sys, time
began = time.monotonic()
time.sleep(1)
sys.argv = sys.argv[1:]
runpy.run_path(sys.argv[0], run_name="__main__")
with open("lived", "a") as log:
    print(time.monotonic() - began, file=log)
"""


def tool(number):
    words = f"Works on the records of kind {number}, and says what it found there. "
    properties = {f"field_{n}": {"type": "string", "description": words} for n in range(5)}
    schema = {
        "type": "object",
        "properties": {**properties, "count": {"type": "integer"}},
        "required": ["field_0"],
    }
    return {"name": f"tool_{number}", "description": words * 3, "inputSchema": schema}


def set_up(folder, slow=False):
    limits = dict.fromkeys(ALLOWED) | {ALLOWED[-1]: LIMIT}
    allow = [{"tool": name, "arguments": rule} if rule else name for name, rule in limits.items()]
    config = {
        "version": 1,
        "servers": {"records": {"catalogue": "records.json"}},
        "tasks": {"triage": {"prompt": "Look up a record.", "allow": {"records": allow}}},
    }
    if slow:
        command = [sys.executable, "-P", "-c", SLOW_HOST, reference_host.__file__, "rules.json"]
        config["hosts"] = {"slow": {"command": command, "transport": "http"}}
        config["authorization"] = {"owner": "Benchmark", "scope": ["slow"]}
    rules = [
        {"effect": "allow", "server": "records", "tool": name, "match": "exact", "arguments": rule}
        for name, rule in limits.items()
    ]
    (folder / "rules.json").write_text(json.dumps(rules))
    (folder / "records.json").write_text(json.dumps([tool(number) for number in range(TOOLS)]))
    (folder / "checker.yaml").write_text(json.dumps(config))
    timed(folder, "record", "--yes", "--why", "Adopt", "--by", "Benchmark")


def timed(folder, *args):
    """Wall and CPU seconds of the checker and all that it starts."""

    def cpu():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    env = {"PATH": os.environ["PATH"], "HOME": str(folder)}
    began, spent = time.monotonic(), cpu()
    done = subprocess.run([CHECKER, *args], cwd=folder, env=env, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    return time.monotonic() - began, cpu() - spent


def added(folder, rounds, *args):
    def once():
        whole, bare = timed(folder, "verify", *args), timed(folder, "verify", "--no-cases")
        return [more - less for more, less in zip(whole, bare, strict=True)]

    samples = [once() for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*samples, strict=True)]


def main(rounds):
    with tempfile.TemporaryDirectory() as name:
        set_up(Path(name))
        wall, cpu = added(Path(name), rounds)
        print(f"reference host: the cases add {wall:.2f} s ({cpu:.2f} s of CPU); goal: under 2 s")
    with tempfile.TemporaryDirectory() as name:
        set_up(Path(name), slow=True)
        wall, _ = added(Path(name), 1, "--jobs", "1")
        lives = [float(line) for line in Path(name, "lived").read_text().split()]
        # The host also waits for the model and the fixtures. Only its sleep counts as its own.
        own = wall - len(lives)
        print(
            f"host that takes 1 s to start, one job: {len(lives)} runs in {wall:.1f} s, "
            f"{sum(lives):.1f} s of it in the host; all but its starts takes {own:.1f} s, "
            f"{own / len(lives):.0%} of them; goal: under 25%"
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 9)
