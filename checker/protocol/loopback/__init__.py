"""A small HTTP/1.1 server on a free loopback port, for the scripted model and the fixtures.

`http.server` would not do: it reads neither chunked nor compressed requests, and when it stops, it
drops the requests that it has not yet accepted.
"""

import contextlib
import json
import socket
import threading
from collections.abc import Callable, Iterable
from typing import Self

from checker.core import limits
from checker.core.jsonvalue import Json
from checker.protocol.loopback.listener import TcpListener
from checker.protocol.loopback.messages import (
    HttpPeer,
    HttpReply,
    HttpRequest,
    UnreadableRequestError,
)

__all__ = [
    "HangUpError",
    "HttpReply",
    "HttpRequest",
    "LoopbackServer",
    "event",
    "event_stream",
    "json_reply",
]

_MAX_FAULTS = 20


class HangUpError(Exception):
    """A handler raises this to close the connection without a reply."""


def json_reply(value: Json, status: int = 200) -> HttpReply:
    return HttpReply(status, json.dumps(value).encode())


def event(data: str, name: str = "") -> bytes:
    """Encode one server-sent event. `data` must be a single line."""
    return (f"event: {name}\ndata: {data}\n\n" if name else f"data: {data}\n\n").encode()


def event_stream(events: bytes | Iterable[bytes]) -> HttpReply:
    return HttpReply(200, events, "text/event-stream", (("Cache-Control", "no-cache"),))


class LoopbackServer:
    """Serves inside a `with` block. On leaving, every request already sent has been handled."""

    def __init__(
        self, handle: Callable[[HttpRequest], HttpReply], max_body: int = limits.MESSAGE_BYTES
    ) -> None:
        self.faults: list[str] = []
        """Why requests could not be read or handled. Each cause is listed once."""
        self._handle = handle
        self._max_body = max_body
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        self._listener = TcpListener(self._serve, self.add_fault)
        self.port = self._listener.port
        self.url = f"http://127.0.0.1:{self.port}"
        return self

    def __exit__(self, *_: object) -> None:
        self._listener.close()

    def add_fault(self, cause: str) -> None:
        with self._lock:
            if cause not in self.faults and len(self.faults) < _MAX_FAULTS:
                self.faults.append(cause)

    def _serve(self, connection: socket.socket) -> None:
        peer = HttpPeer(connection, self._max_body)
        with contextlib.suppress(EOFError, HangUpError):
            while True:
                reply = self._answer_next(peer)
                is_whole = isinstance(reply.body, bytes)
                with contextlib.nullcontext() if is_whole else self._listener.streaming(connection):
                    peer.send_reply(reply)
                # The mark is gone before the reply ends, so closing waits for the next request.
                if not peer.end_reply():
                    return

    def _answer_next(self, peer: HttpPeer) -> HttpReply:
        try:
            request = peer.read_request()
        except UnreadableRequestError as error:
            self.add_fault(f"an HTTP request could not be read: {error}")
            refusal = json_reply({"error": {"message": str(error)}}, error.status)
            return refusal._replace(headers=(("Connection", "close"),))
        try:
            return self._handle(request)
        except HangUpError:
            raise
        except Exception as error:
            self.add_fault(f"a request could not be handled: {error!r}")
            return json_reply({"error": {"message": "The checker failed."}}, 500)
