"""Paths as text. They have `/` on every system, since they are stored, matched and compared."""

import os
from pathlib import PurePath

from checker.system.native import folders


def relative_path(path: str | PurePath, start: str | PurePath = ".") -> str:
    """Return the path from `start`, or the whole path if it is on another drive."""
    return folders.relative(path, start)


def normal_path(path: str | PurePath) -> str:
    """Return the path without any `.`, and with `..` only at its start."""
    return os.path.normpath(path).replace(os.sep, "/")


def leads_out(name: str) -> bool:
    """Return whether a result of `relative_path` is outside the folder that it starts from."""
    return name.startswith("../") or bool(os.path.splitdrive(name)[0])
