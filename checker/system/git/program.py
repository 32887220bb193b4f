"""Run the git program, and read what it prints."""

import os
import subprocess
import sys
from pathlib import Path

from checker.core.errors import UnavailableError
from checker.system.native import children


def run_git(
    folder: Path, *arguments: str, feed: str = "", timeout: float | None = None
) -> subprocess.CompletedProcess[bytes]:
    # In the C locale, `git grep` searches bytes and does not refuse those that are not UTF-8.
    env = {**os.environ, "GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C"}
    try:
        return subprocess.run(
            [children.program("git"), *arguments],
            cwd=folder,
            env=env,
            input=feed.encode(sys.getfilesystemencoding(), "surrogateescape"),
            capture_output=True,
            timeout=timeout,
        )
    except OSError as error:
        raise UnavailableError(
            f"cannot run git: {error.strerror}", fix="Install git and put it on PATH."
        ) from None


def failure_of(done: subprocess.CompletedProcess[bytes]) -> UnavailableError:
    return UnavailableError(
        "git cannot read this repository",
        detail=done.stderr.decode(errors="replace").strip()[-2000:],
        fix="Fix what git reports, then run this again.",
    )


def identity(folder: Path) -> str | None:
    """The author that a commit made here would have, if the user has named one."""
    try:
        done = run_git(folder, "-c", "user.useConfigOnly=true", "var", "GIT_AUTHOR_IDENT")
    except UnavailableError:
        return None
    return done.stdout.decode(errors="replace").rsplit(" ", 2)[0] or None


def as_text(output: bytes) -> str:
    """Decode any bytes, such as file names. On Windows, `os.fsdecode` takes only UTF-8."""
    return output.decode(sys.getfilesystemencoding(), "surrogateescape")
