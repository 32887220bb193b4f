"""Read the front matter of a GitHub agentic workflow (gh-aw).

Each of its `mcp-servers` allows the tools under `allowed`, or every tool without that list. The
servers that gh-aw itself brings, such as `tools.github`, are not started, but their settings count.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from checker.agents.common.composite import CompositeFile, Part, ToolList
from checker.agents.common.plain import PlainFile
from checker.agents.common.variables import from_actions
from checker.core.digest import unordered
from checker.core.jsonvalue import JsonObject, map_text, mapping_or_empty, strings_in

_NOT_MCP = ("edit", "bash", "web-fetch", "web-search", "cache-memory", "repo-memory", "timeout")
_OWN_SERVERS = ("safe-outputs", "safe-inputs", "mcp-scripts", "imports")
_SERVERS = ("mcp-servers",)

AGENTIC_KEYS = re.compile(
    r"(?m)^(?:mcp-servers|safe-outputs|safe-inputs|mcp-scripts):"
    r"|^tools:(?:.|\n(?![a-z]))*?[\s{,](?:github|playwright|serena|agentic-workflows):"
)
"""Marks the front matter of a file that a workflow can import, wherever it is kept."""
IMPORT_LINE = re.compile(r"(?m)^[ \t]*(?:@(?:include|import)\??[ \t]|{{#import[?: \t]*)([^}\n]+)")
"""A line below the front matter that brings in another file, with that file's servers."""


class AgenticWorkflow(CompositeFile):
    host = "gh-aw"

    def read_parts(self) -> Iterator[Part]:
        servers, allowed = {}, []
        for name in self.source.mapping(_SERVERS):
            entry = self.source.mapping((*_SERVERS, name))
            servers[name] = {key: value for key, value in entry.items() if key != "allowed"}
            tools = self.words((*_SERVERS, name, "allowed")) if "allowed" in entry else ["*"]
            allowed += [f"{name}/{tool}" for tool in tools]
        value = {"mcpServers": map_text(servers, from_actions) or None}
        yield self.part(PlainFile, value, {"mcpServers": _SERVERS})
        yield self.part(ToolList, {"allow": allowed}, {"allow": _SERVERS})

    def own_settings(self) -> JsonObject:
        value = self.source.value
        tools = {
            key: one for key, one in self.source.mapping(("tools",)).items() if key not in _NOT_MCP
        }
        own = {key: value.get(key) for key in _OWN_SERVERS}
        own["imports in the text"] = self._imports_in_text()
        # A key with no value switches a tool on, so it must not be dropped as empty.
        own |= {f"tools.{key}": one or str(one) for key, one in tools.items()}
        return {**unordered(own), "engine.args": mapping_or_empty(value.get("engine")).get("args")}

    def imported_files(self) -> list[Path]:
        """A path may start at this file's folder, at the workflows' folder or at the project."""
        written = [*strings_in(self.source.at(("imports",))), *self._imports_in_text()]
        folders = (self.source.path.parent, self.project / ".github/workflows", self.project)
        return [one / name.partition("#")[0].lstrip("/") for name in written for one in folders]

    def _imports_in_text(self) -> list[str]:
        return sorted({one.strip() for one in IMPORT_LINE.findall(self.source.content)})
