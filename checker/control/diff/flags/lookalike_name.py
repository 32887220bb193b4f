"""Flags a new tool or prompt whose name could be mistaken for another one, on any server.

Names are compared without case and separators, and with look-alike letters and digits replaced.
Those come from a short table, not from Unicode's full list. A Cyrillic or Greek letter inside a
Latin word is flagged even if no other name matches.
"""

import re
import unicodedata
from collections import defaultdict

from checker.control.diff.flags.context import ChangeContext, DiffContext
from checker.control.diff.flags.detector import Detector, Notes
from checker.core.items import Key
from checker.core.text import folded_name, is_invisible, name_of

_NAMED_KINDS = ("tool", "prompt")

# Digits, and Latin, Cyrillic and Greek letters, listed under the ASCII letter they resemble.
_PASSES_FOR = {
    "a": "\u0430\u03b1\u0251",
    "b": "\u0432\u044c\u03b2",
    "c": "\u0441",
    "d": "\u0501",
    "e": "\u0435\u03b5",
    "g": "\u0261",
    "h": "\u04bb\u043d",
    "j": "\u0458\u03f3",
    "k": "\u043a\u03ba",
    "l": "1i\u0131\u0456\u04cf\u03b9",
    "m": "\u043c",
    "o": "0\u043e\u03bf",
    "p": "\u0440\u03c1",
    "q": "\u051b",
    "s": "\u0455",
    "t": "\u0442\u03c4",
    "u": "\u03c5",
    "v": "\u03bd\u0475",
    "w": "\u051d",
    "x": "\u0445\u03c7",
    "y": "\u0443\u03b3",
}
_TO_ASCII = {ord(other): letter for letter, others in _PASSES_FOR.items() for other in others}


def find(context: ChangeContext) -> Notes:
    key, diff = context.change.key, context.diff
    if key.kind not in _NAMED_KINDS or context.change.before is not None:
        return
    for other in diff.index(_by_shape)[key.kind, _shape(key.name)]:
        if _is_confusing(key, other, diff):
            yield (), f"looks like {other}"
            return
    if foreign := _foreign_letter(key.name):
        yield (), f"mixes alphabets: {name_of(foreign)}"


def _is_confusing(key: Key, other: Key, diff: DiffContext) -> bool:
    if other not in diff.new:
        # A change of case or separators, with the old name gone, is an ordinary rename.
        return folded_name(key.name) != folded_name(other.name)
    if other.server == key.server:
        return other != key
    # A second copy of a server has all the same names, which is not suspicious.
    return key.server in diff.index(_known_servers) or other.name != key.name


def _known_servers(diff: DiffContext) -> set[str]:
    return {key.server for key in diff.old}


def _by_shape(diff: DiffContext) -> dict[tuple[str, str], list[Key]]:
    found: dict[tuple[str, str], list[Key]] = defaultdict(list)
    for key in sorted(diff.new.keys() | diff.old.keys()):
        if key.kind in _NAMED_KINDS:
            found[key.kind, _shape(key.name)].append(key)
    return found


def _shape(name: str) -> str:
    if not name.isascii():
        name = "".join(c for c in unicodedata.normalize("NFKD", name) if not is_invisible(c))
    return folded_name(name).translate(_TO_ASCII).replace("rn", "m")


def _foreign_letter(name: str) -> str | None:
    """Return a Cyrillic or Greek letter that stands next to an ASCII letter, if any."""
    foreign = "([\u0370-\u052f])"
    match = re.search(f"[A-Za-z]{foreign}|{foreign}[A-Za-z]", name)
    return match and (match[1] or match[2])


DETECTOR = Detector(
    "lookalike-name",
    "A new tool or prompt has a name that a person or a host could mistake for another.",
    "alarm",
    find,
)
