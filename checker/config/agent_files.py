"""Open the agents' files that `import` and `allow_from` name, and the companions that go with them.

A pattern stands for the files with MCP content that it matches and that are not excluded.
"""

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path

from checker.agents.opening import parse_file
from checker.agents.table import AGENTS, JOBS
from checker.config.context import Context
from checker.config.scan.found import FAMILY_FOLDER, FoundFile
from checker.config.scan.listing import Entries, with_status
from checker.config.scan.scanner import Scanner
from checker.core.jsonvalue import JsonPath
from checker.core.patterns import PathPatterns
from checker.core.text import is_pattern
from checker.system.files import decode, place_of, read_text


class AgentFiles:
    def __init__(
        self,
        context: Context,
        scanner: Scanner,
        exclude: Sequence[str],
        is_gone: Callable[[str], bool],
    ) -> None:
        self._is_gone = is_gone
        self._context = context
        self._scanner = scanner
        self._exclude = exclude
        self._excluded = Entries(context.folder, exclude)
        self._patterns: list[str] = []
        self.listed: dict[str, FoundFile] = {}
        """The files that the config names or matches, by their paths from it."""

    def open(self, at: JsonPath, written: str) -> list[FoundFile]:
        """Return the files that the config's entry at `at` names or matches."""
        context, relevant = self._context, self._scanner.relevant
        if is_pattern(written) and not os.path.lexists(context.path(written)):
            self._patterns.append(written)
            pattern = Entries(context.folder, [written])
            matching = (file for file in self._scanner.found if pattern.match(file.path))
            names = [file.name for file in matching if not self._excluded.match(file.path)]
            return [self._listed(name) for name in names]
        if self._is_gone(written):
            return []
        name = context.relative(context.path(written))
        found = relevant.get(name)
        if found is None or found.path.exists():
            context.existing_file(at, written)
        return [self._listed(name, is_strict=found is None or found.is_settings_file)]

    def companions(self, config: Path, in_use: Collection[str]) -> list[FoundFile]:
        """Return the jobs, the submodules, and the other files of each agent that is set up."""
        set_up = {(file.opened.agent, file.project) for file in self.listed.values()}
        set_up |= {(agent, project) for agent in in_use for _, project in set_up}
        found = {file.name for file in self._scanner.found}
        others = [
            file
            for name, file in self._scanner.relevant.items()
            if name not in found and name not in self.listed
            if file.opened.agent == JOBS or (file.opened.agent, file.project) in set_up
        ]
        unclaimed = with_status(
            [*others, *self._submodules()], self._scanner, config, (), self._exclude
        )
        return [self._current(file.name, file) for file in unclaimed if file.status == "unlisted"]

    def _submodules(self) -> Iterator[FoundFile]:
        """Yield each submodule that may hold an agent's files. It counts by its commit."""
        tree = self._scanner.worktree
        if not (tree.submodules and tree.repository):
            return
        # A pattern that starts with a wildcard would enter every submodule.
        entered = PathPatterns(text for text in self._patterns if not is_pattern(text[0]))
        folders = {agent.folder for agent in AGENTS}
        for git_name, commit in tree.repository.submodules().items():
            names = map(self._scanner.name_of, tree.links.names_of(git_name))
            for name in names:
                parts = name.split("/")
                is_matched = any(is_pattern(text[0]) for text in self._patterns) and FAMILY_FOLDER(
                    parts[-1]
                )
                if entered.may_enter(name) or is_matched or not folders.isdisjoint(parts):
                    yield self._scanner.unparsed(name, commit.encode(), "it is a submodule")
                    break

    def _listed(self, name: str, is_strict: bool = False) -> FoundFile:
        """Unless `is_strict`, a file that cannot be parsed is tracked by its digest."""
        if name not in self.listed:
            found = self._scanner.relevant.get(name)
            self.listed[name] = self._current(
                name, None if found and found.error and is_strict else found
            )
        return self.listed[name]

    def _current(self, name: str, scanned: FoundFile | None) -> FoundFile:
        """Return the file as it was scanned, unless `checker fix` is trying an edit to it."""
        context, path = self._context, self._context.path(name)
        context.note_source(path)
        text = context.edited.get(path)
        if scanned and text is None:
            return scanned
        if text is None:
            on_disk = context.on_disk(path)
            content = None if on_disk.exists() else self._scanner.read(name)
            text = read_text(on_disk) if content is None else decode(content, place_of(path))
        return self._scanner.opened(name, parse_file(path, text))
