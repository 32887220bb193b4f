"""Finds the places that are about MCP and that could not be read, so that none passes unnamed."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from checker.agents.common.servers.written import servers_in_unknown_form
from checker.agents.table import MANAGED
from checker.control.policy.inventory import Inventory
from checker.core.errors import Place
from checker.core.jsonvalue import strings_in
from checker.system.files import place_of

_ABOUT_SERVERS = re.compile(r"(?i)mcp(?!__)").search
"""`mcp__` only starts a tool's name."""


class Unread(NamedTuple):
    place: Place
    why: str
    text: str = ""
    is_settings_file: bool = False
    may_define_servers: bool = False
    lacks_only_rules: bool = False
    """Whether its servers could be read."""


def unread_places(inventory: Inventory) -> Iterator[Unread]:
    scanned = inventory.config.scanner.relevant
    for actor in (actor for draft in inventory.drafts for actor in draft.actors.values()):
        yield from (
            Unread(at, "a plugin's servers are not in the repository") for at in actor.plugins
        )
    for file in inventory.config.found:
        if file.error and file.name not in scanned:
            yield Unread(place_of(file.path), file.error)
    for settings, at in (one for draft in inventory.drafts for one in draft.not_understood):
        place, found = settings.place(at), scanned.get(settings.file.name)
        if found and found.error:
            yield Unread(place, found.error, inventory.text_of(found.name), bool(found.kind), True)
        elif any(server.at == at for server in servers_in_unknown_form(settings)):
            yield Unread(place, "its agent's approvals are not known", lacks_only_rules=True)
        elif {MANAGED.allowed, MANAGED.denied}.isdisjoint(at):
            text = " ".join(strings_in(settings.peek(*at)))
            why = "it is in a form that the checker does not know"
            yield Unread(place, why, text, may_define_servers=bool(_ABOUT_SERVERS(text)))
