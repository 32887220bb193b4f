"""LiteLLM's proxy as an MCP gateway: how to read its config file, and how to start it.

The file can have any name. A server's `allowed_tools` is its allowlist, `disallowed_tools` takes
tools away, and `allowed_params` limits a tool's arguments. With no `allowed_tools`, or an empty
list, every tool is allowed. Servers and keys in LiteLLM's database are out of our sight.
"""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import yaml

from checker.agents.common.agent import Agent, Preset
from checker.agents.common.files import Effect, HostFile
from checker.agents.common.launch import Advice, Grant, Launcher, LaunchRequest
from checker.agents.common.remedies import Remedies
from checker.core.catalogue import ToolRef
from checker.core.jsonvalue import Json, JsonObject, JsonPath, mapping_or_empty
from checker.formats.source import Source
from checker.formats.yamlfile import YamlDocument
from checker.policy.rules import Rule

_SERVERS = "mcp_servers"
_SECTIONS = ("general_settings", "litellm_settings", "environment_variables")
_OWN_KEYS = ("model_list", "router_settings", "general_settings", "litellm_settings")
_LISTS = ("allowed_tools", "disallowed_tools", "allowed_params")
_SCHEMES = {"bearer_token": "Bearer", "token": "token", "authorization": ""}
_KEY = "sk-dummy-key-for-the-checker-and-nothing-else"

_KEPT = (_SERVERS, "guardrails", "policies", "policy_attachments", *_SECTIONS)
"""The top-level keys that a run keeps. Of each section, it keeps the settings about MCP."""
_ABOUT_MCP = re.compile(r"(?i)(?!mcp_semantic)(?:.*_)?mcp_").match
"""The semantic filter is left out, because it needs a real model."""
_LOCAL_GUARDRAILS = ("tool_permission", "mcp_security", "litellm_content_filter")
"""The guardrails that call no other service, and none of the team's own code."""


def is_litellm_file(source: Source) -> bool:
    """Other programs keep servers under the same key, so there must be another sign too."""
    servers = source.at((_SERVERS,))
    if source.path.suffix.lower() not in (".yaml", ".yml") or not isinstance(servers, dict):
        return False
    return (
        "litellm" in "/".join(source.path.parts[-2:]).lower()
        or any(key in source.value for key in _OWN_KEYS)
        or any(key in mapping_or_empty(entry) for entry in servers.values() for key in _LISTS)
    )


class LiteLlmFile(HostFile):
    host = "LiteLLM"
    containers = ((_SERVERS,),)
    server_settings = (*_LISTS, "access_groups", "allow_all_keys")
    unrelated = (
        *("model_list", "router_settings", "credential_list", "assistant_settings"),
        *("files_settings", "finetune_settings", "default_vertex_config"),
        *("general_settings.alert*", "general_settings.health_check*"),
        *("general_settings.database_connection*", "general_settings.proxy_batch*"),
        *(f"litellm_settings.{key}" for key in ("cache*", "*fallbacks", "*timeout", "*retries")),
        *(f"litellm_settings.{key}" for key in ("drop_params", "set_verbose", "json_logs")),
        *("litellm_settings.success_callback", "litellm_settings.failure_callback"),
    )
    readable = (*HostFile.readable, "auth_type", "alias")
    naming_files = ("include",)

    def translate(self, text: str, at: JsonPath) -> str:
        return re.sub(r"^os\.environ/(\w+)$", r"${\1}", text)

    def entry(self, at: JsonPath) -> JsonObject:
        entry = super().entry(at)
        if "url" in entry:
            static = self.table((*at, "static_headers"))
            entry["headers"] = {name: self.translate(one, at) for name, one in static.items()}
            entry["headers"] |= self._credentials(at)
        return entry

    def defining_keys(self, at: JsonPath) -> list[str]:
        sent = ["auth_value", "authentication_token"] if self._credentials(at) else []
        return [*super().defining_keys(at), *sent, "static_headers"]

    def rules(self, servers: Sequence[str]) -> Iterator[Rule]:
        for name, at in self.enabled.items():
            for place, tool in self.source.texts((*at, "disallowed_tools")):
                yield from self._rules_for("deny", name, tool, place)
        for name, at in self.enabled.items():
            allowed = [
                rule
                for place, tool in self.source.texts((*at, "allowed_tools"))
                for rule in self._rules_for("allow", name, tool, place)
            ]
            enforced = self.source.at((*at, "mcp_info", "tool_allowlist_enforced"))
            if not (self.source.at((*at, "allowed_tools")) or enforced):
                allowed = [self.rule("allow", name, "*", at)]
            for rule in self._argument_rules(name, at):
                if any(one.matches(rule.tool) for one in allowed):
                    yield rule
            yield from allowed

    def _argument_rules(self, server: str, at: JsonPath) -> Iterator[Rule]:
        for tool in self.source.mapping((*at, "allowed_params")):
            place = (*at, "allowed_params", tool)
            names: JsonObject = {name: {} for _, name in self.source.texts(place)}
            schema = {"properties": names, "additionalProperties": False}
            for rule in self._rules_for("allow", server, tool, place):
                yield replace(rule, arguments=schema)

    def _rules_for(self, effect: Effect, server: str, name: str, at: JsonPath) -> Iterator[Rule]:
        """`records-find` names the tool `find` of `records`, and also a tool of that whole name.

        Only one of the two is likely to exist, so neither has a place to be reported at.
        """
        prefixes = (server, self.source.text((*self.entries[server], "alias")))
        tools = sorted({name, *(name.removeprefix(f"{one}-") for one in prefixes if one)})
        for tool in tools:
            for rule in self.exact(effect, server, tool, at):
                yield rule if len(tools) == 1 else replace(rule, place=None)

    def _credentials(self, at: JsonPath) -> dict[str, str]:
        """Return the header that LiteLLM sends for a fixed token."""
        kind = self.source.text((*at, "auth_type"))
        tokens = (self.source.text((*at, key)) for key in ("authentication_token", "auth_value"))
        token = self.translate(next(filter(None, tokens), ""), at)
        if token and kind == "api_key":
            return {"X-API-Key": token}
        if token and kind in _SCHEMES:
            return {"Authorization": f"{_SCHEMES[kind]} {token}".strip()}
        return {}

    def _is_switched_on(self, at: JsonPath) -> bool:
        return True

    def _why_unread(self, at: JsonPath) -> str:
        if self.source.at((*at, "spec_path")):
            return "it is an OpenAPI service, and not an MCP server"
        return super()._why_unread(at)


