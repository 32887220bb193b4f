"""Finds the members of a JSON-RPC message without building their values. It does no I/O.

A relay must know which request a reply answers, whatever the reply holds: a number with thousands
of digits, say, or arrays that nest deeper than Python's parser goes.
"""

import json
import re
from typing import TypeAlias, TypeGuard

from checker.core.jsonvalue import Json
from checker.formats.jsontext import STRING

RequestId: TypeAlias = int | str
Member: TypeAlias = tuple[str, slice]
"""A key, and where its value is in the text."""

_SPACE = r"[ \t\r\n]*+"
_KEY = rf"{_SPACE}(?P<key>{STRING}){_SPACE}:{_SPACE}"
_FIRST_KEY = re.compile(rf"{_SPACE}\{{(?:{_KEY}|{_SPACE}\}}{_SPACE}\Z)")
_NEXT_KEY = re.compile(rf"{_SPACE}(?:,{_KEY}|\}}{_SPACE}\Z)")
_NEXT_BRACKET = re.compile(rf"(?:{STRING}|[\w \t\r\n.,:+-]++)*+(?:(?P<opens>[\[{{])|[\]}}])")
_SKIPPER = json.JSONDecoder(parse_int=len, parse_float=len, object_pairs_hook=len)
"""Checks a value's syntax at the speed of the C parser, and converts no number."""
_PLAIN = json.JSONDecoder()

_ID = r'"id"\s*:\s*(-?[1-9]\d{0,17}|0|"[ !#-\[\]-~]{0,200}")\s*'
_VERSION = r'"jsonrpc"\s*:\s*"2\.0"\s*'
_FIRST_ID = re.compile(rf"\s*\{{\s*(?:{_VERSION},\s*)?{_ID},".encode())
_LAST_ID = re.compile(rf",\s*{_ID}(?:,\s*{_VERSION})?\}}\s*\Z".encode())
_REPLY = re.compile(rf'\s*\{{\s*(?:(?:{_VERSION}|{_ID}),\s*)*"(?:result|error)"'.encode())
END_BYTES = 300
"""How much of each end is looked at, of a message that cannot be read."""


def is_id(value: Json) -> TypeGuard[RequestId]:
    return type(value) in (int, str)


def members_of(text: str) -> list[Member]:
    """Return the members of a JSON object, repeated ones too. Raises `ValueError` if it is none."""
    members = []
    found = _FIRST_KEY.match(text)
    while found and (key := found["key"]):
        start = found.end()
        try:
            end = _SKIPPER.raw_decode(text, start)[1]
        except RecursionError:
            end = _end_of_brackets(text, start)
        members.append((json.loads(key) if "\\" in key else key[1:-1], slice(start, end)))
        found = _NEXT_KEY.match(text, end)
    if not found:
        raise ValueError("not a JSON object")
    return members


def scalar(text: str) -> Json:
    """Return the value of a member such as `id`. Any that cannot be an id is read as a list."""
    try:
        return _PLAIN.raw_decode(text)[0]
    except (ValueError, RecursionError):
        return []


def id_at_an_end(frame: bytes) -> RequestId | None:
    """Return the id of a message that cannot be read, if it stands where the SDKs put it."""
    found = _FIRST_ID.match(frame[:END_BYTES]) or _LAST_ID.search(frame[-END_BYTES:])
    request: RequestId | None = json.loads(found[1]) if found else None
    return request


def starts_as_reply(frame: bytes) -> bool:
    """Return whether a message that cannot be read has a result or an error first."""
    return _REPLY.match(frame[:END_BYTES]) is not None


def is_reply(frame: bytes, request: RequestId | None = None) -> bool:
    """Return whether the frame is meant as a reply, be it readable or not.

    With `request`, it must have that id, or be an error that has none.
    """
    text = frame.decode("utf-8-sig", errors="replace")
    try:
        members = dict(members_of(text))
    except ValueError:
        if request is None:
            return text.lstrip().startswith(("{", "[")) and '"jsonrpc"' in text
        return starts_as_reply(frame) and id_at_an_end(frame) == request
    if "method" in members or members.keys().isdisjoint(("jsonrpc", "id")):
        return False
    own = scalar(text[members["id"]]) if "id" in members else None
    return request in (None, own) or (own is None and "error" in members)


def _end_of_brackets(text: str, at: int) -> int:
    depth = 0
    while bracket := _NEXT_BRACKET.match(text, at):
        depth, at = depth + (1 if bracket["opens"] else -1), bracket.end()
        if depth == 0:
            return at
    raise ValueError("not a JSON value")
