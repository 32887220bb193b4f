"""Decide which changes allow more or check less, and so need `checker record --grant`."""

from checker.control.state.allowing import allows_more
from checker.control.state.coverage import Coverage, Present
from checker.control.state.first_filter import as_it_ran
from checker.core.items import Key, State, differing

NEW_PERMISSION = "a permission is added"


def widenings(old: State, new: State, present: Present, old_folder: str = ".") -> dict[Key, str]:
    """Map each item whose change allows more or checks less to the reason."""
    old = as_it_ran(old, new)
    changed = differing(old, new)
    if not changed and old_folder == ".":
        return {}
    reasons = {key: why for key in changed if (why := _allows_more(key, old, new))}
    return reasons | Coverage(new, present).lost_since(Coverage(old, present, old_folder))


def _allows_more(key: Key, old: State, new: State) -> str | None:
    if key.kind == "permission" and key in new:
        return "an argument rule is changed" if key in old else NEW_PERMISSION
    return allows_more(key, old.get(key), new.get(key), new)
