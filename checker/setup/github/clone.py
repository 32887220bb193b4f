"""A clean clone of the repository: the files that it has, and the steps that make the others."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from checker.config.context import repository_root
from checker.core.jsonvalue import JsonObject, mapping_or_empty
from checker.setup.github.command_uses import Uses, manifest_in, text_of
from checker.system.git.repository import Repository
from checker.system.paths import relative_path

_NODE_LOCKS = {
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "package-lock.json": "npm",
    "npm-shrinkwrap.json": "npm",
}
_PNPM_FOR_LOCK = {"5": "7", "6": "8"}
"""The last major release of pnpm that installs from each older `lockfileVersion`."""
_BUILT_ENDINGS = (".js", ".mjs", ".cjs")


class Lock(NamedTuple):
    path: Path
    manager: str

    def commands(self) -> tuple[str | None, str]:
        """Return the command that puts the manager on a runner, and the one that installs."""
        if self.manager == "uv":
            return "pipx install uv", "uv sync --frozen"
        if self.manager == "npm":
            return None, "npm ci"
        text = text_of(self.path)
        if self.manager == "yarn" and re.search(r"(?m)^__metadata:", text):
            return "corepack enable yarn", "yarn install --immutable"
        if self.manager == "yarn":
            return None, "yarn install --frozen-lockfile"
        named = re.match(r"pnpm@([\w.-]+)", _named_manager(self.path.parent))
        locked = re.search(r"lockfileVersion: \W?(\d+)", text)
        version = named[1] if named else _PNPM_FOR_LOCK.get(locked[1] if locked else "", "10")
        return f"npm install --global pnpm@{version}", "pnpm install --frozen-lockfile"


class Clone:
    def __init__(self, folder: Path) -> None:
        self.root = repository_root(folder) or folder
        repository = Repository.around(folder)
        walked = (relative_path(path, folder) for path in folder.rglob("*"))
        self._tracked = _with_folders(repository.tracked() if repository else [])
        self._not_ignored = _with_folders(repository.files() if repository else list(walked))
        self._locks: dict[tuple[Path, bool], Lock | None] = {}

    def name_of(self, path: Path) -> str:
        return relative_path(path, self.root)

    def has(self, path: Path, named_in: Path | None = None) -> bool:
        """Whether a clone has the path. A new file counts, unless a tracked one is `named_in`."""
        is_strict = named_in is not None and self.name_of(named_in) in self._tracked
        real = relative_path(os.path.realpath(path), self.root.resolve())
        return real in (self._tracked if is_strict else self._not_ignored)

    def lock_for(self, path: Path, is_python: bool = False) -> Lock | None:
        """Return the nearest lock file in or above `path`."""
        if (path, is_python) not in self._locks:
            self._locks[path, is_python] = next(self._locks_above(path, is_python), None)
        return self._locks[path, is_python]

    def maker_of(self, path: Path) -> tuple[Lock, Path | None] | None:
        """Return the lock file that a missing file comes from, and the package that builds it."""
        for folder in reversed([path, *path.parents]):
            if folder.name in ("node_modules", ".venv") and folder.is_relative_to(self.root):
                lock = self.lock_for(folder.parent, is_python=folder.name == ".venv")
                return (lock, None) if lock else None
        if path.suffix in _BUILT_ENDINGS:
            for folder in self._folders_above(path):
                if "build" in mapping_or_empty(manifest_in(folder).get("scripts")):
                    lock = self.lock_for(folder)
                    return (lock, folder) if lock else None
        return None

    def steps(self, uses: Uses) -> list[JsonObject]:
        """Return the steps of a workflow that install and build what is used."""
        makers = [self.maker_of(path) for path in uses.paths if not self.has(path)]
        locks = [
            *(self.lock_for(folder) for folder in uses.node_folders),
            *(self.lock_for(folder, is_python=True) for folder in uses.uv_folders),
            *(self._lock_with(package, folder) for folder, package in uses.unpinned),
            *(maker[0] for maker in makers if maker),
        ]
        runs: list[tuple[str | None, Path]] = []
        for lock in sorted(set(filter(None, locks))):
            prepare, install = lock.commands()
            runs += [(prepare, self.root), (install, lock.path.parent)]
        for lock, package in filter(None, makers):
            runs += [(f"{lock.manager} run build", package)] if package else []
        return [
            {"run": run} | ({"working-directory": self.name_of(at)} if at != self.root else {})
            for run, at in dict.fromkeys(runs)
            if run
        ]

    def lacks_packages(self, folder: Path) -> Path | None:
        """Return the nearest `package.json`, if it has dependencies and no lock file."""
        for above in () if self.lock_for(folder) else self._folders_above(folder):
            manifest = manifest_in(above)
            if manifest.get("dependencies") or manifest.get("devDependencies"):
                return above / "package.json"
        return None

    def _lock_with(self, package: str, folder: Path) -> Lock | None:
        """Return the lock file, if it names a package or a program of that name."""
        lock = self.lock_for(folder)
        named = rf"(?:node_modules/|[\s\"']/?){re.escape(package)}[@\"':]"
        return lock if lock and re.search(named, text_of(lock.path)) else None

    def _locks_above(self, path: Path, is_python: bool) -> Iterator[Lock]:
        for folder in self._folders_above(path):
            kinds = {"uv.lock": "uv"} if is_python else _NODE_LOCKS
            locks = [Lock(folder / name, kinds[name]) for name in kinds if self.has(folder / name)]
            named = _named_manager(folder).partition("@")[0]
            yield from sorted(locks, key=lambda lock: lock.manager != named)

    def _folders_above(self, path: Path) -> Iterator[Path]:
        """Yield those that a clone has, and whose names a workflow takes as they are."""
        for folder in (path, *path.parents):
            name = self.name_of(folder)
            if name in self._not_ignored and name.isprintable() and "${{" not in name:
                yield folder


def _named_manager(folder: Path) -> str:
    return str(manifest_in(folder).get("packageManager", ""))


def _with_folders(names: list[str]) -> set[str]:
    found = {"."}
    for name in names:
        while name and name not in found:
            found.add(name)
            name = name.rpartition("/")[0]
    return found
