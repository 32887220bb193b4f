"""The shape of a JSON text, from its punctuation alone.

Operations on the text take a fraction of the time of a walk over the parsed values.
"""

import re

STRETCH = 16_384

_NOT_PUNCTUATION = bytes(range(256)).translate(None, b'"{}[],:')
_BRACKETS = bytes.maketrans(b"{}", b"[]")
_STRETCHES = re.compile(rf".{{1,{STRETCH}}}(?:(?<=\\)\\*+.?)?", re.DOTALL)
"""Parts that are cheap to copy. None ends inside an escape."""


class Outline:
    """The brackets, commas and colons outside strings. Exact as far as the text is valid JSON."""

    def __init__(self, text: str) -> None:
        self._marks = bytearray()
        in_string = 0
        for stretch in _STRETCHES.finditer(text):
            data = stretch[0].encode(errors="ignore")
            if b"\\" in data:
                data = data.replace(b"\\\\", b"").replace(b'\\"', b"")
            # Most strings hold no punctuation, and to drop those first spares most of the pieces.
            pieces = data.translate(None, _NOT_PUNCTUATION).replace(b'""', b"").split(b'"')
            self._marks += b"".join(pieces[in_string::2])
            in_string = (in_string + len(pieces) - 1) % 2

    @property
    def values(self) -> int:
        """An upper bound on those in its arrays and objects."""
        return len(self._marks.translate(None, b":]}"))

    @property
    def members(self) -> int:
        """Of all its objects together, a repeated key counted each time."""
        return self._marks.count(b":")

    def is_deeper_than(self, levels: int) -> bool:
        brackets = self._marks.translate(_BRACKETS, b",:")
        for _ in range(levels):
            if not (brackets := brackets.replace(b"[]", b"")):
                break
        return bool(brackets)
