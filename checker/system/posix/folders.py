"""The file system: locks, renames, paths and owners."""

import contextlib
import fcntl
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path, PurePath

assert sys.platform != "win32"


@contextlib.contextmanager
def locked(folder: Path, on_wait: Callable[[], None]) -> Iterator[None]:
    """Wait for, and hold, an exclusive lock on `folder`. It is released if the process dies."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            on_wait()
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def replace(draft: Path, path: Path) -> None:
    draft.replace(path)


def relative(path: str | PurePath, start: str | PurePath) -> str:
    return os.path.relpath(path, start)


def expand(argument: Path) -> list[Path]:
    """Return the paths that an argument stands for. The shell has expanded any pattern."""
    return [argument]


def give_to_owner_of(reference: Path, path: Path) -> None:
    """When running as root, give `path` to the owner of `reference`. Otherwise do nothing."""
    if os.geteuid() == 0:
        owner = reference.stat()
        with contextlib.suppress(OSError):
            os.chown(path, owner.st_uid, owner.st_gid, follow_symlinks=False)


def give_tree_to_owner_of(reference: Path, folder: Path) -> None:
    if os.geteuid() == 0 and reference.stat().st_uid != 0:
        for path in (folder, *folder.rglob("*")):
            give_to_owner_of(reference, path)
