"""Flags point a reviewer at the edits that deserve attention.

They only help the reader. A change needs its record whatever its flags say, and a change without a
flag may still be harmful.

To add a flag, define a `Detector` in a new module, list it in `DETECTORS`, and add its row to the
table of flags in the docs. Add examples and near misses to tests/diff/test_flags.py.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from checker.control.diff.flags import (
    hints,
    likely_rename,
    lookalike_name,
    protocol_downgrade,
    schemas,
)
from checker.control.diff.flags.context import ChangeContext, DiffContext
from checker.control.diff.flags.detector import Detector, Weight
from checker.control.diff.flags.text import (
    claims_approval,
    gives_orders,
    invisible_characters,
    names_another_tool,
    whitespace_only,
)
from checker.core.changes import Change, Flag
from checker.core.items import CATALOGUE_KINDS, State
from checker.core.jsonvalue import JsonPath

DETECTORS: tuple[Detector, ...] = (
    invisible_characters.DETECTOR,
    lookalike_name.DETECTOR,
    claims_approval.DETECTOR,
    gives_orders.DETECTOR,
    names_another_tool.DETECTOR,
    hints.SAFER,
    hints.RISKIER,
    hints.DEFAULT,
    schemas.LOOSENED,
    schemas.TIGHTENED,
    schemas.NEW_PARAMETER,
    likely_rename.DETECTOR,
    whitespace_only.DETECTOR,
    protocol_downgrade.DETECTOR,
)

MEANINGS: dict[str, str] = {detector.id: detector.meaning for detector in DETECTORS}
_WEIGHTS: dict[str, Weight] = {detector.id: detector.weight for detector in DETECTORS}


def flagged(changes: Sequence[Change], old: State, new: State) -> list[Change]:
    """Return the changes, with flags added to those that come from a server's catalogue."""
    diff = DiffContext(changes, old, new)
    return [
        _with_flags(ChangeContext(change, diff)) if change.key.kind in CATALOGUE_KINDS else change
        for change in changes
    ]


def has_alarm(flags: Iterable[Flag]) -> bool:
    return any(_WEIGHTS[flag.id] == "alarm" for flag in flags)


def mechanical_paths(flags: Iterable[Flag]) -> set[JsonPath]:
    """Return the paths of the edits that do not change the meaning."""
    return {flag.path for flag in flags if _WEIGHTS[flag.id] == "mechanical"}


def _with_flags(context: ChangeContext) -> Change:
    flags = dict.fromkeys(
        Flag(detector.id, note, path)
        for detector in DETECTORS
        for path, note in detector.find(context)
    )
    return replace(context.change, flags=tuple(flags)) if flags else context.change
