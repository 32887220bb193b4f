"""Helpers for text: showing other people's text safely, and matching and suggesting names."""

import json
import re
import signal
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from fnmatch import translate
from functools import cache

# Code points that are drawn as nothing, beyond the control and format categories.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0"
    "\U000e0100-\U000e01ef]"
)
_NOT_PLAIN = re.compile("[^\x20-\x7e]")
_SEPARATORS = re.compile(r"[\W_]+")
_CONTROL_NAMES = {
    "\0": "NULL",
    "\a": "BELL",
    "\b": "BACKSPACE",
    "\t": "TAB",
    "\n": "LINE FEED",
    "\r": "CARRIAGE RETURN",
    "\x1b": "ESCAPE",
    "\x7f": "DELETE",
}


def is_invisible(character: str) -> bool:
    """Return whether a reader could miss the character, or a terminal could act on it."""
    return not character.isprintable() or _BLANK.match(character) is not None


def name_of(character: str) -> str:
    """Return a character's code and name, such as `U+200B ZERO WIDTH SPACE`."""
    name = _CONTROL_NAMES.get(character) or unicodedata.name(character, "")
    return f"U+{ord(character):04X} {name}".rstrip()


def visible(text: str, keep: str = "") -> str:
    """Replace each invisible character by its name, except for those in `keep`."""

    def show(match: re.Match[str]) -> str:
        character = match[0]
        hidden = is_invisible(character) and character not in keep
        return f"<{name_of(character)}>" if hidden else character

    return _NOT_PLAIN.sub(show, text)


def escape_invisible(json_text: str) -> str:
    """Write the invisible characters in JSON text as escapes, so that a diff shows them."""

    def escape(match: re.Match[str]) -> str:
        return json.dumps(match[0]).strip('"') if is_invisible(match[0]) else match[0]

    return re.sub("[^\0-\x7e]", escape, json_text)


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def first_few(things: Iterable[object], most: int = 5) -> str:
    """Name the first distinct things, and count the rest where that is shorter."""
    names = list(dict.fromkeys(map(str, things)))
    rest = len(names) - most
    return f"{', '.join(names[:most])} and {rest:,} more" if rest > 1 else ", ".join(names)


def shared_ends(old: Sequence[str], new: Sequence[str]) -> tuple[int, int]:
    """Count the members that both have at the start, and then of the rest at the end."""
    head = _shared_start(old, new)
    return head, _shared_start(old[head:][::-1], new[head:][::-1])


def _shared_start(old: Sequence[str], new: Sequence[str]) -> int:
    differences = (at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
    return next(differences, min(len(old), len(new)))


def closest(word: str, known: Collection[str]) -> str | None:
    """Return the known name that `word` is probably a misspelling of, or None."""
    from difflib import get_close_matches  # The reference host imports this module in every run.

    return next(iter(get_close_matches(word, list(known), n=1)), None)


def nearest(word: str, known: Collection[str]) -> str:
    """Return a sentence that suggests a name for a misspelt one, or lists the known names."""
    if (suggestion := closest(word, known)) is not None:
        return f"Did you mean `{suggestion}`?"
    return f"Choose from: {', '.join(known)}." if known else "There are none."


def folded_name(name: str) -> str:
    """Reduce a name to what is left if a host ignores its case and its separators."""
    return _SEPARATORS.sub("", unicodedata.normalize("NFKC", name).casefold()) or name


def is_pattern(text: str) -> bool:
    return "*" in text or "?" in text


def glob_matches(pattern: str, text: str) -> bool:
    """Match the whole text. In the pattern, only `*` and `?` are special."""
    return _compiled(pattern).match(text) is not None


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(translate(pattern.replace("[", "[[]")))


UNUSABLE = re.compile("[\0\ud800-\udfff]")
"""Characters that cannot be part of a path, a command's argument or an environment variable."""


def as_pattern(path: str) -> str:
    """Return a path with `?` for each character that a config cannot name, such as a stray byte."""
    return "".join(char if char.isprintable() else "?" for char in path)


def describe_exit(status: int) -> str:
    if status >= 0:
        return f"exit status {status}"
    return f"signal {-status} ({signal.strsignal(-status)})"
