"""How to start Codex on fixtures."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import tomlkit

from checker.agents.codex.config import DEFAULT_MODE, HOOK_EVENTS
from checker.agents.codex.unrelated import UNRELATED
from checker.agents.common.editing import drop, put
from checker.agents.common.launch import (
    STARTUP_SECONDS,
    Grant,
    Launcher,
    LaunchRequest,
)
from checker.agents.common.run_hooks import HookForm
from checker.core.jsonvalue import JsonObject, value_at

_REVIEWER = "approvals_reviewer"
# Settings that reach a real service, bring servers, or write outside the scratch project.
_REMOVED = """model_providers openai_base_url chatgpt_base_url model_catalog_json otel log_dir
    sqlite_home projects plugins marketplaces model_provider"""
_FEATURES_OFF = """daemon_auto_start daemon_updates plugins remote_plugin apps memories
    unbounded_connection_retries shell_snapshot code_mode code_mode_only"""
_FORCED: JsonObject = {
    # With most of its own models' names, Codex takes tool calls only as JavaScript.
    "model": "scripted",
    "check_for_update_on_startup": False,
    "web_search": "disabled",
    "analytics.enabled": False,
    "feedback.enabled": False,
    **{f"features.{name}": False for name in _FEATURES_OFF.split()},
}


class CodexLauncher(Launcher):
    title = "Codex"
    files = ("~/.codex/config.toml", ".codex/config.toml")
    servers_key = "mcp_servers"
    transports = ("stdio", "http")
    hook_form = HookForm(HOOK_EVENTS)
    hook_files = (".codex/hooks.json",)
    checked_values = {**UNRELATED, "mcp_servers.*.*_timeout_sec": float}  # noqa: RUF012
    delegate = "spawn_agent", {"message": "{prompt}"}
    server_flags = r"mcp_servers\b.*\b(command|args|url)(?= *=)"

    def settings_files(self) -> Sequence[str]:
        """Add the files from which --profile chooses."""
        profiles = (name for name in self.options.home if Path(name).match(".codex/*.config.toml"))
        return (*self.files, *(f"~/{name}" for name in profiles))

    def read_as(self, file: str) -> str:
        """A profile's file counts only if the host's arguments name the profile."""
        if not (profile := re.fullmatch(r"~/\.codex/(.+)\.config\.toml", file)):
            return file
        is_chosen = any(word.rpartition("=")[2] == profile[1] for word in self.options.words)
        return self.files[0] if is_chosen else ""

    def model_review_fix(self, settings: Mapping[str, JsonObject]) -> str:
        if "--approve-for-me" in self.options.words:
            return "To test only the rules, remove --approve-for-me from the host's `args`."
        reviewers = [
            *(one[_REVIEWER] for one in settings.values() if _REVIEWER in one),
            *re.findall(rf"{_REVIEWER}\W+(\w+)", " ".join(self.options.words)),
        ]
        if reviewers and reviewers[-1] != "user":
            return f"To test only the rules, give the host `args: [-c, {_REVIEWER}=user]`."
        return ""

    def connection(self, fixture: JsonObject) -> JsonObject:
        """Codex waits for a server to start only if it is marked as required."""
        entry = {key: value for key, value in fixture.items() if key != "type"}
        return entry | {"required": True, "startup_timeout_sec": STARTUP_SECONDS}

    def added_server(self, grant: Grant) -> JsonObject:
        mode = {"closed": "prompt", "approved": "approve"}.get(grant)
        return {DEFAULT_MODE: mode} if mode else {}

    def switches_off(self, server: str, settings: JsonObject) -> bool:
        return value_at(settings, self.servers_key, server, "enabled") is False

    def rewrite(self, run: LaunchRequest, file: str, settings: JsonObject) -> None:
        drop(settings, _REMOVED)
        profiles = settings.get("profiles")
        for profile in profiles.values() if isinstance(profiles, dict) else ():
            drop(profile, f"{_REMOVED} model")
        put(settings, _FORCED)
        if not self.options.hooks:
            drop(settings, "notify")
        if not run.has_hooks:
            put(settings, {"features.hooks": False})
        if file == self.files[0]:
            provider = {"base_url": f"{run.model_url}/v1", "env_key": "OPENAI_API_KEY"}
            settings["model_provider"] = "scripted"
            settings["model_providers"] = {"scripted": {"name": "scripted", **provider}}
            settings["projects"] = {str(run.workspace): {"trust_level": "trusted"}}

    def serialize(self, settings: JsonObject) -> str:
        return tomlkit.dumps(settings)

    def arguments(self, run: LaunchRequest) -> list[str]:
        hooks = ["--dangerously-bypass-hook-trust"] if run.has_hooks else []
        return ["exec", *hooks, *run.args, "--", run.prompt]


LAUNCHER = CodexLauncher
