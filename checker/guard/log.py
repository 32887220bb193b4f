"""Tells people what the guard did: a line on stderr, and JSON Lines in the file of `--log`.

A decision has the fields of a host's decision log. No line holds an argument's value, or any text
of a definition that is not on record apart from its name.
"""

import contextlib
import errno
import json
import os
from datetime import UTC, datetime
from io import FileIO
from pathlib import Path

from checker.core.errors import UsageError
from checker.core.items import Key
from checker.core.text import visible
from checker.system.files import place_of

_STDERR = 2
_MOST_CHARACTERS = 600
_MOST_LINES = 100
"""A host may never read stderr, and the guard would stall once the pipe is full."""


class GuardLog:
    def __init__(self, server: str, path: Path | None) -> None:
        self._server = server
        self._lines = 0
        self._file: FileIO | None = None
        try:
            if path:
                path.parent.mkdir(parents=True, exist_ok=True)
                self._file = path.open("ab", buffering=0)
                if _ends_in_half_a_line(path):
                    self._file.write(b"\n")
        except OSError as error:
            raise UsageError(
                f"cannot write the log: {error.strerror}",
                place=place_of(path or Path()),
                fix="Give --log a file that you can write to.",
            ) from None

    def decision(self, kind: str, name: str, is_allowed: bool, reason: str) -> None:
        decision = "allow" if is_allowed else "deny"
        self._write("decision", **{kind: name}, decision=decision, reason=reason)

    def drift(self, key: Key, change: str, action: str, reason: str) -> None:
        self._write("drift", kind=key.kind, name=key.name, change=change, action=action)
        how = f"{change} ({reason})" if reason else change
        self.say(f"{key} differs from the baseline: {how}, {action}. Run `checker diff`.")

    def bad_message(self, sender: str, reason: str) -> None:
        self._write("refused-message", sender=sender, reason=reason)
        self.say(f"A message from the {sender} was refused, because {reason}.")

    def say(self, text: str) -> None:
        self._lines += 1
        if self._lines == _MOST_LINES:
            text = "No more is printed. To see everything, use --log."
        if self._lines <= _MOST_LINES:
            shown = visible(text[:_MOST_CHARACTERS])[:_MOST_CHARACTERS]
            with contextlib.suppress(OSError):
                os.write(_STDERR, f"checker guard: {shown}\n".encode())

    def _write(self, event: str, **fields: str) -> None:
        if self._file is None:
            return
        time = datetime.now(UTC).isoformat(timespec="milliseconds")
        line = json.dumps({"time": time, "event": event, "server": self._server, **fields})
        try:
            _append(self._file, line.encode() + b"\n")
        except OSError as error:
            self._file = None
            self.say(f"The log cannot be written ({error.strerror}), and ends here.")


def _append(file: FileIO, line: bytes) -> None:
    """Write the line at once, so that several guards can share a file, or else not at all."""
    if (written := file.write(line)) < len(line):
        if file.tell() == os.fstat(file.fileno()).st_size:
            file.truncate(file.tell() - written)
        raise OSError(errno.ENOSPC, "there is no room")


def _ends_in_half_a_line(path: Path) -> bool:
    if not path.is_file() or not path.stat().st_size:
        return False
    with contextlib.suppress(PermissionError), path.open("rb") as file:
        file.seek(-1, os.SEEK_END)
        return file.read() != b"\n"
    return False
