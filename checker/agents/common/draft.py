"""One agent's setup in one project, while its adapter fills it in."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from checker.access.names import Naming
from checker.access.rules import ANY_SERVER, Gate, Level, Origin, Rule, RuleList, Rules, TaskUse
from checker.access.setup import MAIN, Actor, ActorKind, AgentServer, AgentSetup, Effect, Setting
from checker.agents.common.agent import Agent
from checker.agents.common.commands import Command
from checker.agents.common.servers.declared import Declared
from checker.agents.common.servers.written import WrittenServer
from checker.agents.common.settings import Settings, key_for
from checker.core.digest import digest
from checker.core.errors import Place
from checker.core.jsonvalue import Json, JsonPath
from checker.core.shapes import Shapes

if TYPE_CHECKING:
    from checker.agents.common.jobs import Job


def every_tool(
    level: Level,
    origin: Origin = "default",
    place: Place | None = None,
    server: str = ANY_SERVER,
    when: tuple[str, ...] = (),
) -> Rule:
    return Rule(level, server, "*", when=when, origin=origin, place=place)


def only_these(rules: Iterable[Rule], place: Place, server: str = ANY_SERVER) -> list[Rule]:
    """Return a filter: the rules, which let tools through, and then a refusal of the rest."""
    return [*rules, Rule(Level.REFUSED, server, "*", place=place, task_use="close")]


def named_tool(
    level: Level, server: str, tool: str, place: Place, task_use: TaskUse | None = None
) -> Rule:
    return Rule(level, server, tool, match="exact", place=place, task_use=task_use)


class NotUnderstood(NamedTuple):
    settings: Settings
    at: JsonPath


@dataclass(eq=False)
class ActorDraft:
    id: str
    kind: ActorKind
    name: str
    file: str = ""
    place: Place | None = None
    gates: Sequence[Gate] = ()
    servers: dict[str, Declared] = field(default_factory=dict)
    written_servers: list[WrittenServer] = field(default_factory=list)
    """Every entry in its files, with those that are off, replaced or of an unknown kind."""
    plugins: list[Place] = field(default_factory=list)
    """Where it loads plugins, whose servers are not written in its files."""
    has_unread_approvals: bool = False
    """Whether a job takes flags from a variable, or is given settings as it runs."""
    residue: dict[str, Setting] = field(default_factory=dict)
    started_by: dict[str, Level] = field(default_factory=dict)
    commands: list[Command] = field(default_factory=list)
    """The hooks and other settings that may name a file of the repository."""
    named_paths: list[Path] = field(default_factory=list)
    """The folders and patterns of other files that it loads."""
    env_files: dict[Path, Collection[str] | None] = field(default_factory=dict)
    """The `.env` files that it loads, each with words that it must contain to count, or None."""
    own_rules: list[Rule] = field(default_factory=list)
    _accounts: list[tuple[Settings, Shapes]] = field(default_factory=list)

    def rules(self, name: str, rules: Iterable[Rule], like: RuleList | None = None) -> RuleList:
        """Make one of its lists. If the list `like` says the same, that one is shared instead."""
        made = RuleList(f"{self.id}: {name}" if self.id else name, tuple(rules))
        if like is not None and made == like:
            return like
        self.own_rules += made.rules
        return made

    def track(
        self,
        settings: Settings,
        at: JsonPath,
        effect: Effect = "unknown",
        name: str = "",
        value: Json = None,
        server: str = "",
    ) -> None:
        """Put a value into the residue by its digest. By default it is the one taken from `at`."""
        value = settings.take(at) if value is None else value
        if value is None:
            return
        name = name or key_for(at)
        name = name if settings.file.name == self.file else f"{settings.file.name}: {name}"
        if earlier := self.residue.get(name):
            value = sorted([earlier.value, digest(value)], key=str)
        stored = value if isinstance(value, bool) else digest(value)
        self.residue[name] = Setting(stored, effect, server, settings.place(at))

    def track_switch(self, settings: Settings, at: JsonPath, effect: Effect, *on: Json) -> None:
        """Track a setting that has this effect when it is true, or one of `on`."""
        if settings.peek(*at) is False:
            settings.take(at)
        elif any(
            settings.peek(*at) is value or settings.peek(*at) == str(value) for value in (True, *on)
        ):
            settings.take(at)
            self.track(settings, at, effect, value=True)

    def track_each(
        self, settings: Settings, at: JsonPath, effect: Effect, server: str = ""
    ) -> None:
        """Track each member of a list by itself, so that the list can shrink or grow."""
        if isinstance(settings.peek(*at), list):
            for number, member in enumerate(settings.take(at)):
                name = f"{key_for(at)} has {member if isinstance(member, str) else digest(member)}"
                self.track(settings, (*at, number), effect, name, True, server)

    def account_for(self, settings: Settings, unrelated: Shapes) -> None:
        """Once every adapter has read it, put the rest of a file into the residue."""
        self._accounts.append((settings, unrelated))

    def runs(self, settings: Settings, at: JsonPath, value: Json = None) -> None:
        """Note a setting that may name a script or another file, so that its content counts."""
        if value := settings.peek(*at) if value is None else value:
            folders = (settings.file.project, settings.file.source.path.parent)
            self.commands.append(Command(value, folders, settings.place(at)))

    def settle(self) -> None:
        while self._accounts:
            settings, unrelated = self._accounts.pop(0)
            for at, value, has_wrong_type in settings.leftover(unrelated):
                server = next((step for step in at[:3] if step in self.servers), "")
                name = key_for(at) + " (wrong type)" * has_wrong_type
                self.track(settings, at, name=name, value=[value], server=str(server))


@dataclass(eq=False)
class Draft:
    agent: Agent
    naming: Naming
    where: str = ""
    is_in_use: bool = True
    """False for an agent that is only here because another's file has keys that it would read."""
    find: Callable[[Path], Sequence[Settings]] = lambda pattern: ()
    """Opens the repository's files that a path or a pattern names."""
    actors: dict[str, ActorDraft] = field(
        default_factory=lambda: {MAIN: ActorDraft(MAIN, "main", "")}
    )
    files: list[Settings] = field(default_factory=list)
    """All that it was read from, with the files of its jobs."""
    jobs: list["Job"] = field(default_factory=list)
    """The runs of other agents that its files start."""
    imports: list[Path] = field(default_factory=list)
    """Each path at which a file that its files import may be. Most will not exist."""
    not_understood: list[NotUnderstood] = field(default_factory=list)

    @property
    def main(self) -> ActorDraft:
        return self.actors[MAIN]

    def add_actor(
        self, kind: ActorKind, name: str, settings: Settings | None = None, at: JsonPath = ()
    ) -> ActorDraft:
        """Add an actor that starts out like the main agent. A built-in one has no `settings`."""
        file, actor_id = settings.file.name if settings else "", f"{kind} {name}"
        if actor_id in self.actors:
            actor_id += f" in {file}"
        place = settings.place(at) if settings else None
        self.actors[actor_id] = ActorDraft(actor_id, kind, name, file, place, self.main.gates)
        return self.actors[actor_id]

    def rules_of(self, actor: ActorDraft) -> Rules:
        return Rules(tuple(actor.gates), self.naming)

    def finish(self, resolve: Callable[[str, Declared], AgentServer]) -> AgentSetup:
        """`resolve` says which of the config's servers stands for one of the agent's."""
        actors = {
            actor.id: Actor(
                actor.kind,
                actor.name,
                self.rules_of(actor),
                actor.file,
                {name: resolve(name, declared) for name, declared in actor.servers.items()},
                actor.residue,
                actor.started_by,
                actor.place,
            )
            for actor in self.actors.values()
        }
        return AgentSetup(self.agent.name, self.agent.title, self.where, actors)
