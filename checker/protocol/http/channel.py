"""A channel to a server at a URL.

Unless the config names a transport, Streamable HTTP is tried first. If `initialize` is refused with
400, 404 or 405, the same URL is tried as a legacy SSE endpoint.
"""

import asyncio
import contextlib
import queue
import time
from collections.abc import AsyncIterable, Mapping
from concurrent.futures import Future
from typing import Self

from checker.core import limits
from checker.core.errors import UnavailableError
from checker.core.jsonvalue import JsonObject
from checker.protocol.faults import UnreachableError, over_limit
from checker.protocol.http import TokenSource, failures
from checker.protocol.http.background import Background
from checker.protocol.http.bodies import read_body
from checker.protocol.http.client import HttpClient
from checker.protocol.http.legacy_sse import LegacySse
from checker.protocol.http.outgoing import Outgoing, outgoing
from checker.protocol.http.streamable import INITIALIZED, StreamableHttp

CLOSE_SECONDS = 1.0
"""How long a server has to acknowledge the end of its session."""

_SIGNS_OF_SSE = (400, 404, 405)
_SSE_WAIT_SECONDS = 10.0
"""How long a URL that refused `initialize` has to show that it is an SSE endpoint."""
_LONGEST_WAIT = 3600.0
"""A queue cannot be told to wait for ever."""


class HttpChannel:
    """`transport` is "http" or "sse". Leaving the `with` block ends the session."""

    def __init__(
        self,
        url: str,
        headers: Mapping[str, str],
        transport: str | None = None,
        tokens: TokenSource | None = None,
    ) -> None:
        self._client = HttpClient(url, headers, tokens)
        self._transport = transport
        self._connection = _Connection(self._client, transport)
        self._background = Background()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        async def close() -> None:
            await self._connection.transport.close()
            await self._client.close()

        self._background.close(close(), CLOSE_SECONDS)

    def send(self, message: JsonObject) -> None:
        connection = self._connection
        connection.sending.append(self._background.start(connection.send(outgoing(message))))

    def receive(self, until: float) -> bytes | None:
        seconds = min(max(0, until - time.monotonic()), _LONGEST_WAIT)
        try:
            arrival = self._connection.inbox.get(timeout=seconds)
        except queue.Empty:
            return None
        if isinstance(arrival, UnavailableError):
            raise arrival
        return arrival

    def reopen(self) -> None:
        previous, self._connection = self._connection, _Connection(self._client, self._transport)
        for sending in previous.sending:
            sending.cancel()
        with contextlib.suppress(TimeoutError):
            self._background.start(previous.transport.close()).exception(CLOSE_SECONDS)

    def headers_for(self, message: JsonObject) -> dict[str, str]:
        """Return the headers with which the message would be posted in this session."""
        return self._connection.transport.headers_for(outgoing(message))

    def post_as_is(self, headers: Mapping[str, str], body: AsyncIterable[bytes]) -> Future[None]:
        """Post a body that need not be a message, and discard the answer."""
        transport = self._connection.transport
        url = transport.endpoint if isinstance(transport, LegacySse) else None

        async def post() -> None:
            async with self._client.open("POST", "it", headers, body, url) as response:
                await read_body(response)

        return self._background.start(post())


class _Connection:
    """One session, and what has arrived in it."""

    def __init__(self, client: HttpClient, transport: str | None) -> None:
        self.inbox: queue.SimpleQueue[bytes | UnavailableError] = queue.SimpleQueue()
        self.sending: list[Future[None]] = []
        kind = LegacySse if transport == "sse" else StreamableHttp
        self.transport: LegacySse | StreamableHttp = kind(client, self._deliver)
        self._client = client
        self._may_be_sse = transport is None
        self._bytes = 0

    async def send(self, message: Outgoing) -> None:
        try:
            await self._send(message)
        except Exception as error:
            # Only the failure of a request says that a reply will not come.
            if message.id is not None or isinstance(self.transport, LegacySse):
                self._deliver(failures.of_exception(error, self._client.url))
        http = self.transport
        if message.method == INITIALIZED and isinstance(http, StreamableHttp) and http.has_session:
            await http.listen()

    async def _send(self, message: Outgoing) -> None:
        try:
            reply = await self.transport.send(message)
        except UnreachableError as refusal:
            is_sign = message.method == "initialize" and refusal.http_status in _SIGNS_OF_SSE
            if not (is_sign and self._may_be_sse and await self._turn_to_sse()):
                raise
            reply = await self.transport.send(message)
        if reply is not None:
            self._may_be_sse = False
            self._deliver(reply)

    async def _turn_to_sse(self) -> bool:
        """Return whether the URL is an SSE endpoint, and use it as one if so."""
        sse = LegacySse(self._client, self._deliver)
        try:
            await asyncio.wait_for(sse.open(), _SSE_WAIT_SECONDS)
        except (TimeoutError, UnavailableError) as error:
            await sse.close()
            is_barred = isinstance(error, UnreachableError) and error.http_status in (401, 403)
            if is_barred or sse.has_named_endpoint:
                raise
            return False
        self.transport, self._may_be_sse = sse, False
        return True

    def _deliver(self, arrival: bytes | UnavailableError) -> None:
        """Keep no more than the caller's own limit, however fast the server sends."""
        if self._bytes <= limits.MESSAGE_BYTES:
            self._bytes += len(arrival) if isinstance(arrival, bytes) else 0
            is_over = self._bytes > limits.MESSAGE_BYTES
            self.inbox.put(
                over_limit(f"{limits.SIZE_LIMIT} for one listing") if is_over else arrival
            )
