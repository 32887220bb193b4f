"""Read Claude Code's servers from `.mcp.json` and its permissions from `.claude/settings.json`.

A rule is `mcp__SERVER`, `mcp__SERVER__TOOL` or `mcp__SERVER__PREFIX*`. A wildcard in the server's
name works only in `deny` and `ask`.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from checker.agents.common.accounting.hooks import HookEvents
from checker.agents.common.files import Effect, HostFile
from checker.agents.common.names import after_prefix, cleaned
from checker.agents.common.plain import APPROVALS, PlainFile
from checker.core.digest import unordered
from checker.core.jsonvalue import JsonObject, JsonPath, present
from checker.formats.jsonc import JsonDocument
from checker.formats.source import Source
from checker.policy.rules import Rule

_MODE = ("permissions", "defaultMode")
_ASKING_MODES = (None, "default", "manual", "acceptEdits")
_UNRELATED = """model *Model availableModels modelOverrides effortLevel *Thinking* fastMode*
    language outputStyle theme editorMode viewMode tui verbose voice* spinner* show* *tatusLine
    terminal* syntaxHighlighting* prefers* preferredNotifChannel *NotifEnabled promptSuggestion*
    companyAnnouncements feedback* awaySummary* autoScroll* footer* spellcheck fileSuggestion
    attribution includeCoAuthoredBy includeGitInstructions prUrlTemplate respectGitignore worktree
    cleanupPeriodDays autoCompact* autoMemory* autoDream* autoUpdate* minimumVersion plansDirectory
    fileCheckpointing* todoFeature* claudeMdExcludes teammateMode defaultShell sandbox
    skipWebFetchPreflight skillListing* apiKeyHelper aws* gcp* otel* forceLogin*
    permissions.additionalDirectories env.ANTHROPIC_*MODEL* env.BASH_*_TIMEOUT_MS env.BASH_MAX_*
    env.OTEL_* env.*TELEMETRY env.*_TOKENS env.MCP_*TIMEOUT env.API_TIMEOUT_MS
    env.DISABLE_AUTOUPDATER env.DISABLE_ERROR_REPORTING env.DISABLE_COST_WARNINGS"""
HOOK_EVENTS = HookEvents(
    before_a_tool=("PreToolUse", "PermissionRequest", "PermissionDenied"),
    unrelated=(
        *("PostToolUse", "PostToolUseFailure", "PostToolBatch", "UserPromptSubmit", "Notification"),
        *("SessionStart", "SessionEnd", "Setup", "Stop", "StopFailure", "InstructionsLoaded"),
        *("SubagentStart", "SubagentStop", "TeammateIdle", "TaskCreated", "TaskCompleted"),
        *("PreCompact", "PostCompact", "WorktreeCreate", "WorktreeRemove"),
        *("CwdChanged", "FileChanged"),
    ),
)


def rule_for(server: str, tool: str) -> str:
    """Return the rule that names one tool."""
    return f"mcp__{cleaned(server)}__{cleaned(tool)}"


NOT_LOADED = (
    "Claude Code ignores this whole file, deny rules included, because it has a comment or a "
    "trailing comma"
)
MAKE_IT_PLAIN = "Remove the comments and trailing commas."


def is_not_loaded(source: Source) -> bool:
    """Whether these are a project's settings that Claude Code rejects and then runs without."""
    document = source.document
    is_loose = isinstance(document, JsonDocument) and not document.is_plain
    return is_loose and source.path.match(".claude/settings*.json")


class ClaudeServers(PlainFile):
    host = "Claude Code"
    switches = ()

    def translate(self, text: str, at: JsonPath) -> str:
        if foreign := re.search(r"\$\{(?:env|input):[\w.-]*\}", text):
            message = f"Claude Code does not expand `{foreign[0]}`"
            self.ignored(at, message, "Write the variable as `${NAME}`.")
        project = r"\$\{CLAUDE_(?:PROJECT_DIR|PLUGIN_ROOT)(?::-[^{}]*+)?\}"
        return super().translate(re.sub(project, "${workspaceFolder}", text), at)

    def rules(self, servers: Sequence[str]) -> Iterator[Rule]:
        for at in self.enabled.values():
            for key in APPROVALS:
                if self.source.at((*at, key)):
                    fix = "Move these rules to `permissions` in .claude/settings.json."
                    self.ignored((*at, key), f"Claude Code does not read `{key}`", fix)
        return super().rules(servers)


