"""Starts the reference host, which is tested when the config lists no host of its own."""

import json
import os
import selectors
import socket
import sys
from pathlib import Path

import checker
from checker.boundary.hosts.driver import Driver
from checker.boundary.hosts.environment import RunEnvironment
from checker.boundary.logs.run_log import Ending
from checker.boundary.manifest import rules_of
from checker.boundary.reference_host import forks
from checker.config.model import Config, Host
from checker.protocol.session import POLL_SECONDS
from checker.system import processes


class ReferenceDriver(Driver):
    """Has `forks.py` fork a host for each run. Both end when the checker does."""

    def __init__(self, config: Config, host: Host) -> None:
        super().__init__(config, host)
        loader = {name: value for name, value in os.environ.items() if name == "LD_LIBRARY_PATH"}
        self._forks, theirs = socket.socketpair()
        with theirs:
            processes.spawn(
                [sys.executable, "-P", forks.__file__],  # -P keeps its folder off the import path.
                cwd=Path(forks.__file__).parent,
                env={"PYTHONPATH": _library_path(), **loader},
                stdin=theirs.fileno(),
                stdout=None,
                stderr=None,
            )

    def drive(self, run_env: RunEnvironment) -> Ending:
        rules = run_env.write("rules.json", json.dumps(rules_of(run_env.task)))
        ours, theirs = socket.socketpair()
        with ours, selectors.PollSelector() as selector:
            with theirs:
                socket.send_fds(self._forks, [b"."], [theirs.fileno()])
            ours.sendall(json.dumps({"rules": str(rules), "env": run_env.environment()}).encode())
            ours.shutdown(socket.SHUT_WR)
            selector.register(ours, selectors.EVENT_READ)
            while not selector.select(POLL_SECONDS):
                # A host that is left behind ends at its next request, which nobody answers.
                if stopped := run_env.halt():
                    return Ending(stopped=stopped)
            with ours.makefile("rb") as stream:
                reply = stream.read()
        error = json.loads(reply)["error"] if reply else "The reference host was killed."
        return Ending(status=1 if error else 0, stderr=error)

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
