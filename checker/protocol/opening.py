"""Opens an MCP session, by agreeing on a protocol revision with the server.

Legacy revisions open with `initialize`. Modern ones, from 2026-07-28, open with `server/discover`
and name the revision in every request. A server may list different tools under different
revisions, so the choice must not depend on timing, or on the checker's own version:

- `open_pinned` uses the revision in the config, and fails if the server answers with another.
- `open_preferred` uses the baseline's revision for as long as the server supports it.
- `open_newest` sends `server/discover`. Silence may mean a slow start or an ignored request, so
  after a while it also sends `initialize`, and sees which is answered. If the server exits on
  `server/discover`, it is started again and opened with `initialize`.

An older revision is tried only if the server refused the newer one. After a server error, or an
error that only a modern server sends, that would hide the catalogue which agents get. If the
refusal lists the server's revisions, the newest of those is tried. If it asks for credentials and
the other way fails too, the credentials are reported.
"""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass

from checker.core.catalogue import FIRST_MODERN, REVISIONS
from checker.core.errors import UnavailableError
from checker.core.jsonvalue import Json, JsonObject, value_at
from checker.protocol.faults import (
    INVALID_PARAMS,
    INVALID_REQUEST,
    METHOD_NOT_FOUND,
    UNSUPPORTED_VERSION,
    MalformedError,
    RpcError,
    TurnedAwayError,
    UnreachableError,
)
from checker.protocol.session import Session

META = "io.modelcontextprotocol/"
"""The prefix of the keys that the protocol reserves in `_meta`."""

LAST_LEGACY = max(revision for revision in REVISIONS if revision < FIRST_MODERN)
_REFUSALS_OF_A_REVISION = (INVALID_REQUEST, METHOD_NOT_FOUND, INVALID_PARAMS, UNSUPPORTED_VERSION)
_UNAUTHORIZED = (401, 403)
_MODERN_ERRORS = (-32020, -32021)
"""The headers do not match the body, and a client capability is missing."""
_SILENCE_SECONDS = 3.0
"""After this long without a reply, a server may be ignoring `server/discover`."""
_REORDER_SECONDS = 1.0
"""How long to wait for the reply to an earlier request, once a later one is answered."""
_OFFER_SECONDS = 0.25
"""How long to wait for each answer when asking whether there is a newer revision."""


@dataclass(frozen=True)
class Opening:
    revision: str
    result: JsonObject
    """The result of `initialize` or `server/discover`."""
    params: JsonObject
    """The parameters that every request must carry under this revision."""

    @property
    def server_info(self) -> Json:
        return self.result.get("serverInfo") or value_at(self.result, "_meta", f"{META}serverInfo")


def open_pinned(session: Session, revision: str) -> Opening:
    fix = "Set `protocol` to a revision that the server supports, or remove that key."
    try:
        if revision < FIRST_MODERN:
            opening = _initialize(session, revision)
        else:
            opening = _discover(session, revision)
    except RpcError as error:
        if error.code not in _REFUSALS_OF_A_REVISION:
            raise
        raise MalformedError(
            f"is pinned to protocol {revision}, but {error.message}", fix=fix, detail=error.detail
        ) from None
    if opening.revision != revision:
        raise MalformedError(
            f"is pinned to protocol {revision}, but answered with {opening.revision}", fix=fix
        )
    return opening


def open_preferred(session: Session, revision: str) -> Opening:
    """Open with `revision` if the server still supports it, or else with one that it does."""
    if revision >= FIRST_MODERN:
        return open_newest(session, revision if revision in REVISIONS else REVISIONS[-1])
    try:
        return _initialize(session, revision)
    except TurnedAwayError as error:
        if _is_server_error(error):
            raise
        with _second_way(session, error):
            return open_newest(session)


def open_newest(session: Session, modern: str = REVISIONS[-1]) -> Opening:
    try:
        return _probe(session, modern)
    except TurnedAwayError as error:
        listed = _listed_in(error)
        if isinstance(error, RpcError):
            _stop_at_modern_error(error)
        if _is_server_error(error):
            error.fix = (
                "Try again later. If the server always fails on server/discover, "
                f"set `protocol: {LAST_LEGACY}`."
            )
            raise
        with _second_way(session, error):
            if listed and listed >= FIRST_MODERN:
                return _discover(session, listed)
            return _initialize_newest(session, listed or LAST_LEGACY)


def _initialize_newest(session: Session, revision: str) -> Opening:
    try:
        return _initialize(session, revision)
    except RpcError as error:
        if older := _newest_known(value_at(error.data, "supported"), below=revision):
            return _initialize(session, older)
        raise


@contextlib.contextmanager
def _second_way(session: Session, refusal: TurnedAwayError) -> Iterator[None]:
    # Some servers exit on a request that they do not know, or answer it and then stall.
    session.reopen()
    try:
        yield
    except UnavailableError as error:
        says_as_much = isinstance(error, UnreachableError) and error.http_status in _UNAUTHORIZED
        if refusal.http_status in _UNAUTHORIZED and not says_as_much:
            raise refusal from None
        raise


def _listed_in(error: TurnedAwayError) -> str | None:
    """Return the newest revision that a refusal of another one offers, if it lists any."""
    if not isinstance(error, RpcError) or error.code != UNSUPPORTED_VERSION:
        return None
    offered = value_at(error.data, "supported")
    if offered and not _newest_known(offered):
        raise MalformedError(
            "supports no protocol revision that the checker knows",
            fix="Upgrade the checker, or use a saved `catalogue`.",
            detail=f"It lists {offered}",
        )
    return _newest_known(offered)


