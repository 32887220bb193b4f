"""Gathers the pages of a list of tools, prompts or resources, within limits. It does no I/O."""

from checker.core import limits
from checker.core.catalogue import CatalogueList
from checker.core.jsonvalue import Json, JsonObject
from checker.protocol.faults import MalformedError, over_limit

_LAST_PAGE_FIX = "Fix the server, so that its last page has no `nextCursor`."


class Pages:
    """One reading of one list. The caller asks for a page until `next_params` is None."""

    def __init__(self, which: CatalogueList, *, skips_nameless: bool = False) -> None:
        self.which = which
        self.entries: list[JsonObject] = []
        self.next_params: JsonObject | None = {}
        self.had_null = False
        """Whether a page had null for its entries, which is how Go writes an empty list."""
        self._skips_nameless = skips_nameless
        self._cursors: set[str] = set()

    def add(self, page: Json) -> None:
        """Take in the result of one request. Raises `MalformedError`."""
        which = self.which
        entries: Json = page.get(which.field, ...) if isinstance(page, dict) else ...
        if entries is None:
            self.had_null, entries = True, []
        if self._skips_nameless and isinstance(entries, list):
            entries = [entry for entry in entries if not fault_in([entry], which)]
        if fault := fault_in(entries, which, len(self.entries)):
            raise MalformedError(
                f"sent a reply to {which.method} that cannot be used: {fault}",
                fix="Fix the server, or go back to a version of it that works.",
            )
        self.entries += entries
        cursor = page.get("nextCursor")
        self.next_params = None if cursor is None else {"cursor": self._new(cursor)}

    def _new(self, cursor: Json) -> Json:
        method = self.which.method
        if repr(cursor) in self._cursors:
            message = f"repeated a cursor in {method}, so the list would never end"
            raise MalformedError(message, fix=_LAST_PAGE_FIX)
        self._cursors.add(repr(cursor))
        if len(self._cursors) >= limits.PAGES:
            fix = "" if self.which.kind == "resource" else _LAST_PAGE_FIX
            raise over_limit(f"limit of {limits.PAGES:,} pages in {method}", fix)
        return cursor


def fault_in(entries: Json, which: CatalogueList, before: int = 0) -> str:
    """Return what is wrong with the entries, or "". `before` counts those on earlier pages."""
    if not isinstance(entries, list):
        return f"`{which.field}` is not a list"
    if before + len(entries) > limits.ITEMS:
        return f"`{which.field}` is over the limit of {limits.ITEMS:,} items"
    for number, entry in enumerate(entries, before + 1):
        if not isinstance(entry, dict):
            return f"{which.kind} {number} is not an object"
        name = entry.get(which.identity)
        if name is None or name == "":
            return f"{which.kind} {number} has no {which.identity}"
        if not isinstance(name, str):
            return f"{which.kind} {number} has a {which.identity} that is not a string"
    return ""
