"""The paths that `watch` and `triggers` name, and whether a change touches any of them.

An entry is a file, a folder or a pattern, relative to checker.yaml. As in git's pathspecs, `*`
also crosses folders, and a folder stands for everything in it. A folder or pattern skips what git
ignores. A file also counts under the names that symbolic links give it. A submodule counts as a
whole, by its commit, if an entry could match anything in it.
"""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from checker import store
from checker.config.model import Config, Host, Server
from checker.config.named_files import project_files
from checker.core.patterns import PathPatterns
from checker.system import files
from checker.system.git.filters import read_as_checked_out
from checker.system.git.repository import LINK, SUBMODULE, Repository

_SEPARATOR = re.compile(r"""\$?\{[\w:-]*\}/|\$\w+/|[\s=:,;&|<>(){}"']""")
"""What may stand between two paths. A leading variable is taken for the project's folder."""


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


def is_touched(config: Config, repository: Repository, commit: str) -> bool:
    """Whether a trigger, a watched file or a file that the check reads differs from `commit`."""
    changed = repository.changed_since(commit)
    if config.triggers is None or not changed:
        return bool(changed)
    folder = config.folder.resolve()
    watched = (config.folder / entry for entry in config.watch)
    found = (file.path for file in config.found if file.status in ("read", "unlisted"))
    read = [config.path, *config.sources, *config.case_files, *watched, *found]
    read += (path for server in config.servers.values() for path in server_paths(server))
    read += (path for host in config.hosts.values() for path in _host_paths(config, host))
    relevant = PathPatterns(
        [
            *config.triggers,
            *config.imports,
            *(entry for task in config.tasks.values() for entry in task.allow_from),
            config.cases,
            *(_from(config.folder, path) for path in read),
            *(_from(folder, Path(os.path.realpath(path))) for path in read),
        ]
    )
    were_folders = {blob.path for blob in repository.tree(commit) if blob.mode in (LINK, SUBMODULE)}
    for name in changed:
        is_folder = name in were_folders or (repository.root / name).is_dir()
        reaches = relevant.may_enter if is_folder else relevant.match
        for alias in repository.links.names_of(name):
            if store.FOLDER in alias.split("/") or reaches(_from(folder, repository.root / alias)):
                return True
    # A file may also have lost its MCP content.
    others = PathPatterns([*config.exclude, *config.scanner.relevant])
    names = [name for name in map(config.scanner.name_of, changed) if not others.match(name)]
    return any(config.scanner.digests_at(commit, names).values())


def server_paths(server: Server) -> Iterator[Path]:
    """The files and folders of the project that may decide what a server lists."""
    if server.catalogue:
        yield server.catalogue
    words = [server.command or "", *server.args, *server.env.values()]
    yield from (server.cwd / name for name in _named_by(words))


def _host_paths(config: Config, host: Host) -> Iterator[Path]:
    words = [*host.command, *host.args, *host.env.values()]
    return (config.folder / name for name in _named_by(words))


def _named_by(words: Sequence[str]) -> Iterator[str]:
    """Every part of a command line that could be a path. One that is none matches no file.

    That includes a path in `--flag=PATH` or in a shell's script, a script without its extension,
    and the package of `python -m`.
    """
    parts = [part for word in words for part in _SEPARATOR.split(word) if part]
    for before, part in pairwise(["", *parts]):
        yield from (part, f"{part}.*")
        if before == "-m":
            package = part.partition(".")[0]
            yield from (f"**/{package}", f"**/{package}.py")
    yield from (word for word in words if " " in word)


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
    return os.path.relpath(path, folder)
