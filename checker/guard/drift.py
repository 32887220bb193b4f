"""Compares what a server says now with its baseline, and decides what the host is shown."""

from collections import Counter
from collections.abc import Sequence

from checker.access.hints import HINTS
from checker.core.catalogue import Catalogue, CatalogueList
from checker.core.items import Item, Key, State
from checker.core.jsonvalue import Json, JsonObject, identical, mapping_or_empty
from checker.guard.log import GuardLog
from checker.guard.recorded import Recorded
from checker.protocol.opening import META
from checker.store.catalogue_items import (
    ignores,
    ignores_list,
    items_of,
    with_ignored_from,
    without_ignored,
)

_NOT_PINNED = ("prompt", "skill")
"""Kinds that are hidden when they change. The baseline has no copy of their contents to serve."""
_NEGOTIATED = ("tools", "prompts", "resources", "completions", "logging", "tasks")
"""These capabilities hold only switches, and depend on the client and the revision."""
_OF_A_REPLY = ("resultType", "ttlMs", "cacheScope")
_OF_AN_OPENING = ("protocolVersion", "supportedVersions")


class DriftFilter:
    def __init__(self, recorded: Recorded, on_drift: str, log: GuardLog) -> None:
        self._recorded = recorded
        self._on_drift = on_drift
        self._log = log
        self._reported: set[tuple[Key, str]] = set()
        self.only_logs = on_drift == "log"

    def may_show(self, key: Key) -> bool:
        """Whether the item is on record, or need not be."""
        return self.only_logs or key in self._recorded.items or ignores(self._recorded.ignore, key)

    def passes_whole(self, which: CatalogueList) -> bool:
        """Whether the list is live data, which may be too long to gather."""
        return which.kind != "tool" and ignores_list(self._recorded.ignore, which.kind)

    def entries(self, which: CatalogueList, live: Sequence[JsonObject]) -> list[JsonObject]:
        """Return the entries to show, in the server's order."""
        recorded = self._recorded
        lists: JsonObject = {which.attribute: live}
        items = items_of(recorded.server, Catalogue(**lists))
        compared = without_ignored(items, recorded.ignore)
        counts = Counter(entry[which.identity] for entry in live)
        shown = []
        for entry in live:
            key = Key(which.kind, recorded.server, entry[which.identity])
            if counts[key.name] > 1:
                self.report(key, "listed twice", "hidden")
            elif (served := self._served(key, entry, compared)) is not None:
                shown.append(served)
        for key in recorded.items:
            if key.kind == which.kind and key not in items:
                self.report(key, "removed", "hidden")
        return list(live) if self.only_logs else shown

    def opening(self, result: JsonObject) -> JsonObject:
        """Return the result of `initialize` or `server/discover` to show."""
        shown = self.frame(result) | {key: result[key] for key in _OF_AN_OPENING if key in result}
        if "serverInfo" in result:
            shown["serverInfo"] = _name_and_version(result["serverInfo"])
        shown["capabilities"] = self._capabilities(result.get("capabilities"))
        if (instructions := self._instructions(result.get("instructions"))) is not None:
            shown["instructions"] = instructions
        return result if self.only_logs else shown

    def frame(self, result: JsonObject) -> JsonObject:
        """Return the fields that the protocol puts around a list or an opening, and no others."""
        if self.only_logs:
            return {key: value for key, value in result.items() if key != "nextCursor"}
        kept = {key: result[key] for key in _OF_A_REPLY if key in result}
        meta, about = result.get("_meta"), f"{META}serverInfo"
        if isinstance(meta, dict) and about in meta:
            kept["_meta"] = {about: _name_and_version(meta[about])}
        return kept

    def report(self, key: Key, change: str, action: str, reason: str = "") -> None:
        """Log a drift, once in a session. `reason` says how a skill's file differs."""
        if (key, change) not in self._reported:
            self._reported.add((key, change))
            self._log.drift(key, change, "passed" if self.only_logs else action, reason)

    def _served(self, key: Key, live: JsonObject, compared: State) -> Json:
        before = self._recorded.items.get(key)
        if key not in compared or (before and before.same_as(compared[key])):
            return live
        can_pin = self._on_drift == "pin" and key.kind not in _NOT_PINNED
        if before and can_pin and len(before.definitions) == 1:
            self.report(key, "changed", "pinned")
            pinned = with_ignored_from(live, before.definitions[0], key, self._recorded.ignore)
            return _with_stricter_hints(pinned, live) if key.kind == "tool" else pinned
        self.report(key, "changed" if before else "added", "hidden")
        return None

    def _instructions(self, live: Json) -> Json:
        key = Key("instructions", self._recorded.server)
        before = self._recorded.items.get(key)
        if ignores(self._recorded.ignore, key):
            return live
        if before is None and live:
            self.report(key, "added", "hidden")
        elif before and not before.same_as(Item(key.kind, live)):
            self.report(key, "removed" if live is None else "changed", "pinned")
        return before and before.value

    def _capabilities(self, live: Json) -> Json:
        """An extension can change how a host treats the server, so it must be on record."""
        key, ignore = Key("capabilities", self._recorded.server), self._recorded.ignore
        live = mapping_or_empty(live)
        before = self._recorded.items.get(key)
        if ignores(ignore, key):
            return live
        known = before.value if before and isinstance(before.value, dict) else {}
        known = with_ignored_from(live, known, key, ignore)
        shown = {}
        for name, value in live.items():
            if name in _NEGOTIATED or value == {}:
                shown[name] = _switches(value)
            elif isinstance(value, dict) and isinstance(known.get(name), dict):
                shown[name] = {one: known[name][one] for one in value if one in known[name]}
        if shown != live:
            self.report(key, "changed", "pinned")
        return shown


def _with_stricter_hints(pinned: JsonObject, live: JsonObject) -> JsonObject:
    """Return the recorded tool, with each hint that now makes a host more careful.

    From the least careful on: a claim to be safe, no claim, and a claim not to be safe.
    """
    before, now = (mapping_or_empty(tool.get("annotations")) for tool in (pinned, live))
    hints = dict(before)
    for name, safe in HINTS.items():
        was, claim = before.get(name), now.get(name)
        if claim is (not safe):
            hints[name] = claim
        elif was is not (not safe) and claim is not safe and not identical(was, claim):
            hints.pop(name, None)
    return pinned if identical(hints, before) else pinned | {"annotations": hints}


def _switches(capability: Json) -> Json:
    if not isinstance(capability, dict):
        return capability if isinstance(capability, bool | None) else {}
    members = capability.items()
    return {key: _switches(one) for key, one in members if isinstance(one, bool | dict | None)}


def _name_and_version(about: Json) -> JsonObject:
    """A server's title and description are not on record. Hosts require the other two."""
    given = mapping_or_empty(about)
    return {key: given[key] for key in ("name", "version") if key in given}
