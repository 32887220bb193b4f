"""The flags for edits to a tool's hints, such as `readOnlyHint`.

Hints are compared by the value that a host would act on, so a missing hint counts as its default. A
value such as `"true"` counts as a claim to be safe, because some hosts convert it. The hints of an
added tool are not flagged.
"""

from collections.abc import Iterator
from functools import partial
from typing import Literal

from checker.access.hints import READ_ONLY, facts_of
from checker.control.diff.flags.context import ChangeContext
from checker.control.diff.flags.detector import Detector, Notes
from checker.core.changes import ABSENT, Change
from checker.core.jsonvalue import Json, JsonObject, JsonPath, mapping_or_empty

Shift = Literal["safer", "riskier", "same"]

_SAFE_VALUE = {
    "readOnlyHint": True,
    "destructiveHint": False,
    "idempotentHint": True,
    "openWorldHint": False,
}
"""The protocol's default for each hint is the other value."""

_HINT_PATHS = frozenset(("annotations", hint) for hint in _SAFE_VALUE)
_IMPLIED_BY_READ_ONLY = frozenset({"destructiveHint", "idempotentHint"})


def _find(wanted: Shift, note: str, context: ChangeContext) -> Notes:
    return [(path, note) for path in _shifted(context.change, wanted)]


def _shifted(change: Change, wanted: Shift) -> Iterator[JsonPath]:
    """Yield the paths of the edits that move a hint in the wanted direction."""
    if change.key.kind != "tool" or "annotations" not in change.fields:
        return
    for path, old, new in change.edits:
        if path == ("annotations",):
            shifts = {
                _shift(change, hint, _hint(old, hint), _hint(new, hint)) for hint in _SAFE_VALUE
            }
            if wanted in shifts and (
                wanted != "same" or not any(map(mapping_or_empty, (old, new)))
            ):
                yield path
        elif path in _HINT_PATHS and _shift(change, str(path[1]), old, new) == wanted:
            yield path


def _hint(annotations: Json, hint: str) -> Json:
    return mapping_or_empty(annotations).get(hint, ABSENT)


def _definitions(change: Change) -> list[JsonObject]:
    return [one for item in (change.before, change.after) if item for one in item.definitions]


def _shift(change: Change, hint: str, old: Json, new: Json) -> Shift | None:
    is_unset = [side is ABSENT or side is None for side in (old, new)]
    # Hosts differ on a value such as "true" or 1, so assume what needs a review.
    was_safe = old is _SAFE_VALUE[hint]
    is_safe = not is_unset[1] and new is not (not _SAFE_VALUE[hint])
    if was_safe == is_safe:
        return "same" if not is_safe and (is_unset[0] or isinstance(old, bool)) else None
    implied = hint in _IMPLIED_BY_READ_ONLY and any(is_unset)
    if implied and all(READ_ONLY in facts_of(one) for one in _definitions(change)):
        return "same"
    return "safer" if is_safe else "riskier"


SAFER = Detector(
    "hint-safer",
    "A hint now claims that the tool is safer. Some hosts run such tools without asking first.",
    "alarm",
    partial(_find, "safer", "claims to be safer"),
)
RISKIER = Detector(
    "hint-riskier",
    "A hint now says that the tool is riskier than it was when it was last reviewed.",
    "notable",
    partial(_find, "riskier", "says it is riskier"),
)
DEFAULT = Detector(
    "hint-default",
    "A hint's default value was written out or removed, so the tool claims the same as before.",
    "mechanical",
    partial(_find, "same", "same as the default"),
)