class ClaudeSettings(HostFile):
    host = "Claude Code"
    containers = ()
    file_settings = (
        ("enableAllProjectMcpServers",),
        ("enabledMcpjsonServers",),
        ("disabledMcpjsonServers",),
        ("allowedMcpServers",),
        ("deniedMcpServers",),
        ("allowManagedMcpServersOnly",),
        ("enabledPlugins",),
        ("permissions", "disableBypassPermissionsMode"),
        ("permissions", "disableAutoMode"),
    )
    unrelated = tuple(_UNRELATED.split())
    readable = ("disableAutoMode",)
    hook_events = HOOK_EVENTS

    def stored(self) -> Iterable[JsonPath]:
        yield from super().stored()
        yield from (("permissions", key) for key in ("allow", "ask", "deny", "defaultMode"))
        yield from self._hooks_in_settings()
        # The switch also turns off the hooks of other files, so it counts whenever it is set.
        if self._hooks_in_settings() or not (self.hooks or self.source.at(("disableAllHooks",))):
            yield ("disableAllHooks",)

    def other_settings(self) -> JsonObject:
        """The modes that ask are all alike for MCP. With no mode, Claude Code may choose `auto`."""
        asks = self.source.at(_MODE) in _ASKING_MODES[1:]
        mode = {"permissions.defaultMode": "default"} if asks else {}
        loose = {"a comment or trailing comma": True} if is_not_loaded(self.source) else {}
        return super().other_settings() | mode | loose

    def settings(self) -> JsonObject:
        own: JsonObject = {
            f"permissions.{key}": sorted({text for _, text in self._mcp_rules(key)}) or None
            for key in ("allow", "ask", "deny")
        }
        if self.source.at(_MODE) not in _ASKING_MODES:
            own["permissions.defaultMode"] = self.source.at(_MODE)
        hooks: JsonObject = {}
        for at in self._hooks_in_settings():
            hooks.setdefault(str(at[1]), []).append(self.source.at(at))
        if hooks:
            own |= {
                "hooks": unordered(hooks),
                "disableAllHooks": self.source.at(("disableAllHooks",)),
            }
        return super().settings() | present(own)

    def rules(self, servers: Sequence[str]) -> Iterator[Rule]:
        """Disabled servers come first, then `deny`, `ask` and `allow`. `ask` refuses."""
        self._report_unread_settings()
        yield from (Rule("deny", server, "*") for server in self._switched_off(servers))
        for key in ("deny", "ask", "allow"):
            effect: Effect = "allow" if key == "allow" else "deny"
            for at, text in self._mcp_rules(key):
                yield from self._parse_rule(effect, text, at, servers)
        bypass_off = self.source.at(("permissions", "disableBypassPermissionsMode"))
        if self.source.at(_MODE) == "bypassPermissions" and not bypass_off:
            yield from (self.rule("allow", server, "*", _MODE) for server in servers)

    def spelling(self, server: str) -> str:
        return f"mcp__{cleaned(server)}__{{tool}}"

    def _mcp_rules(self, key: str) -> list[tuple[JsonPath, str]]:
        self.source.mapping(("permissions",))
        return [
            (at, text)
            for at, text in self.source.texts(("permissions", key))
            if text.lower().startswith("mcp") or after_prefix(text.partition("(")[0], "mcp__")
        ]

    def _parse_rule(
        self, effect: Effect, text: str, at: JsonPath, servers: Sequence[str]
    ) -> Iterator[Rule]:
        server, _, tool = text.removeprefix("mcp__").partition("__")
        anchored = text.startswith("mcp__") and "*" not in server
        if re.search("[(:?]", text) or (effect == "allow" and not anchored):
            fix = "Write it as mcp__SERVER, mcp__SERVER__TOOL or mcp__SERVER__PREFIX*."
            self.ignored(at, f"Claude Code ignores the rule `{text}`", fix)
            return
        pairs = []
        for one in servers:
            name = f"mcp__{cleaned(one)}"
            rests = ["*"] if text == name else after_prefix(text, f"{name}__")
            pairs += [(one, rest) for rest in rests]
        if not pairs:
            self.unmatched(at, text)
        for one, tool in pairs:
            yield self.rule(effect, one, tool, at) if anchored else Rule(effect, one, tool)

    def _switched_off(self, servers: Sequence[str]) -> list[str]:
        def names(key: str) -> list[object]:
            entries = self.source.get((key,), list) or ()
            return [one.get("serverName") if isinstance(one, dict) else one for one in entries]

        off = names("disabledMcpjsonServers") + names("deniedMcpServers")
        only = names("allowedMcpServers")
        # An entry that gives a command or an address may admit any server, so it disables none.
        by_name = self.source.at(("allowedMcpServers",)) is not None and None not in only
        return [one for one in servers if one in off or (by_name and one not in only)]

    def _hooks_in_settings(self) -> list[JsonPath]:
        """Return the hooks that plainly aim at MCP calls. The rest are among the other settings."""
        events = ("PreToolUse", "PermissionRequest")
        groups = [at for event in events for at in self.source.listed(("hooks", event))]
        aimed = r"^$|mcp|__|(^|[|(^])\.?[*+]"
        return [at for at in groups if re.search(aimed, self.source.text((*at, "matcher")))]

    def _report_unread_settings(self) -> None:
        if is_not_loaded(self.source):
            self.ignored((), NOT_LOADED, MAKE_IT_PLAIN)
        if self.source.at(("mcpServers",)):
            message = "Claude Code does not read servers from its settings file"
            self.ignored(("mcpServers",), message, "Move them to .mcp.json.")
        if any(self.source.mapping(("enabledPlugins",)).values()):
            fix = "To check such a server, add it under `servers` in checker.yaml."
            self.not_covered(("enabledPlugins",), "servers from plugins are not checked", fix)
        if self.hooks:
            message = "these hooks can allow or refuse MCP calls, which the allowlist does not show"
            fix = "To test them, set `hooks: true` on the host."
            self.not_covered(("hooks",), message, fix)
