"""Put the changes that several stimuli make to the catalogues into one state."""

from collections.abc import Mapping
from dataclasses import replace

from checker.boundary.cases.runspec import CatalogueState
from checker.core.catalogue import Catalogue
from checker.core.jsonvalue import Json
from checker.core.text import folded_name

_ABSENT = object()


class ConflictError(Exception):
    """Two stimuli set one field to different values, or add tools that a host may take for one."""


def merged(onto: CatalogueState, before: CatalogueState, after: CatalogueState) -> CatalogueState:
    """Return `onto` with the changes that turn `before` into `after`. They only add and edit."""
    catalogues = dict(onto.catalogues)
    for server, changed in after.catalogues.items():
        old = before.catalogues.get(server)
        if server not in catalogues:
            catalogues[server] = changed
        elif changed is not old:
            catalogues[server] = _catalogue(catalogues[server], old or Catalogue(), changed)
    return CatalogueState(catalogues, onto.later_page | after.later_page)


def _catalogue(ours: Catalogue, old: Catalogue, theirs: Catalogue) -> Catalogue:
    known = {tool["name"] for tool in old.tools}
    added = {folded_name(tool["name"]) for tool in theirs.tools if tool["name"] not in known}
    if any(folded_name(tool["name"]) in added for tool in ours.tools if tool["name"] not in known):
        raise ConflictError
    edits = zip(old.tools, (tool for tool in theirs.tools if tool["name"] in known), strict=True)
    tools = [_value(tool, *next(edits)) if tool["name"] in known else tool for tool in ours.tools]
    start = next((at for at, tool in enumerate(theirs.tools) if tool["name"] in known), 0)
    last = (tool for tool in theirs.tools[start:] if tool["name"] not in known)
    others = {
        key: _value(*(getattr(catalogue, key) for catalogue in (ours, old, theirs)))
        for key in ("instructions", "resources", "prompts")
    }
    return replace(ours, tools=[*theirs.tools[:start], *tools, *last], **others)


def _value(ours: Json, old: Json, theirs: Json) -> Json:
    if theirs in (old, ours):
        return ours
    if ours == old:
        return theirs
    if not (isinstance(ours, dict) and isinstance(theirs, dict)):
        raise ConflictError
    sides = (ours, old if isinstance(old, Mapping) else {}, theirs)
    values = {key: _value(*(side.get(key, _ABSENT) for side in sides)) for key in ours | theirs}
    return {key: value for key, value in values.items() if value is not _ABSENT}
