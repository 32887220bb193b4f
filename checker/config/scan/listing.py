"""Decide which of the found files a config reads or excludes, and which another config does."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from checker.config.scan.found import FoundFile
from checker.config.scan.scanner import Scanner
from checker.core.errors import CheckerError, Place
from checker.core.jsonvalue import Json, mapping_or_empty
from checker.core.patterns import PathPatterns
from checker.formats.yamlfile import YamlDocument
from checker.system.files import decode
from checker.system.paths import leads_out, relative_path


class Entries:
    """Entries of `import`, `allow_from` or `exclude`, which are relative to their config."""

    def __init__(self, folder: Path, entries: Iterable[str]) -> None:
        self._folder = folder
        written = [entry.replace("\\", "/") for entry in entries]
        self._all = PathPatterns([*written, *(self._without_links(one) for one in written)])
        self._leaving = PathPatterns(one for one in written if one.startswith("../"))

    def match(self, path: Path) -> bool:
        """A leading `*` crosses folders, but it does not leave the config's folder."""
        name = relative_path(path, self._folder)
        return (self._leaving if leads_out(name) else self._all).match(name)

    def _without_links(self, entry: str) -> str:
        """`skills/**` also names the files in the folder that `skills` links to."""
        folder = os.path.dirname(re.split(r"[*?]", entry)[0])  # noqa: PTH120
        real = relative_path(os.path.realpath(self._folder / folder), self._folder.resolve())
        return f"{real}/{entry.removeprefix(folder).lstrip('/')}"


def listed_in(config: Path, content: bytes | None) -> Entries:
    """Return all that another config reads or excludes. A faulty config lists nothing."""
    try:
        value = YamlDocument(decode(content or b"", Place(config.name)), config.name).value
    except CheckerError:
        value = None
    keys = mapping_or_empty(value)
    tasks = map(mapping_or_empty, mapping_or_empty(keys.get("tasks")).values())
    lists = [keys.get("import"), keys.get("exclude"), *(task.get("allow_from") for task in tasks)]
    return Entries(config.parent, _texts(lists) if keys.get("version") == 1 else ())


def with_status(
    files: Iterable[FoundFile],
    scanner: Scanner,
    config: Path,
    read: Collection[str],
    exclude: Iterable[str],
) -> Iterator[FoundFile]:
    excluded = Entries(config.parent, exclude)
    reading = Entries(config.parent, read)
    others: dict[Path, Entries] | None = None
    for file in files:
        if file.path == config:
            continue
        if reading.match(file.path):
            yield file._replace(status="read")
        elif excluded.match(file.path):
            yield file._replace(status="excluded")
        else:
            others = dict(_other_configs(scanner, config)) if others is None else others
            paths = tuple(path for path, entries in others.items() if entries.match(file.path))
            yield file._replace(status="elsewhere" if paths else "unlisted", other_configs=paths)


def _other_configs(scanner: Scanner, own: Path) -> Iterator[tuple[Path, Entries]]:
    for name in scanner.configs:
        path = Path(os.path.normpath(scanner.folder / name))
        try:
            if path != own:
                yield path, listed_in(path, scanner.read(name))
        except CheckerError:
            continue


def _texts(value: Json) -> list[str]:
    if isinstance(value, list):
        return [text for member in value for text in _texts(member)]
    return [value] if isinstance(value, str) and "\0" not in value else []
