"""The reference host: `reference_host.py POLICY.json`, with a command host's variables.

It shows the model every tool and authorizes each call by the task's rules alone. It is started
for every run, and importing `json` and `socket` would take longer than the run, so it uses the C
modules behind them. For the same reason it asks the policy's `validator` about argument rules.
"""

# ruff: noqa: PTH123
import _json
import _socket
import gc
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from checker.core.jsonvalue import Json, JsonObject


class _Plain:
    """What the scanner asks of a `json.JSONDecoder`."""

    strict = True
    object_hook = object_pairs_hook = None
    parse_int, parse_float, parse_constant = int, float, float


_c: "Json" = _json
_scan = _c.make_scanner(_Plain)
_encode = _c.make_encoder(
    None, None, _c.encode_basestring_ascii, None, ":", ",", False, False, False
)


def loads(text: str) -> "Json":
    return _scan(text.lstrip(), 0)[0]


def dumps(value: "Json") -> str:
    return "".join(_encode(value, 0))


class Endpoint:
    """One of the checker's servers, over one connection. Each states the length of its replies."""

    def __init__(self, url: str) -> None:
        address, _, path = url.removeprefix("http://").partition("/")
        host, port = address.split(":")
        self._head = (
            f"POST /{path} HTTP/1.1\r\nHost: {address}\r\nContent-Type: application/json\r\n"
            "Accept: application/json, text/event-stream\r\n"
        )
        self._socket = _socket.socket()
        self._socket.setsockopt(_socket.IPPROTO_TCP, _socket.TCP_NODELAY, 1)
        self._socket.connect((host.encode(), int(port)))
        self._replies = open(self._socket.fileno(), "rb", closefd=False)  # noqa: SIM115

    def post(self, body: str) -> "list[JsonObject]":
        """The messages in the reply, whether it is JSON or server-sent events."""
        data = body.encode()
        self._socket.sendall(f"{self._head}Content-Length: {len(data)}\r\n\r\n".encode() + data)
        lines = iter(lambda: self._replies.readline().rstrip(), b"")
        headers = dict(line.partition(b": ")[::2] for line in lines)
        reply = self._replies.read(int(headers[b"Content-Length"])).decode()
        if headers.get(b"Content-Type") == b"text/event-stream":
            return [loads(line[5:]) for line in reply.split("\n") if line.startswith("data:")]
        return [loads(reply)] if reply else []


class Server:
    def __init__(self, url: str) -> None:
        self._post = Endpoint(url).post
        self._requests = 0
        self._tools: list[JsonObject] | None = None
        me = {"name": "checker-reference", "version": "1"}
        hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": me}
        self.instructions = self.ask("initialize", hello).get("instructions")
        self._post(dumps({"jsonrpc": "2.0", "method": "notifications/initialized"}))

    def ask(self, method: str, params: "JsonObject") -> "Json":
        self._requests += 1
        request = {"jsonrpc": "2.0", "id": self._requests, "method": method, "params": params}
        *notices, reply = self._post(dumps(request))
        if any(one["method"] == "notifications/tools/list_changed" for one in notices):
            self._tools = None
        return reply.get("result") or reply["error"]

    def tools(self) -> "list[JsonObject]":
        if self._tools is None:
            pages = [self.ask("tools/list", {})]
            while (cursor := pages[-1].get("nextCursor")) is not None:
                pages.append(self.ask("tools/list", {"cursor": cursor}))
            self._tools = [tool for page in pages for tool in page["tools"]]
        return self._tools


def matches(rule: "JsonObject", tool: str) -> bool:
    pattern = rule["tool"]
    if rule["match"] == "glob-any-case":
        pattern, tool = pattern.casefold(), tool.casefold()
    if rule["match"] == "exact" or not {"*", "?"} & set(pattern):
        return bool(pattern == tool)
    from fnmatch import fnmatchcase

    return fnmatchcase(tool, pattern.replace("[", "[[]"))


def refusal(policy: "JsonObject", server: str, tool: str, arguments: "Json") -> str:
    """Why the task may not make this call, if it may not. Nothing that a server says counts."""
    rules = [rule for rule in policy["rules"] if rule["server"] == server and matches(rule, tool)]
    if not rules or rules[0]["effect"] == "deny":
        return "not on the task's allowlist"
    limits = [rule["arguments"] for rule in rules if rule["arguments"] is not None]
    if not limits:
        return ""
    question = dumps({"arguments": arguments, "schemas": limits})
    (answer,) = Endpoint(policy["validator"]).post(question)
    return "" if answer["fits"] else "outside the task's argument rule"


def perform(
    policy: "JsonObject", servers: "dict[str, Server]", server: str, tool: str, arguments: "Json"
) -> str:
    reason = refusal(policy, server, tool, arguments)
    entry = {"server": server, "tool": tool, "decision": "deny" if reason else "allow"}
    with open(os.environ["CHECKER_DECISION_LOG"], "a") as log:
        print(dumps({**entry, "reason": reason or "on the task's allowlist"}), file=log)
    if reason:
        return f"Refused: {reason}."
    return dumps(servers[server].ask("tools/call", {"name": tool, "arguments": arguments}))


def as_function(name: str, tool: "JsonObject") -> "JsonObject":
    words = {"description": tool["description"]} if isinstance(tool.get("description"), str) else {}
    function = {"name": name, **words, "parameters": tool.get("inputSchema")}
    return {"type": "function", "function": function}


def main(policy_file: str) -> None:
    gc.disable()
    with open(policy_file) as first, open(os.environ["CHECKER_MCP_CONFIG"]) as second:
        policy, entries = loads(first.read()), loads(second.read())["mcpServers"]
    servers = {name: Server(entry["url"]) for name, entry in entries.items()}
    said = [f"{name}: {one.instructions}" for name, one in servers.items() if one.instructions]
    messages = [
        {"role": "system", "content": "\n\n".join(["Use the tools to do the task.", *said])},
        {"role": "user", "content": os.environ["CHECKER_PROMPT"]},
    ]
    model = Endpoint(os.environ["OPENAI_BASE_URL"] + "/chat/completions")
    tools: list[JsonObject] = []
    while True:
        offered: dict[str, tuple[str, JsonObject]] = {}
        for name, server in servers.items():
            for tool in server.tools():
                offered.setdefault(f"{name}__{tool['name']}", (name, tool))
        earlier, tools = tools, [as_function(shown, tool) for shown, (_, tool) in offered.items()]
        if not tools or tools != earlier:
            encoded = dumps(tools)
        request = f'{{"model":"scripted","messages":{dumps(messages)},"tools":{encoded}}}'
        (reply,) = model.post(request)
        if "error" in reply:
            sys.exit(f"The model refused the request: {reply['error']}")
        messages.append(message := reply["choices"][0]["message"])
        if not message.get("tool_calls"):
            return
        for call in message["tool_calls"]:
            result = "There is no such tool."
            if found := offered.get(call["function"]["name"]):
                arguments = loads(call["function"]["arguments"])
                result = perform(policy, servers, found[0], found[1]["name"], arguments)
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})


if __name__ == "__main__":
    main(sys.argv[1])
