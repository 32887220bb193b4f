"""The git checkout that a command runs in, and the base commit that it is compared with."""

import os
import shlex
from dataclasses import dataclass
from pathlib import Path

from checker import store
from checker.config.model import Config
from checker.control.git.base import BaseCommit, choose_base
from checker.control.state.older import Older, declared_earlier, older_items
from checker.control.store.history import History, read_history
from checker.core.errors import UnavailableError, UsageError
from checker.core.findings import Finding, Problem, notice
from checker.core.items import State
from checker.core.text import count
from checker.system import files
from checker.system.git.repository import Repository
from checker.system.paths import relative_path

_WITHOUT_A_CHANGE = ("schedule", "workflow_dispatch", "web")


@dataclass(frozen=True)
class Checkout:
    repository: Repository | None
    """None outside git."""
    base: BaseCommit | None = None
    problem: Problem | None = None
    """Why the base commit could not be found."""

    @classmethod
    def of(cls, config: Config, ref: str | None) -> "Checkout":
        # The scan has listed the index already, unless git failed.
        repository = config.scanner.worktree.repository or Repository.around(config.folder)
        try:
            return cls(repository, choose_base(repository, ref))
        except UnavailableError as error:
            return cls(repository, problem=Problem.of(error, "base"))

    @property
    def commit(self) -> str | None:
        return self.base.commit if self.base else None

    @property
    def root(self) -> str:
        """The top of the repository, from the working directory."""
        return files.place_of(self.repository.root).file if self.repository else "."

    def require_no_config_at_base(self, stand_in: Config) -> None:
        """Raise if the change deletes the config, as that would leave only the policy checked."""
        repository, name = self.repository, stand_in.path.name
        if repository and self.commit and repository.blobs_at(self.commit, [name]):
            raise UsageError(
                "this change removes the config, so only the policy could be checked",
                place=files.place_of(stand_in.path),
                fix=f"Restore it with `git checkout {self.commit[:12]} -- {name}`. To stop using "
                "it, have a maintainer merge the removal without this check.",
            )

    def history(self, config: Config) -> History:
        if self.repository and self.base:
            _require_checked_out(config, self.repository)
        return read_history(config.folder, self.repository, self.base)

    def older_items(self, config: Config, history: History, state: State) -> Older:
        """Find the items that differ from their records because an earlier release wrote those."""
        stored = history.before_upgrade
        if not (stored.outdated or declared_earlier(config, stored.state)):
            return Older()
        repository, folder = self.repository, config.folder.resolve()
        names = repository.changed_since(self.commit) if repository and self.commit else []
        changed = [relative_path(repository.root / n, folder) for n in names if repository]
        return older_items(config, history, state, changed)

    @property
    def has_a_change(self) -> bool:
        """Whether `--if-touched` may skip work. Without a base commit it never may.

        Nor may it on a schedule or in a run started by hand, which look for changes outside git.
        """
        event = os.environ.get("GITHUB_EVENT_NAME") or os.environ.get("CI_PIPELINE_SOURCE")
        return self.commit is not None and event not in _WITHOUT_A_CHANGE

    def branch_start(self, stored: Path, *, since_record: bool = False) -> str | None:
        """Return the commit after which the branch's own changes were made.

        With HEAD as its base, the branch may have committed them already. They are then taken to
        start after the last commit to the `stored` file or folder. With `since_record`, such a
        commit in the branch always counts.
        """
        repository, commit = self.repository, self.commit
        if repository is None or commit is None:
            return None
        is_head = commit == repository.commit("HEAD")
        if not (is_head or since_record):
            return commit
        span, name = "HEAD" if is_head else f"{commit}..HEAD", repository.name_of(stored)
        done = repository.run("--literal-pathspecs", "rev-list", "-1", span, "--", name)
        return done.stdout.decode().strip() or commit

    def start_of_records(self, config: Config) -> str | None:
        """Return the commit since which `record` imports new files. A first record imports none."""
        changes = config.folder / store.CHANGES
        return self.branch_start(changes) if store.read_folder(changes) else None

    def record_flags(self, config_flag: str | None) -> tuple[str, ...]:
        """The flags that make `checker record` use the same base and config as this run."""
        given = {"--base": self.base and self.base.ref, "--config": config_flag}
        return tuple(f"{flag} {shlex.quote(value)}" for flag, value in given.items() if value)


def ignored_by_git(folder: Path, repository: Repository | None) -> list[Finding]:
    """Give notice of stored files that pass the check here, and that no clone will have."""
    if repository is None:
        return []
    paths = (repository.root / name for name in repository.ignored(folder / store.FOLDER))
    ignored = [path for path in paths if store.is_stored(path.name)]
    if not ignored:
        return []
    message = f"git ignores {count(len(ignored), 'file')} in {store.FOLDER}/, so CI will fail"
    fix = (
        f"Add the lines `!{store.FOLDER}/` and `!{store.FOLDER}/**` at the end of "
        f"{files.place_of(folder / '.gitignore')}. If that is not enough, "
        "`git check-ignore -v FILE` names the rule."
    )
    return [notice("unstaged-file", message, files.place_of(ignored[0]), fix)]


def _require_checked_out(config: Config, repository: Repository) -> None:
    """The config's own baseline, records and cases are used from disk, so they must be there."""
    needed: dict[str, str | tuple[str, ...]] = {
        store.BASELINE: ".json",
        store.CHANGES: ".json",
        config.cases: (".yaml", ".yml"),
    }
    for name, endings in needed.items():
        folder = config.folder / name
        if any(one.lower().endswith(endings) for one in repository.not_checked_out_in(folder)):
            raise UnavailableError(
                "the sparse checkout leaves out files in this folder, and the check needs them",
                place=files.place_of(folder),
                fix="Run this in the repository's root: "
                f"git sparse-checkout add {shlex.quote(repository.name_of(folder))}",
            )
