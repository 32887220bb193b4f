"""LiteLLM's proxy as an MCP gateway. Its config file can have any name.

A server's `allowed_tools` is its allowlist, `disallowed_tools` takes tools away, and
`allowed_params` limits a tool's arguments. With no `allowed_tools`, or an empty list, every tool is
allowed. Servers and keys in LiteLLM's database are out of our sight.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from checker.access.rules import Level, Rule
from checker.agents.common.adapter import Adapter
from checker.agents.common.draft import Draft, every_tool, only_these
from checker.agents.common.jobs import Job
from checker.agents.common.servers.entries import ServerEntries
from checker.agents.common.settings import Settings
from checker.core.jsonvalue import JsonObject, JsonPath, mapping_or_empty
from checker.core.shapes import Shapes, each

SERVERS = "mcp_servers"
_OWN_KEYS = ("model_list", "router_settings", "general_settings", "litellm_settings")
_LISTS = ("allowed_tools", "disallowed_tools", "allowed_params")
_SCHEMES = {"bearer_token": "Bearer", "token": "token", "authorization": ""}
_UNRELATED: Shapes = {
    **each("model_list credential_list files_settings finetune_settings", list),
    **each("router_settings assistant_settings default_vertex_config", dict),
    **each(
        "general_settings.alert* general_settings.health_check* litellm_settings.cache*", object
    ),
    **each("general_settings.database_connection* general_settings.proxy_batch*", (float, str)),
    **each("litellm_settings.*timeout litellm_settings.*retries", (float, str)),
    **each(
        "litellm_settings.drop_params litellm_settings.set_verbose litellm_settings.json_logs", bool
    ),
    **each("litellm_settings.success_callback litellm_settings.failure_callback", (str, list)),
    "litellm_settings.*fallbacks": list,
}


class _Entries(ServerEntries):
    title = "LiteLLM"
    containers = ((SERVERS,),)

    def translate(self, text: str, at: JsonPath) -> str:
        return re.sub(r"^os\.environ/(\w+)$", r"${\1}", text)

    def entry(self, at: JsonPath) -> JsonObject:
        entry = super().entry(at)
        if "url" in entry:
            static = self.settings.table((*at, "static_headers"))
            entry["headers"] = {name: self.translate(text, at) for name, text in static.items()}
            entry["headers"] |= self._credentials(at)
        return entry

    def is_marked_on(self, at: JsonPath) -> bool:
        return True

    def why_unread(self, at: JsonPath) -> str:
        if self.settings.peek(*at, "spec_path"):
            return "it is an OpenAPI service, and not an MCP server"
        return super().why_unread(at)

    def rules(self, server: str, at: JsonPath) -> Iterator[Rule]:
        """A tool that is on both lists can be called, although a task takes it as denied."""
        allowed = list(self._listed(Level.UNASKED, server, (*at, "allowed_tools")))
        names = {rule.tool for rule in allowed}
        for rule in self._listed(Level.REFUSED, server, (*at, "disallowed_tools")):
            yield (
                replace(rule, level=Level.UNASKED, task_use="deny") if rule.tool in names else rule
            )
        is_enforced = self.settings.take((*at, "mcp_info", "tool_allowlist_enforced"))
        for tool in self.settings.keys((*at, "allowed_params")):
            place = (*at, "allowed_params", tool)
            parameters: JsonObject = {name: {} for _, name in self.settings.texts(place)}
            schema = {"properties": parameters, "additionalProperties": False}
            for rule in self._named(Level.UNASKED, server, tool, place):
                if rule.tool in names or not (allowed or is_enforced):
                    yield replace(rule, arguments=schema)
        if allowed or is_enforced:
            yield from only_these(allowed, self.settings.place(at), server)
        else:
            yield every_tool(Level.UNASKED, "mode", self.settings.place(at), server)

    def _listed(self, level: Level, server: str, at: JsonPath) -> Iterator[Rule]:
        for place, tool in self.settings.texts(at):
            yield from self._named(level, server, tool, place)

    def _named(self, level: Level, server: str, name: str, at: JsonPath) -> Iterator[Rule]:
        """`records-find` names the tool `find` of `records`, and also a tool of that whole name.

        Only one of the two is likely to exist, so neither has a place to be reported at.
        """
        prefixes = (server, self.settings.peek(*self.entries[server], "alias"))
        tools = sorted({name, *(name.removeprefix(f"{prefix}-") for prefix in prefixes if prefix)})
        for tool in tools:
            for rule in self.exact(level, server, tool, at):
                yield rule if len(tools) == 1 else replace(rule, place=None)

    def _credentials(self, at: JsonPath) -> dict[str, str]:
        """Return the header that LiteLLM sends for a fixed token."""
        kind = self.settings.choice((*at, "auth_type"), ("api_key", *_SCHEMES))
        keys = ("authentication_token", "auth_value") if kind else ()
        tokens = [self.settings.text((*at, key)) for key in keys]
        if not (kind and (token := self.translate(next(filter(None, tokens), ""), at))):
            return {}
        if kind == "api_key":
            return {"X-API-Key": token}
        return {"Authorization": f"{_SCHEMES[kind]} {token}".strip()}


class LiteLlm(Adapter):
    def read(self, draft: Draft, files: Sequence[Settings], jobs: Sequence[Job]) -> None:
        main, rules = draft.main, []
        for file in files:
            entries = _Entries(file)
            entries.add_to(main)
            rules += [rule for server in entries.enabled.items() for rule in entries.rules(*server)]
            main.runs(file, ("include",))
            main.account_for(file, _UNRELATED)
        main.gates = [
            (main.rules("tools", rules), main.rules("default", [every_tool(Level.REFUSED)]))
        ]

    def recognises(self, file: Settings) -> bool:
        """Other programs keep servers under the same key, so there must be another sign too."""
        servers = file.peek(SERVERS)
        return isinstance(servers, dict) and (
            "litellm" in "/".join(file.file.source.path.parts[-2:]).lower()
            or any(key in file.peek() for key in _OWN_KEYS)
            or any(key in mapping_or_empty(entry) for entry in servers.values() for key in _LISTS)
        )


ADAPTER = LiteLlm()
