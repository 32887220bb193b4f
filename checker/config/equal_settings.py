"""Tells which projects have equal settings for an agent, so that they can share a host."""

from dataclasses import replace

from checker.access.setup import AgentServer
from checker.agents.reading import defaults_of
from checker.config.model import Config
from checker.core.digest import digest
from checker.core.jsonvalue import map_text
from checker.store.access_items import agent_items
from checker.system.paths import relative_path


def settings_digest(config: Config, agent: str, project: str) -> str:
    """Return a digest of all that change control keeps of the agent there, but for the folder.

    That includes its sub-agents, its hooks' scripts and how it starts each server.
    """
    setup = config.agents.get(agent if project == "." else f"{agent}@{project}")
    if setup is None:
        return ""

    def as_started(server: AgentServer) -> AgentServer:
        """Each project's server has a name of its own in the config, so the name cannot count."""
        if (own := config.servers.get(server.in_config or "")) is None:
            return server
        cwd = own.command and relative_path(own.cwd, config.folder / project)
        return replace(server, in_config=digest(own.written | {"cwd": cwd}))

    actors = {
        name: replace(actor, servers={n: as_started(s) for n, s in actor.servers.items()})
        for name, actor in setup.actors.items()
    }
    items = agent_items(setup._replace(actors=actors), defaults_of(setup.id))
    parts = [[key.kind, key.part, key.name, placed.item.value] for key, placed in items.items()]
    moved = map_text(parts, lambda text: text.replace(f"{project}/", "")) if setup.where else parts
    return digest(sorted(map(digest, moved)))
