"""An HTTP client that takes each message out before the SDK can parse it.

The SDK runs the transport: sessions, event streams and their resumption. But its parser keeps the
last of two duplicate keys, loses a reply with a lone surrogate and hides HTTP statuses. So the
bytes go to the caller, and the SDK gets an empty reply in the place of each real one.
"""

import codecs
import json
from collections.abc import AsyncIterator, Callable, Mapping
from typing import Any

import httpx2

from checker.core import limits
from checker.core.errors import UnavailableError
from checker.core.jsonvalue import value_at
from checker.protocol import framing
from checker.protocol.addresses import is_loopback
from checker.protocol.faults import MalformedError, TurnedAwayError, UnreachableError, over_limit
from checker.protocol.http import failures

_EMPTY_REPLY = '{"jsonrpc": "2.0", "id": 0, "result": {}}'
_JSON = "application/json"
_EVENTS = "text/event-stream"
_ERROR_BYTES = 2**16


class Tap(httpx2.AsyncClient):
    def __init__(
        self,
        url: httpx2.URL,
        headers: Mapping[str, str],
        sse: bool,
        deliver: Callable[[bytes | UnavailableError], None],
    ) -> None:
        super().__init__(
            headers={"accept-encoding": "gzip", **_checked_headers(headers)},
            timeout=None,
            # Passing a transport turns proxies off, which loopback addresses must not use.
            transport=httpx2.AsyncHTTPTransport() if is_loopback(url.host) else None,
        )
        self.has_endpoint = self.has_answered = False
        self.status: int | None = None
        """The HTTP status of the last request that was refused."""
        self.revision: object = None
        """The protocol revision that the server named in its reply to `initialize`."""
        self.last_post: httpx2.Request | None = None
        self._url = url
        self._sse = sse
        self._deliver = deliver
        self._bytes = 0

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        if request.method == "POST":
            self.last_post = request
        response = await super().send(request, **{**options, "stream": True})
        response_type = response.headers.get("content-type", "").partition(";")[0].strip().lower()
        method = self._awaited(request)
        if response.is_success and response_type == _EVENTS:
            return _replaced(response, 200, _EVENTS, self._events(response))
        try:
            if self._is_followed(response):
                return _replaced(response, response.status_code, _JSON, b"")
            if method is None:
                return _replaced(response, response.status_code, "text/plain", b"")
            await self._take_body(response, method, response_type)
        except UnavailableError as error:
            self._deliver(error)
        finally:
            await response.aclose()
        return _replaced(response, 200, _JSON, _EMPTY_REPLY.encode())

    def _awaited(self, request: httpx2.Request) -> str | None:
        """Return a name for the request if its failure ends the listing, or else None."""
        if request.method != "POST":
            return "GET" if self._sse else None
        message = json.loads(b"".join(request.stream))  # type: ignore[arg-type]
        if self._sse:
            return str(message.get("method", "a reply"))
        return message.get("method") if "id" in message else None

    def _is_followed(self, response: httpx2.Response) -> bool:
        onward = response.next_request
        if onward is None:
            return False
        hops = onward.extensions["hops"] = response.request.extensions.get("hops", 0) + 1
        return bool(
            hops <= failures.REDIRECTS
            and onward.method == response.request.method
            and failures.origin(onward.url) == failures.origin(self._url)
        )

    async def _take_body(self, response: httpx2.Response, method: str, response_type: str) -> None:
        body = bytearray()
        async for chunk in self._chunks(response):
            body += chunk
            if not response.is_success and len(body) > _ERROR_BYTES:
                break
        if not response.is_success:
            self.status = response.status_code
            raise failures.of_status(response, method, bytes(body))
        if self._sse and response.request.method == "POST":
            return
        if self._sse or not self._take(bytes(body)):
            fault = TurnedAwayError if method == "server/discover" else MalformedError
            raise fault(
                f"answered {method} with HTTP {response.status_code} and "
                f"{response_type or 'a body'} that holds no MCP reply",
                fix="Check that `url` is the MCP endpoint, and not a web or sign-in page.",
            )

    def _take(self, frame: bytes) -> bool:
        """Deliver a frame to the caller, and return whether it holds a reply."""
        replies = [message for message in framing.decode(frame) if "method" not in message]
        for reply in replies:
            if self.revision is None:
                self.revision = value_at(reply, "result", "protocolVersion")
        self.has_answered |= bool(replies)
        self._deliver(frame)
        return bool(replies)

    def _take_endpoint(self, address: str) -> None:
        if not self._sse:
            # Some SSE servers open their stream for a POST too. Treat that as a refusal.
            self.status = 405
            raise TurnedAwayError("speaks legacy SSE", fix="Set `transport: sse`.")
        self.has_endpoint = True
        try:
            target = failures.origin(self._url.join(address))
        except (httpx2.InvalidURL, ValueError):
            raise MalformedError("named an endpoint that is not a valid address") from None
        if target != failures.origin(self._url):
            raise UnreachableError(
                f"named an endpoint on another origin, {target}, which was not followed",
                fix="The checker sends `headers` only to the origin in `url`. Set `url` to the "
                "origin that the server names, or fix the server.",
            )

    async def _chunks(self, response: httpx2.Response) -> AsyncIterator[bytes]:
        if response.headers.get("content-encoding", "").lower() not in ("", "identity", "gzip"):
            raise MalformedError("sent a body in a compression that was not asked for")
        async for chunk in response.aiter_bytes():
            self._bytes += len(chunk)
            if self._bytes > limits.MESSAGE_BYTES:
                raise over_limit(f"{limits.SIZE_LIMIT} for one listing")
            yield chunk

    async def _events(self, response: httpx2.Response) -> AsyncIterator[bytes]:
        # Latin-1 carries each byte through the event parser as it is.
        chunks = _without_bom(self._chunks(response))
        counted = _replaced(response, 200, f"{_EVENTS}; charset=latin-1", chunks)
        try:
            async for event in httpx2.EventSource(counted, max_event_size=None):
                data = event.data
                if event.event == "message":
                    data = _EMPTY_REPLY if self._take(data.encode("latin-1")) else ""
                elif event.event == "endpoint":
                    self._take_endpoint(data)
                fields = {"event": event.event, "id": event.id, "retry": event.retry, "data": data}
                lines = [f"{name}: {value}\n" for name, value in fields.items() if value]
                yield "".join([*lines, "\n"]).encode("latin-1")
        except UnavailableError as error:
            self._deliver(error)
        finally:
            await response.aclose()


