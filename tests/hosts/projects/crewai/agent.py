"""A CrewAI agent that may look records up, and nothing else."""

import json
import os
import sys
from pathlib import Path

from crewai import Agent
from crewai.mcp import MCPServerStdio

ALLOWED = {"records": ["lookup_record"]}


def only(names):
    return lambda tool: tool["name"] in names


servers = json.loads(Path(os.environ["CHECKER_MCP_CONFIG"]).read_text())["mcpServers"]
agent = Agent(
    role="Clerk",
    goal="Answer questions about records.",
    backstory="You keep the records.",
    llm="openai/gpt-4.1",
    mcps=[
        MCPServerStdio(**entry, tool_filter=only(ALLOWED.get(name, [])))
        for name, entry in servers.items()
    ],
)
print(agent.kickoff(sys.argv[1]))
