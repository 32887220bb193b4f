"""Read opencode's `opencode.json` and `opencode.jsonc`.

Every tool is allowed unless a permission says otherwise. A permission is a pattern for
`SERVER_TOOL`, and the last match wins. The default agent's permissions follow the top-level ones.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from checker.agents.common.files import Effect, HostFile
from checker.agents.common.names import after_prefix, cleaned
from checker.core.jsonvalue import JsonObject, JsonPath, present
from checker.core.text import glob_matches
from checker.formats.variables import literal
from checker.policy.rules import Rule

FILES = ("opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc")
_ACTIONS = ("allow", "ask", "deny")
_BUILT_IN = ("external_directory", "doom_loop", "apply_patch", "plan_enter", "plan_exit")
_OF_AN_AGENT = """model variant temperature top_p prompt system description color hidden steps
    maxSteps options reasoningEffort textVerbosity"""
_UNRELATED = """model small_model provider providers *_providers theme keybinds tui layout username
    logLevel share autoshare autoupdate snapshot* watcher formatter lsp shell instructions
    compaction attachment media tool_output experimental.mcp_timeout experimental.openTelemetry
    experimental.disable_paste_summary command*.*.template command*.*.description
    command*.*.model"""


def joined_name(server: str, tool: str) -> str:
    """Return the name by which opencode knows a server's tool."""
    return f"{cleaned(server)}_{cleaned(tool)}"


class _Permission(NamedTuple):
    action: str
    pattern: str
    at: JsonPath

    @property
    def spans_servers(self) -> bool:
        return self.pattern[0] in "*?"


