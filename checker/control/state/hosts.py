"""Decides whether an edit to a host's entry may allow more, or test something else."""

from collections.abc import Collection

from checker.agents.common.restrict import is_plain
from checker.agents.table import PRESETS, adapter_of
from checker.config.concealment import with_paths_hidden
from checker.core.catalogue import ToolRef
from checker.core.items import Key
from checker.store.config_items import StoredHost

_JUDGED_ELSEWHERE = ("tasks", "version_command", "fails_closed")
"""Fewer `tasks` are a loss of coverage."""
_MORE_CASES = ("dispatcher", "delegate")


def why_host_is_wider(old: StoredHost, new: StoredHost, permissions: Collection[Key]) -> str | None:
    """Say why the edit needs a grant, if it does. `permissions` are those after the edit."""
    if "all" not in old.fails_closed and not {*new.fails_closed} <= {*old.fails_closed}:
        return "`fails_closed` excuses the host in more cases"
    before, after = with_paths_hidden(old.definition), with_paths_hidden(new.definition)
    # After another flag, a new word could be read as that flag's value. So only the first count.
    added = after.get("args", [])[
        : max(0, len(after.get("args", ())) - len(before.get("args", ())))
    ]
    if added and {*added} <= _approving_flags(new, permissions):
        after["args"] = after["args"][len(added) :]
    for key in sorted({*before, *after}.difference(_JUDGED_ELSEWHERE)):
        is_changed = (before.get(key) or None) != (after.get(key) or None)
        if is_changed and not (key in _MORE_CASES and key not in before):
            return f"the host's `{key}` is changed, which may allow more or test something else"
    return None


def _approving_flags(host: StoredHost, permissions: Collection[Key]) -> set[str]:
    """Return the flags that each approve one tool which the host's tasks allow already."""
    if host.preset is None or host.preset not in PRESETS:
        return set()
    restrictor = adapter_of(host.preset).restrictor
    approvals = (
        restrictor.approving_args(ToolRef(key.server.partition("@")[0], key.name))
        for key in permissions
        if key.task and host.runs(key.task) and is_plain(key.name)
    )
    return {with_paths_hidden({"args": words})["args"][0] for words in approvals if len(words) == 1}
