"""What finding the MCP files among 50,000 costs: `python benchmarks/scan.py`."""

import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from checker.config.scan.scanner import Scanner

FILES = 50_000
ENDINGS = (".json", ".json", ".yaml", ".md", *(".ts",) * 10, *(".py",) * 6)
"""A fifth of the files have an ending that the scan looks at."""


def fill(folder):
    for number in range(FILES):
        ending = ENDINGS[number % len(ENDINGS)]
        path = folder / f"packages/p{number // 500}/src/m{number // 20}/file{number}{ending}"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text('{"text": "' + "An ordinary sentence. " * 90 + '"}\n')
    for number in range(20):
        (folder / f"packages/p{number}/.mcp.json").write_text(
            '{"mcpServers": {"records": {"command": "serve"}}}'
        )
    for command in (["init", "-q"], ["add", "-A"]):
        subprocess.run(["git", *command], cwd=folder, check=True)


def scan_seconds(folder, rounds=7):
    """The medians of the time on the clock, and of the CPU time with git's."""
    samples = []
    for _ in range(rounds):
        began, used = time.perf_counter(), sum(os.times()[:4])
        found = Scanner(folder).found
        samples.append((time.perf_counter() - began, sum(os.times()[:4]) - used))
        assert len(found) == 20
    return [statistics.median(column) for column in zip(*samples, strict=True)]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        fill(Path(scratch))
        print("{:.2f} s, and {:.2f} s of CPU".format(*scan_seconds(Path(scratch))))
