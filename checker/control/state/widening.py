"""Decide which changes allow more or check less, and so need `checker record --grant`."""

from checker.control.state.coverage import Coverage, Present
from checker.control.state.hosts import why_host_is_wider
from checker.control.state.rises import Rises
from checker.core.items import Key, State, differing
from checker.store.access_items import DamagedError, reading_stored
from checker.store.config_items import name_in, stored_host
from checker.store.migrations import file_of_setting, with_split_allowlists

_NOT_COMPARABLE = "the old or the new value is not in a form that can be compared"


def widenings(old: State, new: State, present: Present, old_folder: str = ".") -> dict[Key, str]:
    """Map each item whose change allows more or checks less to the reason."""
    changed = differing(old, new)
    if not changed and old_folder == ".":
        return {}
    try:
        reasons = _allowing_more(with_split_allowlists(old), with_split_allowlists(new), present)
    except DamagedError:
        reasons = dict.fromkeys(changed, _NOT_COMPARABLE)
    for key in changed:
        if file := file_of_setting(key):
            reasons[key] = f"an earlier release stored {file} in a form that cannot be compared"
    # A state from an earlier release's report has one item for a whole allowlist.
    whole = {key.task: key for key in changed if key.kind == "allowlist" and not key.name}
    reasons |= {
        whole[k.task]: why
        for k, why in reasons.items()
        if k.kind == "allowlist" and k.task in whole
    }
    return reasons | Coverage(new, present).lost_since(Coverage(old, present, old_folder))


def _allowing_more(old: State, new: State, present: Present) -> dict[Key, str]:
    changed = set(differing(old, new))
    with reading_stored():
        reasons = Rises(old, new, changed, present).reasons()
        for key in changed:
            is_host = name_in("hosts", key) is not None and key in old and key in new
            if is_host and (
                why := why_host_is_wider(
                    stored_host(old[key].value), stored_host(new[key].value), new
                )
            ):
                reasons[key] = why
    return reasons
