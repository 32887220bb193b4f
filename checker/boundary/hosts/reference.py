"""Starting the reference host, which stands in where the config lists none."""

import json
import sys
from pathlib import Path

from checker.boundary.hosts.command import CommandDriver
from checker.boundary.hosts.process import Launch
from checker.boundary.hosts.stage import Stage
from checker.boundary.manifest import rules_of
from checker.core.config import Config, Host

PROGRAM = Path(__file__).with_name("reference_host.py")
_START = (
    "import os, sys; sys.path.append(sys.argv[1]); import reference_host; "
    "reference_host.main(sys.argv[2]); os._exit(0)"
)
"""An import spares compiling the program for each run, and `_exit` spares tidying its memory."""


def reference_host(config: Config) -> Host:
    return Host("reference", "reference", tuple(config.tasks), transport="http")


class ReferenceDriver(CommandDriver):
    def launch(self, stage: Stage) -> Launch:
        rules = rules_of(stage.task)
        imports = [str(Path(__file__).parents[3]), *filter(None, sys.path)]
        settings = stage.write("policy.json", json.dumps({"rules": rules, "imports": imports}))
        command = [sys.executable, "-I", "-S", "-c", _START, str(PROGRAM.parent), str(settings)]
        return Launch(command, stage.environment(), self.config.folder)

    def notes(self) -> tuple[str, ...]:
        return (
            "The reference host enforces `tasks` as written. It shows nothing about a production "
            "host; list yours under `hosts`.",
        )
