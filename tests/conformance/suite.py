"""Runs the official conformance suite, which `make test-conformance` installs."""

import json
import os
import re
import subprocess
import tempfile
from pathlib import Path

REVISIONS = ("2025-11-25", "2026-07-28")
"""The newest of each era."""


def run(home, *args):
    program = Path(os.environ["CONFORMANCE_MODULES"], ".bin", "conformance")
    env = {"PATH": os.environ["PATH"], "HOME": str(home), "NO_COLOR": "1", "DO_NOT_TRACK": "1"}
    return subprocess.run(
        [program, *map(str, args)], cwd=home, env=env, capture_output=True, text=True
    )


def scenarios(side):
    """Map each scenario for "client" or "server" to its revisions, or to ["extension"]."""
    if "CONFORMANCE_MODULES" not in os.environ:
        return {}  # Every run of pytest collects these tests.
    with tempfile.TemporaryDirectory() as home:
        listed = re.findall(r"^  - (\S+) \[(.*)\]$", run(home, "list", f"--{side}").stdout, re.M)
    assert listed, "the suite did not start"
    return {name: revisions.split(",") for name, revisions in listed}


def checks(folder):
    """Map each scenario to the checks that a server run with `--output-dir folder` wrote."""
    return {
        re.fullmatch(r"server-(.*)-\d{4}-\d\d-\d\dT.*", path.parent.name)[1]: json.loads(
            path.read_text()
        )
        for path in folder.rglob("checks.json")
    }
