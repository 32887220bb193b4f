"""Recognise MCP content in a form that no reader knows, and track such a file by its digest."""

import hashlib
import re
from collections.abc import Iterator

from checker.agents.common.composite import CompositeFile
from checker.core.jsonvalue import Json, JsonObject, JsonPath, children

MCP_KEY = re.compile(
    r"""(?:mcp[-_.]?(?:servers?|config|tools(?:ets)?)?|context_?servers)["']?\s*[:=\].]"""
    r"""|mcp__|type["']?: *["']?mcp"""
)
"""In lower-case text, what a file needs in order to be worth parsing."""

_HOLDS_SERVERS = re.compile(
    r"(?i)(?:^|[-_.])(?:mcp[-_.]?(?:servers?|config|tools(?:ets)?)|context_?servers)$|McpServers$"
)
_GRANTS = re.compile(r"(?i)allow|approve")
_PROGRAM = re.compile(r"[a-z./$~{]\S*(?: |$)|[A-Z]:\\", re.ASCII)
_ADDRESS = re.compile(r"(?:https?|wss?)://|[${]")
_LINK_KEY = re.compile(
    r"(?i)doc(?:s|umentation)?[-_]?ur|(?:home|web_?site|repo|source|icon|logo|image|avatar|privacy"
    r"|terms|support|help|licen[sc]e|readme|guide|setup|learn|info)"
)
_HOLDS_LINKS = re.compile(r"(?i)repository|author|homepage|bugs|funding|licen[sc]e|icons?|links")
_WEB_PAGE = re.compile(r"^https://(?:www\.)?github\.com/|\.(?:md|html?|png|svg)(?:#|$)|#\w")
_SHARED_FILES = ("package.json", "pyproject.toml", "composer.json", "Cargo.toml", "deno.json")
"""Most of such a file is known to be about something else, so only its MCP keys are tracked."""


class UnknownFile(CompositeFile):
    """A file that was parsed, but whose keys no reader knows."""

    def tracked(self) -> JsonObject:
        value = self.source.value
        if self.source.path.name in _SHARED_FILES:
            tops = (at[: 2 if at[0] == "tool" else 1] for at in mcp_places(value))
            value = {".".join(map(str, at)): self.source.at(at) for at in tops}
        return {"content": [value]}

    def not_understood(self) -> list[JsonPath]:
        return [next(mcp_places(self.source.value), ())]


def unparsed(content: bytes) -> JsonObject:
    """Return the value that stands for a file which cannot be parsed."""
    return {"content": hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()}


def mcp_places(value: Json, at: JsonPath = (), in_servers: bool = False) -> Iterator[JsonPath]:
    """Yield the path of each server's entry, and of each list that grants an MCP tool.

    An entry has a command or an address, and lies under a key such as `mcp_servers`, or among the
    children of a key `mcp`. Translations and schemas have such keys too, but not such values.
    """
    is_entry = isinstance(value, dict) and (in_servers or value.get("type") == "mcp")
    if is_entry and _is_server(value, at):
        yield at
    elif isinstance(value, dict | list):
        in_servers = in_servers or (bool(at) and str(at[-1]).lower() == "mcp")
        for step, child in children(value):
            if _GRANTS.search(str(step)) and _names_a_tool(child):
                yield (*at, step)
            elif isinstance(child, dict | list):
                holds = in_servers or _HOLDS_SERVERS.search(str(step)) is not None
                yield from mcp_places(child, (*at, step), holds)
            elif _HOLDS_SERVERS.search(str(step)) and str(child).startswith(("{", "http")):
                is_page = child.startswith("http") and _WEB_PAGE.search(child)
                if not is_page:
                    yield (*at, step)


def _is_server(entry: JsonObject, at: JsonPath) -> bool:
    owner = next((step for step in reversed(at) if isinstance(step, str)), "")
    for key, value in entry.items():
        if key in ("command", "cmd"):
            program = value[0] if isinstance(value, list) and value else value
            if isinstance(program, str) and (_PROGRAM.match(program) or "args" in entry):
                return True
        is_address = key.lower().endswith(("url", "uri", "endpoint")) and isinstance(value, str)
        if is_address and _ADDRESS.match(value) and not _is_link(owner, key, value):
            return True
    return False


def _is_link(owner: str, key: str, address: str) -> bool:
    """Whether an address is one for people to read. A server itself may well be called `docs`."""
    return bool(_LINK_KEY.match(key) or _HOLDS_LINKS.fullmatch(owner) or _WEB_PAGE.search(address))


def _names_a_tool(value: Json) -> bool:
    listed = value if isinstance(value, list) else [value]
    return any(isinstance(one, str) and re.search(r"(?:^|,) ?mcp__", one) for one in listed)
