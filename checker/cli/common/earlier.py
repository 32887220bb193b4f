"""Removing what an earlier run wrote, so that its pass cannot stand for a run that is killed.

A file is recognised by its content and never by its name, so a mistyped path loses nothing.
"""

import contextlib
import os
from collections.abc import Iterable
from pathlib import Path

from checker import reports
from checker.config.model import Config
from checker.control.state.paths import watched_files
from checker.system import files
from checker.system.git.repository import Repository

_SYSTEM_FOLDERS = (Path("/dev"), Path("/proc"))


def remove_reports(paths: Iterable[Path], config: Config) -> None:
    """Remove each report, unless the config watches it. Of a link, only the link is removed."""
    if not (earlier := list(filter(_holds_a_report, paths))):
        return
    watched = dict(watched_files(config, Repository.around(config.folder))) if config.watch else {}
    inputs = {os.path.realpath(config.folder / name) for name in watched}
    for path in earlier:
        if os.path.realpath(path) not in inputs:
            # What cannot be removed cannot be replaced either, and writing the report says so.
            with contextlib.suppress(OSError):
                path.unlink()


def remove_evidence(folder: Path) -> None:
    # The boundary is slow to import, and most runs keep no evidence.
    from checker.boundary.evidence import remove_earlier

    remove_earlier(folder)


def _holds_a_report(path: Path) -> bool:
    try:
        if path == files.STDOUT or not path.is_file() or _names_a_stream(path):
            return False
        with path.open("rb") as file:
            return reports.is_report(file.read(reports.BEGINNING_BYTES))
    except OSError:
        return False


def _names_a_stream(path: Path) -> bool:
    """A name such as /dev/stdout is a link, and leads to a file when the stream is redirected."""
    return path.is_symlink() and any(map(path.parent.resolve().is_relative_to, _SYSTEM_FOLDERS))
