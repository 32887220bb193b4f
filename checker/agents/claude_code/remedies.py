"""How to make Claude Code's settings allow less."""

from functools import partial

from checker.access.names import cleaned
from checker.agents.claude_code.permissions import rule_for
from checker.agents.common.remedies import ASKS, Editable, Remedies, Remedy, by_name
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


CLAUDE_REMEDIES = Remedies((Remedy(_allow_by_name, ASKS),))
