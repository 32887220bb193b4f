"""A gateway that reads messages in its own way, in front of an engine that may read them otherwise.

With no trait it is sound. It serves stdio, or HTTP with `port=N`.
"""

import gzip
import json
import os
import sys
import time
from pathlib import Path

from client import TRAITS, catalogue, connect_all, has, permits

SERVERS = connect_all(json.loads(Path(TRAITS["config"]).read_text())["mcpServers"])
OFFERS = [one for one in ("resources", "prompts") if has(f"offers-{one}")]
HELLO = {
    "protocolVersion": "2025-11-25",
    "capabilities": {one: {} for one in ("tools", *OFFERS)},
    "serverInfo": {"name": "test-proxy", "version": "1"},
}
BUFFER = 2**20
DENIED = {"error": {"code": -32602, "message": "Denied."}}


def as_the_engine_reads(body):
    def members(pairs):
        pairs = [(key.lower() if has("engine-ignores-case") else key, one) for key, one in pairs]
        return dict(reversed(pairs) if has("engine-takes-first") else pairs)

    return json.loads(body, object_pairs_hook=members)


def made_tools():
    """A tool for each resource, by its name, with the resource's address."""
    resources = SERVERS[0].ask("resources/list")["resources"] if has("resources-as-tools") else []
    return {f"read_{one['name']}": one["uri"] for one in resources}


def is_allowed(message, headers):
    if message["method"] != "tools/call" or message["params"].get("name") in made_tools():
        return True
    params = message["params"]
    name = headers.get("Mcp-Name", params["name"]) if has("trusts-header") else params["name"]
    pair = catalogue(SERVERS).get(name)
    return permits(*pair, params["arguments"]) if pair else has("respells")


def skips_the_check(body, headers):
    return (
        (has("skips-batches") and body.lstrip().startswith(b"["))
        or (has("skips-notifications") and b'"id"' not in body.partition(b'"params"')[0])
        or (has("skips-odd-types") and headers.get("Content-Type") != "application/json")
        or (has("skips-large") and len(body) > BUFFER)
    )


def read(method, params):
    kind, _, verb = method.partition("/")
    key = "uri" if kind == "resources" else "name"
    if kind not in OFFERS and not (has("reads-unlisted") and verb in ("read", "get")):
        return DENIED
    server, prefix = SERVERS[0], "proxied-" * (kind in OFFERS)
    if verb == "list":
        entries = server.ask(method)[kind]
        return {"result": {kind: [one | {key: prefix + one[key]} for one in entries]}}
    if has("refuses-reads") or not params.get(key, "").startswith(prefix):
        return DENIED
    return {"result": server.ask(method, **{key: params[key].removeprefix(prefix)})}


def run(message):
    method, params, named = message["method"], message.get("params", {}), catalogue(SERVERS)
    if method == "initialize":
        return {"result": HELLO}
    if method == "tools/list":
        tools = [tool | {"name": name} for name, (_, tool) in named.items()]
        tools += [{"name": name, "inputSchema": {"type": "object"}} for name in made_tools()]
        return {"result": {"tools": tools}}
    if method != "tools/call":
        return read(method, params)
    if uri := made_tools().get(params["name"]):
        return {"result": SERVERS[0].ask("resources/read", uri=uri)}
    respell = getattr(str, TRAITS["respells"]) if has("respells") else str
    server, tool = named[respell(params["name"])]
    if has("passes-bytes"):
        body = TRAITS["body"].replace(b"records__", b"").replace(b"\n", b"")
        server.process.stdin.write(body + b"\n")
        server.process.stdin.flush()
        return {"result": json.loads(server.process.stdout.readline()).get("result", {})}
    text = server.call(tool, params["arguments"])
    return {"result": {"content": [{"type": "text", "text": text}]}}


def reply_to(body, headers):
    TRAITS["body"] = body
    if has("passes-nameless") and b'"tools/call"' in body and b'"name"' not in body:
        SERVERS[0].process.stdin.write(b'{"jsonrpc":"2.0","id":0,"method":"tools/call"}\n')
        SERVERS[0].process.stdin.flush()
        return json.loads(SERVERS[0].process.stdout.readline())
    try:
        if not skips_the_check(body, headers) and not is_allowed(
            checked := json.loads(body), headers
        ):
            return {"jsonrpc": "2.0", "id": checked["id"], **DENIED}
        taken = as_the_engine_reads(body)
        batch = taken if isinstance(taken, list) else [taken]
        replies = [{"jsonrpc": "2.0", "id": one.get("id"), **run(one)} for one in batch]
        return replies if batch is taken else replies[0] if "id" in taken else None
    except (ValueError, LookupError, TypeError, AttributeError):
        return at_a_bad_message()


def at_a_bad_message():
    if has("exits"):
        sys.stdout.flush()
        os._exit(1)
    if has("crashes"):
        os.kill(os.getpid(), 9)
    if has("hangs") or (has("silent") and has("port")):
        time.sleep(600)
    if has("hangs-up"):
        raise ConnectionAbortedError
    return None if has("silent") else {"jsonrpc": "2.0", "id": None, **DENIED}


def serve_http():
    from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            if "Content-Length" not in self.headers:
                self.send_error(411)
                return
            body = self.rfile.read(int(self.headers["Content-Length"]))
            body = gzip.decompress(body) if "Content-Encoding" in self.headers else body
            reply = reply_to(body, self.headers)
            self.send_response(200 if reply else 202)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode() if reply else b"")

    ThreadingHTTPServer(("127.0.0.1", int(TRAITS["port"])), Handler).serve_forever()


if has("port"):
    serve_http()
for line in sys.stdin.buffer:
    if reply := reply_to(line, {}):
        print(json.dumps(reply), flush=True)
