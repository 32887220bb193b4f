"""Reads and writes strict JSON: text that every parser would read in the same way.

`parse` refuses what is over one of our limits, and what parsers disagree on: a repeated key, `NaN`
and a number too large for a double.

Python's parser silently drops a repeated key, and so the parsed value then holds fewer strings than
the text does. Comparing the two counts finds it. An `object_pairs_hook` would too, but it takes
about a third longer on a catalogue of 10,000 tools.
"""

import json
import math
import re
from typing import NoReturn

from checker.core import limits
from checker.core.errors import Place, UsageError
from checker.core.jsonvalue import Json
from checker.core.text import escape_invisible
from checker.formats.errors import TOO_DEEP, TOO_MANY_DIGITS, syntax_error

STRING = r'"(?:[^"\\\n]++|\\.)*+"?'
"""A pattern for a string. An unfinished one matches too, so that no text is scanned twice."""

_KEY_OR_BRACE = re.compile(rf"(?P<string>{STRING})(?P<colon>\s*+:)?|[{{}}]")
_TOO_MANY_VALUES = re.compile(
    rf'(?:(?:{STRING}|[^",\[{{]++)*+[,\[{{]){{{limits.JSON_VALUES + 1}}}+'
)
"""Matches a text that is over the limit even if the punctuation in its strings is left out."""


class AmbiguousJsonError(ValueError):
    """The text is over a limit, or different parsers would read it differently."""

    def __init__(self, message: str, pos: int | None = None) -> None:
        super().__init__(message)
        self.pos = pos
        """The offset of the cause in the text, if it is in one place."""


class OverLimitError(AmbiguousJsonError):
    """The text may be sound JSON, but it nests too deeply or has a number that is too large."""


class TooManyValuesError(OverLimitError):
    """Parsing the text could take too much memory."""


def parse(text: str) -> Json:
    """Raises `json.JSONDecodeError` if the text is not JSON, or else `AmbiguousJsonError`."""
    if len(text) > 2 * limits.JSON_VALUES:  # A value and its comma take at least two characters.
        _limit_values_outside_strings(text)
    quotes = text.count('"') - text.replace("\\\\", "").count('\\"')
    value = _load(text)
    if 2 * _count_strings([value], level=0) == quotes:
        return value
    del value  # Frees its memory for the search.
    raise _duplicate_key_error(text)


def parse_file(text: str, place: Place, fix: str = "") -> Json:
    """Like `parse`, but raises a `UsageError` that names the line. `fix` replaces its advice."""
    try:
        return parse(text)
    except (json.JSONDecodeError, AmbiguousJsonError) as error:
        refusal = file_error(error, text, place.file)
    refusal.fix = fix or refusal.fix
    raise refusal


def file_error(
    error: json.JSONDecodeError | AmbiguousJsonError, text: str, file: str
) -> UsageError:
    """Turn an error of `parse` into one that names the file and the line."""
    if isinstance(error, AmbiguousJsonError):
        cause = str(error)
    elif text[error.pos :].strip():
        cause = f"{error.msg.removesuffix(' at')} at column {error.colno}"
    else:
        cause = "it ends too early" if text.strip() else "it is empty"
    line = None if error.pos is None else text.count("\n", 0, error.pos) + 1
    return syntax_error(text, "JSON", cause, Place(file, line))


def limit_values(text: str | bytes, *, also: str = "", so_far: int = 0) -> int:
    """Return an upper bound on the number of values in `text` plus `so_far`, without parsing it.

    Every `,`, `[` and `{` counts, and so does each character of `also`, even inside a string.
    Raises `TooManyValuesError` if the result is over the limit.
    """
    marks = ",[{" + also
    counts = map(text.count, marks) if isinstance(text, str) else map(text.count, marks.encode())
    if (values := so_far + sum(counts)) > limits.JSON_VALUES:
        raise TooManyValuesError(f"it is over the limit of {limits.JSON_VALUES:,} JSON values")
    return values


def pretty(value: Json, *, sort_keys: bool = True) -> str:
    """Return indented JSON that reads well in a git diff, and can always be encoded as UTF-8."""
    text = json.dumps(value, indent=2, sort_keys=sort_keys, ensure_ascii=False, allow_nan=False)
    return escape_invisible(text) + "\n"


def _limit_values_outside_strings(text: str) -> None:
    try:
        limit_values(text)
    except TooManyValuesError:
        if _TOO_MANY_VALUES.match(text):
            raise


class _NumberError(Exception):
    """Holds the error's class, its message, and the number as it is written."""


def _refuse_constant(word: str) -> NoReturn:
    raise _NumberError(AmbiguousJsonError, f"{word} is not a JSON number", word)


def _finite_float(digits: str) -> float:
    if math.isinf(number := float(digits)):
        raise _NumberError(OverLimitError, f"the number {digits[:40]} is too large", digits)
    return number


_DECODER = json.JSONDecoder(parse_constant=_refuse_constant, parse_float=_finite_float)


def _load(text: str) -> Json:
    try:
        return _DECODER.decode(text)
    except _NumberError as error:
        kind, message, number = error.args
        raise kind(message, _offset_of(number, text)) from None
    except RecursionError:
        raise OverLimitError(TOO_DEEP) from None
    except json.JSONDecodeError:
        raise
    except ValueError:
        raise OverLimitError(TOO_MANY_DIGITS) from None


def _count_strings(container: Json, level: int) -> int:
    """Count the keys and strings in an object or array, and enforce the nesting limit."""
    if level > limits.NESTING:
        raise OverLimitError(TOO_DEEP)
    is_object = type(container) is dict
    strings = len(container) if is_object else 0
    for child in container.values() if is_object else container:
        kind = type(child)
        if kind is str:
            strings += 1
        elif kind is dict or kind is list:
            strings += _count_strings(child, level + 1)
    return strings


def _duplicate_key_error(text: str) -> AmbiguousJsonError:
    open_objects: list[set[str]] = []
    for token in _KEY_OR_BRACE.finditer(text):
        if token[0] == "{":
            open_objects.append(set())
        elif token[0] == "}":
            open_objects.pop()
        elif token["colon"]:
            quoted = token["string"]
            key = json.loads(quoted) if "\\" in quoted else quoted[1:-1]
            if key in open_objects[-1]:
                break
            open_objects[-1].add(key)
    message = f"an object has the duplicate key {json.dumps(key)[:80]}"
    return AmbiguousJsonError(message, token.start())


def _offset_of(number: str, text: str) -> int | None:
    """Find the first place, outside strings, where `number` is written."""
    words = re.finditer(rf"{STRING}|[\w.+-]++", text)
    return next((word.start() for word in words if word[0].startswith(number)), None)
