"""Sends HTTP requests to one origin, with its headers, its cookies and its token."""

import asyncio
import contextlib
from collections.abc import AsyncIterable, AsyncIterator, Mapping

import httpx2

from checker import __version__
from checker.protocol.addresses import is_loopback
from checker.protocol.faults import UnreachableError, invalid_url
from checker.protocol.http import Token, TokenSource, failures
from checker.protocol.http.bodies import read_body
from checker.protocol.http.outgoing import HEADER_NAME
from checker.protocol.oauth import challenge

_CONNECT_SECONDS = 20.0
_ERROR_BYTES = 2**16
_NONCE_TRIES = 20
"""Where a nonce is good for one request, all but one of the parallel requests lose each round."""
_POOL = httpx2.Limits(max_connections=None, keepalive_expiry=4.0)
"""Many servers close a connection after 5 idle seconds, and a call sent just then is lost."""


class HttpClient:
    def __init__(
        self, url: str, headers: Mapping[str, str], tokens: TokenSource | None = None
    ) -> None:
        try:
            self.url = httpx2.URL(url)
        except (httpx2.InvalidURL, UnicodeError):
            raise invalid_url() from None
        if (self.url.port or 0) not in range(2**16):
            raise invalid_url()
        self._tokens = tokens
        self._nonce = ""
        usual = {"accept-encoding": "gzip", "user-agent": f"checker/{__version__}"}
        try:
            self._client = httpx2.AsyncClient(
                headers=usual | _checked(headers),
                timeout=httpx2.Timeout(None, connect=_CONNECT_SECONDS),
                limits=_POOL,
                # Passing a transport turns proxies off, which loopback addresses must not use.
                transport=_direct(self.url) if is_loopback(self.url.host) else None,
            )
        except (OSError, ValueError, ImportError, httpx2.InvalidURL) as error:
            raise failures.of_exception(error, self.url) from None  # A bad proxy or CA setting.

    @contextlib.asynccontextmanager
    async def open(
        self,
        verb: str,
        subject: str,
        headers: Mapping[str, str],
        body: bytes | AsyncIterable[bytes] | None = None,
        url: httpx2.URL | None = None,
    ) -> AsyncIterator[httpx2.Response]:
        """Yield a successful response. Any failure, also while it is read, raises a fault.

        `subject` names the request in the fault's message.
        """
        try:
            encoded = {
                name.encode(): value.encode(errors="replace") for name, value in headers.items()
            }
            request = self._client.build_request(
                verb, url or self.url, headers=encoded, content=body
            )
            async with contextlib.aclosing(await self._send_authorized(request)) as response:
                if not response.is_success:
                    raise failures.of_status(
                        response, subject, await read_body(response, _ERROR_BYTES)
                    )
                yield response
        except (
            httpx2.HTTPError,
            httpx2.InvalidURL,
            httpx2.StreamError,
            OSError,
            ValueError,
        ) as error:
            raise failures.of_exception(error, self.url) from None

    async def close(self) -> None:
        await self._client.aclose()

    async def _send_authorized(self, request: httpx2.Request) -> httpx2.Response:
        """A request that got a 401 has not run, so it may be sent again with a new token."""
        token = await self._token(None)
        response = await self._follow(request, token)
        if response.status_code == 401 and token and not _wants_nonce(response):
            await response.aclose()
            return await self._follow(request, await self._token(token) or token)
        return response

    async def _token(self, rejected: Token | None) -> Token | None:
        return await asyncio.to_thread(self._tokens, rejected) if self._tokens else None

    async def _follow(self, request: httpx2.Request, token: Token | None) -> httpx2.Response:
        """Follow only the redirects that keep the origin and the body."""
        response = await self._send(request, token)
        for _ in range(failures.REDIRECTS):
            onward = response.next_request
            if not onward or onward.method != request.method:
                break
            if failures.origin(onward.url) != failures.origin(self.url):
                break
            await response.aclose()
            response = await self._send(onward, token)
        return response

    async def _send(self, request: httpx2.Request, token: Token | None) -> httpx2.Response:
        """Repeat a request that got a 401 only for the nonce in its proof."""
        if token:
            scheme = "DPoP" if token.prove else "Bearer"
            request.headers["authorization"] = f"{scheme} {token.value}"
        if not (token and token.prove):
            return await self._client.send(request, stream=True)
        tries_left = _NONCE_TRIES
        while True:
            request.headers["dpop"] = token.prove(request, self._nonce)
            response = await self._client.send(request, stream=True)
            self._nonce = response.headers.get("dpop-nonce", self._nonce)
            tries_left -= 1
            if not (tries_left and _wants_nonce(response)):
                return response
            await response.aclose()


def _wants_nonce(response: httpx2.Response) -> bool:
    said = response.headers.get("www-authenticate", "")
    return response.status_code == 401 and challenge.wants_nonce(said)


def _direct(url: httpx2.URL) -> httpx2.AsyncHTTPTransport:
    """Loading the certificates takes longer than a listing, and plain HTTP has no use for them."""
    return httpx2.AsyncHTTPTransport(limits=_POOL, trust_env=url.scheme != "http")


def _checked(given: Mapping[str, str]) -> dict[str, str]:
    """Refuse a bad header here, since the library's error would show its value, maybe a secret."""
    headers = {name.lower(): value.strip() for name, value in given.items()}
    for name, value in headers.items():
        if not (HEADER_NAME.fullmatch(name) and value.isascii() and value.isprintable()):
            raise UnreachableError(
                f"has a header, {name}, with a line break or a character that HTTP cannot carry",
                fix="Correct the header, or the variable that fills it.",
            )
    return headers
