"""Reads a response's body, or its events, within the size limit for one message."""

import codecs
from collections.abc import AsyncIterator

import httpx2

from checker.core import limits
from checker.protocol.faults import MalformedError, over_limit

EVENTS = "text/event-stream"


def media_type(response: httpx2.Response) -> str:
    content_type: str = response.headers.get("content-type", "")
    return content_type.partition(";")[0].strip().lower()


async def read_body(response: httpx2.Response, enough: float = float("inf")) -> bytes:
    """Return the body, or its start once that has `enough` bytes."""
    body = bytearray()
    async for chunk in _chunks(response):
        body += chunk
        if len(body) > limits.MESSAGE_BYTES:
            raise _too_long()
        if len(body) >= enough:
            break
    return bytes(body)


async def read_events(response: httpx2.Response) -> AsyncIterator[httpx2.ServerSentEvent]:
    """Yield each event. `data_of` gives the bytes that it carried."""
    unused = 0  # The bytes of an unfinished event, and those of comments, which may never end.

    async def counted() -> AsyncIterator[bytes]:
        nonlocal unused
        async for chunk in _without_bom(_chunks(response)):
            if (unused := unused + len(chunk)) > limits.MESSAGE_BYTES:
                raise _too_long()
            yield chunk

    headers = {"content-type": f"{EVENTS}; charset=latin-1"}  # This keeps each byte as it is.
    stream = httpx2.Response(200, headers=headers, content=counted(), request=response.request)
    async for event in httpx2.EventSource(stream, max_event_size=None):
        unused -= len(event.data)
        yield event


def data_of(event: httpx2.ServerSentEvent) -> bytes:
    return event.data.encode("latin-1")


def _chunks(response: httpx2.Response) -> AsyncIterator[bytes]:
    if response.headers.get("content-encoding", "").lower() not in ("", "identity", "gzip"):
        raise MalformedError("sent a body in a compression that was not asked for")
    return response.aiter_bytes()


async def _without_bom(chunks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    """Drop the byte-order mark with which an event stream may begin."""
    start = b""
    async for chunk in chunks:
        if not codecs.BOM_UTF8.startswith(start := start + chunk):
            break
    yield start.removeprefix(codecs.BOM_UTF8)
    async for chunk in chunks:
        yield chunk


def _too_long() -> MalformedError:
    return over_limit(f"{limits.SIZE_LIMIT} for one message")
