"""Adds to an actor's residue the files that its settings name, such as a hook's script.

A file counts only if git does not ignore it, since it could otherwise differ by machine.
"""

import contextlib
import hashlib
import os
from collections.abc import Collection, Iterator
from functools import cached_property
from pathlib import Path

from checker import store
from checker.access.setup import Setting
from checker.agents.common.commands import NamedFiles
from checker.agents.common.draft import ActorDraft
from checker.agents.common.settings import Settings
from checker.agents.opening import open_file, parse_file
from checker.config.context import Context
from checker.config.scan.scanner import Scanner
from checker.core.digest import digest
from checker.core.errors import CheckerError
from checker.core.patterns import PathPatterns
from checker.core.text import is_pattern
from checker.system.files import decode, place_of
from checker.system.git.repository import Repository
from checker.system.paths import leads_out, relative_path


def project_files(folder: Path, repository: Repository | None) -> list[str]:
    """Every file's path from `folder`, except what git ignores, which differs by machine."""
    if repository is None:
        return [relative_path(path, folder) for path in folder.rglob("*")]
    real, links = folder.resolve(), repository.links
    names = [alias for name in repository.files() for alias in links.names_of(name)]
    if real == repository.root:
        return names
    return [relative_path(repository.root / name, real) for name in names]


def digest_of_file(content: bytes) -> str:
    return "sha256:" + hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()


class RepositoryFiles:
    def __init__(self, context: Context, scanner: Scanner) -> None:
        self._context = context
        self._scanner = scanner
        self._matches: dict[str, list[str]] = {}

    def find(self, pattern: Path) -> list[Settings]:
        """Open the files that a path or a pattern names. One that cannot be parsed is left out."""
        found = []
        for name in self._matching(pattern):
            path = self._context.path(name)
            with contextlib.suppress(CheckerError):
                text = decode(self._scanner.read(name) or b"", place_of(path))
                found.append(
                    Settings(open_file(self._context, parse_file(path, text)), self._context)
                )
        return found

    def track(self, actor: ActorDraft, judged: Collection[str]) -> list[Path]:
        """Return every path that was looked at. A `judged` file counts by what it says instead.

        Of a `package.json`, only the scripts that are run count.
        """
        context, named = self._context, NamedFiles(self._content)
        for command in actor.commands:
            named.follow(command)
        env_files = (path for path, words in actor.env_files.items() if self._has(path, words))
        paths = sorted({*named.paths, *actor.named_paths, *env_files})
        # The files beside a skill keep their names if its folder is moved.
        own_folder = os.path.dirname(actor.file) + "/" if actor.kind == "skill" else ""  # noqa: PTH120
        for name in {name for path in paths for name in self._matching(path)} - {*judged}:
            if (content := self._scanner.read(name)) is not None:
                setting = Setting(digest_of_file(content), place=place_of(context.path(name), 1))
                actor.residue[f"the file {name.removeprefix(own_folder)}"] = setting
        for (manifest, script), text in named.scripts.items():
            name = f"the script {script} in {context.relative(manifest)}"
            actor.residue[name] = Setting(digest(text), place=place_of(manifest, 1))
        for place in named.unresolved:
            message = "no file was found for a program that this hook runs, so it is not tracked"
            fix = "If its code is in this repository, add those files to `watch`."
            context.notice("untracked-program", message, place, fix)
        for path in (*paths, *sorted(named.manifests)):
            context.note_source(path)
        return [*paths, *named.manifests]

    def _has(self, path: Path, words: Collection[str] | None) -> bool:
        """Whether the repository has the file, and it has one of the words, if any are given."""
        if not (os.path.isfile(path) and self._context.relative(path) in self._present):  # noqa: PTH113
            return False
        content = self._content(path) or b""
        return words is None or any(word.encode() in content for word in words)

    def _matching(self, path: Path) -> list[str]:
        name = self._context.relative(path)
        if name not in self._matches:
            self._matches[name] = [
                n for n in self._search(name, path) if store.FOLDER not in n.split("/")
            ]
        return self._matches[name]

    def _search(self, name: str, path: Path) -> Iterator[str]:
        if name in self._present:
            yield name
        elif is_pattern(name) or os.path.isdir(path):  # noqa: PTH112  (the name may be too long)
            yield from filter(PathPatterns([name]).match, sorted(self._present))

    @cached_property
    def _present(self) -> set[str]:
        repository = self._scanner.worktree.repository
        names = project_files(self._context.folder, repository)
        return {name for name in names if repository or self._context.path(name).is_file()}

    def _content(self, path: Path) -> bytes | None:
        name = self._context.relative(path)
        with contextlib.suppress(CheckerError):
            if not leads_out(self._scanner.git_name(name)):
                return self._scanner.read(name)
        return None
