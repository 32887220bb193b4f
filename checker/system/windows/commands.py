"""Finds the file that a command names, and writes the line that gives it its arguments unchanged.

A batch file, such as `npx.cmd`, is run by cmd.exe. That would take `&` in an argument for the start
of another command and `%NAME%` for a variable, and `subprocess` quotes neither.
"""

import ctypes
import errno
import os
import re
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from checker.system.windows import kernel32

assert sys.platform == "win32"

_BATCH_ENDINGS = (".bat", ".cmd")
_ENDINGS = (".com", ".exe", *_BATCH_ENDINGS)
_PERCENT = "CHECKER_PERCENT_SIGN"
"""cmd.exe has no escape for `%`, but it does not expand again what a variable expands to."""


class Prepared(NamedTuple):
    executable: Path
    line: str
    env: Mapping[str, str]


def prepare(command: Sequence[str], cwd: Path, env: Mapping[str, str]) -> Prepared:
    """The names in `env` must be in upper case."""
    file = find(command[0], cwd, env)
    words = [str(file), *command[1:]]
    if file.suffix.lower() not in _BATCH_ENDINGS:
        return Prepared(file, subprocess.list2cmdline(words), env)
    if any("\n" in word or "\r" in word for word in words):
        raise OSError(errno.EINVAL, "a batch file cannot be given an argument with a line break")
    line = " ".join(map(_for_cmd, words))
    variables = {**env, _PERCENT: "%"} if "%" in line else env
    return Prepared(_cmd(), f'cmd.exe /d /e:on /v:off /s /c "{line}"', variables)


def find(name: str, cwd: Path, env: Mapping[str, str]) -> Path:
    """Look for a path from `cwd`, or a bare name on PATH alone. PATHEXT gives its ending."""
    listed = (env.get("PATHEXT") or ";".join(_ENDINGS)).lower().split(";")
    endings = [ending for ending in listed if ending in _ENDINGS]
    if name.lower().endswith(_ENDINGS):
        endings.insert(0, "")
    on_path = (folder.strip('"') for folder in env.get("PATH", "").split(";") if folder)
    for folder in [""] if re.search(r"[\\/:]", name) else on_path:
        for ending in endings:
            if os.path.isfile(file := cwd / folder / (name + ending)):  # noqa: PTH113  (any name)
                return file.absolute()
    raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), name)


def _for_cmd(word: str) -> str:
    """Quote a word so that both cmd.exe and the program behind it see quotes in the same places."""
    if re.fullmatch(r"[A-Za-z0-9_@+./:-]+", word):
        return word
    inside = re.sub(r'(\\+)(?="|\Z)', r"\1\1", word).replace('"', '""')
    return '"' + inside.replace("%", f"%{_PERCENT}%") + '"'


def _cmd() -> Path:
    """The quoting is right for this program only, so COMSPEC is not asked."""
    folder = ctypes.create_unicode_buffer(260)
    kernel32.system_directory(folder, len(folder))
    return Path(folder.value, "cmd.exe")
