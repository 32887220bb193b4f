"""How to start LiteLLM's proxy on fixtures."""

import re
from pathlib import Path

import yaml

from checker.agents.common.launch import Grant, Launcher, LaunchRequest
from checker.agents.litellm import SERVERS
from checker.agents.table import PRESETS
from checker.core.jsonvalue import Json, JsonObject, mapping_or_empty
from checker.formats.source import Source
from checker.formats.yamlfile import YamlDocument

_SECTIONS = ("general_settings", "litellm_settings", "environment_variables")
_KEY = PRESETS["litellm"].host_keys["headers"]["Authorization"].removeprefix("Bearer ")
_KEPT = (SERVERS, "guardrails", "policies", "policy_attachments", *_SECTIONS)
"""The top-level keys that a run keeps. Of each section, it keeps the settings about MCP."""
_ABOUT_MCP = re.compile(r"(?i)(?!mcp_semantic)(?:.*_)?mcp_").match
"""The semantic filter is left out, because it needs a real model."""
_LOCAL_GUARDRAILS = ("tool_permission", "mcp_security", "litellm_content_filter")
"""The guardrails that call no other service, and none of the team's own code."""


class LiteLlmLauncher(Launcher):
    title = "LiteLLM"
    files = ("litellm.yaml",)
    servers_key = SERVERS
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
        settings[SERVERS] = {
            name: {key: one for key, one in mapping_or_empty(entry).items() if key != "spec_path"}
            for name, entry in self.servers_in(file, settings).items()
            if "-" not in name or name not in run.planted
        }

    def _runs(self, guardrail: Json) -> bool:
        parameters = mapping_or_empty(mapping_or_empty(guardrail).get("litellm_params"))
        return bool(self.options.hooks) or parameters.get("guardrail") in _LOCAL_GUARDRAILS

    def arguments(self, run: LaunchRequest) -> list[str]:
        # Where an option is given twice, the later one counts.
        address = ["--host", "127.0.0.1", "--port", str(run.port)]
        return [*run.args, "--config", str(run.workspace / self.files[0]), *address]

    def variables(self, run: LaunchRequest) -> dict[str, str]:
        # It encrypts its cursors with this key, and needs one to list a server that has pages.
        return {"LITELLM_SALT_KEY": "dummy-salt-for-the-checker-and-nothing-else"}

    def connection(self, fixture: JsonObject) -> JsonObject:
        if "url" in fixture:
            return {"url": fixture["url"], "transport": fixture["type"]}
        return {**fixture, "transport": "stdio"}

    def added_server(self, grant: Grant) -> JsonObject:
        return {"allowed_tools": ["no_tool_has_this_name"]} if grant == "closed" else {}

    def serialize(self, settings: JsonObject) -> str:
        return yaml.safe_dump(settings, sort_keys=False)


LAUNCHER = LiteLlmLauncher
