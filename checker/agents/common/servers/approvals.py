"""Reads the keys with which most editors approve or refuse tools inside a server's entry."""

from collections.abc import Iterator

from checker.access.rules import Level, Rule
from checker.agents.common.servers.entries import ServerEntries
from checker.core.jsonvalue import JsonPath
from checker.core.shapes import fits

APPROVAL_KEYS = ("autoApprove", "alwaysAllow")


def refusals_in(entries: ServerEntries, key: str = "disabledTools") -> Iterator[Rule]:
    for name, at in entries.with_rules.items():
        yield from entries.named_tools(Level.REFUSED, name, (*at, key))


def approvals_in(entries: ServerEntries, *, also_tools: bool) -> Iterator[Rule]:
    """`true` approves every tool. With `also_tools`, a list under `tools` is taken to approve."""
    settings = entries.settings
    if also_tools and isinstance(settings.peek("tools"), list):
        message = "the top-level `tools` list is not read, because it belongs to no server"
        settings.not_covered(("tools",), message)
    for name, at in entries.enabled.items():
        tools = (listed_tools(entries, at) or []) if also_tools else []
        for place in ((*at, key) for key in APPROVAL_KEYS):
            value = settings.take(place)
            tools += [(place, "*")] if value is True else settings.texts(place) if value else []
        for place, tool in tools:
            yield from entries.one_or_all(Level.UNASKED, name, tool, place)


def listed_tools(entries: ServerEntries, at: JsonPath) -> list[tuple[JsonPath, str]] | None:
    """Take an entry's `tools`, if it has names. It may instead hold objects that describe tools."""
    is_names = fits(entries.settings.peek(*at, "tools"), (str, [str]))
    return entries.settings.tool_names((*at, "tools")) if is_names else None
