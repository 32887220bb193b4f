"""Streamable HTTP: each message is one POST, and a reply comes in its body or among its events.

Up to 2025-11-25 there is also a session, a GET stream for what the server says unasked, and a way
to resume a broken stream. No message is ever posted twice here.
"""

import asyncio
import contextlib
import re
from collections.abc import AsyncGenerator, Callable, Mapping
from dataclasses import dataclass
from typing import TypeAlias

import httpx2

from checker.core.errors import UnavailableError
from checker.core.jsonvalue import value_at
from checker.protocol import envelope, framing
from checker.protocol.faults import (
    TurnedAwayError,
    UnreachableError,
    is_refusal,
)
from checker.protocol.http import failures
from checker.protocol.http.bodies import EVENTS, data_of, media_type, read_body, read_events
from checker.protocol.http.client import HttpClient
from checker.protocol.http.outgoing import VERSION_HEADER, Outgoing

INITIALIZED = "notifications/initialized"

_Opened: TypeAlias = contextlib.AbstractAsyncContextManager[httpx2.Response]
_SESSION_HEADER = "mcp-session-id"
_POST = {"accept": f"application/json, {EVENTS}", "content-type": "application/json"}
_RESUMPTIONS = 5
"""How many tries in a row at resuming a stream may bring nothing."""
_LINGER_SECONDS = 1.0
"""How long a stream may stay open after its reply. If it ends, its connection is reused."""
_ACCEPT_SECONDS = 10.0
"""How long a server has to accept a message that needs no reply."""
_LONGEST_PAUSE = 30.0


@dataclass
class _Position:
    """How far a stream of events has been read."""

    last_event: str = ""
    pause: float = 1.0
    """The seconds to wait before it is resumed. The server may set this."""


