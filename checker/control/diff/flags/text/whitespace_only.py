"""Flags a description, title or instructions in which only the white space changed."""

from checker.control.diff.flags.context import ChangeContext
from checker.control.diff.flags.detector import Detector, Notes

_PROSE_KEYS = frozenset({"description", "title"})


def find(context: ChangeContext) -> Notes:
    """Look only at prose. In a pattern, a default or a name, a space changes the meaning."""
    for path, old, new in context.change.edits:
        is_prose = path[-1] in _PROSE_KEYS if path else context.change.key.kind == "instructions"
        if (
            is_prose
            and isinstance(old, str)
            and isinstance(new, str)
            and _words(old) == _words(new)
        ):
            yield path, "white space only"


def _words(text: str) -> list[bytes]:
    # `bytes.split` splits only at ASCII white space. `str.split` also drops control characters.
    return text.encode(errors="surrogatepass").split()


DETECTOR = Detector(
    "whitespace-only",
    "The text has the same words as before. Only its spaces or line breaks changed.",
    "mechanical",
    find,
)
