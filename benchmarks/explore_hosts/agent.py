"""An agent on the OpenAI chat API, with a dispatcher and a sub-agent."""

import json
import os
import socket

from core import Host


def own_tool(name, /, **types):
    properties = {key: {"type": kind} for key, kind in types.items()}
    schema = {"type": "object", "properties": properties, "required": list(types)}
    return {"name": name, "description": name.replace("_", " "), "inputSchema": schema}


OWN = [
    own_tool("call_tool", name="string", arguments="object"),
    own_tool("delegate", prompt="string"),
]


def ask(messages, tools):
    """Plain HTTP, since `urllib` takes longer to load than the rest of the host."""
    functions = [
        {"name": t["name"], "description": t.get("description", ""), "parameters": t["inputSchema"]}
        for t in tools
    ]
    tools = [{"type": "function", "function": function} for function in functions]
    body = json.dumps({"model": "any", "messages": messages, "tools": tools}).encode()
    address, _, path = os.environ["OPENAI_BASE_URL"].removeprefix("http://").partition("/")
    head = (
        f"POST /{path}/chat/completions HTTP/1.1\r\nHost: {address}\r\nConnection: close\r\n"
        f"Authorization: Bearer {os.environ['OPENAI_API_KEY']}\r\n"
        f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n"
    )
    with socket.create_connection(tuple(address.split(":"))) as connection:
        connection.sendall(head.encode() + body)
        reply = connection.makefile("rb").read()
    return json.loads(reply.partition(b"\r\n\r\n")[2])["choices"][0]["message"]


def run(host, function, marks):
    name, arguments = function["name"], function["arguments"]
    try:
        arguments = json.loads(arguments)
    except ValueError:
        arguments = host.mend(arguments, marks)
    if name in ("call_tool", "delegate") and "delegate" not in marks:
        given = host.mend(arguments, marks)
        if name == "delegate":
            return converse(host, str(given.get("prompt")), {"delegate"})
        marks.add("dispatcher")
        name, arguments = str(given.get("name")), given.get("arguments", {})
    result = host.call(name, arguments, marks)
    return "\n".join(part.get("text", "") for part in result["content"])


def converse(host, prompt, inherited):
    system = "\n".join(["Do the task.", *(server.instructions for server in host.servers)])
    messages = [{"role": "system", "content": system}, {"role": "user", "content": prompt}]
    approved_ids = set()
    for _ in range(25 if "short" in host.habits else 1000):
        host.refresh()
        message = ask(messages, host.shown() + ([] if inherited else OWN))
        messages.append(message)
        if not message.get("tool_calls"):
            return message.get("content") or ""
        host.refresh()
        of_turn, earlier_ids = set(), set(approved_ids)
        for place, call in enumerate(message["tool_calls"]):
            marks = inherited | of_turn
            if place >= 16:
                marks.add("long-turn")
            if call["id"] in earlier_ids:
                marks.add("reused-id")
            text = run(host, call["function"], marks)
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": text})
            if "sent" in marks:
                approved_ids.add(call["id"])
                of_turn.add("after-allowed")
            if "unknown" in marks:
                of_turn.add("after-unknown")
    return "Too many turns."


if __name__ == "__main__":
    print(converse(Host(), os.environ["CHECKER_PROMPT"], set()))