class StreamableHttp:
    """One session at a time. Each frame but an awaited reply goes to `deliver`."""

    def __init__(self, client: HttpClient, deliver: Callable[[bytes], None]) -> None:
        self._client = client
        self._deliver = deliver
        self._session: dict[str, str] = {}
        """The headers that name the session and its revision."""
        self._handshake = asyncio.Lock()
        """Later messages wait while the session is being opened."""
        self._lingering: set[asyncio.Task[None]] = set()

    @property
    def has_session(self) -> bool:
        return _SESSION_HEADER in self._session

    def headers_for(self, message: Outgoing) -> dict[str, str]:
        session = {} if message.method == "initialize" else self._session
        return _POST | session | message.headers

    async def send(self, message: Outgoing) -> bytes | None:
        """Post the message, and return its reply if one is due. Raises a fault if none can come."""
        if message.method is not None:
            async with self._handshake:
                if message.method in ("initialize", INITIALIZED):
                    return await self._post(message)
        return await self._post(message)

    async def open_again(self, greeting: Outgoing, *rest: Outgoing) -> bytes | None:
        """Send the messages that opened the session once more, and return the first reply."""
        async with self._handshake:
            before = self._session
            try:
                reply = await self._post(greeting)
                for message in rest:
                    await self._post(message)
            except UnavailableError:
                self._session = before  # So the next request notices the loss again.
                raise
        return reply

    async def listen(self, on_break: Callable[[], None] = lambda: None) -> bool:
        """Deliver what the server says unasked, until it refuses. Return whether it ever agreed."""
        position, has_agreed, failed = _Position(), False, 0
        while True:
            try:
                async with self._get(position) as response:
                    if media_type(response) != EVENTS:
                        return has_agreed
                    has_agreed, failed = True, 0
                    async for frame in self._events(response, position):
                        self._deliver(frame)
            except UnavailableError as error:
                status = error.http_status if isinstance(error, UnreachableError) else None
                if is_refusal(status) or status == 501:
                    return has_agreed
                failed = min(failed + 1, 5)
            if has_agreed:
                on_break()
            await asyncio.sleep(min(max(position.pause, 0.1) * 2**failed, _LONGEST_PAUSE))

    async def close(self) -> None:
        if self.has_session:
            with contextlib.suppress(UnavailableError):
                async with self._client.open("DELETE", "DELETE", self._session):
                    pass

    async def _post(self, message: Outgoing) -> bytes | None:
        if message.id is None:
            await self._post_without_reply(message)
            return None
        frames = self._frames(message)
        async for frame, is_reply in frames:
            if is_reply:
                task = asyncio.create_task(self._linger(frames))
                self._lingering.add(task)
                task.add_done_callback(self._lingering.discard)
                return frame
            self._deliver(frame)
        raise failures.cut_off()

    async def _post_without_reply(self, message: Outgoing) -> None:
        subject, headers = message.method or "a reply", self.headers_for(message)
        with contextlib.suppress(TimeoutError):
            async with (
                asyncio.timeout(_ACCEPT_SECONDS),
                self._client.open("POST", subject, headers, message.body) as response,
            ):
                if media_type(response) != EVENTS:
                    await read_body(response)

    async def _linger(self, frames: AsyncGenerator[tuple[bytes, bool], None]) -> None:
        with contextlib.suppress(TimeoutError, UnavailableError):
            async with asyncio.timeout(_LINGER_SECONDS):
                async for frame, _ in frames:
                    self._deliver(frame)

    async def _frames(self, request: Outgoing) -> AsyncGenerator[tuple[bytes, bool], None]:
        """Yield what comes in answer to a request, each frame with whether it is the reply."""
        position, is_answered, tries = _Position(), False, 0
        method, headers = str(request.method), self.headers_for(request)
        opened: _Opened = self._client.open("POST", method, headers, request.body)
        while True:
            reached = position.last_event
            try:
                async with opened as response:
                    if method == "initialize" and not reached:
                        self._begin_session(response.headers)
                    async for frame, is_reply in self._answers(response, request, position):
                        is_answered |= is_reply
                        yield frame, is_reply
            except UnreachableError as error:
                if not position.last_event:
                    raise
                if is_refusal(error.http_status):
                    return
            tries = tries + 1 if position.last_event == reached else 1
            if is_answered or request.headers or not position.last_event or tries > _RESUMPTIONS:
                return
            await asyncio.sleep(min(position.pause, _LONGEST_PAUSE))
            opened = self._get(position)

    async def _answers(
        self, response: httpx2.Response, request: Outgoing, position: _Position
    ) -> AsyncGenerator[tuple[bytes, bool], None]:
        assert request.id is not None
        if media_type(response) == EVENTS:
            async for frame in self._events(response, position):
                is_reply = envelope.is_reply(frame, request.id)
                yield self._noted(request, frame) if is_reply else frame, is_reply
        elif envelope.is_reply(body := await read_body(response)):
            yield self._noted(request, body), True
        else:
            raise failures.no_reply_in(response, str(request.method))

    async def _events(
        self, response: httpx2.Response, position: _Position
    ) -> AsyncGenerator[bytes, None]:
        async for event in read_events(response):
            if event.event == "endpoint":
                # Some servers of the older transport open their stream for a POST too.
                fault = TurnedAwayError("speaks legacy SSE", fix="Set `transport: sse`.")
                fault.http_status = 405
                raise fault
            position.last_event = event.id or position.last_event
            if event.retry is not None:
                position.pause = min(event.retry, 1000 * _LONGEST_PAUSE) / 1000
            if event.event == "message" and event.data.strip():
                yield data_of(event)

    def _get(self, position: _Position) -> _Opened:
        after = {"last-event-id": position.last_event} if position.last_event else {}
        return self._client.open("GET", "GET", {"accept": EVENTS} | self._session | after)

    def _begin_session(self, headers: Mapping[str, str]) -> None:
        self._session = {key: headers[key] for key in (_SESSION_HEADER,) if key in headers}

    def _noted(self, request: Outgoing, reply: bytes) -> bytes:
        """Remember the revision that a reply to `initialize` names, and return the reply."""
        if request.method == "initialize" and framing.is_whole(reply):
            revision = str(value_at(framing.decode(reply)[0], "result", "protocolVersion"))
            if re.fullmatch(r"[0-9-]{10}", revision):
                self._session = self._session | {VERSION_HEADER: revision}
        return reply
