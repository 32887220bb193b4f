"""The transport of 2024-11-05: all replies come on one stream, which names where to post."""

import asyncio
from collections.abc import Callable

import httpx2

from checker.core.errors import UnavailableError
from checker.protocol.faults import MalformedError, TurnedAwayError, UnreachableError
from checker.protocol.http import failures
from checker.protocol.http.bodies import EVENTS, data_of, media_type, read_events
from checker.protocol.http.client import HttpClient
from checker.protocol.http.outgoing import Outgoing


class LegacySse:
    """Every frame goes to `deliver`, and so does the fault that ends a stream which had opened."""

    def __init__(
        self, client: HttpClient, deliver: Callable[[bytes | UnavailableError], None]
    ) -> None:
        self.endpoint: httpx2.URL | None = None
        self.has_named_endpoint = False
        self._client = client
        self._deliver = deliver
        self._reader: asyncio.Task[None] | None = None
        self._is_open = asyncio.Event()
        self._fault: UnavailableError | None = None
        self._in_order = asyncio.Lock()

    def headers_for(self, message: Outgoing) -> dict[str, str]:
        return {"content-type": "application/json"}

    async def open(self) -> None:
        """Wait until the server has named its endpoint."""
        self._reader = self._reader or asyncio.create_task(self._read())
        await self._is_open.wait()
        if self._fault:
            raise self._fault

    async def send(self, message: Outgoing) -> None:
        if message.method == "server/discover":
            raise TurnedAwayError("is reached by legacy SSE, which has no server/discover")
        subject, headers = message.method or "a reply", self.headers_for(message)
        async with self._in_order:
            await self.open()
            async with self._client.open("POST", subject, headers, message.body, self.endpoint):
                pass

    async def close(self) -> None:
        if self._reader:
            self._reader.cancel()

    async def _read(self) -> None:
        try:
            async with self._client.open("GET", "GET", {"accept": EVENTS}) as response:
                if media_type(response) != EVENTS:
                    raise failures.no_reply_in(response, "GET")
                async for event in read_events(response):
                    if event.event == "endpoint":
                        self._take_endpoint(event.data)
                    elif event.event == "message":
                        self._deliver(data_of(event))
            raise failures.cut_off()
        except UnavailableError as error:
            if self._is_open.is_set():
                self._deliver(error)
            self._fault = error
            self._is_open.set()

    def _take_endpoint(self, address: str) -> None:
        self.has_named_endpoint = True
        try:
            endpoint = self._client.url.join(address)
            origin = failures.origin(endpoint)
        except (httpx2.InvalidURL, ValueError):
            raise MalformedError("named an endpoint that is not a valid address") from None
        if origin != failures.origin(self._client.url):
            raise UnreachableError(
                f"named an endpoint on another origin, {origin}, which was not followed",
                fix="The checker sends `headers` only to the origin in `url`. Set `url` to the "
                "origin that the server names, or fix the server.",
            )
        self.endpoint = endpoint
        self._is_open.set()
