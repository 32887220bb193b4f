"""How to start Copilot CLI on fixtures."""

from collections.abc import Mapping

from checker.agents.common.editing import drop
from checker.agents.common.launch import Grant, Launcher, LaunchRequest
from checker.agents.common.run_hooks import HookForm
from checker.agents.copilot import HOOK_EVENTS
from checker.core.jsonvalue import JsonObject

_PROJECT_FILES = (".mcp.json", ".github/mcp.json")
_SERVER_FILES = ("~/.copilot/mcp-config.json", *_PROJECT_FILES)
# Settings that reach a real service, run a program, or bring servers.
_REMOVED = "model proxyUrl statusLine enabledPlugins extraKnownMarketplaces"


class CopilotLauncher(Launcher):
    title = "Copilot CLI"
    files = (
        *_SERVER_FILES,
        "~/.copilot/settings.json",
        ".github/copilot/settings.json",
        ".claude/settings.json",
    )
    local_files = (".github/copilot/settings.local.json", ".claude/settings.local.json")
    withheld = (".github/lsp.json", ".lsp.json", ".vscode/mcp.json")
    plugin_keys = ("enabledPlugins",)
    mode_keys = ("defaultMode",)
    hook_form = HookForm(HOOK_EVENTS, ("bash", "command"), "timeoutSec")
    hook_files = (".github/hooks/*.json",)
    plugin_folders = (".github/extensions",)
    agent_folders = (".github/agents", ".claude/agents")
    delegate = (
        "task",
        {
            "agent_type": "general-purpose",
            "name": "part",
            "description": "A part",
            "prompt": "{prompt}",
        },
    )
    server_flags = "^--(additional-mcp-config|plugin-dir)"

    def model_review_fix(self, settings: Mapping[str, JsonObject]) -> str:
        if (
            "--assisted-approval" in self.options.words
            or "COPILOT_ASSISTED_APPROVAL" in self.options.env
        ):
            return "To test only the rules, remove assisted approval from `args` and `env`."
        return ""

    def servers_in(self, file: str, settings: JsonObject) -> JsonObject:
        """A project's file may hold its servers with no `mcpServers` around them."""
        if file not in _SERVER_FILES:
            return {}
        is_bare = file != self.files[0] and self.servers_key not in settings
        return settings if is_bare else super().servers_in(file, settings)

    def connection(self, fixture: JsonObject) -> JsonObject:
        return {"type": "local", **fixture}

    def added_server(self, grant: Grant) -> JsonObject:
        return {"tools": [] if grant == "closed" else ["*"]}

    def rewrite(self, run: LaunchRequest, file: str, settings: JsonObject) -> None:
        if file not in _SERVER_FILES:
            drop(settings, _REMOVED)

    def variables(self, run: LaunchRequest) -> dict[str, str]:
        return {
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_PROVIDER_BASE_URL": f"{run.model_url}/v1",
            "COPILOT_PROVIDER_API_KEY": run.model_key,
            "COPILOT_MODEL": "scripted",
            # Otherwise it assumes a small model, and refuses to start on a large catalogue.
            "COPILOT_PROVIDER_MAX_PROMPT_TOKENS": "10000000",
        }

    def arguments(self, run: LaunchRequest) -> list[str]:
        quiet = ("--no-auto-update", "--disable-builtin-mcps")
        approvals = (f"--allow-tool={name}" for name in run.approved)
        return [*run.args, *approvals, *quiet, "--trust-folder", f"--prompt={run.prompt}"]


LAUNCHER = CopilotLauncher
