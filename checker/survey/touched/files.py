"""The files that differ from a commit, and what each of them may bear on.

Every name is a path from the config's folder. A file also counts under the names that symbolic
links give it, and a submodule or a link to a folder counts for all that it may hold.
"""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from checker import store
from checker.agents.common.commands import Command, NamedFiles
from checker.agents.table import AGENTS
from checker.config.locks import NPM_LOCK_FILES
from checker.config.model import Config
from checker.config.named_files import project_files
from checker.config.origins import Origin, Origins
from checker.core.errors import Place
from checker.core.patterns import PathPatterns
from checker.system.git.repository import LINK, SUBMODULE, Repository
from checker.system.paths import relative_path

_FOR_PEOPLE = re.compile(
    r"(?i)(?:.*/)?(?:readme|changelog|contributing|licen[cs]e)(?:\.md|\.rst|\.txt)?"
).fullmatch
_CHOOSES_A_REGISTRY = re.compile(
    r"(?:.*/)?(?:\.npmrc|\.yarnrc(?:\.yml)?|bunfig\.toml|uv\.toml|pip\.conf|node_modules(?:/.*)?)"
).fullmatch
_SETS_VERSIONS = re.compile(
    r"(?i)(?:.*/)?(?:package\.json|pnpm-workspace\.yaml|npm-shrinkwrap\.json|.*[.-]lock(?:b|\.\w+)?"
    r"|pyproject\.toml|setup\.(?:py|cfg)|pipfile|environment\.ya?ml|(?:requirements|constraints).*"
    r"|.*(?:docker|container)file.*|brewfile|.*\.(?:nix|patch)|\.?devcontainer\.json|devbox\.json"
    r"|\.[\w-]*versions?|\.nvmrc|\.?mise(?:\.\w+)?\.toml|\.?aqua\.ya?ml)"
).fullmatch
"""Manifests, lock files and the like."""
_SETS_UP = re.compile(r"(?i).*(?:\.(?:ya?ml|toml|sh|bash|mk|env)|(?:make|just|task)file)").fullmatch
_CI_FILE = re.compile(
    r"\.github/workflows/[^/]*\.ya?ml|\.gitlab-ci\.yml|\.(?:gitlab|circleci|buildkite)/.*\.ya?ml"
    r"|(?:azure|bitbucket)-pipelines\.yml|Jenkinsfile"
).fullmatch


def may_be_code(trigger: str) -> bool:
    """Whether an entry of `triggers` is more than a manifest, a lock file or an agent's folder."""
    is_an_agents = any(agent.folder in trigger.split("/") for agent in AGENTS if agent.folder)
    return not (is_an_agents or _SETS_VERSIONS(trigger) or _CHOOSES_A_REGISTRY(trigger))


class Cause(NamedTuple):
    file: str
    why: str
    """Follows the file's name, as in `can set its version`."""