def newer_on_offer(session: Session, opening: Opening) -> str | None:
    """Return a newer revision that the server offers, if it offers one.

    Call this after the lists are read, since the question may upset the server. It can miss an
    offer, because some servers hide modern revisions once `initialize` has been used.
    """
    if opening.revision >= FIRST_MODERN:
        offered = opening.result.get("supportedVersions")
    else:
        offered = []
        with contextlib.suppress(UnavailableError):
            _collect_offers(session, opening.revision, offered)
    newest = _newest_known(offered)
    return newest if newest and newest > opening.revision else None


def _collect_offers(session: Session, current: str, offered: list[Json]) -> None:
    if current < LAST_LEGACY:
        request = session.request("initialize", _initialize_params(session, LAST_LEGACY))
        session.wait([request], _OFFER_SECONDS)
        offered.append(value_at(session.reply(request), "result", "protocolVersion"))
    probe = session.request("server/discover", _modern_params(session, REVISIONS[-1]))
    # If the ping is answered first, the server has probably ignored the probe.
    session.wait([probe, session.request("ping", {})], _OFFER_SECONDS)
    session.wait([probe], _OFFER_SECONDS / 10)
    reply = session.reply(probe)
    if value_at(reply, "error", "code") == INVALID_REQUEST:
        # The Python SDK refuses to switch on one connection, but its error names the revision.
        offered.extend(r for r in REVISIONS if r in str(value_at(reply, "error", "message")))
    versions = value_at(reply, "result", "supportedVersions") or value_at(
        reply, "error", "data", "supported"
    )
    offered.extend(versions if isinstance(versions, list) else [])


def _probe(session: Session, modern: str) -> Opening:
    """Try `server/discover`, and fall back to `initialize` if it is ignored or refused."""
    probe = session.request("server/discover", _modern_params(session, modern))
    greeting = None
    if not session.wait([probe], min(_SILENCE_SECONDS, session.timeout / 4)):
        greeting = session.request("initialize", _initialize_params(session, LAST_LEGACY))
        session.wait([probe, greeting])
        session.wait([probe], min(_REORDER_SECONDS, session.timeout / 4))
    if refusal := value_at(session.reply(probe), "error"):
        _stop_at_modern_error(error := RpcError("server/discover", refusal))
        if _listed_in(error):
            raise error
    result = value_at(session.reply(probe), "result")
    if not _newest_known(value_at(result, "supportedVersions"), since=FIRST_MODERN):
        greeting = greeting or session.request(
            "initialize", _initialize_params(session, LAST_LEGACY)
        )
        return _legacy(session, session.result(greeting))
    if (
        greeting
        and session.wait([greeting], _REORDER_SECONDS)
        and value_at(session.reply(greeting), "result")
    ):
        # `initialize` may have switched this connection to a legacy revision.
        session.reopen()
        return _discover(session, modern)
    return _modern(session, result, modern)


def _is_server_error(error: TurnedAwayError) -> bool:
    """Return whether HTTP reports a failure. 501 only says that the method is not implemented."""
    return error.http_status in range(500, 600) and error.http_status != 501


def _stop_at_modern_error(error: RpcError) -> None:
    if error.code in _MODERN_ERRORS:
        raise MalformedError(
            error.message,
            fix="If it needs a capability, add that to `client_capabilities`. Otherwise check that "
            "no proxy changes the Mcp-* headers, or set `protocol` to an older revision.",
            detail=error.detail,
        )


def _discover(session: Session, revision: str) -> Opening:
    return _modern(
        session, session.call("server/discover", _modern_params(session, revision)), revision
    )


def _modern(session: Session, result: JsonObject, wanted: str) -> Opening:
    offered = result.get("supportedVersions")
    revision = wanted if isinstance(offered, list) and wanted in offered else _newest_known(offered)
    if revision is None:
        raise MalformedError("answered server/discover with no revision that the checker knows")
    return Opening(revision, result, _modern_params(session, revision))


def _initialize(session: Session, revision: str) -> Opening:
    return _legacy(session, session.call("initialize", _initialize_params(session, revision)))


def _legacy(session: Session, result: JsonObject) -> Opening:
    revision = result.get("protocolVersion")
    if not isinstance(revision, str) or not revision:
        raise MalformedError("answered initialize with no `protocolVersion`")
    session.notify("notifications/initialized")
    return Opening(revision, result, {})


def _initialize_params(session: Session, revision: str) -> JsonObject:
    declared = session.declared or {}
    return {"protocolVersion": revision, "capabilities": declared, "clientInfo": session.client}


def _modern_params(session: Session, revision: str) -> JsonObject:
    declared = session.declared or {}
    client = session.client
    fields = {"protocolVersion": revision, "clientCapabilities": declared, "clientInfo": client}
    return {"_meta": {META + name: value for name, value in fields.items()}}


def _newest_known(offered: Json, since: str = "", below: str = "9999") -> str | None:
    """Return the newest of the offered revisions that the checker supports."""
    if not isinstance(offered, list):
        return None
    return max((r for r in REVISIONS if r in offered and since <= r < below), default=None)
