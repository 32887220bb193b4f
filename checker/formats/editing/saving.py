"""Turn an edited text back into bytes, in the encoding and with the line ends of its file."""

import codecs
import json
from collections import Counter
from difflib import SequenceMatcher

_BYTE_ORDERS = (codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)


def saved_like(original: bytes, text: str) -> bytes:
    """Each line that stays keeps its own end, and a new one gets the file's usual end."""
    encoding = json.detect_encoding(original).removesuffix("-sig")
    if encoding in ("utf-16", "utf-32"):
        encoding += "-be" if original.startswith(_BYTE_ORDERS) else "-le"
    written = original.decode(encoding)
    body = written.lstrip("\ufeff")
    # Lines are split as bytes, since text would also be split at a form feed and the like.
    old, new = (one.encode().splitlines(keepends=True) for one in (body, text))
    bare, bare_now = ([line.rstrip(b"\r\n") for line in lines] for lines in (old, new))
    ends = [line[len(one) :] for line, one in zip(old, bare, strict=True)]
    usual = next((end for end, _ in Counter(ends).most_common() if end), b"\n")
    kept = {
        start_now + step: ends[start + step]
        for start, start_now, size in SequenceMatcher(None, bare, bare_now).get_matching_blocks()
        for step in range(size)
    }
    lines = (
        one + ((kept.get(number) or usual) if new[number] != one else b"")
        for number, one in enumerate(bare_now)
    )
    return (written.removesuffix(body) + b"".join(lines).decode()).encode(encoding)
