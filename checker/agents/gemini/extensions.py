"""Read Gemini CLI's extensions and sub-agents."""

from collections.abc import Iterator

from checker.agents.common.composite import CompositeFile, Part
from checker.agents.gemini.files import GeminiSettings
from checker.core.jsonvalue import map_text

_VARIABLES = {
    "${extensionPath}": "${workspaceFolder}",
    "${workspacePath}": "${workspaceFolder}",
    "${pathSeparator}": "/",
    "${/}": "/",
}


class GeminiExtension(CompositeFile):
    """`gemini-extension.json`, or the front matter of a sub-agent, whose `tools` it may use."""

    host = "Gemini CLI"
    is_agent = True

    def read_parts(self) -> Iterator[Part]:
        value = self.source.value
        lists = {"allowed": "tools", "exclude": "excludeTools"}
        tools = {
            name: listed
            for name, key in lists.items()
            if (listed := [word for word in self.words((key,)) if word.startswith("mcp_")])
        }
        key = "mcp_servers" if "mcp_servers" in value else "mcpServers"
        settings = {"mcpServers": map_text(value.get(key), _translate), "tools": tools or None}
        yield self.part(GeminiSettings, settings, {"mcpServers": (key,)})


def _translate(text: str) -> str:
    for theirs, ours in _VARIABLES.items():
        text = text.replace(theirs, ours)
    return text
