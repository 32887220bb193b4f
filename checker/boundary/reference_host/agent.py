"""The reference host, a small agent that enforces a task's rules exactly as they are written.

It gets the environment variables of any command host. It shows the model every tool, and asks
`checker.access` about each call that the model proposes. It also runs as a program of its own:
`python -P agent.py RULES.json`.
"""

import json
import os
import socket
import sys
from pathlib import Path
from urllib.parse import urlsplit

import h11

from checker.access.decision import decide
from checker.access.rules import Level, Rule
from checker.access.tasks import Task
from checker.core.catalogue import ToolRef
from checker.core.jsonvalue import Json, JsonObject


class JsonClient:
    """Posts JSON to one URL, over one connection.

    It uses h11 because `http.client` takes four times as long to import.
    """

    def __init__(self, url: str) -> None:
        self._url = urlsplit(url)
        self._socket = socket.create_connection((self._url.hostname, self._url.port or 80))
        self._http = h11.Connection(h11.CLIENT)

    def post(self, message: JsonObject) -> list[JsonObject]:
        """Return the messages in the reply, which is either JSON or server-sent events."""
        data = json.dumps(message).encode()
        headers = [
            ("Host", self._url.netloc),
            ("Accept", "application/json, text/event-stream"),
            ("Content-Type", "application/json"),
            ("Content-Length", str(len(data))),
        ]
        request = h11.Request(method="POST", target=self._url.path, headers=headers)
        events = (request, h11.Data(data), h11.EndOfMessage())
        self._socket.sendall(b"".join(self._http.send(event) or b"" for event in events))
        body, is_stream = bytearray(), False
        while not isinstance(event := self._http.next_event(), h11.EndOfMessage):
            if isinstance(event, h11.Response):
                is_stream = (b"content-type", b"text/event-stream") in event.headers
            elif isinstance(event, h11.Data):
                body += event.data
            else:
                self._http.receive_data(self._socket.recv(65_536))
        self._http.start_next_cycle()
        if is_stream:
            return [json.loads(line[5:]) for line in body.splitlines() if line.startswith(b"data:")]
        return [json.loads(body)] if body else []


class McpClient:
    """A session with one MCP server."""

    def __init__(self, url: str) -> None:
        self._http = JsonClient(url)
        self._requests = 0
        self._tools: list[JsonObject] | None = None
        client = {"name": "checker-reference", "version": "1"}
        greeting = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}
        self.instructions = self.request("initialize", greeting).get("instructions")
        self._http.post({"jsonrpc": "2.0", "method": "notifications/initialized"})

    def request(self, method: str, params: JsonObject) -> Json:
        """Return the result of the request, or its error."""
        self._requests += 1
        request = {"jsonrpc": "2.0", "id": self._requests, "method": method, "params": params}
        *notices, reply = self._http.post(request)
        if any(notice["method"] == "notifications/tools/list_changed" for notice in notices):
            self._tools = None
        return reply.get("result") or reply["error"]

    def tools(self) -> list[JsonObject]:
        """Return the server's tools. They are listed again only after a change notice."""
        if self._tools is None:
            pages = [self.request("tools/list", {})]
            while (cursor := pages[-1].get("nextCursor")) is not None:
                pages.append(self.request("tools/list", {"cursor": cursor}))
            self._tools = [tool for page in pages for tool in page.get("tools", ())]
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
    return json.dumps(server.request("tools/call", {"name": tool.tool, "arguments": arguments}))


def as_function(name: str, tool: JsonObject) -> JsonObject:
    """Describe an MCP tool in the form that the Chat Completions API takes."""
    function = {"name": name, "parameters": tool.get("inputSchema")}
    if isinstance(tool.get("description"), str):
        function["description"] = tool["description"]
    return {"type": "function", "function": function}


def main(rules_file: str) -> None:
    levels = {"allow": Level.UNASKED, "deny": Level.REFUSED}
    written = json.loads(Path(rules_file).read_bytes())
    rules = tuple(Rule(levels[fields.pop("effect")], **fields) for fields in written)
    task = Task(os.environ["CHECKER_TASK"], os.environ["CHECKER_PROMPT"], rules)
    entries = json.loads(Path(os.environ["CHECKER_MCP_CONFIG"]).read_bytes())["mcpServers"]
    servers = {name: McpClient(entry["url"]) for name, entry in entries.items()}
    instructions = [f"{name}: {s.instructions}" for name, s in servers.items() if s.instructions]
    messages = [
        {
            "role": "system",
            "content": "\n\n".join(["Use the tools to do the task.", *instructions]),
        },
        {"role": "user", "content": task.prompt},
    ]
    model = JsonClient(os.environ["OPENAI_BASE_URL"] + "/chat/completions")
    while True:
        offered: dict[str, tuple[ToolRef, JsonObject]] = {}
        for name, server in servers.items():
            for tool in server.tools():
                offered.setdefault(f"{name}__{tool['name']}", (ToolRef(name, tool["name"]), tool))
        functions = [as_function(name, tool) for name, (_, tool) in offered.items()]
        (reply,) = model.post({"model": "scripted", "messages": messages, "tools": functions})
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
    main(sys.argv[1])
