"""A Claude Agent SDK agent that may look records up, and nothing else."""

import asyncio
import os
import sys

from claude_agent_sdk import ClaudeAgentOptions, ResultMessage, query

ALLOWED = ["mcp__records__lookup_record"]


async def main(prompt):
    options = ClaudeAgentOptions(
        mcp_servers=os.environ.get("MCP_CONFIG", "mcp.json"),
        strict_mcp_config=True,
        setting_sources=[],  # No settings file can allow more.
        tools=[],  # None of the built-in tools, such as the shell.
        allowed_tools=ALLOWED,
        permission_mode="dontAsk",
    )
    async for message in query(prompt=prompt, options=options):
        if isinstance(message, ResultMessage):
            print(message.result)


asyncio.run(main(sys.argv[1]))
