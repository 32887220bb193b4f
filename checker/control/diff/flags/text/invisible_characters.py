"""Flags new characters that a model reads but a person does not see.

These are zero-width, control, private-use and tag characters, direction overrides and runs of
variation selectors. Legitimate uses are not flagged: emoji sequences, direction marks in
right-to-left text, joiners in the scripts that need them, and no-break spaces in prose.
"""

import re
import unicodedata
from collections.abc import Iterator

from checker.control.diff.flags.context import ChangeContext, newly_found, untagged
from checker.control.diff.flags.detector import Detector, Notes
from checker.core.text import first_few, is_invisible, name_of

_LONGEST_DECODED = 300

_SUSPECT = re.compile("[^\x20-\x7e\t\n]")
_PICTURE = "\xa9\xae\u203c\u2049\u2122\u2139\u2194-\u27ff\u2900-\u2bff\u3030\u303d\u3297\u3299"
_EMOJI = f"[{_PICTURE}\U0001f000-\U0001faff]"
_JOINING = "[\u0600-\u0dff\u0f00-\u109f\u1780-\u17b3\u1820-\u18af\ufb50-\ufdff\ufe70-\ufefc]"
_UNSPACED = "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]"
_FLAGS = "|".join(
    "".join(chr(0xE0000 + ord(letter)) for letter in region)
    for region in ("gbeng", "gbsct", "gbwls")
)
# Each pattern allows only the characters that are needed there, so no message can hide in them.
_LEGITIMATE = "|".join(
    [
        "\r(?=\n)",
        f"\U0001f3f4(?:{_FLAGS})\U000e007f",
        f"{_EMOJI}[\ufe0e\ufe0f]?(?:\u200d(?={_EMOJI}))?",
        "[0-9#*]\ufe0f(?=\u20e3)",
        f"(?<={_JOINING})[\u200c\u200d]",
        f"(?<={_UNSPACED})\u200b",
        "(?<=[\u3400-\u9fff])[\ufe00-\ufe02\U000e0100-\U000e011f](?![\x21-\x7e])",
    ]
)
_DIRECTION_MARKS = "\u061c\u200e\u200f\u202a-\u202c\u2066-\u2069"
"""This leaves out the two overrides, which reverse the order of letters."""
_FEW_MARKS = f"(?<![{_DIRECTION_MARKS}])[{_DIRECTION_MARKS}]{{1,2}}(?![{_DIRECTION_MARKS}])"


def find(context: ChangeContext) -> Notes:
    for path, found in newly_found(context.texts, _hidden):
        names = [one for one in found if one.startswith("U+")]
        decoded = [one for one in found if not one.startswith("U+")]
        yield path, "; ".join(filter(None, [first_few(decoded), first_few(names)]))


def _hidden(text: str) -> Iterator[str]:
    """Yield the name of each invisible character, and the text that tag characters spell."""
    if text.isascii() and (text.isprintable() or not _SUSPECT.search(text)):
        return
    is_prose = " " in text or (not text.isascii() and not re.search("[A-Za-z]", text))
    rest = re.sub(_LEGITIMATE, " ", text)
    if any(unicodedata.bidirectional(one) in ("R", "AL") and one.isalpha() for one in set(text)):
        rest = re.sub(_FEW_MARKS, " ", rest)
    hidden = [one for one in _SUSPECT.findall(rest) if is_invisible(one)]
    if spelled := "".join(map(untagged, hidden)):
        cut = "…" if len(spelled) > _LONGEST_DECODED else ""
        yield f'tag characters spell "{spelled[:_LONGEST_DECODED]}{cut}"'
    for character in hidden:
        is_space = is_prose and unicodedata.category(character) == "Zs"
        if not is_space and not untagged(character):
            yield name_of(character)


DETECTOR = Detector(
    "invisible-characters",
    "New text contains characters that a model reads and a person does not see.",
    "alarm",
    find,
)
