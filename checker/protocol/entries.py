"""Checks that a list of tools, prompts or resources is within limits, and names each entry."""

from checker.core import limits
from checker.core.catalogue import CatalogueList
from checker.core.jsonvalue import Json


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
