"""A smolagents agent that may look records up, and nothing else."""

import json
import os
import sys
from contextlib import ExitStack
from pathlib import Path

from mcp import StdioServerParameters
from smolagents import MCPClient, OpenAIModel, ToolCallingAgent

ALLOWED = {("records", "lookup_record")}

servers = json.loads(Path(os.environ["CHECKER_MCP_CONFIG"]).read_text())["mcpServers"]
with ExitStack() as stack:
    tools = [
        tool
        for name, entry in servers.items()
        for tool in stack.enter_context(
            MCPClient(StdioServerParameters(**entry), structured_output=False)
        )
        if (name, tool.name) in ALLOWED
    ]
    print(ToolCallingAgent(tools, OpenAIModel("gpt-4.1")).run(sys.argv[1]))
