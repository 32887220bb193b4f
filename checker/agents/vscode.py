"""VS Code: its files in `.vscode/`, dev containers and workspaces. None holds an allowlist."""

import re
from collections.abc import Iterable, Iterator

from checker.agents.common.agent import Agent
from checker.agents.common.composite import CompositeFile, Part
from checker.agents.common.files import HostFile
from checker.agents.common.variables import from_editor
from checker.core.digest import unordered
from checker.core.jsonvalue import JsonObject, JsonPath, map_text

_SETTING = re.compile(r"chat\.(mcp\.|tools\.(global\.autoApprove|autoApprove|eligibleFor))")
_OF_AGENTS = re.compile(r"(?i)mcp|^chat\b|^github\.copilot\.chat\.(agent|cli|claude)|^claudeCode\b")
_UNRELATED_CHAT = re.compile(
    r"chat\.(tools\.(terminal|edits|urls)|editor|editing|font|commandCenter|checkpoints|math|notify"
    r"|instructions|prompt|use\w*MdFiles?$|agent\.(maxRequests|thinking)|viewSessions|disableAI)"
)


class VsCodeFile(HostFile):
    host = "VS Code"
    containers = (("servers",), ("mcpServers",), ("mcp", "servers"), ("mcp.servers",))
    server_settings = ("sandboxEnabled", "sandbox")
    file_settings = (("sandbox",),)
    unrelated = ("inputs", "mcp.inputs")
    unrelated_in_server = (*HostFile.unrelated_in_server, "dev")

    def stored(self) -> Iterable[JsonPath]:
        """`settings.json` serves every extension, so only its sections for agents can count."""
        yield from super().stored()
        for key in self.source.value:
            is_other = self.source.path.name != "mcp.json" and not _OF_AGENTS.search(key)
            if is_other or _SETTING.match(key) or _UNRELATED_CHAT.match(key):
                yield (key,)

    def translate(self, text: str, at: JsonPath) -> str:
        return from_editor(text)

    def settings(self) -> JsonObject:
        chat = {key: value for key, value in self.source.value.items() if _SETTING.match(key)}
        return {**super().settings(), **unordered(chat)}


class VsCodeWrapper(CompositeFile):
    """A dev container or a `.code-workspace`, which hold VS Code's settings and servers."""

    host = "VS Code"

    def read_parts(self) -> Iterator[Part]:
        for at in ((), ("customizations", "vscode")):
            yield self.part(VsCodeFile, self.source.mapping((*at, "settings")), (*at, "settings"))
            servers = map_text(self.source.mapping((*at, "mcp")), _from_container)
            yield self.part(VsCodeFile, servers, (*at, "mcp"))


def _from_container(text: str) -> str:
    text = re.sub(r"\$\{(?:local|container)Env:", "${env:", text)
    return re.sub(r"\$\{(?:local|container)WorkspaceFolder\}", "${workspaceFolder}", text)


VS_CODE = Agent(
    name="vscode",
    files={".vscode/mcp.json": VsCodeFile, ".vscode/settings.json": VsCodeFile},
    more_files=dict.fromkeys(
        ("devcontainer.json", ".devcontainer.json", "*.code-workspace"), VsCodeWrapper
    ),
)
