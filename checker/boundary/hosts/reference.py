"""Starts the reference host, which is tested when the config lists no host of its own."""

import json
import os
import sys
from pathlib import Path

import checker
from checker.boundary.hosts.command import CommandDriver
from checker.boundary.hosts.environment import RunEnvironment
from checker.boundary.manifest import rules_of
from checker.protocol.process import Launch


class ReferenceDriver(CommandDriver):
    def launch(self, run_env: RunEnvironment) -> Launch:
        rules = run_env.write("rules.json", json.dumps(rules_of(run_env.task)))
        # -P keeps the working directory off the import path.
        command = [sys.executable, "-P", "-m", "checker.boundary.reference_host", str(rules)]
        loader = {name: value for name, value in os.environ.items() if name == "LD_LIBRARY_PATH"}
        env = {**run_env.environment(), "PYTHONPATH": _library_path(), **loader}
        return Launch(command, env, run_env.scratch)

    def notes(self) -> tuple[str, ...]:
        return (
            "The reference host enforces `tasks` as written, so it shows nothing about a "
            "production host. To test your own host, list it under `hosts`.",
        )


def _library_path() -> str:
    """Return the folders from which the checker imports, so that the host finds the same code.

    Python puts the script's folder or the working directory first. That may be the user's
    project, with files named like our imports, so it is left out.
    """
    folders = sys.path if sys.flags.safe_path else sys.path[1:]
    return os.pathsep.join([*folders, str(Path(checker.__file__).parent.parent)])
