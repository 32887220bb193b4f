"""The level that each agent gives to the tools that the catalogues list today."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from checker.access.hints import Facts, is_hint, possible_facts
from checker.access.rules import Level, Match, Rule, Ruling
from checker.access.setup import Actor, AgentServer, AgentSetup
from checker.access.tasks import Task


class Route(NamedTuple):
    """A way in which an actor may come to call the tools of one of the config's servers."""

    name: str
    """The server's name in the actor's rules."""
    server: str
    """Its name in the config."""
    own: AgentServer | None
    """None if no file of the agent defines it. A person may still have it in their own settings."""


class Access(NamedTuple):
    level: Level
    ruling: Ruling


@dataclass(frozen=True)
class Project:
    """All that decides access at one time: the agents, the tasks and what the servers list."""

    setups: Mapping[str, AgentSetup]
    tasks: Mapping[str, Task]
    tools: Mapping[str, Mapping[str, Sequence[Facts]]]
    """By server and tool, the hints of each definition that has that name."""

    @cached_property
    def server_names(self) -> frozenset[str]:
        """The names by which any actor has a server."""
        actors = (actor for setup in self.setups.values() for actor in setup.actors.values())
        return frozenset(name for actor in actors for name in actor.servers)

    def routes(self, setup: AgentSetup, actor: Actor) -> Iterator[Route]:
        own = setup.servers_of(actor)
        yield from (Route(name, s.in_config, s) for name, s in own.items() if s.in_config)
        for name, servers in self._known_as.items():
            if name not in own:
                yield from (Route(name, server, None) for server in servers)

    def access(self, actor: Actor, route: Route, tool: str) -> Access | None:
        """Return a tool's level, or None if the agent lacks its server and has no rule on it."""
        about = self.about(actor, route, tool)
        definitions = self.tools.get(route.server, {}).get(tool) or [frozenset()]
        found = max((access_with(about, facts) for facts in definitions), key=lambda a: a.level)
        is_unruled = found.ruling.cause.rule.origin == "default"
        return None if route.own is None and is_unruled else found

    def about(self, actor: Actor, route: Route, tool: str) -> Ruling:
        """Return the rules that fit a tool, and any refusal by a guard in front of its server."""
        about = actor.rules.about(route.name, tool)
        if route.own and (task := self.tasks.get(route.own.guard_task or "")):
            guard = Rule(Level.REFUSED, route.name, tool, place=route.own.place)
            if not task.permission(route.server, tool):
                return Ruling([[Match("guard", guard)], *about.gates])
        return about

    def highest_level(self, server: str, tool: str) -> Level:
        """Return the most that any actor may do with one of the config's tools."""
        found = (self.access(actor, route, tool) for actor, route in self.routes_to(server))
        return max((access.level for access in found if access), default=Level.REFUSED)

    def routes_to(self, server: str) -> list[tuple[Actor, Route]]:
        return self._routes_by_server.get(server, [])

    @cached_property
    def _routes_by_server(self) -> dict[str, list[tuple[Actor, Route]]]:
        found: dict[str, list[tuple[Actor, Route]]] = {}
        for setup in self.setups.values():
            for actor in setup.actors.values():
                for route in self.routes(setup, actor):
                    found.setdefault(route.server, []).append((actor, route))
        return found

    @cached_property
    def _known_as(self) -> dict[str, dict[str, None]]:
        """Map each name that a rule could use to the config's servers that it can mean."""
        names: dict[str, dict[str, None]] = {}
        actors = (actor for setup in self.setups.values() for actor in setup.actors.values())
        for name, server in (pair for actor in actors for pair in actor.servers.items()):
            for known in filter(None, (name, server.alias)) if server.in_config else ():
                names.setdefault(known, {})[server.in_config or ""] = None
        defined = {server for servers in names.values() for server in servers}
        for server_name in self.tools:
            if server_name not in defined:
                names.setdefault(server_name, {})[server_name] = None
        return names


def highest_access(about: Ruling) -> Access:
    """Return the level of a tool whose hints are not known. It is unknown if they could lift it."""
    plain = access_with(about, frozenset())
    hints = frozenset(filter(is_hint, about.conditions))
    highest = max(
        (access_with(about, facts) for facts in possible_facts(hints)), key=lambda a: a.level
    )
    return (
        plain
        if highest.level == plain.level
        else Access(min(highest.level, Level.UNKNOWN), highest.ruling)
    )


def access_with(about: Ruling, facts: Facts) -> Access:
    """Return the level of a tool with these hints.

    A rule whose condition only shows at run time may approve a call, but is not relied on.
    """
    ruling = about.under(facts)
    for name in sorted(about.conditions):
        if not is_hint(name):
            rules = (rule for gate in about.gates for _, rule in gate if name in rule.when)
            possible = about.under(facts.union(c for r in rules for c in r.when if not is_hint(c)))
            if possible.level > ruling.level:
                return Access(min(possible.level, Level.UNKNOWN), possible)
    return Access(ruling.level, ruling)
