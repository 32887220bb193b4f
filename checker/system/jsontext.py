"""JSON text that means one thing to every reader."""

import json
import math
import re
from collections import Counter
from collections.abc import Callable
from typing import NoReturn

from checker.core import limits
from checker.core.errors import Place, UsageError
from checker.core.jsonvalue import Json, JsonObject
from checker.core.text import escape_invisible
from checker.system.outline import Outline

_NEEDS_COUNTING = 2 * limits.JSON_VALUES
"""A value and its comma take two characters, so a shorter text is within the limit."""


class AmbiguousJsonError(ValueError):
    """Text that parses, but that is past a limit or that parsers read differently."""

    def __init__(self, message: str, token: str = "") -> None:
        super().__init__(message)
        self.token = token
        """The text to look for, to find the line."""


def parse(text: str) -> Json:
    """Raises `json.JSONDecodeError` for what is not JSON, and `AmbiguousJsonError`."""
    outline = Outline(text)
    if len(text) > _NEEDS_COUNTING:
        _limit_values(outline)
    value, members = _decode(lambda decoder: decoder.decode(text))
    _limit_nesting(outline)
    if members == outline.members:
        return value
    del value
    raise _duplicate_in(text)


def parse_at(text: str, start: int) -> tuple[Json, int]:
    """As `parse`, for the value that begins at `start`. Also gives the place of its end."""
    if len(text) > _NEEDS_COUNTING:
        _limit_values(Outline(text))
    (value, end), members = _decode(lambda decoder: decoder.raw_decode(text, start))
    outline = Outline(text[start:end])
    _limit_nesting(outline)
    if members == outline.members:
        return value, end
    del value
    raise _duplicate_in(text[start:end])


def parse_file(text: str, place: Place, mend: str = "") -> Json:
    """As `parse`, with errors that name the line."""
    try:
        return parse(text)
    except json.JSONDecodeError as error:
        if conflict := re.search("^<{7}", text, re.MULTILINE):
            cause, at = "it has a merge conflict", conflict.start()
        elif not text[error.pos :].strip():
            cause, at = "it ends too early" if text.strip() else "it is empty", error.pos
        else:
            cause, at = f"{error.msg.removesuffix(' at')} at column {error.colno}", error.pos
    except AmbiguousJsonError as error:
        cause, at = str(error), text.find(error.token) if error.token else -1
    line = text.count("\n", 0, at) + 1 if at >= 0 else None
    raise UsageError(
        f"cannot read the file as JSON: {cause}",
        place=Place(place.file, line),
        mend=mend or ("Mend the file at that place." if line else "Mend the file."),
    )


def pretty(value: Json, *, sort_keys: bool = True) -> str:
    """Indented, for people and for git. Always encodable as UTF-8."""
    text = json.dumps(value, indent=2, sort_keys=sort_keys, ensure_ascii=False, allow_nan=False)
    return escape_invisible(text) + "\n"


def _limit_values(outline: Outline) -> None:
    if outline.values > limits.JSON_VALUES:
        raise AmbiguousJsonError(f"it is over the limit of {limits.JSON_VALUES:,} JSON values")


def _limit_nesting(outline: Outline) -> None:
    if outline.is_deeper_than(limits.NESTING):
        raise _too_deep()


def _decode(read: Callable[[json.JSONDecoder], Json]) -> tuple[Json, int]:
    """What was read, and the number of members that its objects kept."""
    members = 0

    def counted(built: JsonObject) -> JsonObject:
        nonlocal members
        members += len(built)
        return built

    decoder = json.JSONDecoder(object_hook=counted, parse_constant=_constant, parse_float=_float)
    try:
        return read(decoder), members
    except RecursionError:
        raise _too_deep() from None
    except (json.JSONDecodeError, AmbiguousJsonError):
        raise
    except ValueError:
        raise AmbiguousJsonError("an integer is over the limit of 4,300 digits") from None


def _duplicate_in(text: str) -> AmbiguousJsonError:
    repeated: list[str] = []

    def note(pairs: list[tuple[str, Json]]) -> None:
        if not repeated and len(dict(pairs)) != len(pairs):
            repeated.append(Counter(key for key, _ in pairs).most_common(1)[0][0])

    json.loads(text, object_pairs_hook=note)
    name = json.dumps(repeated[0])
    return AmbiguousJsonError(f"an object has the duplicate key {name[:80]}", name)


def _constant(word: str) -> NoReturn:
    raise AmbiguousJsonError(f"{word} is not a JSON number", word)


def _float(digits: str) -> float:
    number = float(digits)
    if math.isinf(number):
        raise AmbiguousJsonError(f"the number {digits[:40]} is too large", digits)
    return number


def _too_deep() -> AmbiguousJsonError:
    return AmbiguousJsonError(f"it is over the nesting limit of {limits.NESTING} levels")
