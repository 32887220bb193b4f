"""The git side of recording from a workflow: check a branch out, commit to it, and push it."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from checker.core.errors import UnavailableError, UsageError
from checker.system.git.repository import Repository

_MESSAGE = "Record the changes to MCP servers and access"
_START_AGAIN = "Start the workflow again."
_NO_SETTINGS = {"GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_GLOBAL": os.devnull}


class Author(NamedTuple):
    name: str
    email: str


@contextlib.contextmanager
def without_runner_settings() -> Iterator[None]:
    """Hide the machine's git settings, whose filters a branch could call in `.gitattributes`."""
    before = dict(os.environ)
    os.environ.update(_NO_SETTINGS)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)


@dataclass(frozen=True)
class Branch:
    repository: Repository
    name: str
    tip: str
    default: str
    """The name of the default branch."""
    default_tip: str
    base: str
    """Its merge base with the default branch."""

    @classmethod
    def check_out(cls, name: str, commit: str, default: str) -> "Branch":
        """Check out a branch of `origin`, which must still be at `commit`."""
        repository = Repository(Path.cwd())
        tip, default_tip = _tip(repository, name), _tip(repository, default)
        if tip != commit:
            message = f"{name} has moved since its servers were read, so nothing was recorded"
            raise UnavailableError(message, fix=_START_AGAIN)
        if not (base := repository.merge_base(tip, default_tip)):
            raise UnavailableError(
                f"{name} has no history in common with {default}",
                fix="Give actions/checkout `fetch-depth: 0`, and use a branch of this project.",
            )
        _git(repository, "checkout", "--force", "--no-recurse-submodules", "--detach", tip)
        return cls(repository, name, tip, default, default_tip, base)

    @property
    def is_behind(self) -> bool:
        return self.base != self.default_tip

    def commit_only(self, paths: Sequence[Path], author: Author) -> str | None:
        """Commit what changed under these paths. Return the commit, or None if nothing did."""
        present = [str(path) for path in paths if path.exists()]
        _git(self.repository, "add", "--all", "--force", "--", *present)
        if not (changed := self._differing("--cached", self.tip)):
            return None
        if both := changed & self._differing(self.base, self.default_tip):
            raise UnavailableError(
                f"{self.name} is behind {self.default}, which also changed {min(both)}, "
                "so the record would conflict and nothing was pushed",
                fix=f"Bring the branch up to date with {self.default}. {_START_AGAIN}",
            )
        # Without these words, Dependabot stops rebasing a branch that has another's commit.
        body = ["-m", "[dependabot skip]"] if self.name.startswith("dependabot/") else []
        identity = (f"user.name={author.name}", f"user.email={author.email}")
        _git(self.repository, "commit", "-m", _MESSAGE, *body, settings=identity)
        return self.repository.commit("HEAD")

    def push(self, commit: str) -> str:
        """Push, and return the branch that has the commit. The default branch is never it."""
        is_new = self.name == self.default
        target = f"checker/record-{commit[:12]}" if is_new else self.name
        lease = f"--force-with-lease=refs/heads/{target}:{'' if is_new else self.tip}"
        _git(
            self.repository,
            *("push", lease, "--no-recurse-submodules", "origin", f"{commit}:refs/heads/{target}"),
            fix=f"If {target} has just moved, start the workflow again. Otherwise check that "
            "the job has `contents: write`, and that the branch's rules let a workflow push.",
        )
        return target

    def _differing(self, *sides: str) -> set[str]:
        return set(self.repository.fields("diff", "-z", "--name-only", "--no-renames", *sides))


def _tip(repository: Repository, name: str) -> str:
    ref = f"refs/remotes/origin/{name}"
    if repository.run("check-ref-format", ref).returncode == 0 and (tip := repository.commit(ref)):
        return tip
    raise UsageError(
        f"the checkout has no branch `{name}` from `origin`",
        fix="Name a branch of this repository, and give actions/checkout `fetch-depth: 0`.",
    )


def _git(
    repository: Repository,
    command: str,
    *arguments: str,
    settings: Sequence[str] = (),
    fix: str = "Fix what git reports, then start the workflow again.",
) -> None:
    """Run a git command that writes. No hook runs, and no path is a pattern."""
    flags = [f for setting in (f"core.hooksPath={os.devnull}", *settings) for f in ("-c", setting)]
    done = repository.run("--literal-pathspecs", *flags, command, *arguments)
    if done.returncode:
        detail = done.stderr.decode(errors="replace").strip()[-2000:]
        raise UnavailableError(f"`git {command}` failed", fix=fix, detail=detail)
