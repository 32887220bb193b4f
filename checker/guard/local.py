"""Stands in front of a server that the guard starts, and ends when that server does.

The server is ended as it would be with no guard. It sees the end of the host's input and gets the
host's signals, so the host decides how long it may take. It is killed only with the guard, or after
the host has gone.
"""

import os
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

from checker.core.errors import UnavailableError, UsageError
from checker.core.jsonvalue import Json
from checker.core.text import describe_exit
from checker.guard.log import GuardLog
from checker.guard.messages import BadMessageError, Message
from checker.guard.recorded import Recorded
from checker.guard.relay import GRACE_SECONDS, TICK_SECONDS, Outlet, Relay, read_lines
from checker.system import processes

_KILL_SECONDS = 2.0
"""How long the server has after a SIGTERM that the guard itself sends."""


def serve(command: Sequence[str], recorded: Recorded, on_drift: str, log: GuardLog) -> int:
    """Return the server's exit code, or 0 if it did not exit by itself and had to be ended."""
    process = _start(command)
    assert process.stdin and process.stdout
    outlet, output = Outlet(process.stdin), process.stdout.fileno()

    def to_server(message: Message, schema: Json = None) -> None:
        outlet.put(message.line)

    def stop_at_long_line(error: BadMessageError) -> None:
        what = f"sent a message that was refused, because {error}"
        fix = "Make the server send less, and start it again."
        relay.finish(UnavailableError(what, fix=fix))
        raise UnavailableError(f"the server {what}", fix=fix)

    relay = Relay(recorded, on_drift, log, to_server, outlet)
    with processes.killed_with_us(process), processes.passing_on_signals(process):
        reader = relay.start(lambda: read_lines(output, relay.from_server, stop_at_long_line))
        relay.read_host()

        def has_ended(seconds: float) -> bool:
            if reader.is_alive():
                reader.join(seconds)
                return process.poll() is not None
            if not (has_exited := processes.wait(process, seconds)):
                relay.finish(_no_reply("closed its stdout"))
            return has_exited

        try:
            has_exited = relay.wait_until(has_ended)
            # A launcher such as npx may exit before the server that it started has finished.
            until = time.monotonic() + GRACE_SECONDS * has_exited
            while reader.is_alive() and not relay.proxy.owes_replies and time.monotonic() < until:
                reader.join(TICK_SECONDS)
        finally:
            processes.reap(process, _KILL_SECONDS)
            reader.join(GRACE_SECONDS)
            relay.finish(_no_reply(f"ended with {describe_exit(process.returncode)}"))
    status = process.returncode if has_exited else 0
    return status if status >= 0 else 128 - status


def _start(command: Sequence[str]) -> processes.Process:
    try:
        return processes.spawn(
            command, cwd=Path(), env=os.environ, stdin=subprocess.PIPE, stderr=None
        )
    except OSError as error:
        raise UsageError(
            f"the server could not be started: `{command[0]}`: {error.strerror}",
            fix="Install the program, or correct the command after `--`. "
            "An address goes after --url.",
        ) from None


def _no_reply(end: str) -> UnavailableError:
    return UnavailableError(f"{end} before it answered", fix="A person can restart the server.")
