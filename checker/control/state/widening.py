"""Decide which changes allow more or check less, and so need `checker record --grant`."""

from checker.control.state.contents import Contents
from checker.control.state.coverage import Coverage, Present
from checker.control.state.hosts import why_host_is_wider
from checker.control.state.rises import Rises
from checker.core.items import Key, differing
from checker.store.access_items import DamagedError, reading_stored
from checker.store.config_items import setting_key
from checker.store.migrations import file_of_setting

_NOT_COMPARABLE = "the old or the new value is not in a form that can be compared"


def widenings(
    old: Contents, new: Contents, present: Present, old_folder: str = "."
) -> dict[Key, str]:
    """Map each item whose change allows more or checks less to the reason."""
    changed = set(differing(old.items, new.items))
    if not changed and old_folder == ".":
        return {}
    try:
        with reading_stored():
            reasons = Rises(old, new, changed, present).reasons()
    except DamagedError:
        reasons = dict.fromkeys(changed, _NOT_COMPARABLE)
    for name, host in new.config.hosts.items():
        key, earlier = setting_key(name, "hosts"), old.config.hosts.get(name)
        if key in changed and earlier and (why := why_host_is_wider(earlier, host)):
            reasons[key] = why
    for key in changed:
        if file := file_of_setting(key):
            reasons[key] = f"an earlier release stored {file} in a form that cannot be compared"
    reasons |= Coverage(new, present).lost_since(Coverage(old, present, old_folder))
    # A state from an earlier release's report has one item for a whole allowlist.
    whole = {
        Key("allowlist", task=key.task): why
        for key, why in reasons.items()
        if key.kind == "allowlist"
    }
    return reasons | {
        key: why for key, why in whole.items() if key in old.stored or key in new.stored
    }
