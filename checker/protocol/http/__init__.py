"""The client side of MCP over HTTP. Messages pass through as the bytes that they are.

The SDK's transports are not used. They parse each message, which loses a repeated key, a lone
surrogate and the HTTP status, and importing them takes a second.

client.py      one request: headers, the token, proxies and redirects
bodies.py      the messages in a response, within the size limit
outgoing.py    a message to send, with the headers that 2026-07-28 asks for
streamable.py  Streamable HTTP, in both protocol eras
legacy_sse.py  the transport of 2024-11-05
background.py  the thread on which these run
channel.py     either transport, for a caller that waits for its replies
failures.py    statuses and network errors, as faults with a fix
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    from httpx2 import Request

    from checker.protocol.http.channel import HttpChannel


@dataclass(frozen=True)
class Token:
    """An OAuth access token."""

    value: str = field(repr=False)
    prove: "Callable[[Request, str], str] | None" = field(default=None, compare=False)
    """For a token that is bound to a key: signs a request, with the server's nonce if any."""


TokenSource: TypeAlias = Callable[[Token | None], Token | None]
"""Returns an access token other than the given one, which was rejected. It may block."""


def connect(
    url: str,
    headers: Mapping[str, str],
    transport: str | None = None,
    tokens: TokenSource | None = None,
) -> "HttpChannel":
    """Open a channel to `url`. The HTTP library is slow to import, and most checks need none."""
    from checker.protocol.http.channel import HttpChannel

    return HttpChannel(url, headers, transport, tokens)
