"""Every agent's file in the repository, read as the agents read it.

The config's `import` and `exclude` have no say here. It is the repository's own word, and a policy
holds whatever the repository says.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from checker.agents.common.draft import ActorDraft, Draft
from checker.agents.common.servers.written import WrittenServer, servers_in_unknown_form
from checker.agents.common.settings import AgentFile
from checker.agents.guarding import Guard
from checker.agents.opening import open_file, parse_file
from checker.agents.reading import read_files
from checker.agents.table import JOBS
from checker.config.context import Context
from checker.config.locks import other_source
from checker.config.model import Config
from checker.config.named_files import RepositoryFiles
from checker.control.policy.identity import Identity
from checker.core.digest import canonical
from checker.core.errors import CheckerError, Place
from checker.core.jsonvalue import Json, JsonObject, JsonPath, value_at
from checker.core.patterns import PathPatterns
from checker.formats.source import Source
from checker.formats.yamlfile import YamlDocument
from checker.system.files import decode, place_of


@dataclass(frozen=True, eq=False)
class Definition:
    """One server's entry in one file."""

    identity: Identity
    place: Place
    value: Json
    """The entry as its file has it."""
    locate: Callable[[JsonPath], Place]
    """Gives the line of a part of `value`."""
    used_by: str = ""
    """The file of the job or sub-agent that has it, from the config's folder."""
    is_in_use: bool = True
    """False if it is switched off, or only adds to another entry."""


class Inventory:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.context = Context(config.path, YamlDocument("", config.path.name))
        """Nothing shows its notices, since loading the config has given them."""
        self.context.repository = config.scanner.worktree.repository
        self._find = RepositoryFiles(self.context, config.scanner).find
        self._entries: dict[str, list[WrittenServer]] = {}
        self._identities: dict[str, Identity] = {}
        self._in_use = {host.preset for host in config.hosts.values() if host.preset}

    @cached_property
    def files(self) -> dict[str, AgentFile]:
        """By name, with the edits that `checker fix` is trying."""
        config = self.config
        files = {name: file.opened for name, file in config.scanner.relevant.items()}
        # The config may import a file that git ignores.
        ignored = [name for name in config.files_read if name not in files]
        files |= {name: self.opened(self.context.path(name)) for name in ignored}
        edited = {os.path.realpath(path): (path, text) for path, text in config.edited.items()}
        for name, file in files.items() if edited else ():
            if edit := edited.get(os.path.realpath(file.source.path)):
                files[name] = self.opened(file.source.path, edit[1])
        for path, text in edited.values():
            if not path.exists() and path != config.path:
                files[self.context.relative(path)] = self.opened(path, text)
        return files

    @cached_property
    def drafts(self) -> list[Draft]:
        return self.read(self.files.values())

    def read(self, files: Iterable[AgentFile], *also_in_use: str) -> list[Draft]:
        in_use = {*self._in_use, *also_in_use}
        return read_files(files, self.context, in_use, self._find, follows_jobs=True)

    def opened(self, path: Path, text: str | None = None) -> AgentFile:
        """Open a file of the repository, or `text` in its place."""
        name = self.context.relative(path)
        scanned = self.config.scanner.relevant.get(name)
        is_imported = scanned is not None and scanned.opened.agent == JOBS
        if text is None:
            text = decode(self.config.scanner.read(name) or b"", place_of(path))
        return open_file(self.context, parse_file(path, text), is_imported)

    def identity(self, name: str, entry: JsonObject, guard: Guard | None = None) -> Identity:
        program = guard.program if guard else ()
        variables = [variable for variable, _ in guard.variables] if guard else []
        dependency = partial(other_source, self.context, entry)
        identity = Identity(name, entry, program, dependency, variables)
        # An identity keeps what it has worked out, so equal entries share one.
        key = canonical([name, entry, list(program), variables])
        return self._identities.setdefault(key, identity)

    @cached_property
    def definitions(self) -> list[Definition]:
        """Each entry in an agent's file, also one that another file replaces, and the config's."""
        found = self._defined_by(self.drafts)
        # An agent that merges two files would hide the first one's entry.
        merged = (s.file for draft in self.drafts if len(draft.files) > 1 for s in draft.files)
        names = {file.name: None for file in merged if file.agent != JOBS}
        found += (self._defined(server) for name in names for server in self._alone(name))
        return [*found, *self._in_config(self.config.text)]

    def definitions_in(self, path: Path, text: str) -> list[Definition]:
        """Return the entries that a file would have with this text. Raises `UsageError`."""
        if path == self.config.path:
            return list(self._in_config(text))
        return self._defined_by(read_files([self.opened(path, text)], self.context))

    def _defined_by(self, drafts: Sequence[Draft]) -> list[Definition]:
        actors = (actor for draft in drafts for actor in draft.actors.values())
        found = [
            self._defined(w, actor.file)
            for actor in actors
            for w in (*actor.written_servers, *self.given_to(actor))
        ]
        return [*found, *map(self._defined, _in_unknown_forms(drafts))]

    def given_to(self, actor: ActorDraft) -> list[WrittenServer]:
        """Return the entries in the files that a job's flags name."""
        names = [self.context.relative(path) for path in actor.named_paths]
        names += filter(PathPatterns(names).match, self.files if names else ())
        return [server for name in dict.fromkeys(names) for server in self._alone(name)]

    def _alone(self, name: str) -> list[WrittenServer]:
        """Return a file's entries. One that a job is given is JSON, whatever its name says."""
        if name not in self._entries:
            drafts, path = [], self.context.path(name)
            with suppress(CheckerError):
                file = self.files.get(name)
                if file is None or file.agent == JOBS:
                    file = open_file(self.context, Source(path, text=self.text_of(name)))
                drafts = read_files([file], self.context)
            own = (w for draft in drafts for w in draft.main.written_servers)
            self._entries[name] = [*own, *_in_unknown_forms(drafts)]
        return self._entries[name]

    def text_of(self, name: str) -> str:
        """Return a file's text, or an empty one if it cannot be read."""
        with suppress(CheckerError):
            return (self.config.scanner.read(name) or b"").decode(errors="replace")
        return ""

    def _defined(self, server: WrittenServer, used_by: str = "") -> Definition:
        return Definition(
            self.identity(server.name, server.entry, server.guard),
            server.place,
            server.value,
            lambda path: server.settings.place((*server.at, *path)),
            used_by,
            not server.is_off,
        )

    def _in_config(self, text: str) -> Iterator[Definition]:
        config = self.config
        own = [server for server in config.servers.values() if server.has_own_entry]
        document = YamlDocument(text if own else "", place_of(config.path).file)
        for server in own:
            at = ("servers", server.name)
            value = dict(value_at(document.value, *at) or {}, examples=None)
            start = {key: value[key] for key in ("command", "args", "url") if key in value}
            if "args" in start:
                start["args"] = [str(word) for word in start["args"] or ()]
            yield Definition(
                self.identity(server.name, server.written | start),
                document.place(at),
                value,
                partial(_below, document, at),
                is_in_use=bool(start) or server.place.file == document.file,
            )


def _in_unknown_forms(drafts: Sequence[Draft]) -> list[WrittenServer]:
    files = {one.settings.file.name: one.settings for d in drafts for one in d.not_understood}
    return [server for settings in files.values() for server in servers_in_unknown_form(settings)]


def _below(document: YamlDocument, at: JsonPath, path: JsonPath) -> Place:
    return document.place((*at, *path))
