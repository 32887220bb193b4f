"""Holds what each actor may call to `never_unasked`.

A tool is judged at the highest level that any hints could give it, since its server may change
them. Where the tools are not all on record, any name that the rules let through is judged too.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from checker.access.names import examples
from checker.access.reach import Access, Project, Route, access_with, highest_access
from checker.access.rules import Level, Origin, RuleList, Rules
from checker.access.setup import MAIN, Actor, AgentServer, AgentSetup
from checker.agents.common.draft import ActorDraft, Draft, every_tool
from checker.agents.common.servers.declared import Declared
from checker.control.policy.identity import Identity
from checker.control.policy.inventory import Inventory
from checker.control.policy.known_tools import NOT_ON_RECORD, KnownTools, Tools
from checker.control.policy.model import NeverUnasked
from checker.control.policy.unread import unread_places
from checker.core.errors import Place
from checker.core.text import is_pattern

UNREAD = "approvals that cannot be read"
UNNAMED = "a server that the job adds"


class Reached(NamedTuple):
    """A server that an actor may call."""

    route: Route
    identity: Identity
    tools: Tools

    @property
    def place(self) -> Place | None:
        return self.route.own.place if self.route.own else None


class ToolBreach(NamedTuple):
    rule: NeverUnasked
    setup: AgentSetup
    actor_id: str
    server: Reached
    tool: str
    is_pattern: bool
    """Whether `tool` is the policy's pattern, and stands for tools that are not on record."""
    access: Access
    is_certain: bool = True
    """False for a tool that is approved by name, and whose hints are not on record."""

    @property
    def origin(self) -> Origin:
        return self.access.ruling.cause.rule.origin

    @property
    def is_of_every_tool(self) -> bool:
        return self.is_pattern and self.tool == "*"

    @property
    def actor(self) -> Actor:
        return self.setup.actors[self.actor_id]

    @property
    def place(self) -> Place | None:
        """The line that lets it run. If the agent's default does, that of the server."""
        return self.access.ruling.cause.rule.place or self.server.place or self.actor.place