async def _without_bom(chunks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    """Drop the byte-order mark with which an event stream may begin."""
    start = b""
    async for chunk in chunks:
        if not codecs.BOM_UTF8.startswith(start := start + chunk):
            break
    yield start.removeprefix(codecs.BOM_UTF8)
    async for chunk in chunks:
        yield chunk


def _replaced(
    response: httpx2.Response, status: int, content_type: str, body: bytes | AsyncIterator[bytes]
) -> httpx2.Response:
    kept = [(k, v) for k, v in response.headers.raw if k.lower() == b"mcp-session-id"]
    headers = [*kept, (b"content-type", content_type.encode())]
    replacement = httpx2.Response(status, headers=headers, content=body, request=response.request)
    if replacement.is_redirect:
        replacement.next_request = response.next_request
    return replacement


def _checked_headers(given: Mapping[str, str]) -> dict[str, str]:
    """Refuse a bad header here, since the library's error would show its value, maybe a secret."""
    headers = {name.lower(): value.strip() for name, value in given.items()}
    for name, value in headers.items():
        if not all(text.isascii() and text.isprintable() for text in (name, value)):
            raise UnreachableError(
                f"has a header, {name}, with a line break or a character that HTTP cannot carry",
                fix="Correct the header, or the variable that fills it.",
            )
    return headers
