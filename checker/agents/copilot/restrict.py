"""How to make Copilot CLI's settings allow less."""

import json
import shlex
from collections.abc import Sequence

from checker.agents.common.restrict import Goal, Restrictor, is_plain, showing_only
from checker.core.catalogue import ToolRef


class CopilotRestrictor(Restrictor):
    edits = showing_only("tools")[::-1]
    """No setting makes it ask about a read-only tool, so the others can only be hidden."""
    on_arguments = (
        "Copilot CLI has no setting that limits an MCP tool's arguments. Check them in a "
        "preToolUse hook."
    )

    def to_allow(self, control: ToolRef) -> str:
        args = json.dumps([f"--allow-tool={control.server}({control.tool})"])
        return (
            "Check that the server's `tools` list lets it through. Copilot CLI takes approvals "
            "from its command line, so give the host in checker.yaml the flags that your team "
            f"uses, such as:\nargs: {args}"
        )

    def to_allow_only(self, server: str, tools: Sequence[str]) -> str:
        effect = (
            "Copilot CLI then offers the model only these tools. "
            if tools
            else "The task allows no tool of this server, and an empty list hides them all from "
            "Copilot CLI. Put the tools that your team needs in the list. "
        )
        return (
            f"In .mcp.json or .github/mcp.json, give the server {server}:\n"
            f'"tools": {json.dumps(list(tools))}\n{effect}'
            "--allow-tool is not enough, because a tool marked read-only runs without it."
        )

    def beyond_edits(self, goal: Goal) -> str:
        flags = [
            f"--{verb}-tool={goal.server}({tool})"
            for verb, tools in (("allow", goal.allowed), ("deny", goal.refused))
            for tool in filter(is_plain, tools)
        ]
        if not flags:
            return ""
        return (
            "Copilot CLI takes approvals from its command line. Start it with these flags in "
            f"place of any wider ones, and put them in the host's `args`:\n{shlex.join(flags)}\n"
            "A new tool that is marked read-only still runs, unless the server has a `tools` list."
        )


RESTRICTOR = CopilotRestrictor()
