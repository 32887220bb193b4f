"""Finds the tools of the server behind an agent's entry, and which of them are destructive."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from checker.access.hints import DESTRUCTIVE, facts_of
from checker.config.load import load
from checker.config.model import Config
from checker.control.state.contents import tools_in
from checker.control.store.history import History
from checker.core.catalogue import Catalogue
from checker.core.digest import canonical
from checker.core.errors import CheckerError, Place
from checker.core.items import CATALOGUE_KINDS
from checker.core.jsonvalue import JsonObject
from checker.store.catalogue_items import hides_hints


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
            servers = known._by_place.get((place.file, name)) or known._by_start.get(_start(entry))
            if servers:
                found = [known.of_server(server) for server in servers]
                marks = sorted(pair for tools in found for pair in tools.destructive.items())
                return Tools(dict(marks), all(tools.are_all_known for tools in found))
        return NOT_ON_RECORD

    def of_server(self, name: str) -> Tools:
        """Return the tools of one of the config's servers."""
        return self._by_server.get(name, NOT_ON_RECORD)

    @cached_property
    def _by_server(self) -> dict[str, Tools]:
        """The base counts too, so that a new record cannot take a hint back."""
        last, at_base = self._history.last_known, tools_in(self._history.base_baseline.state)
        recorded, found = tools_in(last), {}
        has_catalogue = {key.server for key in last if key.kind in CATALOGUE_KINDS}
        for name, server in self._config.servers.items():
            hints = {tool: [*facts] for tool, facts in recorded.get(name, {}).items()}
            for tool in self._read_now[name].tools if name in self._read_now else ():
                hints.setdefault(tool["name"], []).append(facts_of(tool))
            marks = {
                tool: any(DESTRUCTIVE in f for f in (*facts, *at_base.get(name, {}).get(tool, ())))
                for tool, facts in hints.items()
            }
            is_known = name in has_catalogue or name in self._read_now
            found[name] = Tools(marks, is_known and not any(map(hides_hints, server.ignore)))
        return found

    @cached_property
    def _by_place(self) -> dict[tuple[str, str], set[str]]:
        found: dict[tuple[str, str], set[str]] = {}
        actors = (a for setup in self._config.agents.values() for a in setup.actors.values())
        for name, server in (pair for actor in actors for pair in actor.servers.items()):
            if server.place and server.in_config:
                found.setdefault((server.place.file, name), set()).add(server.in_config)
        return found

    @cached_property
    def _by_start(self) -> dict[str, set[str]]:
        started = (s for s in self._config.servers.values() if s.command or s.url)
        return {_start(server.written): {server.name} for server in started}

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
    return canonical({key: entry.get(key) for key in ("command", "args", "env", "cwd", "url")})
