"""The client side of the two HTTP transports, Streamable HTTP and legacy SSE."""

import contextlib
import threading
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from checker.protocol.session import Channel

if TYPE_CHECKING:
    from checker.protocol.http.channel import HttpChannel

IMPORTING = threading.Lock()
"""If two threads import the SDK at once, its import cycles can show each a half-loaded module."""


def load_sdk() -> "type[HttpChannel]":
    """Import the MCP SDK. That takes longer than most checks, so it is done only when needed."""
    with IMPORTING:
        from checker.protocol.http.channel import HttpChannel
    return HttpChannel


@contextlib.contextmanager
def connect(
    url: str, headers: Mapping[str, str], transport: str | None = None
) -> Iterator[Channel]:
    """Open a channel to `url`. `transport` is "http" or "sse"; None tries them in that order."""
    with contextlib.closing(load_sdk()(url, headers, transport)) as channel:
        yield channel
