"""Starts a program in a process group of its own, and signals that group."""

import contextlib
import os
import re
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

assert sys.platform != "win32"

VARIABLES: Mapping[str, str] = {}
"""What a program needs in its environment to use UTF-8, besides the locale."""

_THROUGH_CMD = re.compile(r"(?i)cmd(?:\.exe)?(?: /[dsq])* /c [^&|<>^%\"]+").fullmatch


class Tree:
    """A process, and all that it starts."""

    def __init__(
        self, command: Sequence[str], cwd: Path, env: Mapping[str, str], **streams: Any
    ) -> None:
        options = {"cwd": cwd, "env": env, "start_new_session": True, **streams}
        self.process: subprocess.Popen[bytes]
        try:
            self.process = subprocess.Popen(command, **options)
        except (FileNotFoundError, PermissionError):
            if not (inner := _without_cmd(command)):
                raise
            self.process = subprocess.Popen(inner, **options)

    def pass_on(self, number: int) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, number)

    def ask_to_end(self) -> None:
        self.pass_on(signal.SIGTERM)

    def kill(self) -> None:
        self.pass_on(signal.SIGKILL)

    @contextlib.contextmanager
    def killed_with_us(self) -> Iterator[None]:
        """Have a shell in another session wait for the end of a pipe that only we hold open."""
        script = f"read _; kill -s KILL -- -{self.process.pid}"
        streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        watcher = Tree(["/bin/sh", "-c", script], Path("/"), {}, stdin=subprocess.PIPE, **streams)
        with watcher.process:
            try:
                yield
            finally:
                watcher.kill()


def program(name: str) -> str:
    """Return what to give `subprocess` so that it runs the program of this name on our PATH."""
    return name


def _without_cmd(command: Sequence[str]) -> Sequence[str]:
    """Return `npx server` for `cmd /c npx server`, which is how Windows users must write it.

    The result is empty for any other command, and for one that uses the syntax of cmd.exe.
    """
    if not _THROUGH_CMD(" ".join(command)):
        return ()
    start = next((n for n, word in enumerate(command, 1) if word.lower() == "/c"), len(command))
    inner = command[start:]
    return inner[0].split() if len(inner) == 1 else inner
