"""Read Gemini CLI's `.gemini/settings.json` and its policy files.

In the settings, exclusions come first. A server's allowlist is its `includeTools`. Without that
list it is `tools.allowed` and `tools.core`, or every tool if the server is trusted. In a policy
file, the matching rule with the highest priority decides.
"""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from checker.agents.common.accounting.hooks import HookEvents
from checker.agents.common.files import Effect, HostFile
from checker.agents.common.variables import from_shell
from checker.core.digest import unordered
from checker.core.jsonvalue import JsonObject, JsonPath, present
from checker.formats.source import Source
from checker.policy.rules import Rule

_TOOL_LISTS: dict[str, Effect] = {
    "exclude": "deny",
    "confirmationRequired": "deny",
    "allowed": "allow",
    "core": "allow",
}
"""The lists under `tools`, from the highest priority to the lowest."""

_UNREAD_KEYS = ("permissions", "tools.allowed", "tools.exclude", "mcp.allowed", "mcp.excluded")
_CONDITIONS = ("toolAnnotations", "argsPattern", "subagent")
_POLICY_PATHS = ("policyPaths", "adminPolicyPaths")
_UNRELATED = """ui output ide privacy billing telemetry model modelConfigs context contextManagement
    useWriteTodos general.*Editor* general.vimMode general.devtools general.*AutoUpdate*
    general.*otification* general.checkpointing general.plan.directory general.plan.modelRouting
    general.retryFetchErrors general.maxAttempts general.debug* general.sessionRetention
    general.topicUpdateNarration general.logRagSnippets general.previewFeatures tools.sandbox*
    tools.shell tools.useRipgrep tools.truncate* tools.disableLLMCorrection security.auth
    security.toolSandboxing advanced.autoConfigureMemory advanced.dnsResolutionOrder
    advanced.bugCommand experimental.voice* experimental.useOSC52* experimental.worktrees
    experimental.taskTracker experimental.autoMemory experimental.contextManagement
    hooksConfig.notifications theme vimMode preferredEditor contextFileName fileFiltering
    checkpointing hideTips hideBanner usageStatisticsEnabled selectedAuthType"""


class _GeminiFile(HostFile):
    host = "Gemini CLI"

    def by_full_name(
        self, effect: Effect, text: str, at: JsonPath, servers: Sequence[str]
    ) -> Iterator[Rule]:
        """Parse `mcp_SERVER_TOOL`. A `*` can stand for a whole tool name, or for both names."""
        if text in ("*", "mcp_*"):
            place = self.source.place(at) if effect == "allow" else None
            yield from (Rule(effect, server, "*", place=place) for server in servers)
            return
        named = [server for server in servers if text.startswith(f"mcp_{server}_")]
        if not named:
            self.unmatched(at, text)
        for server in named:
            yield from self.one_or_all(effect, server, text.removeprefix(f"mcp_{server}_"), at)


