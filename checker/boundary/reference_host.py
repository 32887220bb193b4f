"""The reference host, a small agent that enforces a task's rules exactly as they are written.

It gets the environment variables of any command host. It shows the model every tool, and asks
`checker.access` about each call that the model proposes. Its one argument is a JSON file of the
task's rules.
"""

import json
import math
import os
import sys
from contextlib import ExitStack
from pathlib import Path

import httpx2

from checker.access.decision import decide
from checker.access.rules import Level, Rule
from checker.access.tasks import Task
from checker.core.catalogue import TOOLS, ToolRef
from checker.core.jsonvalue import JsonObject
from checker.protocol.faults import RpcError
from checker.protocol.http.channel import HttpChannel
from checker.protocol.lists import Lister
from checker.protocol.opening import LAST_LEGACY, open_preferred
from checker.protocol.session import Channel, Session


class McpClient:
    """A session with one MCP server."""

    def __init__(self, channel: Channel) -> None:
        self._session = Session(channel, math.inf, math.inf, "checker-reference")
        opening = open_preferred(self._session, LAST_LEGACY)
        self.instructions = opening.result.get("instructions")
        self._lister = Lister(self._session, opening, ())
        self._tools: list[JsonObject] | None = None

    def call(self, tool: str, arguments: JsonObject) -> JsonObject:
        """Return the result of the call, or its error."""
        try:
            return self._session.call("tools/call", {"name": tool, "arguments": arguments})
        except RpcError as error:
            return error.error

    def tools(self) -> list[JsonObject]:
        """Return the server's tools. They are listed again only after a change notice."""
        if self._tools is None or "notifications/tools/list_changed" in self._session.notified:
            self._session.notified.clear()
            try:
                self._tools = self._lister.entries(TOOLS)
            except RpcError:
                self._tools = []
        return self._tools


def call_if_allowed(task: Task, server: McpClient, tool: ToolRef, text: str) -> str:
    """Decide on a call, log the decision, and return the text that the model gets back."""
    try:
        arguments = json.loads(text)
    except ValueError:
        arguments = None
    if not isinstance(arguments, dict):
        return "The arguments are not a JSON object."
    decision = decide(task, tool, arguments)
    entry = {
        "server": tool.server,
        "tool": tool.tool,
        "decision": "allow" if decision.permitted else "deny",
        "reason": decision.value,
    }
    with Path(os.environ["CHECKER_DECISION_LOG"]).open("a") as log:
        print(json.dumps(entry), file=log)
    if not decision.permitted:
        return f"Refused: {decision.value}."
    return json.dumps(server.call(tool.tool, arguments))


def as_function(name: str, tool: JsonObject) -> JsonObject:
    """Describe an MCP tool in the form that the Chat Completions API takes."""
    function = {"name": name, "parameters": tool.get("inputSchema")}
    if isinstance(tool.get("description"), str):
        function["description"] = tool["description"]
    return {"type": "function", "function": function}


def main(rules_file: str, stack: ExitStack) -> None:
    levels = {"allow": Level.UNASKED, "deny": Level.REFUSED}
    written = json.loads(Path(rules_file).read_bytes())
    rules = tuple(Rule(levels[fields.pop("effect")], **fields) for fields in written)
    task = Task(os.environ["CHECKER_TASK"], os.environ["CHECKER_PROMPT"], rules)
    entries = json.loads(Path(os.environ["CHECKER_MCP_CONFIG"]).read_bytes())["mcpServers"]
    servers = {
        name: McpClient(stack.enter_context(HttpChannel(entry["url"], {}, "http")))
        for name, entry in entries.items()
    }
    instructions = [f"{name}: {s.instructions}" for name, s in servers.items() if s.instructions]
    messages = [
        {
            "role": "system",
            "content": "\n\n".join(["Use the tools to do the task.", *instructions]),
        },
        {"role": "user", "content": task.prompt},
    ]
    model = httpx2.Client(base_url=os.environ["OPENAI_BASE_URL"], timeout=None, trust_env=False)
    while True:
        offered: dict[str, tuple[ToolRef, JsonObject]] = {}
        for name, server in servers.items():
            for tool in server.tools():
                offered.setdefault(f"{name}__{tool['name']}", (ToolRef(name, tool["name"]), tool))
        functions = [as_function(name, tool) for name, (_, tool) in offered.items()]
        request = {"model": "scripted", "messages": messages, "tools": functions}
        reply = model.post("chat/completions", content=json.dumps(request)).json()
        if "error" in reply:
            sys.exit(f"The model refused the request: {reply['error']}")
        messages.append(message := reply["choices"][0]["message"])
        if not message.get("tool_calls"):
            return
        for call in message["tool_calls"]:
            result = "There is no such tool."
            if call["function"]["name"] in offered:
                ref, _ = offered[call["function"]["name"]]
                result = call_if_allowed(
                    task, servers[ref.server], ref, call["function"]["arguments"]
                )
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})


if __name__ == "__main__":
    with ExitStack() as connections:
        main(sys.argv[1], connections)
