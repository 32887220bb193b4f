"""Zed: the servers and tool permissions in `.zed/settings.json`."""

from collections.abc import Iterator

from checker.agents.common.agent import Agent
from checker.agents.common.composite import CompositeFile, Part, ToolList
from checker.agents.common.plain import PlainFile
from checker.core.jsonvalue import JsonObject


class ZedSettings(CompositeFile):
    host = "Zed"

    def read_parts(self) -> Iterator[Part]:
        servers = {
            name: _flat_command(self.source.mapping(("context_servers", name)))
            for name in self.source.mapping(("context_servers",))
        }
        origin = {"mcpServers": ("context_servers",)}
        yield self.part(PlainFile, {"mcpServers": servers or None}, origin)
        at = ("agent", "tool_permissions")
        lists: dict[str, list[str]] = {"deny": [], "allow": []}
        for name in self.source.mapping((*at, "tools")):
            decision = self.source.text((*at, "tools", name, "default"))
            if name.startswith("mcp:") and decision:
                tool = "/".join(name.split(":", 2)[1:])
                lists["allow" if decision == "allow" else "deny"].append(tool)
        by_default = self.source.at((*at, "default")) == "allow"
        if by_default or self.source.at(("agent", "always_allow_tool_actions")):
            lists["allow"].append("*/*")
        yield self.part(ToolList, lists, dict.fromkeys(lists, at))

    def own_settings(self) -> JsonObject:
        return {
            f"profiles.{name}.{key}": self.source.at(("agent", "profiles", name, key))
            for name in self.source.mapping(("agent", "profiles"))
            for key in ("context_servers", "enable_all_context_servers")
        }


def _flat_command(entry: JsonObject) -> JsonObject:
    """Older releases of Zed write `command: {path, args, env}`."""
    command = entry.get("command")
    if not isinstance(command, dict):
        return entry
    rest = {key: value for key, value in command.items() if key != "path"}
    return entry | rest | {"command": command.get("path")}


ZED = Agent("zed", {}, more_files={".zed/settings.json": ZedSettings})
