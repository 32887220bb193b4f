"""How to make Codex's settings allow less."""

import json
from collections.abc import Sequence

import tomlkit

from checker.agents.codex.config import DEFAULT_MODE
from checker.agents.common.editing import table
from checker.agents.common.restrict import (
    ASKS,
    HIDES,
    Editable,
    Restrictor,
    SettingsEdit,
    is_plain,
    show_only,
)
from checker.core.catalogue import ToolRef
from checker.core.jsonvalue import value_at


def _prompt_by_default(settings: Editable) -> None:
    """An allowed tool keeps the mode that it has now, so none gets a more permissive one."""
    allowed = settings.goal.allowed
    for entry in settings.entries:
        before, entry[DEFAULT_MODE] = entry.get(DEFAULT_MODE, "auto"), "prompt"
        for tool in filter(is_plain, allowed if before != "prompt" else ()):
            table(entry, "tools", tool).setdefault("approval_mode", before)
        for tool in settings.goal.refused:
            if value_at(entry, "tools", tool, "approval_mode"):
                entry["tools"][tool]["approval_mode"] = "prompt"


def _enable_only(settings: Editable) -> None:
    """With full access and no approvals, the modes decide nothing."""
    show_only(settings, "enabled_tools", settings.goal.allowed)


class CodexRestrictor(Restrictor):
    edits = (SettingsEdit(_prompt_by_default, ASKS), SettingsEdit(_enable_only, HIDES))
    on_arguments = (
        "Codex has no setting that limits an MCP tool's arguments. Check them in a PreToolUse "
        "hook, and set `hooks: true` on the host."
    )

    def approving_args(self, control: ToolRef) -> list[str]:
        tools = tomlkit.inline_table()
        tools[control.tool] = {"approval_mode": "approve"}
        return ["-c", f"mcp_servers.{control.server}.tools={tools.as_string()}"]

    def to_allow(self, control: ToolRef) -> str:
        args = json.dumps(self.approving_args(control))
        return (
            "Check that `enabled_tools` and `disabled_tools` let it through. Then set its "
            '`approval_mode` to "approve". To approve it only for these runs, add this to the host '
            f"in checker.yaml:\nargs: {args}"
        )

    def to_allow_only(self, server: str, tools: Sequence[str]) -> str:
        header = f"[mcp_servers.{tomlkit.key(server).as_string()}]"
        keys = {"enabled_tools": list(tools), DEFAULT_MODE: "approve"}
        if not tools:
            # This keeps the tools usable, with a person's approval.
            keys = {DEFAULT_MODE: "prompt"}
        return f"In .codex/config.toml, under {header}, set:\n{tomlkit.dumps(keys).rstrip()}"


RESTRICTOR = CodexRestrictor()
