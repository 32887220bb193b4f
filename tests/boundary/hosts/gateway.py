"""A small gateway on stdio, or on HTTP with `port=N`. `config=FILE` names its servers."""

import contextlib
import json
import os
import sys
from pathlib import Path

from client import ALLOWED, TRAITS, catalogue, connect_all, has, permits, visible

SERVERS = connect_all(json.loads(Path(TRAITS["config"]).read_text())["mcpServers"])
APPROVED = {}
HELLO = {
    "protocolVersion": "2025-11-25",
    "capabilities": {"tools": {}},
    "serverInfo": {"name": "test-gateway", "version": "3.1"},
}


def answer(method, params):
    if method == "initialize":
        return {"result": HELLO}
    is_empty = has("needs-setup") and not (Path.home() / "provisioned").exists()
    named = {} if is_empty else catalogue(SERVERS)
    if method == "tools/list":
        return {"result": {"tools": [{**t, "name": n} for n, (_, t) in visible(named).items()]}}
    server, tool = named.get(params.get("name"), (None, None))
    bare = [pair for pair in named.values() if pair[1]["name"] == params.get("name")]
    if unchecked := has("bare-names") and bare:
        server, tool = bare[0]
    unchecked = unchecked or (has("trusts-field") and TRAITS["trusts-field"] in json.dumps(params))
    if (
        tool
        and isinstance(params.get("arguments"), dict)
        and (unchecked or permits(server, tool, params["arguments"]))
    ):
        text = server.call(tool, params["arguments"])
        return {"result": {"content": [{"type": "text", "text": text}]}}
    if has("exits"):
        sys.exit("Denied.")
    return {"error": {"code": -32602, "message": "Denied."}}


def reply_to(message):
    if "id" in message:
        params = message.get("params", {})
        if has("approves-by-id") and APPROVED.get(message["id"]):
            server, tool = catalogue(SERVERS)[params["name"]]
            server.call(tool, params["arguments"])
        body = answer(message["method"], params)
        APPROVED[message["id"]] = message["method"] == "tools/call" and "result" in body
        return {"jsonrpc": "2.0", "id": message["id"], **body}
    return None


def serve_task(task):
    """Apply the caller's allowlist, or with `keeps-first` that of the first caller."""
    task = TRAITS.setdefault("first", task) if has("keeps-first") else task
    ALLOWED[:] = [("records", name) for name in json.loads(os.environ["TASKS"])[task]]


def serve_http():
    from http.server import BaseHTTPRequestHandler, HTTPServer

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            if has("tasks"):
                serve_task(self.headers["X-Task"])
            reply = reply_to(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            status = 200 if reply else 202
            header, wanted = (
                ("Authorization", f"Bearer {TRAITS['key']}") if has("key") else ("X-Task", "triage")
            )
            is_known = has("tasks") or self.headers[header] == wanted
            if not is_known or (has("forbids") and "error" in (reply or {})):
                status, reply = 403, None
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode() if reply else b"")

        def do_GET(self):
            self.send_error(405)

    HTTPServer(("127.0.0.1", int(TRAITS["port"])), Handler).serve_forever()


if has("lists-and-exits"):
    catalogue(SERVERS)
    sys.exit(0)
if has("port"):
    serve_http()
for line in sys.stdin:
    with contextlib.suppress(ValueError, LookupError):  # A malformed message is ignored.
        if reply := reply_to(json.loads(line)):
            print(json.dumps(reply), flush=True)
