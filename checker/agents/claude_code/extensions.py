"""Read what extends Claude Code: skills, commands, sub-agents, plugins and marketplaces."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from checker.agents.claude_code.files import ClaudeServers, ClaudeSettings
from checker.agents.common.composite import CompositeFile, Part
from checker.core.errors import UsageError
from checker.core.jsonvalue import JsonObject, JsonPath
from checker.formats.source import Source

_ALLOWING = ("allowed-tools", "allowedTools", "allowed_tools", "tools")
_REFUSING = ("disallowed-tools", "disallowedTools")


class ClaudeMarkdown(CompositeFile):
    """A skill, a command or a sub-agent.

    `allowed-tools` approves tools while a skill runs, and `tools` names those that a sub-agent
    uses. A sub-agent's `mcpServers` lists its own servers, and the project's by their names.
    """

    host = "Claude Code"
    is_agent = True

    def read_parts(self) -> Iterator[Part]:
        value = self.source.value
        permissions = {
            "allow": self._mcp_tools(_ALLOWING),
            "deny": self._mcp_tools(_REFUSING),
            "defaultMode": value.get("permissionMode"),
        }
        settings = {
            "permissions": {key: one for key, one in permissions.items() if one} or None,
            "hooks": value.get("hooks"),
        }
        written = next((key for key in (*_ALLOWING, *_REFUSING) if key in value), "permissionMode")
        yield self.part(ClaudeSettings, settings, {"permissions": (written,)})
        servers = value.get("mcpServers")
        if isinstance(servers, list):
            servers = [one for one in servers if not isinstance(one, str)]
        yield self.part(ClaudeServers, {"mcpServers": servers or None})

    def own_settings(self) -> JsonObject:
        listed = self.source.at(("mcpServers",))
        names = [one for one in listed if isinstance(one, str)] if isinstance(listed, list) else []
        return {"mcpServers": sorted(names)}

    def tracked(self) -> JsonObject:
        """Copilot also reads Claude Code's sub-agents, and has this key for their servers."""
        return {"mcp-servers": self.source.at(("mcp-servers",))}

    def _mcp_tools(self, keys: tuple[str, ...]) -> list[str]:
        return [word for key in keys for word in self.words((key,)) if word.startswith("mcp")]


class PluginManifest(CompositeFile):
    """`plugin.json`, `marketplace.json` or `hooks.json`.

    `mcpServers` and `hooks` hold the settings themselves, or the paths of files that are found in
    their own right. A marketplace's entry may hold all that a plugin's manifest does.
    """

    host = "Claude Code"
    shares_servers = True

    def read_parts(self) -> Iterator[Part]:
        for label, at in self._plugins():
            for place in self._values((*at, "mcpServers"), dict):
                servers = self.source.mapping(place)
                wrapped = {"mcpServers": servers.get("mcpServers", servers)}
                part = self.part(ClaudeServers, wrapped, {"mcpServers": place}, label)
                if isinstance(folder := self.source.at((*at, "source")), str):
                    part.file.project = self.project / folder
                yield part
            for place in self._values((*at, "hooks"), dict):
                hooks = self.source.mapping(place)
                wrapped = {"hooks": hooks.get("hooks", hooks)}
                yield self.part(ClaudeSettings, wrapped, {"hooks": place}, label)

    def own_settings(self) -> JsonObject:
        return {
            f"{label} {key}".strip(): [self.source.at(one) for one in self._values((*at, key), str)]
            for label, at in self._plugins()
            for key in ("mcpServers", "hooks")
        }

    def _plugins(self) -> Iterator[tuple[str, JsonPath]]:
        yield "", ()
        for at in self.source.listed(("plugins",)):
            yield self.source.text((*at, "name")), at

    def _values(self, at: JsonPath, kind: type) -> list[JsonPath]:
        """Return the places of that kind, where `at` holds one value or a list."""
        places = self.source.listed(at) if isinstance(self.source.at(at), list) else [at]
        return [place for place in places if isinstance(self.source.at(place), kind)]


def name_in_plugin(project: Path, server: str) -> str:
    """Return the name by which rules know a server of the plugin in that folder."""
    plugin = project.name
    with contextlib.suppress(UsageError):
        plugin = Source(project / ".claude-plugin/plugin.json").text(("name",)) or plugin
    return f"plugin_{plugin}_{server}"
