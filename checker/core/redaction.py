"""Remove secrets from whatever a server, a host or a model sends back.

A secret seldom comes back as it was sent. It is also found when it is trimmed, when any of its
characters are percent-encoded or escaped, when it is inside base64, and line by line.

A weak password may equal a word or a name. A catalogue keeps those, since it must be the same
under every password, and since a mask in a familiar name would give the password away.
"""

import base64
import html
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import fields
from functools import cache
from urllib.parse import unquote

from checker.core.catalogue import Catalogue
from checker.core.jsonvalue import Json, JsonObject

_LINES = 20
_CHARACTERS = 2000

_WORD = re.compile(r"(?:[A-Z]?[a-z]{2,15}){1,2}[A-Z]{0,4}|[A-Z]{2,15}|\d{1,8}")
_LONGEST_WORD = 14
_AS_A_CREDENTIAL = (
    *(":{}@", "Bearer {}", "token={}", "key={}"),
    *(word + sign + "{}" for word in ("password", "Password", "PASSWORD") for sign in ("=", ": ")),
)
"""Where the text itself says that a word is a credential."""
_NAME = re.compile(r"[A-Za-z]{1,20}\d{0,4}(?:[-_. ](?:[A-Za-z]{1,20}\d{0,4}|\d{1,4})){0,3}")
_BASE64 = re.compile(r"[\w+/-]+=*", re.ASCII)
_SHORTEST_BASE64 = 6
_SHORTEST_LINE = 16
_BACKSLASHES = r"\\{1,8}"
"""Text that is quoted again, such as a `repr` inside JSON, doubles its backslashes."""
_SHORT_ESCAPES = {"\n": "n", "\r": "r", "\t": "t", "\b": "b", "\f": "f"}


def redact(text: str, secrets: Mapping[str, str]) -> str:
    """Return `text` with each secret replaced by its stand-in, longest first."""
    for secret in sorted(filter(None, secrets), key=len, reverse=True):
        text = _without(text, secret, secrets[secret])
    return text


def clean_catalogue(catalogue: Catalogue, secrets: Mapping[str, str]) -> Catalogue:
    if not secrets:
        return catalogue
    parts = {field.name: getattr(catalogue, field.name) for field in fields(catalogue)}
    text, echoed = json.dumps(parts), {}
    for secret, stand_in in secrets.items():
        if not _is_ordinary(secret.strip(), parts):
            echoed[secret] = stand_in
        else:
            for around in _AS_A_CREDENTIAL:
                echoed[around.format(secret.strip())] = around.format(stand_in)
    echoed = {one: echoed[one] for one in echoed if _without(text, one, "") != text}
    if not echoed:
        return catalogue
    return Catalogue(**{name: clean_value(part, echoed) for name, part in parts.items()})


def clean_end(text: str, secrets: Mapping[str, str]) -> str:
    """The last few lines. Secrets go first, since the cut could leave half of one behind."""
    end = "\n".join(redact(text, secrets).strip().split("\n")[-_LINES:])
    return end if len(end) <= _CHARACTERS else f"...{end[-_CHARACTERS:]}"


def clean_start(text: str, secrets: Mapping[str, str], width: int = 400) -> str:
    text = redact(text, secrets).strip()
    return text if len(text) <= width else f"{text[:width]}..."


def clean_value(value: Json, secrets: Mapping[str, str]) -> Json:
    """A JSON value with the secrets in its strings and keys replaced."""
    if not secrets:
        return value
    if isinstance(value, str):
        return redact(value, secrets)
    if isinstance(value, list | tuple):
        return [clean_value(element, secrets) for element in value]
    if not isinstance(value, dict):
        return value
    cleaned: JsonObject = {}
    for key, element in value.items():
        name = redact(key, secrets)
        # Two keys must not become one, or a value would be lost.
        while name != key and (name in value or name in cleaned):
            name += "'"
        cleaned[name] = clean_value(element, secrets)
    return cleaned


