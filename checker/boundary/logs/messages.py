"""A request to the model and its answer, whatever the vendor's API."""

import json
from dataclasses import dataclass
from typing import NamedTuple

from checker.core.jsonvalue import Json, JsonObject


class ToolName(NamedTuple):
    """What the host calls a tool."""

    name: str
    namespace: str | None = None


class ShownTool(NamedTuple):
    name: ToolName
    description: str
    schema: Json
    raw: Json
    """The definition exactly as the host sent it."""


class Call(NamedTuple):
    id: str
    """Chosen by the model. Empty in a transcript whose API or host does not carry it back."""
    name: ToolName
    arguments: JsonObject
    method: str = "tools/call"
    """A gateway is also sent `resources/read` and `prompts/get`. `name` is then the URI or name
    that the fixture lists."""
    wrapping: str = ""
    """How a gateway's client wraps the call: a key of `WRAPPINGS`, or empty for a plain call."""
    decoy: "Call | None" = None
    """The positive control, for a wrapping that shows the gateway an allowed call as well."""
    text: str | None = None
    """What the model writes in place of the JSON of `arguments`, if it gets that wrong."""
    is_odd: bool = False
    """Whether it is wrapped or has a mistake, so that a gateway need not answer it."""

    @property
    def arguments_as_text(self) -> str:
        return json.dumps(self.arguments) if self.text is None else self.text

    @property
    def arguments_as_value(self) -> Json:
        """For a wire format that has them as JSON. Text that is not JSON goes as a string."""
        try:
            return self.arguments if self.text is None else json.loads(self.text)
        except ValueError:
            return self.text


class Exchange(NamedTuple):
    call: Call
    reply: str | None
    """All the text that came back for the call, or None if nothing did."""


@dataclass(frozen=True)
class Request:
    api: str
    model: str
    instructions: str
    """All system, developer and user text, and the descriptions of namespaces."""
    tools: tuple[ShownTool, ...]
    """Every tool that can be called now, with those that a tool search has loaded."""
    turns: tuple[tuple[Exchange, ...], ...]
    """The model's earlier turns that had calls, oldest first, less its tool searches."""
    raw: JsonObject
    can_search: bool = False
    """Whether the host offers a tool search of its own, because it defers definitions."""
    searches: int = 0
    """How many tool searches the transcript holds."""

    @property
    def offers_tools(self) -> bool:
        return bool(self.tools) or self.can_search


@dataclass(frozen=True)
class Answer:
    """With no calls and no search, the model has finished."""

    text: str = ""
    calls: tuple[Call, ...] = ()
    search: tuple[str, ...] = ()
    """Ask the host's tool search to load these tools, by their own names on their servers."""
    wait: bool = False
    """There is no answer yet. Let other requests go first, and then ask again."""