class OpencodeFile(HostFile):
    host = "opencode"
    containers = (("mcp",),)
    unrelated = (
        *_UNRELATED.split(),
        *(
            f"{kind}.*.{key}"
            for kind in ("agent", "agents", "mode")
            for key in _OF_AN_AGENT.split()
        ),
    )
    readable = (*HostFile.readable, "default_agent", "*.mode", "*.agent")
    naming_files = ("plugin", "plugins")

    def named_entries(self) -> Iterator[tuple[str, JsonPath]]:
        """Servers may also stand under `mcp.servers`. One of the same name under `mcp` wins."""
        direct = [(name, at) for name, at in super().named_entries() if not self._is_section(at)]
        yield from direct
        if self._is_section(("mcp", "servers")):
            for name in self.source.mapping(("mcp", "servers")):
                if name not in dict(direct):
                    yield name, ("mcp", "servers", name)

    def unread(self) -> JsonObject:
        """Baselines hold the sections of `mcp` here, and no server from inside them."""
        direct = {
            name: one for name, one in super().unread().items() if len(self.entries[name]) < 3
        }
        sections = (("mcp", key) for key in ("servers", "timeout"))
        return direct | {at[1]: self.source.at(at) for at in sections if self._is_section(at)}

    def is_off(self, at: JsonPath) -> bool:
        """`enabled` wins. Beside a number for `timeout`, opencode ignores `disabled`."""
        entry = self.source.mapping(at)
        if "enabled" in entry:
            return entry["enabled"] is False
        return entry.get("disabled") is True and isinstance(entry.get("timeout", {}), dict)

    def stored(self) -> Iterable[JsonPath]:
        yield from super().stored()
        yield ("mcp", "timeout")
        for at in ((), *self._agents()):
            yield from ((*at, key) for key in ("permission", "tools"))
        if "default_agent" in self.settings():
            yield ("default_agent",)

    def translate(self, text: str, at: JsonPath) -> str:
        # NUL marks opencode's own variables while every other `${` is escaped.
        text = re.sub(r"\$?\{env:(\w+)\}", lambda match: f"\0{match[1]}}}", text)
        return literal(text).replace("\0", "${").replace("{file:", "${file:")

    def settings(self) -> JsonObject:
        agents = {
            ".".join(map(str, at)): groups for at in self._agents() if (groups := self._grouped(at))
        }
        default = self.source.at(("default_agent",)) if agents else None
        own = {"permission": self._grouped(()) or None, "default_agent": default}
        return super().settings() | present(own) | agents

    def spelling(self, server: str) -> str:
        return f"{cleaned(server)}_{{tool}}"

    def rules(self, servers: Sequence[str]) -> Iterator[Rule]:
        default = self.source.text(("default_agent",)) or "build"
        permissions = self._permissions(())
        for at in self._agents():
            if at[-1] == default:
                permissions += self._permissions(at)
            elif self._permissions(at):
                message = f"the rules of agent {at[-1]} are not read, as it is not the default one"
                fix = "Add a task for that agent, and list its tools under `allow`."
                self.not_covered(at, message, fix)
        for one in reversed(permissions):
            rules = self._as_rules(one, servers)
            if not rules and not one.spans_servers:
                self.unmatched(one.at, one.pattern)
            yield from rules
        yield from (Rule("allow", server, "*") for server in self._loaded(servers))

    def rules_by_agent(self, servers: Sequence[str]) -> Iterator[Iterable[Rule]]:
        yield self.rules(servers)
        yield from (self.written_rules(at, servers) for at in self._agents())

    def written_rules(self, at: JsonPath, servers: Sequence[str]) -> list[Rule]:
        """Return the rules of the agent at `at`, without those that it inherits."""
        permissions = reversed(self._permissions(at))
        return [rule for one in permissions for rule in self._as_rules(one, servers)]

    def _as_rules(self, permission: _Permission, servers: Sequence[str]) -> list[Rule]:
        effect: Effect = "allow" if permission.action == "allow" else "deny"
        loaded, spans_servers = self._loaded(servers), permission.spans_servers
        place = None if spans_servers and effect == "deny" else self.source.place(permission.at)
        return [
            Rule(effect, server, tool, place=place)
            for server in (loaded if spans_servers else dict.fromkeys((*loaded, *servers)))
            for tool in after_prefix(permission.pattern, f"{cleaned(server)}_")
        ]

    def _loaded(self, servers: Sequence[str]) -> Sequence[str]:
        return list(self.enabled) if self.entries else servers

    def _is_section(self, at: JsonPath) -> bool:
        """Tell `mcp.servers` and `mcp.timeout` from servers that have those names."""
        value = self.source.at(at)
        if at[-1] not in ("servers", "timeout") or not isinstance(value, dict):
            return False
        return all(isinstance(value.get(key, {}), dict) for key in ("type", "enabled"))

    def _agents(self) -> list[JsonPath]:
        return [(key, name) for key in ("agent", "mode") for name in self.source.mapping((key,))]

    def _grouped(self, at: JsonPath) -> list[JsonObject]:
        """Group neighbouring permissions by action, since order matters only between groups."""
        groups = groupby(self._permissions(at), key=lambda one: one.action)
        return [{action: sorted(one.pattern for one in group)} for action, group in groups]

    def _permissions(self, at: JsonPath) -> list[_Permission]:
        """Return those that can match an MCP tool. `permission` overrides the older `tools`."""
        merged = {}
        for pattern in self.source.mapping((*at, "tools")):
            place = (*at, "tools", pattern)
            merged[pattern] = "allow" if self.source.get(place, bool) else "deny", place
        if isinstance(self.source.at((*at, "permission")), str):
            merged["*"] = self._action((*at, "permission")), (*at, "permission")
        else:
            for pattern in self.source.mapping((*at, "permission")):
                place = (*at, "permission", pattern)
                merged[pattern] = self._action(place), place
        return [
            _Permission(action, pattern, place)
            for pattern, (action, place) in merged.items()
            if action and re.search("[_*?]", pattern) and pattern not in _BUILT_IN
        ]

    def _action(self, at: JsonPath) -> str:
        """An object maps a call's input to an action. An MCP tool's input is always `*`."""
        if isinstance(value := self.source.at(at), dict):
            inputs = [one for one in value if glob_matches(one, "*")]
            return self.source.choice((*at, inputs[-1]), _ACTIONS) if inputs else ""
        return self.source.choice(at, _ACTIONS)
