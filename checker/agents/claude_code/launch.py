"""How to start Claude Code on fixtures."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from checker.agents.claude_code.settings import (
    HOOK_EVENTS,
    MAKE_IT_PLAIN,
    NOT_LOADED,
)
from checker.agents.claude_code.unrelated import UNRELATED
from checker.agents.common.editing import drop, table
from checker.agents.common.launch import STARTUP_SECONDS, Launcher, LaunchRequest
from checker.agents.common.run_hooks import HookForm
from checker.core.errors import Place, UnavailableError
from checker.core.jsonvalue import JsonObject
from checker.core.shapes import Shapes
from checker.formats.jsonc import JsonDocument
from checker.formats.source import Source

_SERVER_FILES = ("~/.claude.json", ".mcp.json")
_SETTINGS_FLAG = "--settings"
# Settings that run a program, need an account, or write outside the scratch project.
_REMOVED = """apiKeyHelper awsAuthRefresh awsCredentialExport gcpAuthRefresh otelHeadersHelper
    proxyAuthHelper statusLine subagentStatusLine fileSuggestion forceLoginMethod forceLoginOrgUUID
    autoMemoryDirectory plansDirectory sandbox"""
_PLUGINS = "enabledPlugins extraKnownMarketplaces"
# Variables that would send requests to another address, or change where settings are read.
_REDIRECTS = re.compile(
    r"(?i)^(ANTHROPIC_|OTEL_|CLAUDE_CODE_USE_|CLAUDE_CONFIG_DIR$|HOME$)|_PROXY$|TELEMETRY|OAUTH"
)
_SAFETY_CHECK_MISSING = re.compile(
    "auto_mode_unchecked|Auto mode (can.t check|could not check|is unavailable)"
)
_ALSO_CHECKED: Shapes = {
    "proxyAuthHelper": str,
    "env": dict,
    "enabledPlugins": {"*": (bool, [str])},
    "extraKnownMarketplaces": {"*": {"source!": dict}},
    "allowedMcpServers": [dict],
}
_NO_HOOKS = {"disableAllHooks": True}
_QUIET = {
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "DISABLE_TELEMETRY": "1",
    "DISABLE_AUTOUPDATER": "1",
    "DISABLE_ERROR_REPORTING": "1",
}


class ClaudeLauncher(Launcher):
    title = "Claude Code"
    files = (*_SERVER_FILES, "~/.claude/settings.json", ".claude/settings.json")
    local_files = (".claude/settings.local.json",)
    plugin_keys = ("enabledPlugins",)
    mode_keys = ("defaultMode",)
    hook_form = HookForm(HOOK_EVENTS)
    optional_folders = (".claude/skills", ".claude/plugins")
    checked_values = {**UNRELATED, **_ALSO_CHECKED}  # noqa: RUF012
    agent_folders = (".claude/agents",)
    delegate = "Agent", {"description": "A part", "prompt": "{prompt}", "run_in_background": False}
    server_flags = "^--mcp-config"
    settings_flag = _SETTINGS_FLAG

    def check_file(self, source: Source) -> None:
        """A run hands over the servers in a file of its own, which would hide the fault."""
        if isinstance(source.document, JsonDocument) and not source.document.is_plain:
            raise UnavailableError(NOT_LOADED, place=source.place(()), fix=MAKE_IT_PLAIN)

    def check_output(self, stdout: str, stderr: str) -> None:
        if _SAFETY_CHECK_MISSING.search(stderr + stdout):
            raise UnavailableError(
                "Claude Code left the decision to auto mode's safety check. That service "
                "is not available during a check, so its refusals prove nothing",
                fix="Auto mode does this for every tool that no rule covers, and plan mode for "
                "read-only tools. To test only the rules, give the host "
                "`args: [--permission-mode, dontAsk]`.",
                detail=stderr,
            )

    def servers_in(self, file: str, settings: JsonObject) -> JsonObject:
        return super().servers_in(file, settings) if file in _SERVER_FILES else {}

    def switches_off(self, server: str, settings: JsonObject) -> bool:
        return server in (settings.get("disabledMcpjsonServers") or ())

    def rewrite(self, run: LaunchRequest, file: str, settings: JsonObject) -> None:
        if file == self.files[0]:
            # Claude Code ignores the allow rules of a project that is not trusted.
            settings["projects"] = {str(run.workspace): {"hasTrustDialogAccepted": True}}
        drop(settings, _REMOVED if self.options.hooks else f"{_REMOVED} {_PLUGINS}")
        if file == _SETTINGS_FLAG and self.options.hooks is False:
            settings |= _NO_HOOKS  # The flag's last value replaces any earlier one.
        if "env" in settings:
            own = table(settings, "env").items()
            settings["env"] = {k: v for k, v in own if not _REDIRECTS.search(k)} | _QUIET
        admitted = settings.get("allowedMcpServers")
        if isinstance(admitted, list) and not all("serverName" in str(one) for one in admitted):
            # An entry that admits a server by its command or address would not match a fixture.
            del settings["allowedMcpServers"]
        elif isinstance(admitted, list):
            admitted += ({"serverName": name} for name in run.approved)

    def variables(self, run: LaunchRequest) -> dict[str, str]:
        # Many CI jobs run as root, and root may use `bypassPermissions` only in a sandbox.
        return {**_QUIET, "IS_SANDBOX": "1", "MCP_TIMEOUT": str(STARTUP_SECONDS * 1000)}

    def arguments(self, run: LaunchRequest) -> list[str]:
        # Only --strict-mcp-config keeps plugins' servers from starting. It also makes Claude Code
        # ignore `disabledMcpjsonServers`, so that setting is applied here.
        servers: JsonObject = {}
        for file, settings in run.settings.items():
            servers |= self.servers_in(file, settings)
        for settings in run.settings.values():
            for name in settings.get("disabledMcpjsonServers") or ():
                servers.pop(str(name), None)
        fixtures = run.scratch / "fixtures.json"
        fixtures.write_text(json.dumps({"mcpServers": servers}))
        hooks = [_SETTINGS_FLAG, json.dumps(_NO_HOOKS)] if self.options.hooks is False else []
        return [
            *hooks,
            *run.args,
            *(f"--allowedTools=mcp__{name}" for name in run.approved),
            *("--mcp-config", str(fixtures), "--strict-mcp-config"),
            *("--print", "--", run.prompt),
        ]

    def inlined(self, project: Path, args: Sequence[str]) -> list[str]:
        inlined, words = [], iter(args)
        for word in words:
            flag, _, given = word.partition("=")
            if flag != _SETTINGS_FLAG:
                inlined.append(word)
                continue
            given = given or next(words, "{}")
            settings = (
                JsonDocument(given, (self.options.place or Place(flag)).file).value
                if given.lstrip().startswith("{")
                else Source(project / given).value
            )
            inlined += (flag, json.dumps(settings))
        return inlined


LAUNCHER = ClaudeLauncher