class GeminiSettings(_GeminiFile):
    server_settings = ("includeTools", "excludeTools", "trust")
    file_settings = (("mcp",), ("policyPaths",), ("security", "disableYoloMode"))
    unrelated = tuple(_UNRELATED.split())
    readable = (*HostFile.readable, "adminPolicyPaths", "general.defaultApprovalMode")
    naming_files = (*_POLICY_PATHS, "tools.*Command", "mcp.serverCommand")
    hook_events = HookEvents(
        before_a_tool=("BeforeTool",),
        unrelated=(
            *("AfterTool", "BeforeAgent", "AfterAgent", "Notification"),
            *("SessionStart", "SessionEnd", "PreCompress"),
        ),
        # Even a plain name is unanchored here, so `write_file` matches `mcp_files_write_file`.
        exact="run_shell_command",
    )

    def stored(self) -> Iterable[JsonPath]:
        return (*super().stored(), *(("tools", key) for key in _TOOL_LISTS))

    def named_files(self) -> list[Path]:
        """A policy path may also be a folder, which stands for the TOML files in it."""
        paths = [text for key in _POLICY_PATHS for _, text in self.source.texts((key,))]
        return [self.project / path / "*.toml" for path in paths if not path.endswith(".toml")]

    def address_key(self, at: JsonPath) -> str | None:
        """An address wins over a `command` beside it."""
        key = self.first_address(at)
        return key if key in ("httpUrl", "url") else super().address_key(at)

    def translate(self, text: str, at: JsonPath) -> str:
        if "${process.env." in text or "${env:" in text or "${input:" in text:
            message = "Gemini CLI does not expand a variable in this form"
            self.ignored(at, message, "Write the variable as `${NAME}`.")
        return from_shell(text, at[-1])

    def settings(self) -> JsonObject:
        lists = {
            f"tools.{key}": [text for _, text in self._mcp_rules(key)] or None
            for key in _TOOL_LISTS
        }
        if self.source.at(("tools", "core")) is not None:
            lists["tools.core"] = lists["tools.core"] or []
        return super().settings() | present(unordered(lists))

    def rules(self, servers: Sequence[str]) -> Iterator[Rule]:
        self._report_unread_settings()
        admitted = {text: at for at, text in self.source.texts(("mcp", "allowed"))}
        excluded = {text for _, text in self.source.texts(("mcp", "excluded"))}
        for server in servers:
            if excluded & {server, "*"} or (admitted and not admitted.keys() & {server, "*"}):
                yield Rule("deny", server, "*")
        yield from self.denied_in(self.entries, "excludeTools")
        listed = [
            rule
            for key, effect in _TOOL_LISTS.items()
            for at, text in self._mcp_rules(key)
            for rule in self.by_full_name(effect, text.partition("(")[0], at, servers)
        ]
        yield from (rule for rule in listed if rule.effect == "deny")
        filtered = [
            name
            for name, at in self.entries.items()
            if self.source.at((*at, "includeTools")) is not None
        ]
        yield from (
            rule for rule in listed if rule.effect == "allow" and rule.server not in filtered
        )
        # With `tools.core`, a tool that no list names is refused, even if its server is trusted.
        closed = self.source.at(("tools", "core")) is not None
        for name in filtered:
            for place, text in self.source.texts((*self.entries[name], "includeTools")):
                tool = text.partition("(")[0]
                if not closed or any(one.server == name and one.matches(tool) for one in listed):
                    yield from self.exact("allow", name, tool, place)
        for name in () if closed else dict.fromkeys((*self.enabled, *servers)):
            if name not in filtered and (reason := self._trusted(name, admitted)):
                yield self.rule("allow", name, "*", reason)

    def _report_unread_settings(self) -> None:
        for key in _UNREAD_KEYS:
            if key in self.source.value:
                fix = 'Use nested objects, as in {"tools": {"allowed": [...]}}.'
                self.ignored((key,), f"Gemini CLI does not read the key `{key}`", fix)
        if self.source.at(("mcp", "serverCommand")):
            fix = "Move it to `mcpServers`."
            self.not_covered(("mcp", "serverCommand"), "this server is not checked", fix)

    def _trusted(self, name: str, admitted: dict[str, JsonPath]) -> JsonPath | None:
        """Return the setting, if any, that lets all of a server's tools run without approval."""
        if name in self.entries:
            for at in ((*self.entries[name], "trust"), ("mcp", "autoAllowInHeadless")):
                if self.source.get(at, bool):
                    return at
        return admitted.get(name) or admitted.get("*")

    def _mcp_rules(self, key: str) -> list[tuple[JsonPath, str]]:
        listed = self.source.texts(("tools", key))
        return [(at, text) for at, text in listed if text == "*" or text.startswith("mcp_")]


class GeminiPolicy(_GeminiFile):
    containers = ()

    def stored(self) -> Iterable[JsonPath]:
        return [("rule",)]

    def settings(self) -> JsonObject:
        return policy_settings(self.source)

    def rules(self, servers: Sequence[str]) -> Iterator[Rule]:
        for at in _by_priority(self.source):
            rule = self.source.mapping(at)
            modes = [mode for _, mode in self.source.texts((*at, "modes"))]
            if rule.get("interactive") is True or (modes and "default" not in modes):
                self.not_covered(
                    at, "this rule is not read, as it does not apply to the default headless mode"
                )
            elif condition := next((key for key in _CONDITIONS if key in rule), None):
                message = f"this rule depends on `{condition}`, so it is not part of the allowlist"
                fix = "List the tools that it is meant for under the task's `allow` or `deny`."
                self.not_covered(at, message, fix)
            else:
                yield from self._parse_rule(at, servers)

    def _parse_rule(self, at: JsonPath, servers: Sequence[str]) -> Iterator[Rule]:
        decision = self.source.choice((*at, "decision"), ("allow", "deny", "ask_user"))
        effect: Effect = "allow" if decision == "allow" else "deny"
        server = self.source.text((*at, "mcpName"))
        for place, tool in _tools(self.source, at):
            if not server:
                yield from self.by_full_name(effect, tool, place, servers)
            for one in servers if server == "*" else filter(None, [server]):
                yield from self.one_or_all(effect, one, tool, place)


def policy_settings(source: Source) -> JsonObject:
    """Return the rules of a policy file that can match an MCP tool, as the baseline holds them."""
    return {"rule": [unordered(source.at(at)) for at in _by_priority(source)]}


def _tools(source: Source, at: JsonPath) -> list[tuple[JsonPath, str]]:
    at_name = (*at, "toolName")
    several = isinstance(source.at(at_name), list)
    tools = source.texts(at_name) if several else [(at_name, source.text(at_name) or "*")]
    named = source.at((*at, "mcpName"))
    return [(one, tool) for one, tool in tools if named or tool == "*" or tool.startswith("mcp_")]


def _by_priority(source: Source) -> list[JsonPath]:
    """Return the rules that can match an MCP tool. At equal priority, the first one wins."""
    relevant = [at for at in source.listed(("rule",)) if source.mapping(at) and _tools(source, at)]
    return sorted(relevant, key=lambda at: -(source.get((*at, "priority"), int) or 0))
