"""The paths that `watch` and `triggers` name.

An entry is a file, a folder or a pattern, relative to checker.yaml. As in git's pathspecs, `*`
also crosses folders, and a folder stands for everything in it. A folder or pattern skips what git
ignores. A file also counts under the names that symbolic links give it. A submodule counts as a
whole, by its commit, if an entry could match anything in it.
"""

import posixpath
from collections.abc import Iterable, Iterator
from pathlib import Path

from checker import store
from checker.config.model import Config
from checker.config.named_files import project_files
from checker.core.patterns import PathPatterns
from checker.system import files
from checker.system.git.filters import read_as_checked_out
from checker.system.git.repository import Repository
from checker.system.paths import relative_path


def watched_files(config: Config, repository: Repository | None) -> Iterator[tuple[str, bytes]]:
    """Yield the name and content of each watched file and each of the user's own cases.

    A file that a sparse checkout leaves out is read from git.
    """
    patterns = _watched_patterns(config, repository)
    paths = [*config.case_files, *(config.folder / one for one in {*config.watch} - patterns)]
    if patterns:
        names = project_files(config.folder, repository)
        if not any(pattern.startswith("../") for pattern in patterns):
            names = [name for name in names if not name.startswith("../")]
        paths += [config.folder / name for name in filter(PathPatterns(patterns).match, names)]
    in_git = {}
    for name, path in sorted({_from(config.folder, path): path for path in paths}.items()):
        path = repository.on_disk(path) if repository else path
        if path.exists():
            files.require_inside(path, repository.root if repository else config.folder)
        if store.FOLDER in name.split("/"):
            continue
        if path.is_file():
            yield name, files.read_bytes(path)
        elif repository and (blob := repository.not_checked_out(path)):
            in_git[name] = blob
    if repository:
        contents = read_as_checked_out(repository, in_git.values())
        yield from ((name, contents[blob]) for name, blob in in_git.items())


def watched_submodules(config: Config, repository: Repository | None) -> dict[str, str]:
    """The commit of each submodule that `watch` reaches, by its path from the config's folder."""
    patterns = _watched_patterns(config, repository)
    if not (repository and patterns and (commits := repository.submodules())):
        return {}
    folder, links, watched = config.folder.resolve(), repository.links, PathPatterns(patterns)
    return {
        path: commit
        for name, commit in commits.items()
        for path in (_from(folder, repository.root / alias) for alias in links.names_of(name))
        if watched.may_enter(path)
    }


def unmatched_entries(entries: Iterable[str], names: list[str], folder: Path) -> Iterator[str]:
    """Yield the entries that match none of `names`, which are paths from `folder`."""
    known = set(names)
    for entry in entries:
        if posixpath.normpath(entry) in known:
            continue
        pattern = PathPatterns([entry])
        entered = (folder / name for name in filter(pattern.may_enter, names))
        if not (any(map(pattern.match, names)) or any(map(Path.is_dir, entered))):
            yield entry


def _watched_patterns(config: Config, repository: Repository | None) -> set[str]:
    """The entries of `watch` that do not name a single file."""
    is_file = repository.has_file if repository else Path.is_file
    return {entry for entry in config.watch if not is_file(config.folder / entry)}


def _from(folder: Path, path: Path) -> str:
    return relative_path(path, folder)
