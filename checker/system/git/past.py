"""Find the commit that a ref or a day stands for, and look at the repository as it was then."""

import contextlib
import os
import re
import tempfile
from collections.abc import Callable, Iterator
from datetime import UTC, date, datetime
from pathlib import Path
from typing import NamedTuple

from checker.core.errors import UnavailableError, UsageError
from checker.system import files
from checker.system.git.filters import filters_of
from checker.system.git.repository import Repository

_LOCATING = (
    *("GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE"),
    *("GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY"),
)
_NO_FETCH = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
_NO_PROGRAMS = f"[core]\nhooksPath = {os.devnull}\nfsmonitor = false\nsparseCheckout = false\n"
_LONG_PATHS = "longpaths = true\n"
"""The copy's paths are longer than the source's, and git on Windows stops at 260 characters."""
_LAST_SECOND = int(datetime(9999, 12, 31, tzinfo=UTC).timestamp())


class Copy(NamedTuple):
    """The files of one commit, in a temporary folder."""

    commit: str
    day: date
    """When it was committed, in UTC."""
    top: Path
    """The folder that stands for the root of the file system."""
    filtered: list[str]
    """The files that git stores through a filter, and that are left as it stores them."""

    def path_of(self, path: Path) -> Path:
        """Return the place in the copy of an absolute path."""
        return self.top / path.relative_to(path.anchor)


def moment(text: str) -> date | str:
    """Return the day that the text gives, or else the text itself, as a ref."""
    if not re.fullmatch(r"\d{4}-\d\d?-\d\d?", text):
        return text
    try:
        return date(*map(int, text.split("-")))
    except ValueError as error:
        fix = "Write the date as YYYY-MM-DD."
        raise UsageError(f"{text} is not a date: {error}", fix=fix) from None


def require(repository: Repository | None) -> Repository:
    """Return the repository, or raise an error if there is none."""
    if repository is None:
        raise UsageError(
            "this folder is not in a git repository, so it has no history to look at",
            fix="Run this in a clone of the repository.",
        )
    return repository


def named_commit(repository: Repository, ref: str) -> str:
    """Return the commit that a ref names, or raise an error."""
    if commit := repository.commit(ref):
        return commit
    if not repository.has_commits():
        raise UsageError("this repository has no commit yet", fix="Commit its files first.")
    shallow = " This clone is shallow: `git fetch --unshallow` gets the rest."
    raise UsageError(
        f"`{ref}` is neither a date nor a commit, branch or tag of this repository",
        fix="Write a date as YYYY-MM-DD, or name a ref that `git log` knows."
        + shallow * repository.is_shallow(),
    )


def last_commit(repository: Repository, is_in_time: Callable[[date], bool]) -> str | None:
    """Return the latest commit of HEAD's first-parent line whose day fits, if any does.

    On that line, the commits of a branch count from the day on which it was merged.
    """
    if repository.commit("HEAD") is None:
        return None
    for commit, day in _first_parents(repository, "HEAD"):
        if is_in_time(day):
            return commit
        if repository.is_cut_off(commit):
            raise UnavailableError(
                f"this clone is shallow, and its history only goes back to {day} (UTC)",
                fix="Run `git fetch --unshallow`, then run this again.",
            )
    return None


def commit_at(repository: Repository, moment: date | str) -> str:
    """Return the commit that a ref names, or the one that the branch was at when a day ended."""
    if isinstance(moment, str):
        return named_commit(repository, moment)
    if commit := last_commit(repository, lambda day: day <= moment):
        return commit
    first = min(day for _, day in _first_parents(repository, named_commit(repository, "HEAD")))
    raise UsageError(
        f"this branch had no commit yet on {moment}",
        fix=f"Its first commit is from {first} (UTC). Give that day or a later one.",
    )


@contextlib.contextmanager
def by_folder_alone() -> Iterator[None]:
    """Hide the variables with which a git hook points every git command at one repository."""
    saved = dict(os.environ)
    for name in _LOCATING:
        os.environ.pop(name, None)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(saved)


@contextlib.contextmanager
def as_it_was(folder: Path, moment: date | str) -> Iterator[Copy]:
    """Copy the repository around `folder` as it was then, and work in the copy.

    The copy and the working directory keep their whole paths below the temporary folder, so every
    relative path is the same as in a normal run.
    """
    with by_folder_alone(), tempfile.TemporaryDirectory(prefix="checker-") as temporary:
        os.environ.update(_NO_FETCH)
        repository = require(Repository.around(folder))
        commit, day = next(_first_parents(repository, "-1", commit_at(repository, moment)))
        copy = Copy(commit, day, Path(temporary).resolve(), [])
        copy.filtered.extend(_check_out(repository, commit, copy.path_of(repository.root)))
        here = copy.path_of(Path.cwd())
        for needed in (here, copy.path_of(folder)):
            # Either may be younger than the commit, which may have had something else there.
            with contextlib.suppress(OSError):
                if os.path.realpath(needed) == str(needed):
                    needed.mkdir(parents=True, exist_ok=True)
                    continue
            message = f"at commit {commit[:12]}, a file or a link was in this folder's place"
            raise UsageError(message, fix="Use the repository's root instead.")
        with contextlib.chdir(here):
            yield copy


def _first_parents(repository: Repository, *arguments: str) -> Iterator[tuple[str, date]]:
    """Yield each commit of a first-parent line with the day it was committed, latest first."""
    lines = repository.output("rev-list", "--first-parent", "--timestamp", *arguments, "--")
    for seconds, commit in map(str.split, lines.decode().splitlines()):
        yield commit, datetime.fromtimestamp(min(int(seconds), _LAST_SECOND), UTC).date()


def _check_out(source: Repository, commit: str, root: Path) -> list[str]:
    """Make a repository that borrows the source's history. Return the files that have a filter.

    It has no remote and no hook, and its own attributes switch every filter off.
    """
    root.mkdir(parents=True, exist_ok=True)
    copy, git = Repository(root), root / ".git"
    hashing = "sha1" if len(commit) == 40 else "sha256"
    copy.output("init", "-q", "--template=", f"--object-format={hashing}")
    own_files: dict[Path, str | bytes] = {
        git / "config": (git / "config").read_text("utf-8") + _NO_PROGRAMS + _LONG_PATHS,
        git / "objects/info/alternates": os.fsencode(f"{source.git_folder.as_posix()}/objects"),
    }
    if source.shallow_commits:
        own_files[git / "shallow"] = "".join(f"{name}\n" for name in source.shallow_commits)
    files.write_files(own_files)
    copy.output("update-ref", "--no-deref", "HEAD", commit)
    try:
        copy.output("read-tree", commit)
        filters = filters_of(copy, copy.tracked())
        files.write_file(git / "info/attributes", "* -filter\n")
        copy.output("checkout-index", "--all", "--index")
    except UnavailableError as error:
        error.message = f"git cannot give all the files of commit {commit[:12]}"
        error.fix = "If this is a partial clone, use a full one: nothing is fetched here."
        raise
    return [name for name, attribute in filters.items() if attribute.startswith("filter=")]
