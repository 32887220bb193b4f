"""The `manifest.json` of an MCP bundle, which defines one server under `server.mcp_config`.

Whoever installs the bundle approves its tools, so the file has no rules.
"""

import re
from collections.abc import Iterator, Sequence

from checker.access.rules import Level
from checker.agents.common.adapter import Adapter
from checker.agents.common.draft import Draft, every_tool
from checker.agents.common.jobs import Job
from checker.agents.common.servers.entries import ServerEntries
from checker.agents.common.settings import Settings
from checker.core.jsonvalue import JsonObject, JsonPath, mapping_or_empty
from checker.core.shapes import Shapes, each
from checker.system.paths import relative_path

_SERVER = ("server", "mcp_config")
_UNRELATED: Shapes = {
    **each("name display_name version *_version description long_description license", str),
    **each("homepage documentation support icon server.type server.entry_point", str),
    **each("user_config.*.title user_config.*.description", str),
    **each("author repository compatibility localization", object),
    **each("icons screenshots keywords privacy_policies tools prompts", list),
    **each("tools_generated prompts_generated", bool),
}


class _Entries(ServerEntries):
    def named_entries(self) -> Iterator[tuple[str, JsonPath]]:
        yield self.settings.text(("name",)) or "bundle", _SERVER

    def translate(self, text: str, at: JsonPath) -> str:
        text = re.sub(r"\$\{user_config\.([\w-]+)\}", self._user_setting, text)
        text = re.sub(
            r"\$\{(DESKTOP|DOCUMENTS|DOWNLOADS)\}",
            lambda name: f"${{HOME}}/{name[1].title()}",
            text,
        )
        return super().translate(text.replace("${__dirname}", "."), at)

    def entry(self, at: JsonPath) -> JsonObject:
        """The server starts in the manifest's folder."""
        file = self.settings.file
        return super().entry(at) | {"cwd": relative_path(file.source.path.parent, file.project)}

    def _user_setting(self, reference: re.Match[str]) -> str:
        """One that has no single default must be filled in by a person."""
        setting = mapping_or_empty(self.settings.peek("user_config", reference[1]))
        default = setting.get("default")
        if setting.get("sensitive") or not isinstance(default, str | int | float):
            return f"${{input:{reference[1]}}}"
        return str(default).lower() if isinstance(default, bool) else str(default)


class Bundle(Adapter):
    def read(self, draft: Draft, files: Sequence[Settings], jobs: Sequence[Job]) -> None:
        for file in files:
            _Entries(file).add_to(draft.main)
            draft.main.account_for(file, _UNRELATED)
        draft.main.gates = [(draft.main.rules("default", [every_tool(Level.ASKS)]),)]

    def recognises(self, file: Settings) -> bool:
        return isinstance(file.peek(*_SERVER, "command"), str)


ADAPTER = Bundle()
