"""The guard's own requests for a server's lists. It gathers every page, and keeps the result.

Nothing here waits. A request that needs a list leaves a callback, and other messages go by.
"""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count

from checker.core import limits
from checker.core.catalogue import CatalogueList
from checker.core.jsonvalue import Json, JsonObject, value_at
from checker.guard.drift import DriftFilter
from checker.protocol.entries import fault_in
from checker.protocol.faults import INTERNAL_ERROR
from checker.protocol.opening import META

FRESH_SECONDS = 30.0
"""How long a list decides on calls, unless the server announces a change sooner."""
_OF_THE_CLIENT = (f"{META}protocolVersion", f"{META}clientCapabilities")


@dataclass(eq=False)
class LiveList:
    """One reading of one list."""

    which: CatalogueList
    meta: JsonObject
    """The `_meta` of the host's request. From 2026-07-28 on, the list may depend on it."""
    began: float = field(default_factory=time.monotonic)
    waiting: list[Callable[["LiveList"], None]] = field(default_factory=list)
    entries: list[JsonObject] = field(default_factory=list)
    """The server's entries so far, and in the end those that the host may see."""
    cursors: set[str] = field(default_factory=set)
    size: int = 0
    frame: JsonObject = field(default_factory=dict)
    error: Json = None
    names: frozenset[str] | None = None
    """The names that may be used. None until the last page has come."""

    def shows(self, name: str) -> bool:
        return name in (self.names or ())

    def serves(self, meta: JsonObject) -> bool:
        is_fresh = time.monotonic() - self.began < FRESH_SECONDS and self.error is None
        return is_fresh and all(self.meta.get(key) == meta.get(key) for key in _OF_THE_CLIENT)


class ServerLists:
    def __init__(self, drift: DriftFilter, to_server: Callable[[JsonObject], None]) -> None:
        self._drift = drift
        self._to_server = to_server
        self._latest: dict[CatalogueList, LiveList] = {}
        self._ids = map(f"guard-{os.urandom(6).hex()}-{{}}".format, count(1))
        self.asked: dict[str, LiveList] = {}
        """The requests that the server has yet to answer, by their ids."""

    def read(
        self, which: CatalogueList, meta: JsonObject, then: Callable[[LiveList], None]
    ) -> None:
        """Ask the server now."""
        own = {key: value for key, value in meta.items() if key != "progressToken"}
        live = self._latest[which] = LiveList(which, own, waiting=[then])
        self._ask(live, {})

    def look_up(
        self, which: CatalogueList, name: str, meta: JsonObject, then: Callable[[LiveList], None]
    ) -> None:
        """Use the latest reading if it is fresh. One that lacks `name` may predate the entry."""
        live = self._latest.get(which)
        if live and live.serves(meta) and live.names is None:
            live.waiting.append(then)
        elif live and live.serves(meta) and live.shows(name):
            then(live)
        else:
            self.read(which, meta, then)

    def forget(self) -> None:
        self._latest.clear()

    def take(self, reply: JsonObject, size: int) -> None:
        """Take in the reply to one of `asked`."""
        live = self.asked.pop(reply["id"])
        live.size += size
        page: Json = reply.get("result")
        which = live.which
        if page is None and "error" in reply:
            live.error = reply["error"] or {}
        elif fault := _fault_in_page(live, page):
            message = f"checker guard could not read the server's {which.field}: {fault}."
            live.error = {"code": INTERNAL_ERROR, "message": message}
        else:
            # An entry with no name cannot be on record, and must not take the others with it.
            live.entries += (one for one in page[which.field] or () if not fault_in([one], which))
            live.frame = live.frame or self._drift.frame(page)
            if (cursor := page.get("nextCursor")) is not None:
                live.cursors.add(repr(cursor))
                self._ask(live, {"cursor": cursor})
                return
        live.entries = self._drift.entries(which, live.entries) if live.error is None else []
        live.names = frozenset(one[which.identity] for one in live.entries)
        for then in live.waiting:
            then(live)
        live.entries, live.waiting = [], []

    def _ask(self, live: LiveList, params: JsonObject) -> None:
        request = next(self._ids)
        self.asked[request] = live
        params = params | ({"_meta": live.meta} if live.meta else {})
        self._to_server(
            {"jsonrpc": "2.0", "id": request, "method": live.which.method, "params": params}
        )


def _fault_in_page(live: LiveList, page: Json) -> str:
    name = live.which.field
    # Go writes an empty slice as null.
    if not isinstance(page, dict) or not isinstance(page.get(name, ""), list | None):
        return f"`{name}` is not a list"
    if repr(value_at(page, "nextCursor")) in live.cursors:
        return "a cursor came twice, so the list would never end"
    is_too_long = len(live.entries) + len(page[name] or ()) > limits.ITEMS
    if is_too_long or len(live.cursors) >= limits.PAGES or live.size > limits.MESSAGE_BYTES:
        return "the list is over the checker's limits"
    return ""
