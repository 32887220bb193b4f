"""Tells people what the guard did: a line on stderr, and JSON Lines in the file of `--log`.

A decision has the fields of a host's decision log. No line holds an argument's value, or any text
of a definition that is not on record apart from its name.
"""

import contextlib
import json
import os
from datetime import UTC, datetime
from pathlib import Path

from checker.core.errors import UsageError
from checker.core.items import Key
from checker.core.text import visible
from checker.system.files import place_of

_STDERR = 2
_MOST_LINES = 100
"""A host may never read stderr, and the guard would stall once the pipe is full."""


class GuardLog:
    def __init__(self, server: str, path: Path | None) -> None:
        self._server = server
        self._lines = 0
        self._descriptor: int | None = None
        try:
            if path:
                path.parent.mkdir(parents=True, exist_ok=True)
                self._descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o666)
        except OSError as error:
            raise UsageError(
                f"cannot write the log: {error.strerror}",
                place=place_of(path or Path()),
                fix="Give --log a file that you can write to.",
            ) from None

    def decision(self, kind: str, name: str, is_allowed: bool, reason: str) -> None:
        decision = "allow" if is_allowed else "deny"
        self._write("decision", **{kind: name}, decision=decision, reason=reason)

    def drift(self, key: Key, change: str, action: str) -> None:
        self._write("drift", kind=key.kind, name=key.name, change=change, action=action)
        self.say(f"{key} differs from the baseline: {change}, {action}. Run `checker diff`.")

    def bad_message(self, sender: str, reason: str) -> None:
        self._write("refused-message", sender=sender, reason=reason)
        self.say(f"A message from the {sender} was refused, because {reason}.")

    def say(self, text: str) -> None:
        self._lines += 1
        if self._lines == _MOST_LINES:
            text = "No more is printed. To see everything, use --log."
        if self._lines <= _MOST_LINES:
            with contextlib.suppress(OSError):
                os.write(_STDERR, f"checker guard: {visible(text[:500])[:500]}\n".encode())

    def _write(self, event: str, **fields: str) -> None:
        if self._descriptor is None:
            return
        time = datetime.now(UTC).isoformat(timespec="milliseconds")
        line = json.dumps({"time": time, "event": event, "server": self._server, **fields})
        try:
            # One write for each line, so that several guards can share a file.
            os.write(self._descriptor, line.encode() + b"\n")
        except OSError as error:
            self._descriptor = None
            self.say(f"The log cannot be written ({error.strerror}), and ends here.")
