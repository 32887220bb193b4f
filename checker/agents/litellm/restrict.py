"""How to make LiteLLM's settings allow less. They are never edited."""

import json
from collections.abc import Sequence

from checker.agents.common.restrict import (
    Restrictor,
)
from checker.agents.litellm import SERVERS
from checker.core.catalogue import ToolRef


class LiteLlmRestrictor(Restrictor):
    on_arguments = (
        "LiteLLM's `allowed_params` limits which arguments a tool gets. To limit their values, add "
        "a `tool_permission` guardrail with `mode: pre_mcp_call`."
    )

    def to_allow(self, control: ToolRef) -> str:
        return f"Add it to `{SERVERS}.{control.server}.allowed_tools`."

    def to_allow_only(self, server: str, tools: Sequence[str]) -> str:
        if not tools:
            return f"Remove `{SERVERS}.{server}`. An empty `allowed_tools` allows every tool."
        return (
            f"Set `{SERVERS}.{server}.allowed_tools` to {json.dumps(list(tools))}. If it is set "
            "so already, upgrade LiteLLM: 1.77.5 ignores that list, and 1.77.7 applies it."
        )


RESTRICTOR = LiteLlmRestrictor()
