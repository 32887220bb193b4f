"""Finds the tools of the server behind an agent's entry, and which of them are destructive."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from checker.access.hints import DESTRUCTIVE, facts_of
from checker.config.concealment import how_started
from checker.config.load import load
from checker.config.model import Config, Server
from checker.control.state.contents import tools_in
from checker.control.store.history import History
from checker.core.catalogue import Catalogue
from checker.core.digest import canonical
from checker.core.errors import CheckerError, Place
from checker.core.jsonvalue import JsonObject
from checker.store.catalogue_items import hides_hints
from checker.store.config_items import config_in

_PROGRAM = ("command", "args", "cwd", "url")


class Tools(NamedTuple):
    destructive: Mapping[str, bool]
    """For each tool, whether it says that it is destructive, now or on record."""
    are_all_known: bool


NOT_ON_RECORD = Tools({}, are_all_known=False)


class KnownTools:
    def __init__(
        self,
        config: Config,
        history: History,
        read_now: Mapping[str, Catalogue],
        history_of: Callable[[Config], History],
    ) -> None:
        """`history_of` is asked for another config of the repository, if that has a server."""
        self._config, self._history, self._read_now = config, history, read_now
        self._history_of = history_of

    def of_entry(self, name: str, place: Place, entry: JsonObject) -> Tools:
        """Return the tools of the server that an agent's file defines."""
        for known in self._with_other_configs():
            if servers := known._by_place.get((place.file, name)) or known._by_start.get(
                _start(entry)
            ):
                found = [known.of_server(server.name) for server in servers]
                marks = sorted(pair for tools in found for pair in tools.destructive.items())
                is_whole = all(tools.are_all_known for tools in found)
                is_same = known is not self or all(_is_same_program(s, entry) for s in servers)
                return Tools(dict(marks), is_whole and is_same)
        return NOT_ON_RECORD

    def of_server(self, name: str) -> Tools:
        """Return the tools of one of the config's servers."""
        return self._by_server.get(name, NOT_ON_RECORD)

    @cached_property
    def _by_server(self) -> dict[str, Tools]:
        recorded, found = tools_in(self._history.last_known), {}
        for name, server in self._config.servers.items():
            hints = [(tool, f) for tool, facts in recorded.get(name, {}).items() for f in facts]
            now = self._read_now[name].tools if name in self._read_now else ()
            hints += ((tool["name"], facts_of(tool)) for tool in now)
            marks = dict(sorted((tool, DESTRUCTIVE in facts) for tool, facts in hints))
            is_known = bool(marks) and not any(map(hides_hints, server.ignore))
            found[name] = Tools(
                marks | dict.fromkeys(self._destructive_at_base(server), True), is_known
            )
        return found

    def _destructive_at_base(self, server: Server) -> Iterator[str]:
        """Yield the base's destructive tools, of the server with this name or this start."""
        start = how_started(server.definition) if server.command or server.url else None
        for name, (started, tools) in self._at_base.items():
            if name == server.name or started == start:
                yield from tools

    @cached_property
    def _at_base(self) -> dict[str, tuple[str, list[str]]]:
        state = self._history.base_baseline.state
        servers = config_in(state).servers
        return {
            name: (how_started(servers[name].definition), destructive)
            for name, tools in tools_in(state).items()
            if (destructive := [t for t in tools if any(DESTRUCTIVE in f for f in tools[t])])
            and name in servers
        }

    @cached_property
    def _by_place(self) -> dict[tuple[str, str], list[Server]]:
        return self._config.servers_by_entry()

    @cached_property
    def _by_start(self) -> dict[str, list[Server]]:
        started = (s for s in self._config.servers.values() if s.command or s.url)
        return {_start(server.written): [server] for server in started}

    def _with_other_configs(self) -> Iterator["KnownTools"]:
        yield self
        yield from self._others

    @cached_property
    def _others(self) -> list["KnownTools"]:
        found = []
        for path in sorted({path for file in self._config.found for path in file.other_configs}):
            # A config that cannot be loaded has nothing on record. Its own check says why.
            with suppress(CheckerError):
                config = load(path)
                found.append(KnownTools(config, self._history_of(config), {}, self._history_of))
        return found


def _start(entry: JsonObject) -> str:
    return canonical({key: entry.get(key) for key in (*_PROGRAM, "env")})


def _is_same_program(server: Server, entry: JsonObject) -> bool:
    """Whether the config's own entry leaves the agent's program as it is, but for its version."""
    if not (server.has_own_entry and (server.command or server.url)):
        return True
    read, used = (
        {key: one[key] for key in _PROGRAM if key in one} for one in (server.written, entry)
    )
    return how_started(read) == how_started(used)
