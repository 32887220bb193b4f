"""One agent in one project, with its files merged as the agent merges them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

from checker.access.rules import Level, Rules
from checker.core.errors import Place
from checker.core.jsonvalue import JsonObject

MAIN = ""
"""The id of the main agent among the actors."""

ActorKind: TypeAlias = Literal["main", "sub-agent", "skill", "command", "job"]

Effect: TypeAlias = Literal["opens", "closes", "unknown", "none"]
"""What a setting does by being there. One that `opens` can be removed with no grant, and one that
`closes` can be added with none. Every change to an `unknown` one needs a grant."""


@dataclass(frozen=True)
class Setting:
    """A part of the residue: something that may bear on MCP, and that no rule expresses."""

    value: str | bool
    """Its digest, unless it is known to hold no secret."""
    effect: Effect = "unknown"
    server: str = ""
    """The server whose entry holds it. It may go when that server does."""
    place: Place | None = field(default=None, compare=False)


@dataclass(frozen=True)
class AgentServer:
    """A server as one agent has it."""

    in_config: str | None
    """The config's name for the server whose catalogue stands for it, if there is one."""
    definition: JsonObject | None = field(default=None, hash=False)
    """How the agent starts it, where that is not how the config's server is started."""
    guard_task: str | None = None
    """The task that `checker guard` enforces in front of it."""
    alias: str | None = None
    """Another name by which rules know it, such as that of a plugin's server."""
    is_borrowed: bool = False
    """Whether it comes from a file that belongs to another agent."""
    place: Place | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Actor:
    """The main agent, or something with permissions of its own: a sub-agent, a skill or a job."""

    kind: ActorKind
    name: str
    rules: Rules
    file: str = ""
    """The file that defines it. It is empty for the main agent and for a built-in one."""
    servers: Mapping[str, AgentServer] = field(default_factory=dict)
    """Its own servers. Every actor also has those of the main agent."""
    residue: Mapping[str, Setting] = field(default_factory=dict)
    started_by: Mapping[str, Level] = field(default_factory=dict)
    """How freely each of the others can start it. `*` stands for those that are not named."""
    place: Place | None = field(default=None, compare=False)

    def start_level(self, starter: str) -> Level:
        return self.started_by.get(starter, self.started_by.get("*", Level.REFUSED))


class AgentSetup(NamedTuple):
    agent: str
    """Its name in the table of agents."""
    title: str
    where: str
    """The project's folder, or a file that is read by itself. It is empty for the config's own."""
    actors: Mapping[str, Actor]
    """By id. One that has an id here may still be just like the main agent."""

    @property
    def id(self) -> str:
        return f"{self.agent}@{self.where}" if self.where else self.agent

    @property
    def main(self) -> Actor:
        return self.actors[MAIN]

    def servers_of(self, actor: Actor) -> Mapping[str, AgentServer]:
        return {**self.main.servers, **actor.servers} if actor.servers else self.main.servers

    def is_like_main(self, actor: Actor) -> bool:
        is_same = actor.rules.in_effect == self.main.rules.in_effect
        return is_same and not (actor.servers or actor.residue)

    def describe(self, actor: Actor) -> str:
        """Return a name for the start of a sentence, such as `<agent>'s skill tidy`."""
        agent = f"{self.title} ({self.where})" if self.where else self.title
        return agent if actor.kind == "main" else f"{agent}'s {actor.kind} {actor.name}"
