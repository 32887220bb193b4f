"""How to make Codex's settings allow less."""

from checker.agents.codex.config import DEFAULT_MODE
from checker.agents.common.editing import table
from checker.agents.common.remedies import (
    ASKS,
    HIDES,
    Editable,
    Remedies,
    Remedy,
    is_plain,
    show_only,
)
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


CODEX_REMEDIES = Remedies(
    (Remedy(_prompt_by_default, ASKS), Remedy(_enable_only, HIDES)),
)
