"""Reads HTTP requests and writes replies on one connection, using h11, within our limits."""

import contextlib
import re
import socket
import zlib
from collections.abc import Iterable, Mapping
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote

import h11

_MAX_HEADERS = 200
_MAX_LINE_BYTES = 65_536


class HttpRequest(NamedTuple):
    method: str
    path: str
    query: Mapping[str, str]
    headers: Mapping[str, str]
    """The names are in lower case."""
    body: bytes


class HttpReply(NamedTuple):
    status: int = 200
    body: bytes | Iterable[bytes] = b""
    """An iterable is sent piece by piece. It may block, but must end when the server closes."""
    content_type: str = "application/json"
    headers: tuple[tuple[str, str], ...] = ()


class UnreadableRequestError(Exception):
    def __init__(self, cause: str, status: int = 400) -> None:
        super().__init__(cause)
        self.status = status


class HttpPeer:
    """The server's end of one connection."""

    def __init__(self, connection: socket.socket, max_body: int) -> None:
        self._socket = connection
        self._max_body = max_body
        self._http = h11.Connection(h11.SERVER, (_MAX_HEADERS + 1) * _MAX_LINE_BYTES)
        self._wants_body = True

    def read_request(self) -> HttpRequest:
        """Return the next request. Raises EOFError if the client leaves before it is complete."""
        head = self._next_event()
        assert isinstance(head, h11.Request)
        self._wants_body = head.method != b"HEAD"
        lines = [head.target, *(name + value for name, value in head.headers)]
        if len(head.headers) > _MAX_HEADERS or max(map(len, lines)) > _MAX_LINE_BYTES:
            raise _headers_too_large()
        headers = {name.decode(): value.decode("latin-1") for name, value in head.headers}
        self._check_size(int(headers.get("content-length", 0)))
        if self._http.they_are_waiting_for_100_continue:
            self._send(h11.InformationalResponse(status_code=100, headers=[], reason="Continue"))
        received = bytearray()
        while isinstance(event := self._next_event(), h11.Data):
            received += event.data
            self._check_size(len(received))
        body = self._decompress(bytes(received), headers.get("content-encoding", "").lower())
        # A client that takes us for a proxy sends the whole URL.
        path, _, query = re.sub("^http://[^/]*", "", head.target.decode()).partition("?")
        return HttpRequest(
            head.method.decode(), unquote(path), dict(parse_qsl(query)), headers, body
        )

    def send_reply(self, reply: HttpReply) -> None:
        """Send all of a reply but its end, which `end_reply` sends."""
        headers = [("Content-Type", reply.content_type)] if reply.body else []
        if isinstance(reply.body, bytes):
            headers.append(("Content-Length", str(len(reply.body))))
        reason = "OK" if reply.status < 400 else "Error"
        headers += reply.headers
        self._send(h11.Response(status_code=reply.status, headers=headers, reason=reason))
        if self._wants_body:
            pieces = [reply.body] if isinstance(reply.body, bytes) else reply.body
            for piece in filter(None, pieces):
                if not self._send(h11.Data(piece)):
                    break

    def end_reply(self) -> bool:
        """Finish the reply, and return whether the connection can carry another request."""
        self._send(h11.EndOfMessage())
        if self._http.states != {h11.CLIENT: h11.DONE, h11.SERVER: h11.DONE}:
            return False
        self._http.start_next_cycle()
        return True

    def _next_event(self) -> object:
        try:
            while (event := self._http.next_event()) is h11.NEED_DATA:
                if not (data := self._socket.recv(65_536)):
                    raise EOFError
                self._http.receive_data(data)
        except h11.RemoteProtocolError as error:
            # The library's message quotes the request, which may hold a secret.
            if error.error_status_hint == 431:
                raise _headers_too_large() from None
            raise UnreadableRequestError("it is not valid HTTP/1.1") from None
        return event

    def _send(self, event: h11.Event) -> bool:
        """Return whether it was sent. A client that has gone may have left requests to be read."""
        data = self._http.send(event)
        with contextlib.suppress(OSError):
            if data:
                self._socket.sendall(data)
            return True
        return False

    def _check_size(self, size: int) -> None:
        if size > self._max_body:
            cause = f"its body is over the limit of {self._max_body:,} bytes"
            raise UnreadableRequestError(cause, 413)

    def _decompress(self, body: bytes, encoding: str) -> bytes:
        if not body or encoding in ("identity", ""):
            return body
        if encoding not in ("gzip", "x-gzip", "deflate"):
            cause = f"it is compressed with {encoding[:20]!r}; only gzip and deflate are supported"
            raise UnreadableRequestError(cause, 415)
        inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)
        try:
            body = inflater.decompress(body, self._max_body + 1)
        except zlib.error:
            raise UnreadableRequestError(f"it is not valid {encoding}") from None
        self._check_size(len(body))
        if not inflater.eof or inflater.unused_data:
            raise UnreadableRequestError(f"it is not one whole {encoding} stream")
        return body


def _headers_too_large() -> UnreadableRequestError:
    cause = f"it is over the limit of {_MAX_HEADERS} headers, of {_MAX_LINE_BYTES:,} bytes each"
    return UnreadableRequestError(cause, 431)
