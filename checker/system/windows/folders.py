"""Locks a folder and replaces a file. A new file takes its permissions from its folder."""

import contextlib
import ctypes
import glob
import hashlib
import os
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from checker.system.windows import kernel32

assert sys.platform == "win32"

_ALREADY_EXISTS = 183
_PAUSE_SECONDS = 0.05
_TRIES_AT_REPLACING = 40


@contextlib.contextmanager
def locked(folder: Path, on_wait: Callable[[], None]) -> Iterator[None]:
    """Wait for, and hold, an exclusive lock on `folder`. It is released if the process dies.

    A folder cannot be locked here, and a lock file would be in the repository. So the lock is a
    named object, which exists for as long as its creator keeps it open.
    """
    path = os.fsencode(os.path.normcase(folder.resolve()))
    name = f"Global\\checker-{hashlib.sha256(path).hexdigest()}"
    if (handle := _create(name)) is None:
        on_wait()
    while handle is None:
        time.sleep(_PAUSE_SECONDS)
        handle = _create(name)
    try:
        yield
    finally:
        kernel32.close_handle(handle)


def replace(draft: Path, path: Path) -> None:
    """An open file cannot be replaced, so wait for a reader such as a guard or a virus scanner."""
    for _ in range(_TRIES_AT_REPLACING - 1):
        with contextlib.suppress(PermissionError):
            draft.replace(path)
            return
        time.sleep(_PAUSE_SECONDS)
    draft.replace(path)


def expand(argument: Path) -> list[Path]:
    """Return the paths that an argument stands for. The shells here leave patterns to us."""
    matches = [] if os.path.lexists(argument) else glob.glob(str(argument))  # noqa: PTH207
    return sorted(map(Path, matches)) or [argument]


def give_to_owner_of(reference: Path, path: Path) -> None:
    pass


def give_tree_to_owner_of(reference: Path, folder: Path) -> None:
    pass


def _create(name: str) -> int | None:
    """Return a handle of a new object, or None if there is one of that name."""
    try:
        handle: int = kernel32.create_mutex(None, False, name)
    except PermissionError:  # It is another user's.
        return None
    if ctypes.get_last_error() != _ALREADY_EXISTS:
        return handle
    kernel32.close_handle(handle)
    return None
