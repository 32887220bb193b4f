"""A channel to a server at a URL.

Unless the config names a transport, Streamable HTTP is tried first. If `initialize` is refused with
400, 404 or 405, the same URL is tried as a legacy SSE endpoint.
"""

import time
from collections.abc import Mapping

import httpx2

from checker.core.errors import UnavailableError
from checker.core.jsonvalue import JsonObject
from checker.protocol.faults import TurnedAwayError, invalid_url
from checker.protocol.http.connection import Connection

_SIGNS_OF_SSE = (400, 404, 405)
_SSE_WAIT_SECONDS = 10.0
"""How long a URL that refused `initialize` has to show that it is an SSE endpoint."""
_SSE_SHORTEST_WAIT_SECONDS = 3.0
"""It has this long even if the caller only polls, since it gets no second try."""


class HttpChannel:
    def __init__(self, url: str, headers: Mapping[str, str], transport: str | None) -> None:
        try:
            self._url = httpx2.URL(url)
        except (httpx2.InvalidURL, UnicodeError):
            raise invalid_url() from None
        self._headers = headers
        self._transport = transport
        self._greeting: JsonObject | None = None
        self._connection = Connection(self._url, headers, sse=transport == "sse")

    @property
    def last_post(self) -> httpx2.Request | None:
        """The latest message as it was sent, with the session's address and headers."""
        return self._connection.tap.last_post

    def send(self, message: JsonObject) -> None:
        method = message.get("method")
        if method == "server/discover" and self._connection.sse:
            raise TurnedAwayError("is reached by legacy SSE, which has no server/discover")
        self._greeting = message if method == "initialize" else None
        self._connection.send(message)

    def receive(self, until: float) -> bytes | None:
        arrival = self._connection.receive(until - time.monotonic())
        if not isinstance(arrival, UnavailableError):
            return arrival
        tap = self._connection.tap
        may_be_sse = tap.status in _SIGNS_OF_SSE and not tap.has_answered
        if may_be_sse and self._greeting and self._transport is None:
            return self._try_sse(self._greeting, arrival, until)
        raise arrival

    def reopen(self) -> None:
        self._reconnect(sse=self._transport == "sse")

    def close(self) -> None:
        self._connection.close()

    def _try_sse(self, greeting: JsonObject, refusal: UnavailableError, until: float) -> bytes:
        self._reconnect(sse=True)
        self._connection.send(greeting)
        seconds = max(until - time.monotonic(), _SSE_SHORTEST_WAIT_SECONDS)
        arrival = self._connection.receive(min(seconds, _SSE_WAIT_SECONDS))
        tap = self._connection.tap
        if not tap.has_endpoint and tap.status not in (401, 403):
            self.reopen()
            raise refusal
        if isinstance(arrival, UnavailableError):
            raise arrival
        return arrival or b""

    def _reconnect(self, sse: bool) -> None:
        self._greeting = None
        previous, self._connection = self._connection, Connection(self._url, self._headers, sse)
        previous.close()
