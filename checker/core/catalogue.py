"""A catalogue is what one server says about itself: its tools, prompts, resources and so on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from checker.core.jsonvalue import Json, JsonObject

REVISIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28")
"""The protocol revisions that we know, oldest first."""

FIRST_MODERN = "2026-07-28"
"""From this revision on, `server/discover` takes the place of `initialize`."""

ListKind = Literal["tool", "prompt", "resource", "template", "skill"]

SKILLS_EXTENSION = "io.modelcontextprotocol/skills"


class CatalogueList(NamedTuple):
    """The names that go with one of the lists in a catalogue."""

    kind: ListKind
    attribute: str
    """The attribute of `Catalogue` that holds the list."""
    field: str
    """The list's key in a server's reply and in a saved catalogue."""
    method: str
    capability: str
    """The capability, or the extension, with which a server advertises the list."""
    identity: str
    """The key that names an entry."""


TOOLS = CatalogueList("tool", "tools", "tools", "tools/list", "tools", "name")
CORE_LISTS = (
    TOOLS,
    CatalogueList("prompt", "prompts", "prompts", "prompts/list", "prompts", "name"),
    CatalogueList("resource", "resources", "resources", "resources/list", "resources", "uri"),
    CatalogueList(
        "template",
        "templates",
        "resourceTemplates",
        "resources/templates/list",
        "resources",
        "uriTemplate",
    ),
)
SKILLS = CatalogueList("skill", "skills", "skills", "skills/list", SKILLS_EXTENSION, "uri")
LISTS = (*CORE_LISTS, SKILLS)
IDENTITY: dict[str, str] = {which.kind: which.identity for which in LISTS}


@dataclass(frozen=True)
class Catalogue:
    """The definitions exactly as the server sent them. Each has a string under its identity key."""

    tools: Sequence[JsonObject] = ()
    prompts: Sequence[JsonObject] = ()
    resources: Sequence[JsonObject] = ()
    templates: Sequence[JsonObject] = ()
    instructions: Json = None
    protocol: str | None = None
    capabilities: Json = None
    server_info: Json = None
    """This is shown but never compared, because servers put their SDK's version here."""
    skills: Sequence[JsonObject] = ()
    client_capabilities: JsonObject | None = None
    """What the checker declared to get these lists. None for a saved file or an older baseline."""

    def entries(self, which: CatalogueList) -> Sequence[JsonObject]:
        entries: Sequence[JsonObject] = getattr(self, which.attribute)
        return entries


class ToolRef(NamedTuple):
    """Names one tool of one server."""

    server: str
    tool: str

    def __str__(self) -> str:
        return f"{self.server} / {self.tool}"
