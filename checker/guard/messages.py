"""Reads one line as one message, and refuses it if another parser could read it differently.

The guard passes on what it parsed, never the bytes that it got. So what is left to refuse is a
repeated key, a batch, and a spelling that a lenient peer would take for another: Go's JSON parser
reads `Name` as `name`, and C's end a key at a NUL.
"""

import contextlib
import json
from collections.abc import Collection, Iterator
from typing import TypeAlias, TypeGuard

from checker.core.jsonvalue import Json, JsonObject, mapping_or_empty
from checker.core.text import folded_name
from checker.formats import jsontext
from checker.protocol.faults import INVALID_REQUEST, PARSE_ERROR

RequestId: TypeAlias = int | str

_MEMBERS = ("jsonrpc", "id", "method", "params", "result", "error")
_PARAMS = ("name", "arguments", "uri", "cursor")
_TWO_WAYS = "it could be read in two ways"


class BadMessageError(Exception):
    """The text completes "... because". It quotes nothing from the message."""

    def __init__(self, reason: str, value: Json = None, code: int = INVALID_REQUEST) -> None:
        super().__init__(reason)
        self.code = code
        members = mapping_or_empty(value)
        self.id = members["id"] if is_id(members.get("id")) else None
        keys = set(map(_folded, members))
        self.is_reply = "method" not in keys and not keys.isdisjoint(("result", "error"))


def is_id(value: Json) -> TypeGuard[RequestId]:
    return type(value) in (int, str)


def read_message(text: str) -> JsonObject:
    try:
        message = jsontext.parse(text)
    except json.JSONDecodeError:
        raise BadMessageError("it is not JSON", code=PARSE_ERROR) from None
    except jsontext.TooManyValuesError:
        raise BadMessageError("it holds too many values") from None
    except jsontext.AmbiguousJsonError:
        reason = f"{_TWO_WAYS}: it repeats a key, nests too deeply or has a number out of range"
        raise BadMessageError(reason, _leniently(text)) from None
    if not isinstance(message, dict):
        raise BadMessageError("it is a batch, or otherwise not a single message")
    if _misspells(message, _MEMBERS):
        raise BadMessageError(f"{_TWO_WAYS}: a key is in another case", message)
    if "method" in message:
        has_usable_id = "id" not in message or is_id(message["id"])
        is_request = isinstance(message["method"], str) and has_usable_id
        if not is_request or "result" in message or "error" in message:
            raise BadMessageError("it is not a JSON-RPC request", message)
    elif "result" not in message and "error" not in message:
        raise BadMessageError("it has no method, no result and no error", message)
    return message


def check_spelling(request: JsonObject, guarded: Collection[str]) -> None:
    """`guarded` names the methods that the guard looks into."""
    method, params = request["method"], request.get("params")
    if method not in guarded:
        if folded_name(_folded(method)) in map(folded_name, guarded):
            raise BadMessageError(f"{_TWO_WAYS}: its method is misspelt", request)
    elif params is not None and not isinstance(params, dict):
        raise BadMessageError("its `params` are not an object", request)
    elif params and _misspells(params, _PARAMS):
        raise BadMessageError(f"{_TWO_WAYS}: a key is in another case", request)


def has_two_readings(arguments: JsonObject, schema: Json, rule: Json) -> bool:
    """Whether two keys differ only in case, or one does from a key that the rule limits.

    A key that the tool's recorded schema or the rule names has only one reading.
    """
    named = set(_names_in(rule))
    limited = set(map(_folded, named))
    doubtful: set[str] = set()
    for one in _objects(arguments):
        spellings: dict[str, list[str]] = {}
        for key in one:
            spellings.setdefault(_folded(key), []).append(key)
        for folded, keys in spellings.items():
            if len(keys) > 1 or folded in limited:
                doubtful.update(keys)
    doubtful -= named
    return bool(doubtful and doubtful.difference(_names_in(schema)))


def _misspells(members: JsonObject, names: Collection[str]) -> bool:
    return any(key not in names and _folded(key) in names for key in members)


def _folded(key: str) -> str:
    return key.partition("\0")[0].upper().casefold()


def _names_in(schema: Json) -> Iterator[str]:
    for one in _objects(schema):
        for keyword in ("properties", "required", "dependentRequired", "dependentSchemas"):
            if isinstance(names := one.get(keyword), dict | list):
                yield from (name for name in names if isinstance(name, str))


def _objects(value: Json) -> Iterator[JsonObject]:
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from _objects(child)


def _leniently(text: str) -> Json:
    """Read a refused message only to find its id, so that nobody waits for it in vain."""
    with contextlib.suppress(ValueError, RecursionError):
        return json.loads(text)
    return None
