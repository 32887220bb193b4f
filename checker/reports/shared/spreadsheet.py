"""Write CSV in which a spreadsheet takes every text for text."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable

from checker.core.text import visible

_FORMULA_OR_ERROR = ("=", "+", "-", "\u2212", "@", "#")
_TRUTH_VALUE = re.compile("true|false|wahr|falsch|vrai|faux|verdadero|falso")
_IN_A_NUMBER_OR_DATE = re.compile(
    "[etz]|[ap]m?|st|nd|rd|th|[年月日]|jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?"
    "|aug(ust)?|sep(t|tember)?|oct(ober)?|(nov|dec)(ember)?"
)
"""The words that a number, a date or a time may have beside its digits."""


def as_csv(rows: Iterable[Iterable[object]]) -> str:
    """Return the rows as CSV, after a byte-order mark where Excel needs one to read them."""
    stream = io.StringIO()
    csv.writer(stream).writerows(map(cell, row) for row in rows)
    text = stream.getvalue()
    return text if text.isascii() else f"\ufeff{text}"


def cell(value: object) -> str:
    """Return a value as a cell, with a `'` before any text that would become something else.

    Where a spreadsheet separates cells by `;`, what follows that sign starts a cell too.
    """
    if not isinstance(value, str):
        return "" if value is None else str(value).lower()
    return ";".join("'" * _needs_a_mark(part) + part for part in visible(value).split(";"))


def _needs_a_mark(text: str) -> bool:
    """A text that starts with the mark itself gets one too, so that one can always be taken off."""
    plain = unicodedata.normalize("NFKC", text).casefold().strip(' "')
    if text.startswith("'") or plain.startswith(_FORMULA_OR_ERROR) or _TRUTH_VALUE.fullmatch(plain):
        return True
    words = re.findall(r"[^\W\d]+", plain)
    # Of those words, only a month's name can come first.
    is_name = re.match(r"[a-z]{1,2}(?![a-z])", plain)
    has_digit = re.search(r"\d", plain)
    return bool(has_digit and not is_name) and all(map(_IN_A_NUMBER_OR_DATE.fullmatch, words))
