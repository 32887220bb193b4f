"""How to make Claude Code's settings allow less."""

import json
from collections.abc import Sequence
from functools import partial

from checker.access.names import cleaned, cleaned_pattern
from checker.agents.claude_code.permissions import rule_for
from checker.agents.claude_code.settings import HOOK_EVENTS
from checker.agents.common.editing import table
from checker.agents.common.restrict import (
    ASKS,
    ASKS_IF_DESTRUCTIVE,
    TO_BLOCK,
    Editable,
    Restrictor,
    SettingsEdit,
    add_rules,
    blocking_hooks,
    by_name,
)
from checker.core.catalogue import ToolRef
from checker.core.jsonvalue import value_at
from checker.core.text import is_pattern


def _allow_by_name(settings: Editable) -> None:
    server = f"mcp__{cleaned(settings.goal.server)}"

    def patterns(rule: str) -> list[str]:
        tool = "*" if rule == server else rule.removeprefix(f"{server}__")
        return [tool] if tool != rule and is_pattern(tool) else []

    for file in settings.files.values():
        if isinstance(rules := value_at(file, "permissions", "allow"), list):
            by_name(rules, settings.goal, partial(rule_for, settings.goal.server), patterns)


def _ask(settings: Editable) -> None:
    """An `ask` rule outranks every rule and mode that allows, a skill's too."""
    goal = settings.goal
    rules = [rule_for(goal.server, tool) for tool in goal.must_ask]
    rules += (rule_for(goal.server, "") + cleaned_pattern(text) for text in goal.must_ask_like)
    if (file := settings.files.get(".claude/settings.json")) is not None and rules:
        add_rules(table(file, "permissions"), "ask", rules)


class ClaudeRestrictor(Restrictor):
    edits = (blocking_hooks(HOOK_EVENTS), SettingsEdit(_allow_by_name, ASKS))
    asking = SettingsEdit(_ask, ASKS_IF_DESTRUCTIVE)
    on_hook_failure = TO_BLOCK
    on_arguments = (
        "Claude Code's permission rules cannot limit an MCP tool's arguments. Check them in a "
        "PreToolUse hook."
    )

    def to_allow(self, control: ToolRef) -> str:
        return (
            f'Add "{rule_for(*control)}" to `permissions.allow` in .claude/settings.json, and '
            "check that no `ask` or `deny` rule covers it. Plan mode runs only read-only tools."
        )

    def to_allow_only(self, server: str, tools: Sequence[str]) -> str:
        if not tools:
            return (
                f"In .claude/settings.json, remove every `permissions.allow` rule that covers "
                f"{server}. Do not rely on plan mode, and do not use `bypassPermissions`."
            )
        rules = json.dumps([rule_for(server, tool) for tool in tools])
        return (
            f"In .claude/settings.json, make these the only `permissions.allow` rules that cover "
            f"{server}: {rules}. Do not rely on plan mode, and do not use `bypassPermissions`."
        )

    def confuses(self, one: str, other: str) -> bool:
        return cleaned(one) == cleaned(other)


RESTRICTOR = ClaudeRestrictor()
