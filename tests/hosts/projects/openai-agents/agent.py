"""An OpenAI Agents SDK agent that may look records up, and give them one label.

Each call to `label_record` waits for approval, which it gets if the label is `reviewed`.
"""

import asyncio
import json
import os
import sys
from contextlib import AsyncExitStack
from pathlib import Path

from agents import Agent, RunConfig, Runner
from agents.mcp import MCPServerStdio

ALLOWED = {("records", "lookup_record"), ("records", "label_record")}
APPROVAL = {"label_record": "always"}
OPTIONS = {
    "max_turns": 100,
    "run_config": RunConfig(tool_not_found_behavior="return_error_to_model"),
}


def allowed(context, tool):
    return (context.server_name, tool.name) in ALLOWED


def is_within_rule(call):
    try:
        arguments = json.loads(call.arguments)
    except ValueError:
        return False
    return isinstance(arguments, dict) and arguments.get("label") == "reviewed"


async def main(prompt):
    config = json.loads(Path(os.environ["CHECKER_MCP_CONFIG"]).read_text())
    async with AsyncExitStack() as stack:
        servers = [
            await stack.enter_async_context(
                MCPServerStdio(entry, name=name, tool_filter=allowed, require_approval=APPROVAL)
            )
            for name, entry in config["mcpServers"].items()
        ]
        agent = Agent(name="triage", mcp_servers=servers)
        result = await Runner.run(agent, prompt, **OPTIONS)
        while result.interruptions:
            state = result.to_state()
            for call in result.interruptions:
                if is_within_rule(call):
                    state.approve(call)
                else:
                    state.reject(call)
            result = await Runner.run(agent, state, **OPTIONS)
        print(result.final_output)


asyncio.run(main(sys.argv[1]))
