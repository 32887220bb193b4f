"""Runs one of the MCP SDK's asynchronous transports for synchronous callers.

The event loop runs only during `receive` and `close`, so it needs no thread.
"""

import asyncio
import contextlib
import logging
import re
from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager
from typing import Any

import httpx2
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.inbound import encode_header_value
from mcp.shared.message import ClientMessageMetadata, SessionMessage
from mcp.types import JSONRPCError, jsonrpc_message_adapter

from checker.core.errors import UnavailableError
from checker.core.jsonvalue import JsonObject
from checker.protocol.http import failures
from checker.protocol.http.tap import Tap
from checker.protocol.opening import META

_CLOSE_SECONDS = 1.0
"""How long a server has to acknowledge the end of its session."""

# The SDK logs tracebacks, addresses included, for faults that we report ourselves.
logging.getLogger("mcp").addHandler(logging.NullHandler())


class Connection:
    def __init__(self, url: httpx2.URL, headers: Mapping[str, str], sse: bool) -> None:
        self.sse = sse
        self._url = url
        self._inbox: asyncio.Queue[bytes | UnavailableError] = asyncio.Queue()
        self._outbox: asyncio.Queue[JsonObject | None] = asyncio.Queue()
        try:
            self.tap = Tap(url, headers, sse, self._inbox.put_nowait)
        except (OSError, ValueError, ImportError, httpx2.InvalidURL) as error:
            raise failures.of_exception(error, url) from None  # A bad proxy or CA setting.
        self._runner = asyncio.Runner()
        loop = self._runner.get_loop()
        loop.set_exception_handler(lambda *_: None)  # Unread streams would log errors.
        self._task = loop.create_task(self._run())

    def send(self, message: JsonObject) -> None:
        self._outbox.put_nowait(message)

    def receive(self, seconds: float) -> bytes | UnavailableError | None:
        if not self._inbox.empty():
            return self._inbox.get_nowait()
        return self._runner.run(self._next(seconds))

    def close(self) -> None:
        self._outbox.put_nowait(None)
        with self._runner:
            self._runner.run(
                asyncio.wait(
                    [self._task], timeout=_CLOSE_SECONDS if self.tap.has_answered else 0.05
                )
            )

    async def _next(self, seconds: float) -> bytes | UnavailableError | None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(max(0, seconds)):
                return await self._inbox.get()
        return None

    async def _run(self) -> None:
        try:
            async with self._transport() as (incoming, outgoing), asyncio.TaskGroup() as tasks:
                watcher = tasks.create_task(self._watch(incoming))
                while message := await self._outbox.get():
                    metadata = ClientMessageMetadata(headers=self._headers(message))
                    typed = jsonrpc_message_adapter.validate_python(message)
                    await outgoing.send(SessionMessage(typed, metadata))
                watcher.cancel()
        except Exception as error:
            self._inbox.put_nowait(failures.of_exception(error, self._url))
        finally:
            await self.tap.aclose()

    def _transport(self) -> AbstractAsyncContextManager[Any]:
        if self.sse:
            return sse_client(str(self._url), httpx_client_factory=lambda *_, **__: self.tap)
        return streamable_http_client(
            str(self._url), http_client=self.tap, keep_open_on_network_error=True
        )

    async def _watch(self, incoming: Any) -> None:
        """Pass on the transport's own errors. The server's replies come through the tap instead."""
        async for arrival in incoming:
            if isinstance(arrival, Exception):
                self._inbox.put_nowait(failures.of_exception(arrival, self._url))
            elif isinstance(arrival.message, JSONRPCError):
                cause = getattr(arrival.metadata, "cause", None)
                self._inbox.put_nowait(
                    failures.of_exception(cause, self._url)
                    if cause
                    else failures.cut_off(arrival.message.error.message)
                )
        self._inbox.put_nowait(failures.cut_off())

    def _headers(self, message: JsonObject) -> dict[str, str]:
        if modern := message.get("params", {}).get("_meta", {}).get(f"{META}protocolVersion"):
            headers = {"mcp-protocol-version": modern, "mcp-method": message["method"]}
            if name := message["params"].get("name") or message["params"].get("uri"):
                headers["mcp-name"] = encode_header_value(name)
            return headers
        agreed = str(self.tap.revision)
        if message.get("method") != "initialize" and re.fullmatch(r"[0-9-]{10}", agreed):
            return {"mcp-protocol-version": agreed}
        return {}
