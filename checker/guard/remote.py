"""Stands in front of a server at a URL, over Streamable HTTP.

The host sees one session, whatever happens to the server. A request that fails gets an error, and
the next is tried afresh. A request that may have run is never sent again. One that was turned away
for its session, which the server has forgotten, is decided again in the new session.
"""

import asyncio
import time
from concurrent.futures import Future

from checker.core.errors import UnavailableError, UsageError
from checker.core.jsonvalue import Json, identical
from checker.guard.address import Address
from checker.guard.log import GuardLog
from checker.guard.messages import Message
from checker.guard.proxy import CANCELLED
from checker.guard.recorded import Recorded
from checker.guard.relay import Relay
from checker.guard.renewal import LastingSession
from checker.protocol import framing
from checker.protocol.envelope import is_id
from checker.protocol.faults import (
    NotConnectedError,
    NotSignedInError,
    RefusedError,
    UnreachableError,
    is_refusal,
)
from checker.protocol.http import failures
from checker.protocol.http.background import Background
from checker.protocol.http.channel import CLOSE_SECONDS
from checker.protocol.http.client import HttpClient
from checker.protocol.http.outgoing import VERSION_HEADER, Outgoing, outgoing
from checker.protocol.http.streamable import INITIALIZED, StreamableHttp
from checker.protocol.oauth import store

_SIGN_IN_STATUSES = (401, 403)
_ERROR_BYTES = 2**16
_NO_REPLY = UnavailableError("answered with something other than the reply to this request")


class RemoteServer:
    def __init__(self, address: Address, recorded: Recorded, on_drift: str, log: GuardLog) -> None:
        self._tokens, self._name, self._log = address.tokens, recorded.server, log
        tokens = address.tokens.token if address.tokens else None
        try:
            client = HttpClient(address.url, address.headers, tokens)
        except UnavailableError as error:
            message = f"server {self._name} {error.message}"
            raise UsageError(message, fix=error.fix, detail=error.detail) from None
        self._url = client.url
        self._relay = Relay(recorded, on_drift, log, self._send)
        self._proxy = self._relay.proxy
        self._http = StreamableHttp(client, self._relay.from_server)
        self._background = Background()
        self._session = LastingSession(self._http, self._relay, self._background, log)
        self._sending: dict[Future[None], Outgoing] = {}
        self._revision: str | None = None
        """The one that the host last named in a message."""

    def serve(self) -> None:
        """Return once the host's input has ended, and each of its requests has a reply."""
        reader = self._relay.read_host()

        def is_over(seconds: float) -> bool:
            reader.join(seconds)
            if self._relay.has_input:
                return False
            is_posting = any(sent.id is None for sent in list(self._sending.values()))
            is_busy = is_posting or self._proxy.owes_replies or self._proxy.is_listing
            time.sleep(0.005 * is_busy)
            return not is_busy

        try:
            self._relay.wait_until(is_over)
        finally:
            self._relay.finish(UnavailableError("had not answered when the guard was ended"))
            self._background.close(self._http.close(), CLOSE_SECONDS)

    def _send(self, message: Message, schema: Json = None) -> None:
        params = message.params if message.method else {}
        members = {"method": message.method, "id": message.id, "params": params}
        if message.method == "initialize" or self._session.has_begun:
            self._revision = None  # A session has a revision of its own.
        sent = outgoing(members, message.line.rstrip(b"\r\n"), schema, self._revision)
        self._revision = sent.headers.get(VERSION_HEADER, self._revision)
        if message.method == CANCELLED and self._abandon(params.get("requestId")):
            return
        sending = self._background.start(self._exchange(message, sent))
        self._sending[sending] = sent
        sending.add_done_callback(self._on_done)

    def _on_done(self, sending: Future[None]) -> None:
        self._sending.pop(sending, None)
        if not sending.cancelled() and (error := sending.exception()):
            self._relay.stop(error)

    def _abandon(self, request: Json) -> bool:
        """Close a cancelled request's stream. Return whether that is all, as from 2026-07-28."""
        for sending, sent in list(self._sending.items()):
            if is_id(request) and sent.id == request:
                sending.cancel()
                return bool(sent.headers)
        return False

    async def _exchange(self, message: Message, sent: Outgoing) -> None:
        if sent.method in ("initialize", INITIALIZED):
            self._session.note(sent)
        session = self._session.number
        try:
            reply = await self._http.send(sent)
        except Exception as error:  # Whatever went wrong, the request is owed a reply.
            await self._recover(message, failures.of_exception(error, self._url), session)
            return
        if reply is not None:
            self._settle(message, _addressed(reply, message) or reply, _NO_REPLY)
        elif sent.method == INITIALIZED:
            self._session.listen()

    async def _recover(self, message: Message, fault: UnavailableError, session: int) -> None:
        self._relay.for_server(self._proxy.distrust_lists)
        status = fault.http_status if isinstance(fault, UnreachableError) else None
        has_not_run = status in range(400, 500) or isinstance(
            fault, NotConnectedError | RefusedError
        )
        try:
            may_be_lost = status and message.method != "initialize" and not message.is_repeated
            if may_be_lost and await self._session.renew_if_lost(session) and is_refusal(status):
                message.is_repeated = True
                self._relay.for_server(self._proxy.decide_again, message)
                return
        except UnavailableError as later:
            fault = later if is_refusal(status) else fault
        reply = None
        if isinstance(fault, UnreachableError) and fault.http_status in _SIGN_IN_STATUSES:
            fault = await self._explained(fault)
        elif isinstance(fault, UnreachableError):
            reply = _addressed(fault.body, message)
        if reply is None:
            self._log.say(f"Server {self._name} {fault.message}. {fault.fix}")
        self._settle(message, reply, fault, may_have_run=not has_not_run)

    async def _explained(self, fault: UnreachableError) -> UnavailableError:
        login = store.command("login", self._name)
        if not self._tokens:
            fault.fix = (
                f"Correct its Authorization header. Or, for OAuth, remove that and run {login}."
            )
            return fault
        fault.fix = f"Give the guard its credentials with --header. Or, for OAuth, run {login}."
        explained = await asyncio.to_thread(self._tokens.explain, fault)
        if isinstance(explained, NotSignedInError):
            explained.fix += " If you have, make --url exactly the address that it signed in to."
        return explained

    def _settle(
        self,
        request: Message,
        reply: bytes | None,
        fault: UnavailableError,
        may_have_run: bool = True,
    ) -> None:
        """Pass on the last thing that will come for a request, or `fault` if that is no answer."""

        def settle() -> None:
            if reply is not None and self._proxy.is_open(request):
                self._proxy.from_server(reply)
            if request.id is not None and self._proxy.is_open(request):
                self._proxy.fail(request.id, fault, may_have_run)

        self._relay.for_server(settle)


def _addressed(body: bytes, request: Message) -> bytes | None:
    """Return the body as the reply to `request`, if it is a JSON-RPC error.

    A server that turns a request away over HTTP often leaves out its id, or makes one up.
    """
    if len(body) > _ERROR_BYTES or b'"error"' not in body or not framing.is_whole(body):
        return None
    reply = framing.decode(body)[0]
    if not isinstance(reply.get("error"), dict):
        return None
    if identical(reply.get("id"), request.id):
        return body
    return framing.encode({"jsonrpc": "2.0", "id": request.id, "error": reply["error"]})
