"""Open the agents' files that `import` and `allow_from` name, each of them once.

A pattern stands for the files with MCP content that it matches and that are not excluded.
"""

import contextlib
import os
from collections.abc import Sequence
from pathlib import Path

from checker.agents.common.accounting.commands import Trail
from checker.agents.common.files import HostFile
from checker.agents.opening import host_file, source_of
from checker.config.context import Context
from checker.config.scan.listing import Entries
from checker.config.scan.scanner import Scanner
from checker.core.digest import digest
from checker.core.errors import CheckerError
from checker.core.jsonvalue import Json, JsonPath, dotted
from checker.core.text import is_pattern
from checker.system.files import decode, place_of


class AgentFiles:
    """The files opened so far and what the baseline holds of each, by path from the config."""

    def __init__(self, context: Context, scanner: Scanner, exclude: Sequence[str]) -> None:
        self._context = context
        self._scanner = scanner
        self._found = {file.name: file for file in scanner.found}
        self._excluded = Entries(context.folder, exclude)
        self.readers: dict[str, HostFile] = {}
        self.settings: dict[str, Json] = {}
        self.other_settings: dict[str, Json] = {}
        self.named_files: dict[str, list[Path]] = {}

    def open(self, at: JsonPath, written: str) -> list[HostFile]:
        """Return the files that the config's entry at `at` names or matches."""
        context = self._context
        if is_pattern(written) and not os.path.lexists(context.path(written)):
            pattern = Entries(context.folder, [written])
            matching = (one for one in self._found.values() if pattern.match(one.path))
            return [self._file(one.name) for one in matching if not self._excluded.match(one.path)]
        name = context.relative(context.path(written))
        found = self._found.get(name)
        if found is None or found.path.exists():
            context.existing_file(at, written)
        return [self._file(name, is_strict=found is None or found.is_settings_file)]

    def _file(self, name: str, is_strict: bool = False) -> HostFile:
        """Unless `is_strict`, a file that cannot be parsed is tracked by its digest."""
        if name in self.readers:
            return self.readers[name]
        context, found = self._context, self._found.get(name)
        path = context.path(name)
        context.note_source(path)
        if found and found.error and not is_strict:
            file = self._scanner.unparsed_file(context, name)
        else:
            content = None if path.exists() else self._scanner.read(name)
            text = context.edited.get(path) if content is None else decode(content, place_of(path))
            file = host_file(context, source_of(path, text))
        for at in file.not_understood():
            cause = found.error if found and found.error else "it is in an unknown form"
            what = f"`{dotted(at)}`" if at else "this file"
            message = f"{what} is not understood ({cause}), so it is only tracked by its digest"
            fix = "To check the servers and tools that it names, add them to checker.yaml."
            context.notice("not-understood", message, file.source.place(at), fix)
        self.readers[name] = file
        self.settings[name] = context.masked(file.settings(), "a setting", file.source.place(()))
        self.other_settings[name] = file.other_settings()
        self._follow_commands(file)
        return file

    def _follow_commands(self, file: HostFile) -> None:
        """Of a `package.json`, only the scripts that are run go into the state."""
        context, trail = self._context, Trail(self._content)
        for command in file.commands():
            trail.follow(command)
        self.named_files[file.name] = sorted({*trail.paths, *file.named_files()})
        for path in (*self.named_files[file.name], *sorted(trail.manifests)):
            context.note_source(path)
        for (manifest, script), text in trail.scripts.items():
            key = f"script {script} in {context.relative(manifest)}"
            self.other_settings[file.name][key] = digest(text)
        for place in trail.unresolved:
            message = "no file was found for a program that this hook runs, so it is not tracked"
            fix = "If its code is in this repository, add those files to `watch`."
            context.notice("untracked-program", message, place, fix)

    def _content(self, path: Path) -> bytes | None:
        name = self._context.relative(path)
        with contextlib.suppress(CheckerError):
            if not self._scanner.git_name(name).startswith("../"):
                return self._scanner.read(name)
        return None
