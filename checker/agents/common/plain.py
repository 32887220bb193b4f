"""The reader for the common `mcpServers` format of Cline, Roo, Kiro, Claude Desktop and others.

The allowlist is each server's `autoApprove`, `alwaysAllow` or `tools`, minus its `disabledTools`.
"""

from collections.abc import Iterator, Sequence
from typing import ClassVar

from checker.agents.common.files import HostFile
from checker.agents.common.server_file import ADDRESSES
from checker.agents.common.variables import from_editor
from checker.core.jsonvalue import JsonPath, mapping_or_empty
from checker.policy.rules import Rule

APPROVALS = ("autoApprove", "alwaysAllow")


class PlainFile(HostFile):
    containers = (("mcpServers",), ("servers",))
    server_settings = (*APPROVALS, "disabledTools", "tools")
    unrelated: ClassVar[tuple[str, ...]] = ("name", "description", "version", "globalShortcut")
    switches: ClassVar[tuple[str, ...]] = ("disabled",)

    def translate(self, text: str, at: JsonPath) -> str:
        return from_editor(text)

    def named_entries(self) -> Iterator[tuple[str, JsonPath]]:
        """Also accept servers at the top level, with no `mcpServers` around them."""
        yield from super().named_entries()
        for name, entry in self.source.value.items():
            values = mapping_or_empty(entry)
            if any(isinstance(values.get(key), str | list) for key in ("command", *ADDRESSES)):
                yield name, (name,)

    def rules(self, servers: Sequence[str]) -> Iterator[Rule]:
        if isinstance(self.source.at(("tools",)), list):
            message = "the top-level `tools` list is not read, because it belongs to no server"
            self.not_covered(("tools",), message)
        yield from self.denied_in(self.enabled, "disabledTools")
        for name, at in self.enabled.items():
            for place, tool in self._allowed(at):
                yield from self.one_or_all("allow", name, tool, place)

    def _allowed(self, at: JsonPath) -> Iterator[tuple[JsonPath, str]]:
        for key in APPROVALS:
            if self.source.at((*at, key)) is True:
                yield (*at, key), "*"
            elif self.source.at((*at, key)):
                yield from self.source.texts((*at, key))
        # For Copilot, `tools` is a filter. In other files it may hold objects that describe tools.
        tools = self.source.at((*at, "tools"))
        if isinstance(tools, str):
            yield from (((*at, "tools"), tool.strip()) for tool in tools.split(",") if tool.strip())
        elif isinstance(tools, list) and all(isinstance(tool, str) for tool in tools):
            yield from self.source.texts((*at, "tools"))
