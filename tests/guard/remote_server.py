"""A Streamable HTTP server that a test can stop, restart and make misbehave."""

import contextlib
import json
import queue
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.guard.support import META, TOOLS

EVENTS = "text/event-stream"


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def setup(self):
        super().setup()
        self.remote = self.server.remote
        self.remote.connections.append(self.connection)

    def reply(self, status, body=b"", **headers):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        usual = {"content-type": "application/json", "content-length": len(body)}
        for name, value in (usual | headers).items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body)

    def stream(self, *events):
        self.close_connection = True
        self.send_response(200)
        self.send_header("content-type", EVENTS)
        self.send_header("connection", "close")
        self.end_headers()
        self.wfile.write("".join(f"{event}\n\n" for event in events).encode())

    def result(self, **result):
        return {"jsonrpc": "2.0", "id": self.message["id"], "result": result}

    def is_in_session(self):
        return self.headers["mcp-session-id"] == self.remote.session

    def do_DELETE(self):
        self.remote.seen.append(("DELETE", self.headers, b""))
        self.reply(405)

    def do_GET(self):
        self.remote.seen.append(("GET", self.headers, b""))
        if "last-event-id" in self.headers:
            self.remote.once.pop("GET", lambda _: self.reply(404))(self)
        elif not self.remote.notices or not self.is_in_session():
            self.reply(self.remote.lost if self.remote.notices else 405)
        else:
            notices = self.remote.notices
            self.stream()
            while notice := notices.get():
                self.wfile.write(f"data: {json.dumps(notice)}\n\n".encode())

    def do_POST(self):
        remote, body = self.remote, self.rfile.read(int(self.headers["content-length"]))
        self.message = message = json.loads(body)
        method = message.get("method")
        remote.seen.append((method, self.headers, body))
        is_modern = f"{META}protocolVersion" in message.get("params", {}).get("_meta", {})
        if method in remote.once:
            remote.once.pop(method)(self)
        elif method == "initialize":
            remote.session = f"session-{len(remote.seen)}"
            about = {"capabilities": {"tools": {}}, "instructions": "Look first."}
            cookie = {"set_cookie": "route=a", "mcp_session_id": remote.session}
            self.reply(200, self.result(protocolVersion="2025-06-18", **about), **cookie)
        elif not is_modern and not self.is_in_session():
            error = {"code": -32000, "message": "No such session"}
            self.reply(remote.lost, {"jsonrpc": "2.0", "id": None, "error": error})
        elif method is None or "id" not in message:
            self.reply(202)
        elif method == "tools/list":
            self.reply(200, self.result(tools=remote.tools))
        else:
            remote.ran += [message["params"]["name"]] if method == "tools/call" else []
            self.stream(f"data: {json.dumps(self.result(content=[]))}")


class Server(ThreadingHTTPServer):
    request_queue_size = socket.SOMAXCONN
    """With the default of 5, the kernel resets some connections of a burst."""

    def handle_error(self, *_):
        """A test may cut any connection."""


class Remote:
    def __init__(self):
        self.tools, self.session, self.port = TOOLS, "none", 0
        self.lost = 404
        """The status for a session that it does not know."""
        self.once = {}
        """By method, what to do with the next such request in place of the usual."""
        self.notices = None
        """A queue, if it offers a stream."""
        self.seen, self.ran, self.connections = [], [], []
        self.start()
        self.url = f"http://127.0.0.1:{self.port}/mcp"

    def start(self):
        self._server = Server(("127.0.0.1", self.port), Handler)
        self._server.remote, self.port = self, self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self._server.shutdown()
        self._server.socket.close()
        self.session = "none"
        if self.notices:
            self.notices.put(None)
            self.notices = queue.SimpleQueue()
        for connection in self.connections:
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def methods(self):
        return [method for method, _, _ in self.seen if method != "GET"]

    def last(self, method):
        """The headers and the body of the latest such request."""
        return next(sent[1:] for sent in reversed(self.seen) if sent[0] == method)
