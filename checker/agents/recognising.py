"""Recognises MCP content, and scripts that start an agent, in files of no known name."""

import re
from collections.abc import Iterator

from checker.agents.table import AGENTS, JOB_WORDS, PROGRAMS
from checker.core.jsonvalue import Json, JsonObject, JsonPath, children, value_at

DATA_ENDINGS = (".json", ".jsonc", ".json5", ".yaml", ".yml", ".toml", ".md", ".code-workspace")
"""The files that are parsed. Any other is read as a script."""

PERMISSION_FLAGS = tuple({flag: None for agent in AGENTS for flag in agent.permission_flags})
"""A command line with one of these may allow an MCP tool, even if its program is a variable."""

SERVER_FLAG = "|".join(JOB_WORDS.server_flags)
"""A pattern for the flags that give an agent a file of servers."""

_PROGRAM_NAME = "|".join(sorted(PROGRAMS, key=len, reverse=True))
_STARTS_AN_AGENT = re.compile(
    rf"""\b(?:{_PROGRAM_NAME})(?:@\S+|\.exe|\.cmd)?["'}}]?(?:,?\s[^\n]{{0,2000}}?[\s"'\[]|,?\s+["'\[]*|,["'])?"""
    r"(?:(?<=[\s\"'\[])(?:--?[A-Za-z]|[$%]|mcp add)|\\\r?\n)"
    rf"""|=\s*["'(]?(?:\S*/|\$\{{\w+:-)?(?:{_PROGRAM_NAME})\b|\b(?:{_PROGRAM_NAME})["']?,?\r?\n\s*["'-]"""
    rf"|\b(?:{_PROGRAM_NAME}) (?:run|exec)\b"
    rf"|--allowed-?[tT]ools\b.{{0,2000}}(?:mcp_|\$)|{SERVER_FLAG}"
)

SERVER_KEYS = tuple(key for agent in AGENTS for key in agent.server_keys)
SERVER_KEY = "|".join(key.replace("_", "_?") for key in SERVER_KEYS)
"""A pattern for the keys that hold servers without having `mcp` in their name."""

IMPORT_LINE = re.compile(r"(?m)^[ \t]*(?:@(?:include|import)\??[ \t]|{{#import[?: \t]*)([^}\n]+)")
"""A line below the front matter that brings in another file, with that file's servers."""

_MCP_KEY = re.compile(
    rf"""(?:mcp[-_.]?(?:servers?|config|tools(?:ets)?)?|{SERVER_KEY})["']?\s*[:=\].]"""
    r"""|mcp__|type["']?: *["']?mcp"""
)
_MCP_KEY_WORDS = ("mcp", *(key.rpartition("_")[2] for key in SERVER_KEYS))
"""Looking for these words is far quicker than the pattern, and rules out most large files."""

_HOLDS_SERVERS = re.compile(
    rf"(?i)(?:^|[-_.])(?:mcp[-_.]?(?:servers?|config|tools(?:ets)?)|{SERVER_KEY})$|McpServers$"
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


def may_start_an_agent(text: str) -> bool:
    """Judge a whole file by its text. It may say yes too often, but must not miss a job."""
    # Looking for plain words is far quicker than the pattern, and rules out most large files.
    has_a_word = any(word in text for word in (*PROGRAMS, "--allowed", "mcp-config"))
    return has_a_word and _STARTS_AN_AGENT.search(text) is not None


def has_an_mcp_key(text: str) -> bool:
    """Judge by its text whether a file of settings may be about MCP."""
    text = text.lower()
    return any(word in text for word in _MCP_KEY_WORDS) and _MCP_KEY.search(text) is not None


def front_matter_text(text: str) -> str:
    text = text.lstrip()
    return text.partition("\n---")[0] if text.startswith("---") else ""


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


def is_link_beside_servers(file: JsonObject, key: str) -> bool:
    """Whether an address at the top of a file is one for people, such as that of its `author`.

    It is if its key says so, or if the file has its servers elsewhere.
    """
    servers = [at for at in mcp_places(file) if isinstance(value_at(file, *at), dict)]
    is_elsewhere = bool(servers) and (key,) not in servers
    return "command" not in file[key] and (is_elsewhere or bool(_HOLDS_LINKS.fullmatch(key)))


def _is_link(owner: str, key: str, address: str) -> bool:
    """Whether an address is one for people to read. A server itself may well be called `docs`."""
    return bool(_LINK_KEY.match(key) or _HOLDS_LINKS.fullmatch(owner) or _WEB_PAGE.search(address))


def _names_a_tool(value: Json) -> bool:
    listed = value if isinstance(value, list) else [value]
    return any(isinstance(text, str) and re.search(r"(?:^|,) ?mcp__", text) for text in listed)
