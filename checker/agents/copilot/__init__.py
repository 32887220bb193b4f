"""GitHub Copilot: its servers, custom agents and hooks, and its CLI's flags.

A server's `tools` list chooses what is shown. A tool then asks, unless it says that it is read-only
or a flag or a hook approves it. It also loads the hooks and the sub-agents of Claude Code.
"""

from collections.abc import Iterator, Sequence

from checker.access.hints import READ_ONLY
from checker.access.names import Naming
from checker.access.rules import Level, Rule
from checker.agents.common.adapter import Adapter
from checker.agents.common.draft import ActorDraft, Draft, every_tool
from checker.agents.common.home import of_project
from checker.agents.common.hooks import events_of
from checker.agents.common.jobs import Job
from checker.agents.common.plugins import read_code
from checker.agents.common.settings import Settings
from checker.agents.copilot.actors import NAMING, add_custom_agent, add_job
from checker.agents.copilot.servers import read_servers
from checker.core.shapes import each

HOOK_EVENTS = events_of("copilot")
# Here every MCP tool's name has a hyphen, so only a list of names without one is unrelated.
_CLAUDE_EVENTS = events_of("claude-code")._replace(
    exact=r"[\w|, ]+", approving=HOOK_EVENTS.approving
)
_UNRELATED = {"version": float, "companyAnnouncements": [str], **each("model theme banner", str)}
"""The keys beside `hooks` that have no bearing on MCP."""


class Copilot(Adapter):
    naming = NAMING

    def read(self, draft: Draft, files: Sequence[Settings], jobs: Sequence[Job]) -> None:
        main, hooks, with_servers, saved = draft.main, [], [], list[Rule]()
        markdown = [file for file in files if file.file.name.endswith(".md")]
        for file in (file for file in files if file not in markdown):
            if file.file.kind.startswith(".github/extensions"):
                read_code(main, file)
            elif file.file.kind.startswith((".github/hooks", ".github/copilot")):
                main.track_switch(file, ("disableAllHooks",), "unknown")
                main.account_for(file, _UNRELATED)
                hooks += HOOK_EVENTS.read(main, file, self.naming)
            elif file.file.kind.startswith(".claude/"):
                hooks += _claude_hooks(main, file)
            elif file.file.kind == ".copilot/permissions-config.json":
                saved += _saved_approvals(file)
            else:
                with_servers.append(file)
        default = [every_tool(Level.UNASKED, when=(READ_ONLY,)), every_tool(Level.ASKS)]
        hooks = [rule for hook in hooks for rule in (default[0], hook)]
        main.gates = [
            (main.rules("tools", read_servers(draft, with_servers)),),
            (main.rules("hooks", hooks), main.rules("default", [*saved, *default])),
        ]
        own = (file for file in markdown if file.file.agent == draft.agent.name or _may_add(file))
        custom_agents = [add_custom_agent(draft, file) for file in own]
        for job in jobs:
            add_job(draft, job, custom_agents)


def _saved_approvals(file: Settings) -> Iterator[Rule]:
    """Yield what a person has approved for good in this project. No tool's name means all."""
    for project in of_project(file, "locations"):
        for at in file.listed((*project, "tool_approvals")):
            if file.peek(*at, "kind") == "mcp" and (server := file.text((*at, "serverName"))):
                tool = file.text((*at, "toolName")) or "*"
                yield Rule(Level.UNASKED, server, tool, place=file.place(at))


def _claude_hooks(main: ActorDraft, file: Settings) -> list[Rule]:
    """A matcher must fit the whole name here, so one that starts with `mcp__` matches no tool."""
    rules = _CLAUDE_EVENTS.read(ActorDraft("", "main", ""), file, Naming("mcp__"))
    if rules := [rule for rule in rules if rule.tool == "*"]:
        _CLAUDE_EVENTS.read(main, file, NAMING)
    return rules


def _may_add(file: Settings) -> bool:
    """Return whether a sub-agent of Claude Code can do more here than the main agent."""
    return ".claude/agents/" in file.file.name and file.peek("mcp-servers") is not None


ADAPTER = Copilot()
