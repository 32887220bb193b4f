"""Decides whether an edit to a host's entry may allow more, or test something else."""

from checker.config.concealment import with_paths_hidden
from checker.core.jsonvalue import Json
from checker.store.config_items import StoredHost

_JUDGED_ELSEWHERE = ("tasks", "version_command", "fails_closed")
"""Fewer `tasks` are a loss of coverage."""


def why_host_is_wider(old: StoredHost, new: StoredHost) -> str | None:
    """Say why the edit needs a grant, if it does."""
    if "all" not in old.fails_closed and not {*new.fails_closed} <= {*old.fails_closed}:
        return "`fails_closed` excuses the host in more cases"
    before, after = with_paths_hidden(old.definition), with_paths_hidden(new.definition)
    if before.get("hooks") is False and "hooks" not in after:
        del before["hooks"]  # More is tested.
    for key in sorted({*before, *after}.difference(_JUDGED_ELSEWHERE)):
        is_changed = _or_none(before.get(key)) != _or_none(after.get(key))
        if is_changed and not _checks_more(key, before.get(key), after.get(key)):
            return f"the host's `{key}` is changed, which may allow more or test something else"
    return None


def _checks_more(key: str, before: Json, after: Json) -> bool:
    """Whether the edit only names more of the host's own tools to try, or excuses fewer."""
    old, new = (
        value if isinstance(value, list) else [value] * bool(value) for value in (before, after)
    )
    if key == "unrelated_tools":
        return all(tool in old for tool in new)
    return key in ("dispatcher", "delegate") and all(tool in new for tool in old)


def _or_none(value: Json) -> Json:
    """An empty value is like none, but `hooks: false` is not the default."""
    return value if value is False else value or None
