"""Reads a server's catalogue: every page of its tools, prompts, resources, templates, skills.

Tools are asked for even if the server does not advertise them, as many hosts do; the other lists
only if it does. If the server announces a change meanwhile, that list is read again until two
readings agree. Harmless departures from the protocol are collected in `quirks`.

A server that declares `listChanged` may fill its lists after it has started to answer. Waiting for
that on every run would slow most servers down. So the checker waits briefly on the first reading,
and later only if there are no tools or a recorded entry is missing.
"""

import hashlib
import json
import time
from collections.abc import Collection

from checker.core.catalogue import LISTS, SKILLS, Catalogue, CatalogueList
from checker.core.jsonvalue import Json, JsonObject, mapping_or_empty, value_at
from checker.protocol.faults import METHOD_NOT_FOUND, MalformedError, RpcError
from checker.protocol.opening import Opening
from checker.protocol.pages import Pages
from checker.protocol.session import Session

RELISTS = 3
"""How many times a list is read again after a change notice, before the checker gives up."""

_LATE_SECONDS = 1.0
"""How long to wait for late entries, where no recorded catalogue says what to expect."""
_MISSING_SECONDS = 3.0
"""How long to wait for entries that should be there."""

_Lists = dict[CatalogueList, list[JsonObject]]


class Lister:
    def __init__(self, session: Session, opening: Opening, ignore: Collection[str]) -> None:
        self.quirks: set[str] = set()
        self._session = session
        self._opening = opening
        self._wanted = [w for w in LISTS if self._is_wanted(w, f"/{w.field}" in ignore)]

    def catalogue(self) -> Catalogue:
        """Return the catalogue as it is now."""
        return self._catalogue(self._lists())

    def filled_catalogue(self, expected: Catalogue | None) -> Catalogue:
        """Return the catalogue once a server that lists entries late has had time to do so."""
        lists = self._lists()
        began, longest = time.monotonic(), self._session.timeout / 4
        changing = [which for which in lists if self._may_change(which)]
        while changing:
            if any(self._lacks_entries(which, lists[which], expected) for which in changing):
                seconds = _MISSING_SECONDS
            else:
                seconds = _LATE_SECONDS if expected is None else 0
            until = began + min(seconds, longest)
            if time.monotonic() >= until:
                break
            self._session.listen([_change_notice(which) for which in changing], until)
            if time.monotonic() >= until:
                # From 2026-07-28, and over HTTP without a stream, no notice comes unasked.
                lists |= {which: self.entries(which) for which in changing}
            self._settle(lists)
        return self._catalogue(lists)

    def _lacks_entries(
        self, which: CatalogueList, entries: list[JsonObject], expected: Catalogue | None
    ) -> bool:
        # A reading with no capabilities is compared with older baselines, which did not wait.
        if which.kind == "tool" and not entries and (expected is None or self._session.declared):
            return True
        names = {entry[which.identity] for entry in entries}
        recorded = expected.entries(which) if expected else ()
        return any(entry[which.identity] not in names for entry in recorded)

    def _lists(self) -> _Lists:
        self._session.notified.clear()
        lists = {which: self.entries(which) for which in self._wanted}
        self._settle(lists)
        return lists

    def _catalogue(self, lists: _Lists) -> Catalogue:
        for skill in lists.get(SKILLS, ()):
            if not _has_all_digests(skill):
                self.quirks.add(
                    f"gives no digest for some or all files of {skill['uri']}, "
                    "so those are unchecked"
                )
        result = self._opening.result
        return Catalogue(
            **{which.attribute: entries for which, entries in lists.items()},
            instructions=result.get("instructions"),
            protocol=self._opening.revision,
            capabilities=result.get("capabilities"),
            server_info=self._opening.server_info,
            client_capabilities=self._session.declared,
        )

    def _is_wanted(self, which: CatalogueList, ignored: bool) -> bool:
        if which == SKILLS and self._session.declared is None:
            return False
        if which.kind == "tool":
            return self._advertises(which) or not ignored
        return self._advertises(which) and not ignored

    def _advertises(self, which: CatalogueList) -> bool:
        return self._capability(which) not in (None, False)

    def _may_change(self, which: CatalogueList) -> bool:
        return bool(value_at(self._capability(which), "listChanged"))

    def _capability(self, which: CatalogueList) -> Json:
        within = ("capabilities", "extensions") if which == SKILLS else ("capabilities",)
        return value_at(self._opening.result, *within, which.capability)

    def _settle(self, lists: _Lists) -> None:
        """Read each list that the server said has changed again, until two readings agree."""
        settled = set()
        for relists in range(RELISTS + 1):
            notified = self._session.notified
            stale = [which for which in lists if _change_notice(which) in notified]
            stale = [which for which in stale if which not in settled]
            notified.clear()
            for which in stale:
                if relists == RELISTS:
                    raise MalformedError(
                        f"changed its {which.field} each of the {RELISTS + 1} times they were read",
                        fix=f"If they are live data, set `ignore: [/{which.field}]`.",
                    )
                before = _fingerprint(lists.pop(which))
                lists[which] = self.entries(which)
                if _fingerprint(lists[which]) == before:
                    settled.add(which)

    def entries(self, which: CatalogueList) -> list[JsonObject]:
        """Return one list, read once."""
        pages = Pages(which)
        pages.add(self._first_page(which))
        while pages.next_params:
            pages.add(self._session.call(which.method, self._opening.params | pages.next_params))
        if pages.had_null:
            self.quirks.add(f"sent null for its list of {which.field}")
        if pages.entries and not self._advertises(which):
            self.quirks.add(f"lists {which.field} without advertising the capability")
        return pages.entries

    def _first_page(self, which: CatalogueList) -> JsonObject:
        advertised = self._advertises(which)
        try:
            page = self._session.call(which.method, self._opening.params)
        except RpcError as error:
            if advertised and (error.code != METHOD_NOT_FOUND or which.kind == "tool"):
                raise
            if advertised and which.kind != "template":
                self.quirks.add(f"advertises {which.capability} but has no {which.method}")
            return {which.field: []}
        return page if advertised else {which.field: [], **page}


def _has_all_digests(skill: JsonObject) -> bool:
    """Whether the skill lists its own SKILL.md, and has a digest for each file that it lists."""
    listed = skill.get("resources")
    files = [*map(mapping_or_empty, listed)] if isinstance(listed, list) else []
    lists_itself = any(file.get("uri") == skill["uri"] for file in files)
    return lists_itself and all(file.get("digest") for file in files)


def _change_notice(which: CatalogueList) -> str:
    subject = which.field if which == SKILLS else which.capability
    return f"notifications/{subject}/list_changed"


def _fingerprint(entries: list[JsonObject]) -> list[bytes]:
    return sorted(hashlib.sha256(json.dumps(e, sort_keys=True).encode()).digest() for e in entries)
