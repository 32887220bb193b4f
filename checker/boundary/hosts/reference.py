"""Starting the reference host, which stands in where the config lists none."""

import json
import sys
from pathlib import Path

from checker.boundary.arguments import fits
from checker.boundary.hosts.driver import Driver
from checker.boundary.hosts.process import Ending, HostProcess, Launch
from checker.boundary.hosts.stage import Stage
from checker.boundary.loopback import HttpReply, HttpRequest, LoopbackServer, json_reply
from checker.boundary.manifest import rules_of
from checker.core.config import Config, Host
from checker.system import jsontext

PROGRAM = Path(__file__).with_name("reference_host.py")
_START = (
    "import os, sys; sys.path.append(sys.argv[1]); import reference_host; "
    "reference_host.main(sys.argv[2]); os._exit(0)"
)
"""An import spares compiling the program for each run, and `_exit` spares tidying its memory."""


def reference_host(config: Config) -> Host:
    return Host("reference", "reference", tuple(config.tasks), transport="http")


def validate(request: HttpRequest) -> HttpReply:
    """Tell the host whether a call's arguments fit one of its schemas."""
    asked = jsontext.parse(request.body.decode())
    return json_reply({"fits": any(fits(asked["arguments"], one) for one in asked["schemas"])})


class ReferenceDriver(Driver):
    def drive(self, stage: Stage) -> Ending:
        with LoopbackServer(validate) as validator:
            policy = {"rules": rules_of(stage.task), "validator": validator.url}
            settings = stage.write("policy.json", json.dumps(policy))
            command = [sys.executable, "-I", "-S", "-c", _START, str(PROGRAM.parent), str(settings)]
            with HostProcess(Launch(command, stage.environment(), self.config.folder)) as process:
                return process.finish(stage.halt)

    def notes(self) -> tuple[str, ...]:
        return (
            "The reference host enforces `tasks` as written. It shows nothing about a production "
            "host; list yours under `hosts`.",
        )
