"""Reads `~/.claude.json`, and settles whose skill or sub-agent counts where two share a name.

That file has a person's servers for all projects at its top. Under `projects`, it has their
servers for one project, which win over those of `.mcp.json`, and what they chose there.
"""

from collections.abc import Iterable, Sequence

from checker.access.rules import Level, Rule
from checker.agents.claude_code.actors import Added
from checker.agents.claude_code.permissions import Permissions
from checker.agents.common.draft import Draft
from checker.agents.common.home import is_from_home, of_project
from checker.agents.common.settings import Settings
from checker.core.jsonvalue import JsonPath


def servers_at(state: Settings, at: JsonPath) -> Settings:
    """Return the servers of one part of the file, as a file of their own."""
    return state.part({"mcpServers": state.peek(*at, "mcpServers")}, at)


def read_choices(state: Settings) -> Permissions:
    """Return the tools that the person approved, and the servers they switched off, here."""
    own = Permissions()
    lists = {"disabledMcpServers": own.refusals, "disabledMcpjsonServers": own.switched_off}
    for project in of_project(state, "projects"):
        own.add(state, Level.UNASKED, state.texts((*project, "allowedTools")))
        for key, rules in lists.items():
            names = ((at, name) for at, name in state.texts((*project, key)) if name)
            rules += (Rule(Level.REFUSED, name, "*", place=state.place(at)) for at, name in names)
    return own


def keep_own_servers_on(states: Sequence[Settings], layers: Iterable[Permissions]) -> None:
    """Drop the refusals that only concern `.mcp.json`, where a person has that server too."""
    parts = ((state, at) for state in states for at in ((), *of_project(state, "projects")))
    own = {name for state, at in parts for name in state.keys((*at, "mcpServers"))}
    for layer in layers:
        layer.switched_off = [rule for rule in layer.switched_off if rule.server not in own]


def without_shadowed(draft: Draft, added: Sequence[Added]) -> list[Added]:
    """Drop the actors that lose their name: a project's skill or command, a person's sub-agent."""

    def wins(one: Added) -> bool:
        is_own = one.front_matter is not None and is_from_home(one.front_matter.file)
        return is_own != (one.actor.kind == "sub-agent")

    taken = {(one.actor.kind, one.actor.name) for one in added if wins(one)}
    kept = []
    for one in added:
        is_of_a_plugin = one.front_matter and ".claude/" not in one.front_matter.file.name
        if wins(one) or is_of_a_plugin or (one.actor.kind, one.actor.name) not in taken:
            kept.append(one)
        else:
            del draft.actors[one.actor.id]
    return kept
