"""A Microsoft Agent Framework agent that may look records up, and nothing else."""

import asyncio
import json
import os
import sys
from contextlib import AsyncExitStack
from pathlib import Path

from agent_framework import Agent, MCPStdioTool
from agent_framework.openai import OpenAIChatClient

ALLOWED = {"records": ["lookup_record"]}
# By default it stops calling tools after three errors in a row, and a refusal is one.
LIMITS = {"max_iterations": 100, "max_consecutive_errors_per_request": 100}


async def main(prompt):
    config = json.loads(Path(os.environ["CHECKER_MCP_CONFIG"]).read_text())
    async with AsyncExitStack() as stack:
        servers = []
        for name, entry in config["mcpServers"].items():
            server = MCPStdioTool(name, **entry, allowed_tools=ALLOWED.get(name, []))
            await stack.enter_async_context(server)
            servers.append(server)
        client = OpenAIChatClient(model="gpt-4.1", function_invocation_configuration=LIMITS)
        print(await Agent(client=client, name="triage", tools=servers).run(prompt))


asyncio.run(main(sys.argv[1]))
