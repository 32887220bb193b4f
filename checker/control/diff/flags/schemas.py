"""The flags for edits to a tool's `inputSchema`. `schema_effects` works out what each edit does."""

from functools import partial

from checker.control.diff.flags.context import ChangeContext
from checker.control.diff.flags.detector import Detector, Notes
from checker.control.diff.flags.schema_effects import Effect


def _find(effect: Effect, context: ChangeContext) -> Notes:
    return [(edit.path, edit.note) for edit in context.schema_edits if edit.effect == effect]


LOOSENED = Detector(
    "schema-loosened",
    "The input schema accepts calls that it used to refuse.",
    "notable",
    partial(_find, "looser"),
)
TIGHTENED = Detector(
    "schema-tightened",
    "The input schema now refuses, or no longer lists, something that callers may be sending.",
    "notable",
    partial(_find, "tighter"),
)
NEW_PARAMETER = Detector(
    "new-parameter",
    "The tool takes a new parameter, which is a new way for data to reach the server.",
    "notable",
    partial(_find, "new-parameter"),
)
