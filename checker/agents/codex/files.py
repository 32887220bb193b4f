"""Read Codex's `.codex/config.toml`.

The allowlist is `enabled_tools`, minus the tools whose approval mode is `prompt`. Without that list
it is the tools whose mode is `approve`. In the modes `auto` and `writes`, the server's annotations
decide, and those are not an allowlist. `disabled_tools` overrides all of these.
"""

from collections.abc import Iterable, Iterator, Sequence

from checker.agents.claude_code.files import HOOK_EVENTS
from checker.agents.common.files import Effect, HostFile
from checker.core.digest import unordered
from checker.core.jsonvalue import JsonObject, JsonPath, present
from checker.core.text import nearest
from checker.formats.variables import literal
from checker.policy.rules import Rule

_MODES = ("auto", "prompt", "writes", "approve")
DEFAULT_MODE = "default_tools_approval_mode"
_PROFILE_KEYS = ("approval_policy", "approvals_reviewer", "sandbox_mode", "mcp_servers")
_FULL_ACCESS = ":danger-full-access"
_UNRELATED = """model model_* *_model *_reasoning *_reasoning_effort oss_provider service_tier
    personality instructions *_instructions *_instructions_file *compact_prompt* include_*
    project_doc_* tool_output_token_limit background_terminal_* web_search tools.web_search
    tools.view_image shell_environment_policy allow_login_shell sandbox_workspace_write windows*
    tui notify notice file_opener disable_paste_burst audio realtime experimental_realtime_* desktop
    history memories sqlite* log_dir debug ghost_snapshot analytics feedback otel commit_attribution
    check_for_update_on_startup suppress_unstable_features_warning forced_* *_credentials_store
    mcp_oauth_callback_port agents.max_* agents.job_* agents.*.description agents.*.nickname*
    features.web_search* features.shell_* features.unified_exec features.apply_patch_* features.undo
    features.view_image* features.memories features.personality features.fast_mode
    features.multi_agent features.prevent_idle_sleep
    name description nickname_candidates""".split()  # noqa: SIM905


class CodexFile(HostFile):
    host = "Codex"
    containers = (("mcp_servers",),)
    server_settings = ("enabled_tools", "disabled_tools", DEFAULT_MODE, "tools")
    file_settings = (("approval_policy",), ("approvals_reviewer",), ("apps",), ("plugins",))
    unrelated = (*_UNRELATED, *(f"profiles.*.{key}" for key in _UNRELATED))
    unrelated_in_server = (*HostFile.unrelated_in_server, "required", "supports_parallel_*")
    switches = ("enabled",)
    readable = (*HostFile.readable, "*default_permissions")
    naming_files = ("agents.*.config_file", "*_helper")
    hook_events = HOOK_EVENTS

    def stored(self) -> Iterable[JsonPath]:
        yield from super().stored()
        yield ("sandbox_mode",)
        for name in self.source.mapping(("profiles",)):
            yield from (("profiles", name, key) for key in _PROFILE_KEYS)
        if self.source.at(("default_permissions",)) in (":read-only", ":workspace"):
            yield ("default_permissions",)
        if "profile" in self.settings():
            yield ("profile",)

    def defining_keys(self, at: JsonPath) -> list[str]:
        headers = ("http_headers", "env_http_headers", "bearer_token", "bearer_token_env_var")
        return [*super().defining_keys(at), *(headers if self.address_key(at) else ["env_vars"])]

    def translate(self, text: str, at: JsonPath) -> str:
        return literal(text)

    def entry(self, at: JsonPath) -> JsonObject:
        entry = super().entry(at)
        if "command" in entry:
            names = [
                self.source.text((*one, "name") if isinstance(self.source.at(one), dict) else one)
                for one in self.source.listed((*at, "env_vars"))
            ]
            return {**entry, "env": {name: f"${{{name}:-}}" for name in names} | entry["env"]}
        headers = {key: literal(text) for key, text in self.table((*at, "http_headers")).items()}
        headers |= {
            key: f"${{{name}:-}}" for key, name in self.table((*at, "env_http_headers")).items()
        }
        if token := self.source.text((*at, "bearer_token")):
            headers["Authorization"] = f"Bearer {literal(token)}"
        if name := self.source.text((*at, "bearer_token_env_var")):
            headers["Authorization"] = f"Bearer ${{{name}}}"
        return {**entry, "headers": entry["headers"] | headers}

    def settings(self) -> JsonObject:
        profiles = {}
        for name in self.source.mapping(("profiles",)):
            policy = {key: self.source.at(("profiles", name, key)) for key in _PROFILE_KEYS}
            if given := present(policy):
                profiles[name] = given
        own = {
            "sandbox_mode": "danger-full-access" if self._unsandboxed() else None,
            "profiles": unordered(profiles) or None,
            "profile": self.source.at(("profile",)) if profiles else None,
        }
        return super().settings() | present(own)

    def rules(self, servers: Sequence[str]) -> Iterator[Rule]:
        for key in ("apps", "plugins"):
            if self.source.at((key,)):
                self.not_covered((key,), f"servers from Codex's {key} are not checked")
        if self.source.at(("mcpServers",)):
            self.ignored(
                ("mcpServers",), "Codex does not read `mcpServers`", "Rename it to `mcp_servers`."
            )
        yield from self.denied_in(self.entries, "disabled_tools")
        for name, at in self.entries.items():
            if self.source.at((*at, "enabled")) is not False:
                yield from self._approved(name, at)

    def _approved(self, name: str, at: JsonPath) -> Iterator[Rule]:
        default = self._mode((*at, DEFAULT_MODE)) or "auto"
        tools = self.source.mapping((*at, "tools"))
        modes = {
            tool: self._mode((*at, "tools", tool, "approval_mode")) or default for tool in tools
        }
        full_access = (
            self._unsandboxed() or self.source.at(("default_permissions",)) == _FULL_ACCESS
        )
        if full_access and self.source.at(("approval_policy",)) == "never":
            default, modes = "approve", {}
        if self.source.at((*at, "enabled_tools")) is not None:
            for place, tool in self.source.texts((*at, "enabled_tools")):
                if modes.get(tool, default) != "prompt":
                    yield from self.exact("allow", name, tool, place)
            return
        for tool, mode in modes.items():
            if (mode == "approve") != (default == "approve"):
                effect: Effect = "allow" if mode == "approve" else "deny"
                yield from self.exact(effect, name, tool, (*at, "tools", tool))
        if default == "approve":
            yield self.rule("allow", name, "*", (*at, DEFAULT_MODE))
        elif default != "prompt":
            message = f"Codex also runs any tool that the server {name} marks as read-only"
            self.not_covered(at, message, "List the tools to allow in `enabled_tools`.")

    def read_only_rules(self) -> Iterator[Rule]:
        for name, at in self.enabled.items():
            if self.source.at((*at, "enabled_tools")) is None:
                for tool in self.source.mapping((*at, "tools")):
                    if self.source.at((*at, "tools", tool, "approval_mode")) == "prompt":
                        yield from self.exact("deny", name, tool, at)
                if self.source.at((*at, DEFAULT_MODE)) != "prompt":
                    yield self.rule("allow", name, "*", at)

    def _mode(self, at: JsonPath) -> str | None:
        mode = self.source.get(at, str)
        if mode is not None and mode not in _MODES:
            self.ignored(at, f"`{mode}` is not a known approval mode", nearest(mode, _MODES))
        return mode

    def _unsandboxed(self) -> bool:
        return bool(self.source.at(("sandbox_mode",)) == "danger-full-access")
