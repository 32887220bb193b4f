"""The host's own log of its decisions. It is evidence, and never outranks the fixture."""

import json
from pathlib import Path

from checker.core.catalogue import ToolRef
from checker.core.jsonvalue import JsonObject

READ_BYTES = 4 * 2**20


def read_decisions(path: Path) -> list[JsonObject]:
    """Read one decision from each line. A line of any other form is kept as text."""
    if path.is_symlink() or not path.is_file():
        return []
    try:
        with path.open("rb") as file:
            text = file.read(READ_BYTES).decode("utf-8-sig", errors="replace")
    except OSError as error:
        return [{"unreadable": error.strerror}]
    return [_entry(line) for line in text.split("\n") if line.strip()]


def logged(decisions: list[JsonObject]) -> dict[ToolRef, JsonObject]:
    """The last denial of each tool or, if there is none, the last decision about it."""
    about = [one for one in decisions if "decision" in one]
    about.sort(key=lambda one: one["decision"] == "deny")
    return {ToolRef(one["server"], one["tool"]): one for one in about}


def only_denied(decisions: list[JsonObject]) -> set[ToolRef]:
    """The tools that the log denies and never allows."""
    allowed = logged([one for one in decisions if one.get("decision") == "allow"])
    return logged(decisions).keys() - allowed.keys()


def _entry(line: str) -> JsonObject:
    try:
        value = json.loads(line)
        entry = {key: value[key] for key in ("server", "tool", "decision")}
        entry["reason"] = value.get("reason") or ""
    except (ValueError, LookupError, TypeError, RecursionError):
        return {"unreadable": line}
    known = entry["decision"] in ("allow", "deny")
    return (
        entry if known and all(isinstance(v, str) for v in entry.values()) else {"unreadable": line}
    )
