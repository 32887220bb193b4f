"""How to make Gemini CLI's settings allow less."""

import json

from checker.agents.common.remedies import (
    ASKS,
    HIDES,
    Editable,
    Goal,
    Remedies,
    Remedy,
    by_name,
    is_plain,
    show_only,
)
from checker.core.jsonvalue import value_at


def _allow_by_name(settings: Editable) -> None:
    prefix = f"mcp_{settings.goal.server}_"

    def patterns(rule: str) -> list[str]:
        return ["*"] if rule == f"{prefix}*" else []

    for file in settings.files.values():
        if isinstance(rules := value_at(file, "tools", "allowed"), list):
            by_name(rules, settings.goal, lambda tool: prefix + tool, patterns)


def _include_todays(settings: Editable) -> None:
    show_only(settings, "includeTools", settings.goal.tools)


def _include_allowed(settings: Editable) -> None:
    show_only(settings, "includeTools", settings.goal.allowed)


def _policy(goal: Goal) -> str:
    names = json.dumps([*filter(is_plain, goal.allowed)], ensure_ascii=False)
    rule = f'mcpName = {json.dumps(goal.server)}\ntoolName = {names}\ndecision = "allow"'
    return (
        "Gemini CLI reads policies from ~/.gemini/policies/, and not from the project. There, "
        f"remove each rule that allows tools of {goal.server} by `toolAnnotations` or by a wildcard"
        + (f", and use this one:\n[[rule]]\n{rule}\npriority = 100" if goal.allowed else ".")
    )


GEMINI_REMEDIES = Remedies(
    (
        Remedy(_allow_by_name, ASKS),
        Remedy(_include_todays, "shows only the tools that it has today"),
        Remedy(_include_allowed, HIDES),
    ),
    _policy,
)
