"""The file system: locks, renames and paths. A new file takes its permissions from its folder."""

import contextlib
import ctypes
import glob
import hashlib
import os
import sys
import time
from collections.abc import Callable, Iterator
from itertools import takewhile
from pathlib import Path, PurePath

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


def relative(path: str | PurePath, start: str | PurePath) -> str:
    """`os.path.relpath` would take `notes.` for `notes`, and `aux` for a device."""
    target, origin = _parts(path), _parts(start)
    are_same = (left.lower() == right.lower() for left, right in zip(target, origin, strict=False))
    shared = sum(takewhile(bool, are_same))
    steps_up = len(origin) - shared if shared else 0
    return "/".join([".."] * steps_up + target[shared:]) or "."


def expand(argument: Path) -> list[Path]:
    """Return the paths that an argument stands for. The shells here leave patterns to us."""
    matches = [] if os.path.lexists(argument) else glob.glob(str(argument))  # noqa: PTH207
    return sorted(map(Path, matches)) or [argument]


def give_to_owner_of(reference: Path, path: Path) -> None:
    pass


def give_tree_to_owner_of(reference: Path, folder: Path) -> None:
    pass


def _parts(path: str | PurePath) -> list[str]:
    """Return the drive of a path, and each name below that."""
    whole = os.path.normpath(os.path.join(os.getcwd(), path))  # noqa: PTH109, PTH118  (for speed)
    drive, rest = os.path.splitdrive(whole.replace("\\", "/"))
    return [drive, *filter(None, rest.split("/"))]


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