class LiteLlmLauncher(Launcher):
    title = "LiteLLM"
    files = ("litellm.yaml",)
    servers_key = _SERVERS
    withheld = (".env",)
    hooks_are = "Guardrails that call another service or the repository's code"
    caveats = (
        "Models, databases and callbacks were off, and the calls were made with a master key, so "
        "the permissions of keys and teams were not tested.",
    )

    def read(self, path: Path) -> JsonObject:
        """Merge the files under `include`, as LiteLLM does. They could define real servers."""
        settings: JsonObject = {}
        paths = [path.resolve()]
        for one in paths:
            source = Source(one, YamlDocument)
            for key, value in source.value.items():
                extends = isinstance(value, list) and isinstance(settings.get(key), list)
                settings[key] = settings[key] + value if extends else value
            named = ((one.parent / name).resolve() for _, name in source.texts(("include",)))
            paths += [other for other in named if other not in paths]
        return settings

    def rewrite(self, run: LaunchRequest, file: str, settings: JsonObject) -> None:
        for key in settings.keys() - _KEPT:
            del settings[key]
        for section in _SECTIONS:
            values = mapping_or_empty(settings.get(section)).items()
            settings[section] = {key: value for key, value in values if _ABOUT_MCP(key)}
        settings["general_settings"]["master_key"] = _KEY
        settings["guardrails"] = list(filter(self._runs, settings.get("guardrails") or ()))
        # LiteLLM does not start if a server has a hyphen in its name, so no such server can exist.
        settings[_SERVERS] = {
            name: {key: one for key, one in mapping_or_empty(entry).items() if key != "spec_path"}
            for name, entry in self.servers_in(file, settings).items()
            if "-" not in name or name not in run.planted
        }

    def _runs(self, guardrail: Json) -> bool:
        parameters = mapping_or_empty(mapping_or_empty(guardrail).get("litellm_params"))
        return self.options.hooks or parameters.get("guardrail") in _LOCAL_GUARDRAILS

    def arguments(self, run: LaunchRequest) -> list[str]:
        # Where an option is given twice, the later one counts.
        address = ["--host", "127.0.0.1", "--port", str(run.port)]
        return [*run.args, "--config", str(run.workspace / self.files[0]), *address]

    def connection(self, fixture: JsonObject) -> JsonObject:
        if "url" in fixture:
            return {"url": fixture["url"], "transport": fixture["type"]}
        return {**fixture, "transport": "stdio"}

    def added_server(self, grant: Grant) -> JsonObject:
        return {"allowed_tools": ["no_tool_has_this_name"]} if grant == "closed" else {}

    def serialize(self, settings: JsonObject) -> str:
        return yaml.safe_dump(settings, sort_keys=False)


class LiteLlmAdvice(Advice):
    on_arguments = (
        "LiteLLM's `allowed_params` limits which arguments a tool gets. To limit their values, add "
        "a `tool_permission` guardrail with `mode: pre_mcp_call`."
    )

    def to_allow(self, control: ToolRef) -> str:
        return f"Add it to `{_SERVERS}.{control.server}.allowed_tools`."

    def to_allow_only(self, server: str, tools: Sequence[str]) -> str:
        if not tools:
            return f"Remove `{_SERVERS}.{server}`. An empty `allowed_tools` allows every tool."
        return (
            f"Set `{_SERVERS}.{server}.allowed_tools` to {json.dumps(list(tools))}. If it is set "
            "so already, upgrade LiteLLM: 1.77.5 ignores that list, and 1.77.7 applies it."
        )


_ADVICE = LiteLlmAdvice()

LITELLM = Agent(
    name="litellm",
    files={},
    any_name=(is_litellm_file, LiteLlmFile),
    preset=Preset(
        program="litellm",
        package="litellm[proxy]==1.108.22",
        installer="pipx install",
        servers=(),
        permissions=(),
        launcher=LiteLlmLauncher,
        advice=_ADVICE,
        remedies=Remedies((), lambda goal: _ADVICE.to_allow_only(goal.server, goal.allowed)),
        file_flags=("--config", "-c"),
        is_slow=True,
        host_keys={
            "url": "http://127.0.0.1:{port}/mcp/",
            "headers": {"Authorization": f"Bearer {_KEY}"},
            "transport": "http",
            "env": {
                "LITELLM_MODE": "PRODUCTION",  # Otherwise it looks for a .env file.
                "LITELLM_LOCAL_MODEL_COST_MAP": "True",
                "LITELLM_ENABLE_MCP_STDIO": "true",
                "LITELLM_TELEMETRY": "False",
            },
        },
    ),
)
