"""Starts a program in a job object of its own, and ends that job.

Windows ends a job when its last handle closes. Only we hold one, so no process outlives us.
"""

import contextlib
import ctypes
import os
import subprocess
import sys
import weakref
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from checker.system.windows import commands, kernel32

assert sys.platform == "win32"

VARIABLES: Mapping[str, str] = {"PYTHONUTF8": "1"}
"""What a program needs in its environment to use UTF-8. Python ignores the locale's variables."""

_CREATE_SUSPENDED = 0x4
_EXTENDED_LIMITS, _KILL_ON_JOB_CLOSE = 9, 0x2000
_SET_QUOTA_AND_TERMINATE = 0x101
_ALL_THREADS, _SUSPEND_RESUME = 0x4, 0x2


class Tree:
    """A process, and all that it starts."""

    def __init__(
        self, command: Sequence[str], cwd: Path, env: Mapping[str, str], **streams: Any
    ) -> None:
        # Names have no case here. Of two spellings the later wins, as it would in a merge.
        env = {name.upper(): value for name, value in env.items()}
        executable, line, variables = commands.prepare(command, cwd, env)
        self._job = kernel32.create_job(None, None)
        weakref.finalize(self, kernel32.close_handle, self._job)
        limits = kernel32.JobLimits(flags=_KILL_ON_JOB_CLOSE)
        size = ctypes.sizeof(limits)
        kernel32.set_job_information(self._job, _EXTENDED_LIMITS, ctypes.byref(limits), size)
        # It must not run before it is in the job, or its first children would escape.
        flags = _CREATE_SUSPENDED | subprocess.CREATE_NEW_PROCESS_GROUP | _no_new_window()
        self.process: subprocess.Popen[bytes] = subprocess.Popen(
            line, executable=executable, cwd=cwd, env=variables, creationflags=flags, **streams
        )
        try:
            pid = self.process.pid
            with _closing(kernel32.open_process(_SET_QUOTA_AND_TERMINATE, False, pid)) as process:
                kernel32.assign_to_job(self._job, process)
            _resume(pid)
        except BaseException:
            with self.process:
                self.process.kill()
            raise

    def pass_on(self, number: int) -> None:
        """End the job, with the status that a shell gives for this signal."""
        kernel32.terminate_job(self._job, 128 + number)

    def ask_to_end(self) -> None:
        """Do nothing. Windows has no such request but the end of a program's input."""

    def kill(self) -> None:
        kernel32.terminate_job(self._job, 1)

    def killed_with_us(self) -> contextlib.AbstractContextManager[None]:
        return contextlib.nullcontext()


def program(name: str) -> str:
    """Return what to give `subprocess` so that it runs the program of this name on our PATH.

    Given the bare name, Windows would look in the working directory first.
    """
    return str(commands.find(name, Path(), {"PATH": os.environ.get("PATH", ""), "PATHEXT": ".EXE"}))


def _no_new_window() -> int:
    """A child shares our console. If we have none, Windows would open a window for it."""
    try:
        kernel32.console_code_page()
    except OSError:
        return subprocess.CREATE_NO_WINDOW
    return 0


def _resume(pid: int) -> None:
    """Let a suspended process run. `Popen` keeps no handle of its thread, so that is looked up."""
    entry = kernel32.ThreadEntry(size=ctypes.sizeof(kernel32.ThreadEntry))
    with _closing(kernel32.create_snapshot(_ALL_THREADS, 0)) as snapshot:
        kernel32.first_thread(snapshot, ctypes.byref(entry))
        while entry.process_id != pid:
            kernel32.next_thread(snapshot, ctypes.byref(entry))
    with _closing(kernel32.open_thread(_SUSPEND_RESUME, False, entry.thread_id)) as thread:
        kernel32.resume_thread(thread)


@contextlib.contextmanager
def _closing(handle: int) -> Iterator[int]:
    try:
        yield handle
    finally:
        kernel32.close_handle(handle)
