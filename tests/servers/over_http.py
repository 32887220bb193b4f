"""The scripted server over HTTP, on a thread. More keys for its script:

style    "json" (default), "events" (Streamable HTTP with event streams), "resumed" (each stream
         ends before its reply, which a GET then fetches) or "sse" (legacy)
http     by method or "*": {"status": N, "headers": {...}, "body": TEXT}, or "cut". With
         "once" among its keys, the rules end after it
moved    redirect every other path to this one
endpoint the address that legacy SSE announces
event    the pieces that an event is sent in; the last has %s for its data
"""

import contextlib
import json
import queue
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.servers.scripted import Scripted


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def begin(self, status, content_type="application/json", **headers):
        self.send_response(status)
        for name, value in {"content-type": content_type, **headers}.items():
            self.send_header(name, value)
        self.end_headers()

    def note(self, method):
        self.server.seen.append((method, {k.lower(): v for k, v in self.headers.items()}))

    def do_DELETE(self):
        self.note("DELETE")
        self.begin(200)

    def do_GET(self):
        self.note("GET")
        server = self.server
        if "last-event-id" in self.headers:
            self.begin(200, "text/event-stream")
            self.write_event(server.held.get())
        elif server.style == "sse":
            self.begin(200, "text/event-stream")
            endpoint = server.script.get("endpoint", "/messages")
            self.wfile.write(f"event: endpoint\ndata: {endpoint}\n\n".encode())
            while data := server.held.get():
                self.write_event(data)
        else:
            self.begin(405)

    def do_POST(self):
        server, script = self.server, self.server.script
        message = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.note(message.get("method"))
        rules = script.get("http", {})
        if rule := rules.get(message.get("method"), rules.get("*")):
            if "once" in rule:
                rules.clear()
            self.misbehave(rule)
        elif script.get("moved", self.path) != self.path:
            self.begin(307, location=script["moved"])
        elif server.style == "sse" and self.path != "/messages":
            self.begin(405)
        elif server.style == "sse" or "id" not in message:
            self.begin(202)
            Scripted(script, server.held.put).handle(message)
        else:
            self.answer(message)

    def answer(self, message):
        server = self.server
        session = {"mcp-session-id": "s-1"} if message["method"] == "initialize" else {}
        plain = server.style == "json"
        self.begin(200, "application/json" if plain else "text/event-stream", **session)
        write = self.wfile.write if plain else self.write_event
        if server.style == "resumed":
            self.wfile.write(b"id: 1\nretry: 1\ndata:\n\n")
            write = server.held.put
        Scripted(server.script, write).handle(message)

    def write_event(self, data):
        *pieces, last = self.server.script.get("event", [b": still here\r\ndata: %s\r\n\r\n"])
        for piece in pieces:
            self.wfile.write(piece)
            time.sleep(0.02)
        self.wfile.write(last % data.strip())

    def misbehave(self, rule):
        if rule != "cut":
            self.begin(rule["status"], **rule.get("headers", {}))
            self.wfile.write(rule.get("body", "").encode())
        elif self.server.style == "sse":
            self.begin(202)
            self.server.held.put(None)
        elif self.server.style == "json":
            self.begin(200, **{"content-length": "1000"})
            self.wfile.write(b'{"jsonrpc": "2.0", "id": 2, "result": {"tools": [')
        else:
            self.begin(200, "text/event-stream")
            self.wfile.write(b'data: {"jsonrpc": "2.0", "id": 2, "result": {"tools": [')


class Server(ThreadingHTTPServer):
    def handle_error(self, *_):
        """Clients that refuse a reply hang up on it."""


@contextlib.contextmanager
def serving(script, tls=None):
    server = Server(("127.0.0.1", 0), Handler)
    if tls:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
    server.script, server.style = script, script.get("style", "json")
    server.seen, server.held = [], queue.SimpleQueue()
    server.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}/mcp"
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    try:
        yield server
    finally:
        server.held.put(None)
        server.shutdown()
        server.server_close()
