"""The error for a file that cannot be parsed, worded in the same way for every format.

A parser's own message often hides the real cause, such as a merge conflict or the curly quotes of
text that was pasted from a web page. Where the file shows such a cause, the error names it instead.
"""

import re

from checker.core import limits
from checker.core.errors import Place, UsageError

TOO_DEEP = f"it is over the nesting limit of {limits.NESTING} levels"
TOO_MANY_DIGITS = "an integer is over the limit of 4,300 digits"

_CAUSES_ANYWHERE = (
    (r"^<{7}", "it has a merge conflict", "Resolve the conflict."),
    (r"^```", "it holds a Markdown code fence", "Remove the lines that start with ```."),
)
_CAUSES_NEAR_THE_ERROR = (
    (r"(?:^ *+|[:=,-] *+)\xa0", "it holds a no-break space", "Replace it with a plain space."),
    (
        r"(?:^|[:=,\[{-])[ \t]*+[\u201c\u201d]",
        "it holds curly quotes",
        "Replace them with straight quotes.",
    ),
)


def syntax_error(text: str, language: str, cause: str, place: Place, fix: str = "") -> UsageError:
    """Build the error. `cause`, `place` and `fix` are used unless `text` shows a likelier cause."""
    for known in (*_CAUSES_ANYWHERE, *_CAUSES_NEAR_THE_ERROR):
        pattern, likelier_cause, its_fix = known
        if place.line and (found := re.search(pattern, text, re.MULTILINE)):
            line = text.count("\n", 0, found.start()) + 1
            if known in _CAUSES_ANYWHERE or place.line in (line, line + 1):
                cause, place, fix = likelier_cause, Place(place.file, line), its_fix
                break
    fix = fix or ("Fix the file at that line." if place.line else "Fix the file.")
    return UsageError(f"cannot read the file as {language}: {cause}", place=place, fix=fix)
