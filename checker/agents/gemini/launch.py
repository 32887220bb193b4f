"""How to start Gemini CLI on fixtures."""

from checker.agents.common.editing import drop, put
from checker.agents.common.launch import Grant, Launcher, LaunchRequest
from checker.agents.common.run_hooks import HookForm
from checker.agents.gemini.settings import HOOK_EVENTS
from checker.core.jsonvalue import JsonObject, value_at

# Settings that run a program, reach a real service, or use paths outside the scratch project.
_REMOVED = """mcp.serverCommand tools.sandbox tools.discoveryCommand tools.callCommand telemetry
    security.auth modelConfigs experimental.gemmaModelRouter context.includeDirectories
    general.checkpointing general.plan.directory admin.mcp.config admin.mcp.requiredConfig"""
_FORCED: JsonObject = {
    # With no model named, it first asks another model which one to use.
    "model.name": "gemini-2.5-flash",
    "model.disableLoopDetection": True,
    "security.auth.selectedType": "gemini-api-key",
    # Conseca asks a model and can only add refusals, so without it just the rules are tested.
    "security.enableConseca": False,
    "privacy.usageStatisticsEnabled": False,
    "telemetry.enabled": False,
    "general.enableAutoUpdate": False,
    "general.enableAutoUpdateNotification": False,
    "advanced.autoConfigureMemory": False,
}


class GeminiLauncher(Launcher):
    title = "Gemini CLI"
    files = ("~/.gemini/settings.json", ".gemini/settings.json")
    delegate = "invoke_agent", {"agent_name": "generalist", "prompt": "{prompt}"}
    hook_form = HookForm(HOOK_EVENTS, per_second=1000)
    withheld = (".env", ".gemini/.env", ".gemini/extensions", ".gemini/agents")

    def added_server(self, grant: Grant) -> JsonObject:
        return {"trust": True} if grant == "approved" else {}

    def switches_off(self, server: str, settings: JsonObject) -> bool:
        admitted, excluded = (
            value_at(settings, "mcp", key) or () for key in ("allowed", "excluded")
        )
        return server in excluded or bool(admitted and server not in admitted)

    def rewrite(self, run: LaunchRequest, file: str, settings: JsonObject) -> None:
        drop(settings, _REMOVED)
        put(settings, _FORCED)
        if (admitted := value_at(settings, "mcp", "allowed")) and isinstance(admitted, list):
            admitted += run.approved

    def variables(self, run: LaunchRequest) -> dict[str, str]:
        return {"GEMINI_CLI_TRUST_WORKSPACE": "true", "GEMINI_CLI_NO_RELAUNCH": "true"}

    def arguments(self, run: LaunchRequest) -> list[str]:
        return [*run.args, f"--prompt={run.prompt}"]


LAUNCHER = GeminiLauncher
