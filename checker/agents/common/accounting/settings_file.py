"""The part of a reader that accounts for every key of its file, so that none goes unnoticed.

A key is either held by `settings()` or a server's definition (`stored`), or known to have no
bearing on MCP (`unrelated`), or else it is one of the file's `other_settings()`.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Protocol

from checker.agents.common.accounting.commands import Command
from checker.agents.common.accounting.hooks import HookEvents
from checker.agents.common.accounting.remainder import concealed, key_for, leftover
from checker.core.errors import Place
from checker.core.jsonvalue import Json, JsonObject, JsonPath
from checker.core.text import glob_matches
from checker.formats.source import Source


class FileContext(Protocol):
    """What a reader needs from the code that loads the config."""

    @property
    def folder(self) -> Path:
        """The folder of `checker.yaml`."""

    def relative(self, path: Path) -> str:
        """Return `path` relative to `folder`."""

    def notice(self, rule: str, message: str, place: Place, fix: str = "") -> None:
        """Tell the user something that does not fail the check."""

    def masked(self, value: Json, owner: str, place: Place) -> Json:
        """Return `value` without its secrets, and keep those out of every output."""


class SettingsFile:
    unrelated: ClassVar[tuple[str, ...]] = ()
    """The keys that have no bearing on MCP, as dotted paths in which each step is a glob."""
    readable: ClassVar[tuple[str, ...]] = ()
    """Globs for the other settings that hold no secret, and so are stored as text."""
    naming_files: ClassVar[tuple[str, ...]] = ()
    """Globs for the settings whose values are commands, or paths of files that the agent loads."""
    hook_events: ClassVar[HookEvents] = HookEvents()

    def __init__(self, context: FileContext, source: Source) -> None:
        self.context = context
        self.source = source
        self.name = context.relative(source.path)

    def stored(self) -> Iterable[JsonPath]:
        """Return the paths that the state holds in another item, or that were judged unrelated."""
        return ()

    def other_settings(self) -> JsonObject:
        """Return every setting that is neither stored nor unrelated. The result holds no secret."""
        hooks: dict[JsonPath, list[Json]] = {}
        for at, group in self.hooks:
            if at not in self._stored:
                hooks.setdefault(at[:2], []).append(concealed(group))
        grouped = {key_for(at): sorted(groups, key=str) for at, groups in hooks.items()}
        return self.rest_of((), (*self.unrelated, "hooks")) | grouped

    def commands(self) -> Iterator[Command]:
        """Yield the hooks and the other settings that may name a script or a policy."""
        yield from (self.command(at, group) for at, group in self.hooks)
        for at, value in leftover(self.source.value, (), ()):
            if any(glob_matches(glob, key_for(at)) for glob in self.naming_files):
                yield self.command(at, value)

    def command(self, at: JsonPath, value: Json) -> Command:
        return Command(value, (self.project, self.source.path.parent), self.source.place(at))

    def named_files(self) -> list[Path]:
        """Return the paths and patterns of other files that the agent loads for these settings."""
        return []

    def not_covered(self, at: JsonPath, message: str, fix: str = "") -> None:
        """Give notice of something that the agent uses and the checker does not check."""
        self.context.notice("not-covered", message, self.source.place(at), fix)

    def rest_of(
        self, at: JsonPath, unrelated: Iterable[str], stored: Iterable[str] = ()
    ) -> JsonObject:
        """Return what is left of the object at `at`, without the keys in `stored`."""
        known = {(*at, key) for key in stored} if at else self._stored
        return dict(self._safe(at, leftover(self.source.at(at), known, unrelated, at)))

    @cached_property
    def hooks(self) -> list[tuple[JsonPath, Json]]:
        """The groups of hooks that may have a say in an MCP call."""
        if any(glob_matches(glob, "hooks") for glob in self.unrelated):
            return []
        return list(self.hook_events.relevant(self.source.at(("hooks",))))

    @cached_property
    def project(self) -> Path:
        """The project folder that the file belongs to, in which its servers start."""
        path = self.source.path
        for folder in path.parents[:2]:
            if folder.name.startswith(".") and not self.context.folder.is_relative_to(folder):
                return folder.parent
        at_top = path.name.startswith((".mcp.", "opencode."))
        return path.parent if at_top else self.context.folder

    @cached_property
    def _stored(self) -> frozenset[JsonPath]:
        return frozenset(self.stored())

    def _safe(
        self, under: JsonPath, values: Iterable[tuple[JsonPath, Json]]
    ) -> Iterator[tuple[str, Json]]:
        for at, value in values:
            key = key_for(at[len(under) :])
            if any(glob_matches(glob, key) for glob in self.readable) and (
                self.context.masked(value, "a setting", self.source.place(at)) == value
            ):
                yield key, sorted(value, key=str) if isinstance(value, list) else value
            else:
                yield key, concealed(value)
