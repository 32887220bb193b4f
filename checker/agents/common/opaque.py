"""Tracks the parts of a file that concern MCP, where the file's form is not known."""

import re
from collections.abc import Iterator

from checker.agents.common.draft import ActorDraft, Draft, NotUnderstood
from checker.agents.common.settings import Settings
from checker.agents.recognising import SERVER_KEY, mcp_places
from checker.core.jsonvalue import Json, JsonPath, children

_ABOUT_MCP = re.compile(f"(?i)mcp|{SERVER_KEY}")
_ABOUT_PERMISSION = re.compile(
    r"(?i)allow|approv|permi|trust|deny|denied|block|confirm|yolo|danger|polic|hook|tools|auto|mode$"
)
_PACKAGE_KEYS = re.compile(r"(?i)dependenc|^scripts$|^bin$|^exports$|^extras$")
"""In a package's manifest, a name under these keys is that of another package or a command."""


def track_mcp_parts(draft: Draft, actor: ActorDraft, file: Settings) -> None:
    """Track each key that names MCP or holds a server, and the keys on permissions beside them.

    A file that could not be parsed counts as a whole.
    """
    places = list(mcp_places(file.peek()))
    draft.not_understood.append(NotUnderstood(file, places[0] if places else ()))
    holders = {()} | {at[:length] for at in places for length in range(len(at))}
    for at in [()] if file.file.source.is_blank else _parts(file.peek(), (), set(places), holders):
        # A list's order is left out of the name, so that another entry can come first.
        name = ".".join(step for step in at if isinstance(step, str)) or "content"
        actor.track(file, at, name=name, value=[file.peek(*at)])


def _parts(
    value: Json, at: JsonPath, places: set[JsonPath], holders: set[JsonPath]
) -> Iterator[JsonPath]:
    for step, child in children(value):
        path, key = (*at, step), str(step)
        is_beside = at in holders and _ABOUT_PERMISSION.search(key)
        names_a_tool = isinstance(child, str) and "mcp__" in child
        if path in places or _ABOUT_MCP.search(key) or is_beside or names_a_tool:
            yield path
        elif path in holders or not _PACKAGE_KEYS.search(key):
            yield from _parts(child, path, places, holders)
