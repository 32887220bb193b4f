"""The state in a JSON report, which lets `record --from` record what only CI could see."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from checker.control import store
from checker.control.base import BaseCommit
from checker.control.baseline import Baseline, checked_item
from checker.control.comparison import Comparison
from checker.control.records import parse_key
from checker.core.digest import digest
from checker.core.errors import Place, UsageError
from checker.core.items import State, differing
from checker.core.jsonvalue import Json, JsonObject
from checker.system import files

_MEND = (
    "Give the file that `checker verify --json FILE` wrote, unchanged, or record without --from."
)


class Seen(NamedTuple):
    state: State
    unread: frozenset[str]
    """Servers whose recorded catalogue stood in."""
    failed: frozenset[str]
    """Servers for which it could not."""
    left_out: frozenset[str]
    """Servers that a selector left out."""


def to_json(
    comparison: Comparison,
    base: BaseCommit | None,
    unread: Collection[str],
    failed: Collection[str],
    left_out: Collection[str],
) -> JsonObject:
    """Only what differs from the working baseline, which the reader must have too."""
    baseline, state = comparison.history.baseline, comparison.state
    keys = [key for key in differing(baseline.state, state) if comparison.in_scope(key)]
    return {
        "base": base.commit if base and base.ref else None,
        "baseline": _fingerprints(baseline.state),
        "seen": _fingerprints(state) if left_out else None,
        "items": [key.as_json() | {"value": state[key].value} for key in keys if key in state],
        "removed": [key.as_json() for key in keys if key not in state],
        "unread": sorted(unread),
        "failed": sorted(failed),
        "left_out": sorted(left_out),
    }


def read_report(path: Path) -> JsonObject:
    place = files.place_of(path)
    saved = store.parse(files.read_bytes(path), place, _MEND).get("state")
    if not isinstance(saved, dict):
        raise UsageError("this report holds no state to record", place=place, mend=_MEND)
    return saved


def seen_in(saved: JsonObject, place: Place, baseline: Baseline) -> Seen:
    try:
        state = dict(baseline.state)
        for entry in saved["removed"]:
            state.pop(parse_key(entry), None)
        for entry in saved["items"]:
            key = parse_key(entry)
            state[key] = checked_item(key, entry["value"])
        seen = Seen(state, *(_names(saved[part]) for part in ("unread", "failed", "left_out")))
    except (KeyError, TypeError):
        raise UsageError("the report's `state` is damaged", place=place, mend=_MEND) from None
    if not _continues(saved, baseline.state, seen.left_out):
        raise UsageError(
            "this report was made against another baseline",
            place=place,
            mend="Bring the branch up to date with its base, push, and use that run's report.",
        )
    return seen


def _names(value: Json) -> frozenset[str]:
    if not isinstance(value, list) or not all(isinstance(name, str) for name in value):
        raise TypeError
    return frozenset(value)


def _fingerprints(state: State) -> dict[str, str]:
    """One for each server's items, and under "" one for the rest."""
    parts: dict[str, list[str]] = {}
    for key in sorted(state):
        parts.setdefault(key.server, []).extend((*key, state[key].digest))
    return {server: digest(part) for server, part in parts.items()}


def _continues(saved: JsonObject, baseline: State, left_out: frozenset[str]) -> bool:
    """Whether the report was made against this baseline.

    The reports of a job matrix are recorded in turn, so one that left servers out is not held to
    those, and what it shares with the others may be on record already.
    """
    now, before, after = _fingerprints(baseline), saved.get("baseline"), saved.get("seen")
    if not isinstance(before, dict) or not isinstance(after, dict):
        return bool(before == now)
    return all(
        now.get(part) in (before.get(part), after.get(part))
        for part in (now.keys() | before.keys()) - left_out
    )
