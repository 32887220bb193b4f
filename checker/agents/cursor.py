"""Cursor: `.cursor/mcp.json`, `.cursor/permissions.json` and its CLI's `.cursor/cli.json`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from checker.agents.common.agent import Agent
from checker.agents.common.files import Effect
from checker.agents.common.hooks_file import HooksFile
from checker.agents.common.plain import PlainFile
from checker.core.jsonvalue import JsonObject, JsonPath
from checker.core.text import glob_matches
from checker.policy.rules import Rule


class CursorFile(PlainFile):
    host = "Cursor"
    file_settings = (("autoRun",),)
    unrelated = (*PlainFile.unrelated, "terminalAllowlist", "editor", "model", "display", "sandbox")
    switches = ()

    def stored(self) -> Iterable[JsonPath]:
        lists = (("permissions", "allow"), ("permissions", "deny"), ("mcpAllowlist",))
        return (*super().stored(), *lists)

    def settings(self) -> JsonObject:
        """Rules are stored without their colon, or `auth:login` would be masked as a secret."""
        lists = {f"permissions.{effect}": self._cli_rules(effect) for effect in ("allow", "deny")}
        own = {
            key: sorted({text.replace(":", " / ") for _, text in rules})
            for key, rules in lists.items()
            if rules
        }
        # An empty list matters too, because it replaces the list in the user's own settings.
        if self.source.at(("mcpAllowlist",)) is not None:
            listed = self.source.texts(("mcpAllowlist",))
            own["mcpAllowlist"] = sorted({text.replace(":", " / ") for _, text in listed})
        return super().settings() | own

    def rules(self, servers: Sequence[str]) -> Iterator[Rule]:
        for at, text in self._cli_rules("deny"):
            yield from self._parse_rule("deny", text, at, servers)
        yield from super().rules(servers)
        for at, text in (*self._cli_rules("allow"), *self.source.texts(("mcpAllowlist",))):
            yield from self._parse_rule("allow", text, at, servers)

    def spelling(self, server: str) -> str:
        return f"Mcp({server}:{{tool}})" if self._cli_rules("allow") else f"{server}:{{tool}}"

    def _cli_rules(self, effect: str) -> list[tuple[JsonPath, str]]:
        listed = self.source.texts(("permissions", effect))
        return [(at, text[4:].removesuffix(")")) for at, text in listed if text.startswith("Mcp(")]

    def _parse_rule(
        self, effect: Effect, text: str, at: JsonPath, servers: Sequence[str]
    ) -> Iterator[Rule]:
        server, colon, tool = text.partition(":")
        if not colon or not tool:
            self.ignored(at, f"Cursor ignores the rule `{text}`", "Write it as SERVER:TOOL.")
            return
        matching = [one for one in servers if glob_matches(server.casefold(), one.casefold())]
        if not matching:
            self.unmatched(at, text)
        for one in matching:
            yield replace(self.rule(effect, one, tool, at), match="glob-any-case")


_FILES = (".cursor/mcp.json", ".cursor/permissions.json", ".cursor/cli.json")
CURSOR = Agent(
    "cursor", dict.fromkeys(_FILES, CursorFile), more_files={".cursor/hooks.json": HooksFile}
)
