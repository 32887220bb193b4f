"""The server's lists, as the guard last read them. It gathers every page, and keeps the result.

Nothing here waits. A request that needs a list leaves a callback, and other messages go by.
"""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count
from operator import is_

from checker.core import limits
from checker.core.catalogue import CatalogueList
from checker.core.errors import UnavailableError
from checker.core.jsonvalue import Json, JsonObject, identical
from checker.guard.drift import DriftFilter
from checker.guard.messages import Message
from checker.protocol.envelope import RequestId
from checker.protocol.faults import MalformedError, over_limit
from checker.protocol.opening import META
from checker.protocol.pages import Pages

FRESH_SECONDS = 30.0
"""How long a list decides on calls, unless the server announces a change sooner."""
_OF_THE_CLIENT = (f"{META}protocolVersion", f"{META}clientCapabilities")


@dataclass(eq=False)
class LiveList:
    """One reading of one list."""

    pages: Pages
    meta: JsonObject
    """The `_meta` of the host's request. From 2026-07-28 on, the list may depend on it."""
    waiting: list[Callable[["LiveList"], None]]
    began: float = field(default_factory=time.monotonic)
    size: int = 0
    frame: JsonObject = field(default_factory=dict)
    shown: list[JsonObject] = field(default_factory=list)
    """The entries that the host may see."""
    as_sent: Message | None = None
    """The server's reply, if there was only one and the baseline changes nothing in it."""
    error: Json = None
    """The server's own error, if it sent one."""
    fault: UnavailableError | None = None
    """Any other reason why there is no list."""
    schemas: dict[str, Json] | None = None
    """The names that may be used, each with its live input schema. None until the list is read."""

    @property
    def has_failed(self) -> bool:
        return self.error is not None or self.fault is not None

    def shows(self, name: str) -> bool:
        return name in (self.schemas or ())

    def serves(self, meta: JsonObject) -> bool:
        if time.monotonic() - self.began >= FRESH_SECONDS or self.has_failed:
            return False
        return meta == self.meta or all(self.meta.get(k) == meta.get(k) for k in _OF_THE_CLIENT)


Then = Callable[[LiveList], None]


class ServerLists:
    def __init__(self, drift: DriftFilter, to_server: Callable[[Message], None]) -> None:
        self._drift = drift
        self._to_server = to_server
        self._latest: dict[CatalogueList, LiveList] = {}
        self._ids = map(f"guard-{os.urandom(6).hex()}-{{}}".format, count(1))
        self.asked: dict[RequestId, tuple[Message, LiveList]] = {}
        """The requests that the server has yet to answer, by their ids."""

    def read(
        self, which: CatalogueList, meta: JsonObject, then: Then, first: Message | None = None
    ) -> None:
        """Ask the server now. `first` is the host's own request for the first page."""
        own = {key: value for key, value in meta.items() if key != "progressToken"}
        # An entry with no name cannot be on record, and must not take the others with it.
        live = self._latest[which] = LiveList(Pages(which, skips_nameless=True), own, [then])
        self._ask(live, first)

    def look_up(self, which: CatalogueList, name: str, meta: JsonObject, then: Then) -> None:
        """Use the latest reading if it is fresh. One that lacks `name` may predate the entry."""
        live = self._latest.get(which)
        is_fresh = live and live.serves(meta)
        if live and is_fresh and live.schemas is None:
            live.waiting.append(then)
        elif live and is_fresh and live.shows(name):
            then(live)
        else:
            self.read(which, meta, then)

    def forget(self) -> None:
        self._latest.clear()

    def take(self, request: RequestId, reply: Message) -> None:
        """Take in the reply to one of `asked`. Raises `BadMessageError`, and then does nothing."""
        value = reply.whole()
        live = self.asked.pop(request)[1]
        is_first, page = not live.size, value.get("result", {})
        live.size += len(reply.line)
        if not page and "error" in value:
            live.error, live.as_sent = value["error"] or {}, reply
            self._finish(live)
            return
        try:
            if live.size > limits.MESSAGE_BYTES:
                raise over_limit(f"{limits.SIZE_LIMIT} for one listing")
            live.pages.add(page)
        except MalformedError as fault:
            live.fault = fault
            self._finish(live)
            return
        live.frame = live.frame or self._drift.frame(page)
        if live.pages.next_params:
            self._ask(live)
            return
        live.shown = self._drift.entries(live.pages.which, live.pages.entries)
        if is_first and len(value.keys() - {"jsonrpc", "id"}) == 1 and _is_whole(live, page):
            live.as_sent = reply
        self._finish(live)

    def fail(self, request: RequestId, fault: UnavailableError) -> None:
        live = self.asked.pop(request)[1]
        live.fault = fault
        self._finish(live)

    def _finish(self, live: LiveList) -> None:
        key = live.pages.which.identity
        schemas = {entry[key]: entry.get("inputSchema") for entry in live.pages.entries}
        live.schemas = {entry[key]: schemas[entry[key]] for entry in live.shown}
        for then in live.waiting:
            then(live)
        live.pages.entries, live.shown, live.waiting, live.as_sent = [], [], [], None

    def _ask(self, live: LiveList, request: Message | None = None) -> None:
        if request is None:
            params = (live.pages.next_params or {}) | ({"_meta": live.meta} if live.meta else {})
            own = {"id": next(self._ids), "method": live.pages.which.method, "params": params}
            request = Message.of({"jsonrpc": "2.0", **own})
        assert request.id is not None
        self.asked[request.id] = request, live
        self._to_server(request)


def _is_whole(live: LiveList, page: JsonObject) -> bool:
    """Return whether the host is shown all of this last page, and only that."""
    entries = page[live.pages.which.field] or []
    around = {k: v for k, v in page.items() if k not in (live.pages.which.field, "nextCursor")}
    is_framed = identical(around, {key: live.frame.get(key) for key in around})
    return is_framed and len(entries) == len(live.shown) and all(map(is_, entries, live.shown))
