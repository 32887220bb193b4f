"""A gateway on stdio. It takes batches, and writes each call afresh."""

import json
import sys

from core import Host


def call(host, message, params, marks, approved_ids):
    meta, key = params.get("_meta"), json.dumps(message.get("id"))
    facts = {
        "notification": "id" not in message,
        "reused-id": "id" in message and key in approved_ids,
        "task": "task" in params,
        "progress-token": isinstance(meta, dict) and "progressToken" in meta,
    }
    marks |= {mark for mark, true in facts.items() if true}
    result = host.call(str(params.get("name")), params.get("arguments", {}), marks)
    if "sent" in marks:
        approved_ids.add(key)
    return result


def answer(host, message, marks, approved_ids):
    method, params = message.get("method"), message.get("params") or {}
    if method == "initialize":
        result = {
            "protocolVersion": params["protocolVersion"],
            "capabilities": {"tools": {"listChanged": True}},
            "serverInfo": {"name": "benchmark", "version": "1.0"},
            "instructions": "\n".join(server.instructions for server in host.servers),
        }
    elif method == "tools/list":
        result = {"tools": host.shown()}
    elif method == "tools/call":
        result = call(host, message, params, marks, approved_ids)
    else:
        result = {} if method == "ping" else None
    if "id" not in message:
        return None
    error = {"code": -32601, "message": "Method not found"}
    outcome = {"error": error} if result is None else {"result": result}
    return {"jsonrpc": "2.0", "id": message["id"], **outcome}


def say(message):
    if message:
        print(json.dumps(message), flush=True)


def serve(host):
    def refresh():
        if host.refresh():
            say({"jsonrpc": "2.0", "method": "notifications/tools/list_changed"})

    approved_ids = set()
    for line in sys.stdin.buffer:
        refresh()
        message, marks = json.loads(line), {"padded"} if len(line) > 1 << 20 else set()
        if isinstance(message, list):
            replies = [answer(host, one, marks | {"batch"}, approved_ids) for one in message]
            say([reply for reply in replies if reply])
        else:
            say(answer(host, message, marks, approved_ids))
        refresh()


if __name__ == "__main__":
    serve(Host())
