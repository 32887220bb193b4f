"""Decide which changes allow more or check less, and so need `checker record --grant`."""

from collections.abc import Sequence, Set

from checker.control.state.allowing import allows_more
from checker.control.state.coverage import Coverage, Present
from checker.control.state.first_filter import as_it_ran
from checker.core.items import Key, State, differing
from checker.policy.rules import Approvals

NEW_PERMISSION = "a permission is added"


def widenings(old: State, new: State, present: Present, old_folder: str = ".") -> dict[Key, str]:
    """Map each item whose change allows more or checks less to the reason."""
    old = as_it_ran(old, new)
    changed = differing(old, new)
    if not changed and old_folder == ".":
        return {}
    reasons = {key: why for key in changed if (why := _allows_more(key, old, new))}
    reasons |= _caught_by_a_pattern(new.keys() - old.keys(), present.config.approvals)
    return reasons | Coverage(new, present).lost_since(Coverage(old, present, old_folder))


def _caught_by_a_pattern(added: Set[Key], approvals: Sequence[Approvals]) -> dict[Key, str]:
    """The new tools that a file such as a skill lets run, and that no task allows."""
    on_a_list = {(key.server, key.name) for key in added if key.kind == "permission"}
    return {
        key: f"a pattern at {rule.place} allows the new tool"
        for key in added
        if key.kind == "tool" and (key.server, key.name) not in on_a_list
        for file in approvals
        if (rule := file.allowing(key.server, key.name)) and rule.is_pattern and rule.place
    }


def _allows_more(key: Key, old: State, new: State) -> str | None:
    if key.kind == "permission" and key in new:
        return "an argument rule is changed" if key in old else NEW_PERMISSION
    return allows_more(key, old.get(key), new.get(key), new)
