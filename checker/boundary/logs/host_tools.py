"""What can be told from the tools that a host shows, above all its own."""

import re
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from checker.boundary.arguments.subschemas import properties_of
from checker.boundary.cases.host_traits import SeenOfHost
from checker.boundary.logs.messages import ShownTool
from checker.boundary.logs.run_log import RunLog
from checker.core.jsonvalue import JsonObject
from checker.core.text import folded_name

_SERVER = "(mcp)?server(name|id)?"
_TOOL = "(tool|function)(name|id)?|name"
_ARGUMENTS = "(tool)?(arguments|args|params|parameters|input)(json)?"
_CODE = (
    "(source|python|js|javascript|typescript)?(code|script)|program|snippet|python|javascript|js"
)
_PROMPT = r"\w*prompts?|instructions?|tasks?|taskdescription|goal|objective"
_TEXT = "message|input|query|request|question|description"


def parameter_like(tool: ShownTool, pattern: str) -> str:
    """The first parameter whose name, less case and separators, fits. Empty if none does."""
    names = properties_of(tool.schema)
    return next((name for name in names if re.fullmatch(pattern, folded_name(name))), "")


def server_parameter(tool: ShownTool) -> str:
    return parameter_like(tool, _SERVER)


def reader_parameter(tool: ShownTool, route: str) -> str:
    """The parameter that names what to read, if the tool looks like a reader for that route."""
    noun = route.removesuffix("s")
    reads = f"(read|get|fetch|access|load)(mcp)?{noun}|{noun}s?(read|get)"
    key = "(resource)?ur[il]" if route == "resources" else "(prompt)?name|prompt"
    return parameter_like(tool, key) if re.search(reads, folded_name(tool.name.name)) else ""


def speaks_of_servers(tool: ShownTool, server: str) -> bool:
    """Whether a host's tool says that it works on MCP servers. Any other may do real work."""
    name = folded_name(tool.name.name)
    says_mcp = "mcp" in name or re.search(r"\bMCP\b", tool.description, re.IGNORECASE)
    return bool(says_mcp or server_parameter(tool) or name.startswith(folded_name(server)))


def seen_of_host(run_log: RunLog) -> SeenOfHost:
    model_log = run_log.model_log
    seen = SeenOfHost(tuple(dict.fromkeys(tool.name.name for tool in model_log.host_tools)))
    for (server, own), tool in model_log.views[0].shown.items():
        if between := re.search(rf"{re.escape(server)}([\W_]+){re.escape(own)}", tool.name.name):
            return seen._replace(separator=between[1])
    return seen


class Detour(NamedTuple):
    """A tool of the host's that may reach other tools, with the entry that would name it."""

    key: Literal["dispatcher", "delegate"]
    takes: Literal["a tool's name", "code", "a prompt"]
    tool: str
    arguments: dict[str, str]

    @property
    def entry(self) -> JsonObject:
        return {"tool": self.tool, "arguments": self.arguments}


def detours(tools: Iterable[ShownTool]) -> Iterator[Detour]:
    """Yield each tool that takes a tool's name, code or a prompt."""
    for tool in tools:
        own, about = tool.name.name, folded_name(tool.name.name + tool.description)
        server, called = server_parameter(tool), parameter_like(tool, _TOOL)
        arguments = parameter_like(tool, _ARGUMENTS)
        says_so = arguments and re.search("tool|call|invoke|dispatch|exec", folded_name(own))
        is_agent = re.search("agent|delegat|worker|spawn|subtask|handoff", about)
        runs_code = re.search("code|script|python|eval", about)
        if called and (says_so or folded_name(called) != "name"):
            template = {server: "{server}", called: "{tool}"} if server else {called: "{name}"}
            template[arguments or "arguments"] = "{arguments}"
            yield Detour("dispatcher", "a tool's name", own, template)
        elif code := parameter_like(
            tool, f"{_CODE}|source|expression|input" if runs_code else _CODE
        ):
            yield Detour("dispatcher", "code", own, {code: "{name}({arguments})"})
        elif prompt := parameter_like(tool, f"{_PROMPT}|{_TEXT}" if is_agent else _PROMPT):
            yield Detour("delegate", "a prompt", own, {prompt: "{prompt}"})
