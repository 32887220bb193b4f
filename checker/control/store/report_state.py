"""The `state` field of a JSON report, with which `record --from` records what only CI could see.

The field holds only what differs from the baseline in the working tree, and digests of that
baseline. Whoever records from the report must therefore have the same baseline.
"""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from checker import store
from checker.control.git.base import BaseCommit
from checker.control.store.records import parse_key
from checker.core.digest import digest
from checker.core.errors import Place, UsageError
from checker.core.items import Key, State, differing
from checker.core.jsonvalue import Json, JsonObject
from checker.store.baseline import READING, Baseline
from checker.store.item_shapes import checked_item
from checker.system import files

_FIX = "Give the file that `checker verify --json FILE` wrote, unchanged, or record without --from."


class ReportState(NamedTuple):
    state: State
    unread: frozenset[str]
    """The servers that the run did not read."""
    failed: frozenset[str]
    """The unread servers whose recorded catalogue could not be used either."""
    left_out: frozenset[str]
    """The servers that --server left out."""
    reading: int = READING
    """The `reading` number of the release that wrote the report."""


def to_json(
    seen: ReportState, baseline: Baseline, base: BaseCommit | None, in_scope: Callable[[Key], bool]
) -> JsonObject:
    state = seen.state
    keys = list(filter(in_scope, differing(baseline.state, state)))
    return {
        "base": base.commit if base and base.ref else None,
        "baseline": _fingerprints(baseline.state),
        "seen": _fingerprints(state) if seen.left_out else None,
        "items": [key.as_json() | {"value": state[key].value} for key in keys if key in state],
        "removed": [key.as_json() for key in keys if key not in state],
        "unread": sorted(seen.unread),
        "failed": sorted(seen.failed),
        "left_out": sorted(seen.left_out),
        "reading": seen.reading,
    }


def read_report(path: Path) -> JsonObject:
    place = files.place_of(path)
    saved = store.parse(files.read_bytes(path), place, _FIX).get("state")
    if not isinstance(saved, dict):
        raise UsageError("this report holds no state to record", place=place, fix=_FIX)
    return saved


def from_json(saved: JsonObject, place: Place, baseline: Baseline) -> ReportState:
    try:
        state = dict(baseline.state)
        for entry in saved["removed"]:
            state.pop(parse_key(entry), None)
        for entry in saved["items"]:
            key = parse_key(entry)
            state[key] = checked_item(key, entry["value"])
        unread, failed, left_out = (
            _names(saved[part]) for part in ("unread", "failed", "left_out")
        )
        # The releases before `reading` 3 did not write the number.
        reading = saved.get("reading", 2 if "same_as_before" in saved else 1)
        if reading > READING:
            raise store.newer(f"`reading` {reading}", place)
        seen = ReportState(state, unread, failed, left_out, reading)
    except (KeyError, TypeError):
        raise UsageError("the report's `state` is damaged", place=place, fix=_FIX) from None
    if not _fits_baseline(saved, baseline.state, seen.left_out):
        raise UsageError(
            "this report was made against another baseline",
            place=place,
            fix="Bring the branch up to date with its base, push, and use that run's report.",
        )
    return seen


def _names(value: Json) -> frozenset[str]:
    if not isinstance(value, list) or not all(isinstance(name, str) for name in value):
        raise TypeError
    return frozenset(value)


def _fingerprints(state: State) -> dict[str, str]:
    """A digest of each server's items, and under "" a digest of all other items."""
    parts: dict[str, list[str]] = {}
    for key in sorted(state):
        fields = key if key.agent else key[:4]  # Earlier reports have only the first four.
        parts.setdefault(key.server, []).extend((*fields, state[key].digest))
    return {server: digest(part) for server, part in parts.items()}


def _fits_baseline(saved: JsonObject, baseline: State, left_out: frozenset[str]) -> bool:
    """Whether the report was made against this baseline.

    A job matrix with `--server` writes several reports, which are recorded one after another. So
    the servers that a report left out are not compared, and what it has in common with the other
    reports may have been recorded already.
    """
    now, before, after = _fingerprints(baseline), saved.get("baseline"), saved.get("seen")
    if not isinstance(before, dict) or not isinstance(after, dict):
        return bool(before == now)
    return all(
        now.get(part) in (before.get(part), after.get(part))
        for part in (now.keys() | before.keys()) - left_out
    )
