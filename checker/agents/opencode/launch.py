"""How to start opencode on fixtures."""

import json

from checker.access.names import cleaned
from checker.agents.common.editing import drop, put, table
from checker.agents.common.launch import STARTUP_SECONDS, Launcher, LaunchRequest
from checker.agents.opencode.unrelated import UNRELATED
from checker.agents.table import BY_NAME
from checker.core.jsonvalue import JsonObject, value_at

_MODEL = "scripted/scripted"
# Settings that run a program, reach a real service, or fetch files.
_REMOVED = """provider enabled_providers disabled_providers lsp formatter instructions skills
    references enterprise server experimental.openTelemetry"""
_FORCED: JsonObject = {
    "model": _MODEL,
    "small_model": _MODEL,
    "enabled_providers": ["scripted"],
    "autoupdate": False,
    "share": "disabled",
    "snapshot": False,
}
_DISABLED = "AUTOUPDATE MODELS_FETCH DEFAULT_PLUGINS LSP_DOWNLOAD CLAUDE_CODE EXTERNAL_SKILLS"


class OpencodeLauncher(Launcher):
    title = "opencode"
    files = (
        "~/.config/opencode/opencode.json",
        "~/.config/opencode/opencode.jsonc",
        *sorted(BY_NAME["opencode"].files),
    )
    servers_key = "mcp"
    delegate = "task", {"subagent_type": "general", "description": "A part", "prompt": "{prompt}"}
    withheld = (".env", ".opencode/node_modules")
    plugin_keys = ("plugin",)
    plugin_folders = (".opencode/plugin", ".opencode/plugins")
    optional_folders = (".opencode/tool", ".opencode/tools")
    checked_values = UNRELATED

    def connection(self, fixture: JsonObject) -> JsonObject:
        if "url" in fixture:
            entry = {"type": "remote", "url": fixture["url"], "oauth": False}
        else:
            entry = {"type": "local", "command": [fixture["command"], *fixture["args"]]}
        return entry | {"timeout": STARTUP_SECONDS * 1000}

    def switches_off(self, server: str, settings: JsonObject) -> bool:
        return value_at(settings, self.servers_key, server, "enabled") is False

    def plugins_in(self, settings: JsonObject) -> list[str]:
        listed = settings.get("plugin")
        entries = listed if isinstance(listed, list) else []
        return [entry for entry in entries if isinstance(entry, str) and entry.startswith(".")]

    def rewrite(self, run: LaunchRequest, file: str, settings: JsonObject) -> None:
        drop(settings, _REMOVED)
        if not self.options.hooks and isinstance(settings.get("plugin"), list):
            settings["plugin"] = self.plugins_in(settings) if run.has_hooks else []
        settings |= _FORCED
        # Otherwise it stops at each call that asks, which costs a start for every such call.
        put(settings, {"experimental.continue_loop_on_deny": True})
        if file != self.files[0]:
            return
        options = {"baseURL": f"{run.model_url}/v1", "apiKey": run.model_key}
        table(settings, "provider")["scripted"] = {
            "npm": "@ai-sdk/openai-compatible",
            "options": options,
            "models": {"scripted": {}},
        }
        # opencode allows by default, so planted servers are denied here. These rules come first,
        # so that any rule of the team's overrides them.
        own = settings.get("permission", {})
        closed = {f"{cleaned(name)}_*": "deny" for name in run.planted}
        settings["permission"] = closed | (own if isinstance(own, dict) else {"*": own})

    def variables(self, run: LaunchRequest) -> dict[str, str]:
        # These rules are merged in after every file's, and the last match wins.
        approved = {f"{cleaned(name)}_*": "allow" for name in run.approved}
        return {
            **({"OPENCODE_PERMISSION": json.dumps(approved)} if approved else {}),
            **{f"OPENCODE_DISABLE_{name}": "1" for name in _DISABLED.split()},
            **({} if run.has_hooks else {"OPENCODE_PURE": "1"}),
            "npm_config_offline": "true",
        }

    def arguments(self, run: LaunchRequest) -> list[str]:
        return ["run", "--model", _MODEL, "--title", "checker", *run.args, "--", run.prompt]


LAUNCHER = OpencodeLauncher
