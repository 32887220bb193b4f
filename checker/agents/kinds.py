"""Which kind of agent file a path is, and which agents read that kind."""

import re

from checker.agents.table import AGENTS, OWNERS


def _expression(kind: str) -> str:
    return re.escape(kind).replace(r"\*\*/", "(?:.+/)?").replace(r"\*", "[^/]*")


# The last of the kinds that fit is the most general, such as `agents/**/*.md` or `mcp.json`.
_KINDS = sorted(OWNERS, key=lambda kind: (kind[0] != ".", kind[0] != "*"))
# Together, these two rule out most paths of a large repository quickly.
_ENDINGS = tuple(kind[1:] for kind in OWNERS if kind[0] == "*")
_ANY_OTHER = re.compile(f"/(?:{'|'.join(_expression(kind) for kind in OWNERS if kind[0] != '*')})$")


def kind_of(path: str) -> str:
    """Return the kind that fits this path, or an empty text."""
    path = f"/{path}"
    if not (path.endswith(_ENDINGS) or _ANY_OTHER.search(path)):
        return ""
    possible = (kind for kind in _KINDS if path.endswith(kind.rpartition("*")[2]))
    return next(kind for kind in possible if re.search(f"/{_expression(kind)}$", path))


def agents_of(kind: str) -> tuple[str, ...]:
    """Return the names of the agents that read that kind of file."""
    return tuple(
        agent.name
        for agent in AGENTS
        if agent is OWNERS.get(kind) or (agent.preset and kind in agent.preset.servers)
    )