def _is_word(secret: str) -> bool:
    return len(secret) <= _LONGEST_WORD and _WORD.fullmatch(secret) is not None


def _is_ordinary(secret: str, catalogue: JsonObject) -> bool:
    """Return whether the secret is a word, or is made of words and is part of a name."""
    if _is_word(secret):
        return True
    return _NAME.fullmatch(secret) is not None and any(secret in one for one in _names(catalogue))


def _names(value: Json) -> Iterator[str]:
    """Yield the keys, the names, and the addresses without the parts that carry credentials."""
    for key, child in value.items() if isinstance(value, dict) else ():
        yield key
        if key in ("name", "uri", "uriTemplate") and isinstance(child, str):
            yield child.partition("?")[0].rpartition("@")[2]
        yield from _names(child)
    for child in value if isinstance(value, list | tuple) else ():
        yield from _names(child)


def _without(text: str, secret: str, stand_in: str) -> str:
    text = _spellings(secret).sub(lambda _: stand_in, text)
    pieces = [piece for piece in _in_base64(secret) if piece in text]
    if not pieces:
        return text
    return _BASE64.sub(lambda run: stand_in if any(p in run[0] for p in pieces) else run[0], text)


@cache
def _spellings(secret: str) -> re.Pattern[str]:
    trimmed = secret.strip() or secret
    lines = (line.strip() for line in re.split(r"[\r\n]|\\n", trimmed))
    long_lines = (one for one in lines if len(one) >= _SHORTEST_LINE and not one.startswith("--"))
    forms = dict.fromkeys([trimmed, unquote(trimmed), *long_lines])
    pattern = "|".join(map(_spelled, forms))
    # A word is not looked for inside a longer name. After `\n` or `%20`, it starts a new word.
    starts_word = r"(?:(?<!\w)|(?<=\\\w)|(?<=%\w\w))"
    return re.compile(rf"{starts_word}{pattern}(?!\w)" if _is_word(trimmed) else pattern)


def _spelled(text: str) -> str:
    """A run of backslashes is one piece, since each could be read as escaping the next."""
    pieces = re.findall(r"\\+|.", text, re.DOTALL)
    return "".join(
        r"(?:\\|(?i:%(?:25)?5c)){1,64}" if one[0] == "\\" else _character(one) for one in pieces
    )


def _character(character: str) -> str:
    """Return a pattern for the character as it is, and as URLs, JSON, `repr` and HTML write it."""
    if character.isascii() and character.isalnum():
        return character
    utf8, code = character.encode(errors="surrogatepass"), ord(character)
    units = character.encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
    encoded = [
        "".join(f"%(?:25)?{byte:02x}" for byte in utf8),
        "".join(f"{_BACKSLASHES}x{byte:02x}" for byte in utf8),
        "".join(f"{_BACKSLASHES}u{unit}" for unit in units),
        f"{_BACKSLASHES}(?:x{code:02x}|U{code:08x})",
        f"&#(?:0*{code}|x0*{code:x});",
    ]
    spellings = [
        f"(?i:{'|'.join(encoded)})",
        re.escape(html.escape(character)),
        _BACKSLASHES + _SHORT_ESCAPES.get(character, re.escape(character)),
        re.escape(character),
        *([r"\+"] if character == " " else []),
    ]
    return f"(?:{'|'.join(dict.fromkeys(spellings))})"


@cache
def _in_base64(secret: str) -> frozenset[str]:
    """Return what base64 holds of the secret, for each offset that it may have in a longer text."""
    pieces = set()
    data = secret.strip().encode(errors="surrogatepass")
    for offset in range(3):
        # The first and the last character also depend on the text around the secret.
        start, end = (offset * 8 + 5) // 6, (offset + len(data)) * 8 // 6
        for encode in (base64.b64encode, base64.urlsafe_b64encode):
            pieces.add(encode(bytes(offset) + data).decode()[start:end])
    return frozenset(piece for piece in pieces if len(piece) >= _SHORTEST_BASE64)
