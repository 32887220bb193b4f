"""Flags a server that has moved to an older revision of the protocol."""

import re

from checker.control.diff.flags.context import ChangeContext
from checker.control.diff.flags.detector import Detector, Notes

_REVISION = re.compile(r"\d{4}-\d\d-\d\d")


def find(context: ChangeContext) -> Notes:
    if context.change.key.kind != "protocol":
        return
    for path, old, new in context.change.edits:
        if _REVISION.fullmatch(str(old)) and _REVISION.fullmatch(str(new)) and str(new) < str(old):
            yield path, "an older protocol revision"


DETECTOR = Detector(
    "protocol-downgrade",
    "The server now speaks an older protocol revision, which may lack what a host relies on.",
    "alarm",
    find,
)