class ChangedFiles:
    def __init__(self, config: Config, repository: Repository, commit: str) -> None:
        self._config, self._repository, self._commit = config, repository, commit

    @cached_property
    def names(self) -> list[str]:
        return list(self._is_folder)

    @cached_property
    def origins(self) -> Origins:
        folder = self._config.folder
        return Origins(folder, project_files(folder, self._repository))

    def among(self, paths: Iterable[Path]) -> list[str]:
        """Return the changed files that these paths or patterns name, also through links."""
        folder, listed = self._config.folder, list(paths) if self.names else []
        written = (relative_path(path, folder) for path in listed)
        real = (relative_path(os.path.realpath(path), folder.resolve()) for path in listed)
        return self._matching([*written, *real])

    @cached_property
    def under_triggers(self) -> list[str]:
        triggers = self._config.triggers
        return self.names if triggers is None else self._matching(triggers)

    @property
    def why_it_counts(self) -> str:
        is_set = self._config.triggers is not None
        return "is under `triggers`" if is_set else "counts, since `triggers` is not set"

    @cached_property
    def code(self) -> list[str]:
        """Those under `triggers` that may be the project's code, or its data."""
        return list(filter(self._is_not_judged, self.under_triggers))

    @cached_property
    def read_by_the_check(self) -> list[str]:
        """The config, the stored files, and the agents' files, with any that is one no more."""
        config, scanner = self._config, self._config.scanner
        entries = [*config.imports, *config.watch, config.cases]
        entries += (entry for task in config.tasks.values() for entry in task.allow_from)
        found = (file.path for file in config.found if file.status in ("read", "unlisted"))
        read = self.among([*config.sources, *found, *(config.folder / e for e in entries)])
        read += (name for name in self.names if store.FOLDER in name.split("/"))
        others = PathPatterns([*config.exclude, *scanner.relevant, *read])
        rest = [name for name in self.names if not others.match(name)]
        earlier = scanner.digests_at(self._commit, rest)
        return [*read, *filter(earlier.get, rest)]

    @cached_property
    def workflows(self) -> list[str]:
        """The CI files that run the check, and the files that those may use."""
        scanner = self._config.scanner
        ci_files = {*self.names, *map(scanner.name_of, filter(_CI_FILE, scanner.worktree.names))}
        texts = {n: self._texts(n) for n in ci_files if _CI_FILE(scanner.git_name(n))}
        own = {name: both for name, both in texts.items() if "checker" in "".join(both)}
        words = (word for _, now in own.values() for word in re.findall(r"[\w./-]+", now))
        used = {word.removeprefix("./") for word in words}
        return [
            name
            for name in self.names
            for path in [scanner.git_name(name)]
            if name in own
            or (own and path.startswith(".github/actions/"))
            or (path in used and self._is_not_judged(name))
        ]

    @cached_property
    def setting_versions(self) -> list[str]:
        return [name for name in self.names if _SETS_VERSIONS(name) or _CHOOSES_A_REGISTRY(name)]

    def pinning(self, origin: Origin) -> Iterator[str]:
        """Yield the files that can change what is installed under a package's name.

        In a lock file that has the package, any line counts, since it pins what that depends on.
        """
        for name in self.setting_versions:
            file = name.rpartition("/")[2]
            is_whole = file in NPM_LOCK_FILES or file.endswith(".patch")
            if _CHOOSES_A_REGISTRY(name) or (
                is_whole
                and (origin.may_be_installed or origin.package in "".join(self._texts(name)))
            ):
                yield name
        yield from self.mentioning([origin.package])
        if self._run_on_install and any(
            origin.may_be_installed or origin.package in text for text in self._manifests.values()
        ):
            yield from self._run_on_install

    def mentioning(self, words: Collection[str]) -> Iterator[str]:
        """Yield the manifests, workflows and scripts in which a line with such a word changed."""
        for name in filter(self._is_not_judged, self.names if words else ()):
            if _SETS_VERSIONS(name) or _SETS_UP(name):
                before, now = (set(text.splitlines()) for text in self._texts(name))
                if any(word in line for line in before ^ now for word in words):
                    yield name

    @cached_property
    def _run_on_install(self) -> list[str]:
        """The changed files that the project's install scripts name. Those can patch a package."""
        if not any(map(self._is_not_judged, self.names)):
            return []
        folder = self._config.folder
        texts = {Path(os.path.normpath(folder / n)): text for n, text in self._manifests.items()}
        named = NamedFiles(lambda path: texts[path].encode() if path in texts else None)
        for path in texts:
            named.follow(Command("npm install prepare", (path.parent,), Place(path.name)))
        return self.among(named.paths) if named.scripts else []

    @cached_property
    def _manifests(self) -> dict[str, str]:
        scanner = self._config.scanner
        names = (name for name in scanner.worktree.names if name.endswith("package.json"))
        return {name: self._texts(name)[1] for name in map(scanner.name_of, names)}

    def _is_not_judged(self, name: str) -> bool:
        """What the config and the agents' files say is in the items, and a README runs nothing."""
        config = self._config
        is_read = name == config.path.name or name in config.files_read
        is_job = _CI_FILE(config.scanner.git_name(name)) or name.endswith(".sh")
        is_judged = (is_read and not is_job) or store.FOLDER in name.split("/")
        return not (is_judged or _FOR_PEOPLE(name))

    def _matching(self, entries: Iterable[str]) -> list[str]:
        patterns = PathPatterns(entries)
        return [
            name
            for name, is_folder in self._is_folder.items()
            if (patterns.may_enter if is_folder else patterns.match)(name)
        ]

    def _texts(self, name: str) -> tuple[str, str]:
        """Return a file's text at the commit and now. It is empty where there is none."""
        scanner = self._config.scanner
        is_changed = name in self._is_folder
        before = scanner.read_at(self._commit, [name]).get(name) if is_changed else None
        now = None if self._is_folder.get(name) else scanner.read(name)
        return (before or b"").decode(errors="replace"), (now or b"").decode(errors="replace")

    @cached_property
    def _is_folder(self) -> dict[str, bool]:
        repository, folder = self._repository, self._config.folder.resolve()
        changed = repository.changed_since(self._commit)
        tree = repository.tree(self._commit) if changed else []
        were_folders = {blob.path for blob in tree if blob.mode in (LINK, SUBMODULE)}
        return {
            relative_path(repository.root / alias, folder): name in were_folders
            or (repository.root / name).is_dir()
            for name in changed
            for alias in repository.links.names_of(name)
        }
