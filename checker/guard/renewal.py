"""Opens a new session for the host when a remote server has forgotten the old one."""

import asyncio
import contextlib
from concurrent.futures import Future

from checker.core.errors import UnavailableError
from checker.core.jsonvalue import value_at
from checker.guard.log import GuardLog
from checker.guard.relay import Relay
from checker.protocol import framing
from checker.protocol.faults import TEMPORARY_STATUSES, RpcError, UnreachableError
from checker.protocol.http.background import Background
from checker.protocol.http.outgoing import Outgoing, outgoing
from checker.protocol.http.streamable import StreamableHttp

_PING_SECONDS = 10.0


class LastingSession:
    def __init__(
        self, http: StreamableHttp, relay: Relay, background: Background, log: GuardLog
    ) -> None:
        self.number = 0
        """How often the session has been renewed. A server may give a new one the old id."""
        self._http, self._relay, self._background, self._log = http, relay, background, log
        self._handshake: list[Outgoing] = []
        self._renewing = asyncio.Lock()
        self._pings = 0
        self._listener: Future[None] | None = None

    @property
    def has_begun(self) -> bool:
        """Whether the host has finished a handshake."""
        return len(self._handshake) > 1

    def note(self, message: Outgoing) -> None:
        """Keep a message of the host's handshake, to repeat it."""
        self._handshake = [*self._handshake[: message.method != "initialize"], message]

    def listen(self) -> None:
        """Pass on what the server says unasked in this session."""
        if self._listener:
            self._listener.cancel()
        self._listener = self._background.start(self._listen())

    async def renew_if_lost(self, number: int) -> bool:
        """Return whether session `number` has given way to another. Raises if none can begin."""
        # The request that noticed the loss may be cancelled, and half a handshake is no session.
        return await asyncio.shield(self._renew_if_lost(number))

    async def _renew_if_lost(self, number: int) -> bool:
        async with self._renewing:
            if number == self.number and self._http.has_session and await self._is_lost():
                await self._renew()
        return number != self.number

    async def _is_lost(self) -> bool:
        """Ask with a ping. Servers differ in their status for an unknown session."""
        self._pings += 1
        ping = {"jsonrpc": "2.0", "id": f"guard-ping-{self._pings}", "method": "ping"}
        try:
            await asyncio.wait_for(self._http.send(outgoing(ping)), _PING_SECONDS)
        except UnreachableError as error:
            return error.http_status not in (None, *TEMPORARY_STATUSES)
        except (TimeoutError, UnavailableError):
            pass
        return False

    async def _renew(self) -> None:
        proxy = self._relay.proxy
        self._relay.for_server(proxy.distrust_lists)
        reply = value_at(framing.decode(await self._http.open_again(*self._handshake) or b""), 0)
        if not isinstance(result := value_at(reply, "result"), dict):
            raise RpcError("initialize", value_at(reply, "error"))
        self.number += 1
        self._log.say("The server had ended the session, so the guard opened another.")
        self._relay.for_server(proxy.compare_again, result)
        self.listen()

    async def _listen(self) -> None:
        number = self.number
        if await self._http.listen(
            lambda: self._relay.for_server(self._relay.proxy.distrust_lists)
        ):
            with contextlib.suppress(UnavailableError):  # The next request will report it.
                await self.renew_if_lost(number)
