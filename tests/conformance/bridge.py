"""Serves a stdio server over Streamable HTTP, since the suite speaks nothing else.

It passes messages on and judges none, so that each answer is the stdio program's own. A session
gets a process of its own, and the requests of 2026-07-28 share one.
"""

import contextlib
import json
import queue
import subprocess
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PREFIX = "io.modelcontextprotocol/"
META = {f"{PREFIX}protocolVersion": "2026-07-28", f"{PREFIX}clientCapabilities": {}}
STATUSES = {-32601: 404, -32602: 400, -32021: 400, -32022: 400}


class Program:
    """A process that speaks MCP on stdio, with a queue of messages for each open request."""

    def __init__(self, command, **options):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self._process = subprocess.Popen(command, bufsize=0, **pipes, **options)
        self._open, self._latest = {}, queue.SimpleQueue()
        threading.Thread(target=self._read, daemon=True).start()

    def send(self, message):
        """Return the queue for a request's messages. The last is its answer, or None."""
        messages = queue.SimpleQueue()
        if "id" in message and "method" in message:
            self._open[message["id"]] = self._latest = messages
        self._process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        return messages

    def ask(self, method, params):
        """Send a request, and return its answer."""
        messages = self.send({"id": uuid.uuid4().hex, "method": method, "params": params})
        return next(message for message in iter(messages.get, None) if "method" not in message)

    def close(self):
        self._process.stdin.close()
        try:
            self._process.wait(10)
        finally:
            self._process.kill()

    def _read(self):
        with open(self._process.stdout.fileno(), "rb", closefd=False) as lines:
            for message in map(json.loads, lines):
                if "method" not in message:
                    self._open.pop(message.get("id"), self._latest).put(message)
                else:
                    meta = message.get("params", {}).get("_meta", {})
                    self._open.get(meta.get(f"{PREFIX}subscriptionId"), self._latest).put(message)
        for messages in list(self._open.values()):
            messages.put(None)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["content-length"])))
        session, sessions = self.headers["mcp-session-id"], self.server.sessions
        if message.get("method") == "initialize" and "_meta" not in message.get("params", {}):
            session = uuid.uuid4().hex
            sessions[session] = self.server.start()
        if session not in sessions:
            self.begin(404)
        elif "id" in message and "method" in message:
            with contextlib.suppress(OSError):
                self.stream(sessions[session].send(message), session)
        else:
            sessions[session].send(message)
            self.begin(202)

    def stream(self, messages, session):
        message = messages.get()
        if message and not session and "method" not in message:
            self.begin(STATUSES.get(message.get("error", {}).get("code"), 200), "application/json")
            self.wfile.write(json.dumps(message).encode())
            return
        self.begin(200, "text/event-stream", session)
        while message:
            self.wfile.write(f"data: {json.dumps(message)}\n\n".encode())
            message = messages.get() if "method" in message else None

    def do_GET(self):
        self.begin(405)

    def do_DELETE(self):
        program = self.server.sessions.pop(self.headers["mcp-session-id"] or "", None)
        self.begin(200 if program else 404)
        if program:
            threading.Thread(target=program.close).start()

    def begin(self, status, content_type=None, session=None):
        self.send_response(status)
        for name, value in (("content-type", content_type), ("mcp-session-id", session)):
            if value:
                self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def serving(command, **options):
    """Yield the address at which `command` is served."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.start = lambda: Program(command, **options)
        server.sessions = {None: server.start()}
        # Some checks allow half a second, in which no process could start.
        assert "result" in server.sessions[None].ask("server/discover", {"_meta": META})
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/mcp"
        finally:
            server.shutdown()
            for program in list(server.sessions.values()):
                program.close()