@dataclass(frozen=True)
class Unasked:
    inventory: Inventory
    known: KnownTools
    rules: Sequence[NeverUnasked]

    def in_draft(self, draft: Draft, only_server: str | None = None) -> Iterator[ToolBreach]:
        """Yield one agent's breaches, except where another actor only repeats the main one's."""
        setup = _setup_of(draft)
        from_above = {declared.place for declared in self._from_above(draft).values()}
        judged: dict[tuple[Route, Identity], Rules] = {}
        for name, actor in setup.actors.items():
            for server in self._reached(draft, draft.actors[name], only_server):
                rules, key = actor.rules.of_server(server.route.name), server[:2]
                if key not in judged or judged[key].in_effect != rules.in_effect:
                    found = self._of_server(setup, name, server)
                    # What an agent does by default is judged in the project that has the server.
                    is_from_above = server.place in from_above
                    yield from (b for b in found if not (is_from_above and b.origin == "default"))
                if name == MAIN:
                    judged[key] = rules

    def in_own_hosts(self) -> Iterator[ToolBreach]:
        """Yield the breaches of hosts that are no preset. Their tasks say what they run."""
        config = self.inventory.config
        for host in (host for host in config.hosts.values() if not host.preset):
            for task in (config.tasks[name] for name in host.tasks):
                actor = Actor("main", "", task.access, place=task.place)
                setup = AgentSetup("", f"The host {host.name}", "", {MAIN: actor})
                for name, server in config.servers.items():
                    identity = self.inventory.identity(name, server.written)
                    reached = Reached(Route(name, name, None), identity, self.known.of_server(name))
                    found = self._of_server(setup, MAIN, reached)
                    # A rule from an agent's file is judged in that file.
                    yield from (b for b in found if b.origin != "file")

    def _of_server(self, setup: AgentSetup, actor_id: str, server: Reached) -> Iterator[ToolBreach]:
        actor, (listed, are_all_known) = setup.actors[actor_id], server.tools
        for rule in (rule for rule in self.rules if rule.is_about(server.identity)):
            tools = [tool for tool in listed if listed[tool] or not rule.only_destructive]
            for tool in filter(rule.names, tools):
                access = highest_access(self._guards.about(actor, server.route, tool))
                if access.level >= Level.UNKNOWN:
                    yield ToolBreach(rule, setup, actor_id, server, tool, False, access)
            if rule.only_destructive and are_all_known:
                continue
            for tool, is_named in _other_names(
                actor.rules.of_server(server.route.name), server, rule
            ):
                about = self._guards.about(actor, server.route, tool)
                access = access_with(about, frozenset()) if are_all_known else highest_access(about)
                if access.level >= Level.UNKNOWN:
                    is_certain = (
                        not (rule.only_destructive and is_named) or access.ruling.is_by_hint
                    )
                    shown = tool if is_named else rule.tool
                    yield ToolBreach(
                        rule, setup, actor_id, server, shown, not is_named, access, is_certain
                    )

    def _reached(self, draft: Draft, actor: ActorDraft, only: str | None) -> Iterator[Reached]:
        """Yield the actor's own servers, its agent's in the projects above, and those it names."""
        servers = {**self._from_above(draft), **draft.main.servers, **actor.servers}
        given = self.inventory.given_to(actor)
        written = [*draft.main.written_servers, *actor.written_servers, *given]
        names = set[str]()
        for name, declared in [
            *servers.items(),
            *((w.name, w.declared) for w in given if w.declared),
        ]:
            for known_as in filter(None, (name, declared.alias)):
                if only in (None, known_as):
                    names.add(known_as)
                    yield self._declared(known_as, name, declared)
        unchecked = (one for one in written if not (one.declared or one.is_off))
        for server in (one for one in unchecked if only in (None, one.name)):
            names.add(name := server.name)
            route = Route(name, name, AgentServer(None, place=server.place))
            identity = self.inventory.identity(name, server.entry, server.guard)
            yield Reached(route, identity, self.known.of_entry(name, server.place, server.entry))
        if only is None and actor.kind == "job" and actor.file in self._adding_servers:
            yield Reached(Route(UNNAMED, UNNAMED, None), Identity("", {}), NOT_ON_RECORD)
        if only not in names:
            for name in _approved_servers(draft.rules_of(actor), names, self._by_name):
                if only in (None, name):
                    yield from self._defined_elsewhere(name)

    def _declared(self, known_as: str, name: str, declared: Declared) -> Reached:
        identity = self.inventory.identity(name, declared.entry, declared.guard)
        guard = declared.guard if identity.has_real_guard else None
        own = AgentServer(None, guard_task=guard.task if guard else None, place=declared.place)
        return Reached(
            Route(known_as, guard.server if guard else name, own),
            identity,
            self.known.of_entry(name, declared.place, declared.entry),
        )

    def _defined_elsewhere(self, name: str) -> Iterator[Reached]:
        """A person may have the server of that name in their own settings, without any guard."""
        for own_name, declared in self._by_name.get(name, ()):
            yield self._declared(name, own_name, declared)._replace(route=Route(name, name, None))
        if name not in self._by_name:
            server = self.inventory.config.servers.get(name)
            identity = self.inventory.identity(name, server.written if server else {})
            yield Reached(Route(name, name, None), identity, self.known.of_server(name))

    def _from_above(self, draft: Draft) -> dict[str, Declared]:
        if not (draft.where and draft.files):
            return {}
        project = draft.files[0].file.project
        folders = (*project.parents[::-1], project)
        found = (self._by_project.get((draft.agent.name, str(folder)), {}) for folder in folders)
        above = {name: declared for servers in found for name, declared in servers.items()}
        return {name: above[name] for name in above if name not in draft.main.servers}

    @cached_property
    def _by_project(self) -> dict[tuple[str, str], dict[str, Declared]]:
        drafts = (d for d in self.inventory.drafts if d.files and not d.files[0].file.is_apart)
        return {(d.agent.name, str(d.files[0].file.project)): d.main.servers for d in drafts}

    @cached_property
    def _by_name(self) -> dict[str, list[tuple[str, Declared]]]:
        """The different servers that go by each name, anywhere in the repository."""
        found: dict[str, list[tuple[str, Declared]]] = {}
        for name, declared in (
            pair for d in self.inventory.drafts for pair in d.main.servers.items()
        ):
            for known_as in filter(None, (name, declared.alias)):
                same_name = found.setdefault(known_as, [])
                if all(declared.entry != other.entry for _, other in same_name):
                    same_name.append((name, declared))
        return found

    @cached_property
    def _adding_servers(self) -> set[str]:
        """The files of the jobs that may have servers which cannot be read."""
        places = (one.place for one in unread_places(self.inventory) if one.may_define_servers)
        return {self.inventory.context.relative(Path(place.file)) for place in places}

    @cached_property
    def _guards(self) -> Project:
        return Project({}, self.inventory.config.tasks, {})


def _setup_of(draft: Draft) -> AgentSetup:
    """Return the agent's setup, in which approvals that cannot be read may approve any tool."""
    setup = draft.finish(lambda _, declared: AgentServer(None))
    actors = dict(setup.actors)
    for name, actor in actors.items():
        if draft.actors[name].has_unread_approvals:
            *gates, approvals = actor.rules.gates
            unread = RuleList(UNREAD, (every_tool(Level.UNKNOWN, "mode", actor.place),))
            rules = replace(actor.rules, gates=(*gates, (unread, *approvals)))
            actors[name] = replace(actor, rules=rules)
    return setup._replace(actors=actors)


def _approved_servers(rules: Rules, own: Collection[str], known: Collection[str]) -> list[str]:
    """Return the servers that an approving rule names, other than those of `own`."""
    starts, names = tuple(map(rules.naming.start, own)), list[str]()
    for rule in (rule for rule in rules if rule.origin == "rule" and rule.allows):
        if rule.match != "full-name":
            names += [rule.server] * (rule.task_use != "pass")
        elif not rule.tool.startswith(starts):
            names += (server for server, _ in rules.naming.split(rule.tool, known))
    return [n for n in dict.fromkeys(names) if n and n not in own and not is_pattern(n)]


def _other_names(rules: Rules, server: Reached, rule: NeverUnasked) -> Iterator[tuple[str, bool]]:
    """Yield a name for each kind of tool that is not on record, and whether a rule names it."""
    own = {text for one in rules for text in one.tools_of(server.route.name, rules.naming)}
    patterns = {text for text in (*own, rule.tool, "?*") if is_pattern(text)}
    named = {*own, rule.tool} - patterns
    listed = server.tools.destructive
    spelled = {rules.naming.full_name("", tool) for tool in listed}
    for name in (*sorted(named), *examples(frozenset(patterns), named)):
        if name and rule.names(name) and rules.naming.full_name("", name) not in spelled:
            yield name, name in named
