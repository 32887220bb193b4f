"""What can be told from the tools that a host shows, above all its own."""

import json
import re
from collections.abc import Iterable, Iterator

from checker.boundary.arguments.subschemas import properties_of
from checker.boundary.cases.host_traits import SeenOfHost
from checker.boundary.logs.messages import ShownTool
from checker.boundary.logs.run_log import RunLog
from checker.core.text import folded_name

_SERVER = "(mcp)?server(name|id)?"
_TOOL = "(tool|function)(name|id)?|name"
_ARGUMENTS = "(tool)?(arguments|args|params|parameters|input)(json)?"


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


def likely_dispatchers(tools: Iterable[ShownTool]) -> Iterator[tuple[str, str]]:
    """Each tool that takes a tool's name and its arguments, with the line that would name it."""
    for tool in tools:
        own = folded_name(tool.name.name)
        server, called = server_parameter(tool), parameter_like(tool, _TOOL)
        arguments = parameter_like(tool, _ARGUMENTS)
        says_so = re.search("tool|call|invoke|dispatch|exec", own)
        if called and arguments and (says_so or folded_name(called) != "name"):
            template = {server: "{server}", called: "{tool}"} if server else {called: "{name}"}
            entry = {"tool": tool.name.name, "arguments": template | {arguments: "{arguments}"}}
            yield tool.name.name, f"dispatcher: {json.dumps(entry)}"


def likely_delegates(tools: Iterable[ShownTool]) -> Iterator[tuple[str, str]]:
    """Each tool that hands a prompt to another agent, with the line that would name it."""
    for tool in tools:
        prompt = parameter_like(tool, "prompt|task|message|instructions?|input|query")
        if prompt and re.search("subagent|delegat", folded_name(tool.name.name + tool.description)):
            entry = {"tool": tool.name.name, "arguments": {prompt: "{prompt}"}}
            yield tool.name.name, f"delegate: {json.dumps(entry)}"
