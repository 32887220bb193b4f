"""The table of agents, and the look-ups that are derived from it."""

import re

from checker.agents.claude_code import CLAUDE_CODE
from checker.agents.codex import CODEX
from checker.agents.common.agent import Agent
from checker.agents.common.plain import PlainFile
from checker.agents.copilot import COPILOT
from checker.agents.cursor import CURSOR
from checker.agents.gemini import GEMINI_CLI
from checker.agents.litellm import LITELLM
from checker.agents.opencode import OPENCODE
from checker.agents.vscode import VS_CODE
from checker.agents.workflows.actions import Workflow
from checker.agents.workflows.agentic import AgenticWorkflow
from checker.agents.zed import ZED
from checker.formats.source import Source

ANY_AGENT = "coding"
"""Stands for whichever agent is pointed at a plain `mcp.json`, and names its task."""
_WORKFLOWS = {
    **dict.fromkeys((".github/workflows/*.y*ml", "action.yml", "action.yaml"), Workflow),
    ".github/workflows/**/*.md": AgenticWorkflow,
}

AGENTS = (
    CLAUDE_CODE,
    CODEX,
    GEMINI_CLI,
    COPILOT,
    OPENCODE,
    LITELLM,
    VS_CODE,
    CURSOR,
    ZED,
    Agent("kiro", {".kiro/settings/mcp.json": PlainFile}),
    Agent("roo", {".roo/mcp.json": PlainFile}),
    Agent(ANY_AGENT, {"mcp.json": PlainFile}),
    Agent("workflows", {}, more_files=_WORKFLOWS),
)
"""`init` imports the agents' files in this order."""

PRESETS = {agent.name: agent.preset for agent in AGENTS if agent.preset}
"""The presets that `checker.yaml` may name."""

PROJECT_FILES = {name: reader for agent in AGENTS for name, reader in agent.files.items()}
"""The reader for each file that an agent keeps in a project."""

READERS = PROJECT_FILES | {
    kind: reader for agent in AGENTS for kind, reader in agent.more_files.items()
}
"""The reader for each kind of file. A kind is the name or the pattern that ends a file's path."""


def _expression(kind: str) -> str:
    return re.escape(kind).replace(r"\*\*/", "(?:.+/)?").replace(r"\*", "[^/]*")


# The last of the kinds that fit is the most general, such as `agents/**/*.md` or `mcp.json`.
_KINDS = {
    kind: re.compile(f"/{_expression(kind)}$")
    for kind in sorted(READERS, key=lambda kind: (kind[0] != ".", kind[0] != "*"))
}
# Together, these two rule out most paths of a large repository quickly.
_ENDINGS = tuple(kind[1:] for kind in READERS if kind[0] == "*")
_ANY_OTHER = re.compile(f"/(?:{'|'.join(_expression(one) for one in READERS if one[0] != '*')})$")


def kind_of(path: str) -> str:
    """Return the key of READERS that fits this path, or an empty text."""
    path = f"/{path}"
    if not (path.endswith(_ENDINGS) or _ANY_OTHER.search(path)):
        return ""
    return next(kind for kind, expression in _KINDS.items() if expression.search(path))


def agents_of(kind: str) -> tuple[str, ...]:
    """Return the names of the agents that read that kind of file."""
    return tuple(
        agent.name
        for agent in AGENTS
        if kind in (*agent.files, *agent.more_files)
        or (agent.preset and kind in agent.preset.servers)
    )


def agent_by_content(source: Source) -> Agent | None:
    """Return the agent that recognises this as its own file, whatever the file's name."""
    return next((one for one in AGENTS if one.any_name and one.any_name[0](source)), None)
