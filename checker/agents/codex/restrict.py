"""How to make Codex's settings allow less."""

import json
from collections.abc import Sequence

import tomlkit

from checker.agents.codex.config import DEFAULT_MODE, GUARD_OAUTH, HOOK_EVENTS
from checker.agents.common.editing import table
from checker.agents.common.guard_form import UnfilledForm
from checker.agents.common.restrict import (
    ASKS,
    ASKS_IF_DESTRUCTIVE,
    HIDES,
    TO_BLOCK,
    Editable,
    Restrictor,
    SettingsEdit,
    blocking_hooks,
    is_plain,
    show_only,
)
from checker.core.catalogue import ToolRef
from checker.core.jsonvalue import JsonObject, value_at


def _prompt_by_default(settings: Editable) -> None:
    """A tool that runs by its hint is approved by name. Any other allowed one keeps its mode."""
    goal = settings.goal
    for entry in settings.entries:
        before, entry[DEFAULT_MODE] = entry.get(DEFAULT_MODE, "auto"), "prompt"
        for tool in filter(is_plain, goal.allowed):
            if tool in goal.by_hint:
                table(entry, "tools", tool)["approval_mode"] = "approve"
            elif before != "prompt":
                table(entry, "tools", tool).setdefault("approval_mode", before)
        for tool in goal.refused:
            if value_at(entry, "tools", tool, "approval_mode"):
                entry["tools"][tool]["approval_mode"] = "prompt"


def _ask(settings: Editable) -> None:
    for entry in settings.entries:
        for tool in settings.goal.must_ask:
            table(entry, "tools", tool)["approval_mode"] = "prompt"


def _enable_only(settings: Editable) -> None:
    """With full access and no approvals, the modes decide nothing."""
    show_only(settings, "enabled_tools", settings.goal.allowed)


class _GuardForm(UnfilledForm):
    replaced = (
        *UnfilledForm.replaced,
        *("http_headers", "env_http_headers", "bearer_token", "bearer_token_env_var"),
    )

    def finish(self, entry: JsonObject, variables: Sequence[str]) -> None:
        """Codex also holds back the variables that say where logins are and how to get out."""
        usual = "XDG_STATE_HOME HTTPS_PROXY https_proxy NO_PROXY no_proxy SSL_CERT_FILE"
        entry["env_vars"] = [*dict.fromkeys([*variables, *usual.split()])]
        if oauth := entry.pop("oauth", None):
            entry[GUARD_OAUTH] = oauth


class CodexRestrictor(Restrictor):
    guard_form = _GuardForm()
    edits = (
        blocking_hooks(HOOK_EVENTS),
        SettingsEdit(_prompt_by_default, ASKS),
        SettingsEdit(_enable_only, HIDES),
    )
    asking = SettingsEdit(_ask, ASKS_IF_DESTRUCTIVE)
    on_hook_failure = TO_BLOCK
    on_arguments = (
        "Codex has no setting that limits an MCP tool's arguments. Check them in a PreToolUse hook."
    )

    def to_allow(self, control: ToolRef) -> str:
        tools = tomlkit.inline_table()
        tools[control.tool] = {"approval_mode": "approve"}
        args = json.dumps(["-c", f"mcp_servers.{control.server}.tools={tools.as_string()}"])
        return (
            "Check that `enabled_tools` and `disabled_tools` let it through. Then set its "
            '`approval_mode` to "approve". If your team approves it with a flag, add this to the '
            f"host in checker.yaml:\nargs: {args}"
        )

    def to_allow_only(self, server: str, tools: Sequence[str]) -> str:
        header = f"[mcp_servers.{tomlkit.key(server).as_string()}]"
        keys = {"enabled_tools": list(tools), DEFAULT_MODE: "approve"}
        if not tools:
            # This keeps the tools usable, with a person's approval.
            keys = {DEFAULT_MODE: "prompt"}
        return f"In .codex/config.toml, under {header}, set:\n{tomlkit.dumps(keys).rstrip()}"


RESTRICTOR = CodexRestrictor()
