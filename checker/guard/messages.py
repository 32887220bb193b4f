"""Reads one line as one message, and refuses it if another parser could read it differently.

The guard passes on the bytes that it got. So whatever it decides on must have one reading: no
repeated key, no batch, and no spelling that a lenient peer would take for another. Go's JSON parser
reads `Name` as `name`, and C's end a key at a NUL. What it does not decide on, such as a tool's
result, is only skipped over, and may hold any number at any depth.
"""

import codecs
import contextlib
import json
from collections.abc import Collection

from checker.core import limits
from checker.core.jsonvalue import Json, JsonObject, mapping_or_empty, value_at
from checker.core.text import folded_name
from checker.formats import jsontext
from checker.guard.spelling import folded
from checker.protocol import envelope, framing
from checker.protocol.envelope import RequestId, is_id
from checker.protocol.faults import INVALID_REQUEST, PARSE_ERROR
from checker.protocol.opening import META

UNREAD: Json = object()
"""Stands for a member of `params` that is over one of our limits."""

_MEMBERS = frozenset(("jsonrpc", "id", "method", "params", "result", "error"))
_PARAMS = frozenset(("name", "arguments", "uri", "cursor", "_meta"))
_TWO_WAYS = "it could be read in two ways"
_REPEATS = f"{_TWO_WAYS}: it repeats a key, or has a value that JSON lacks"
_LINE_ENDS = bytes.maketrans(b"\r\n", b"  ")


class BadMessageError(Exception):
    """The text completes "... because". It quotes nothing from the message."""

    def __init__(
        self, reason: str, message: "Message | None" = None, code: int = INVALID_REQUEST
    ) -> None:
        super().__init__(reason)
        self.code = code
        self.id = message.id if message else None
        keys = set(map(folded, message.keys)) if message else set()
        self.has_method = "method" in keys
        self.is_reply = not self.has_method and not keys.isdisjoint(("result", "error"))


class Message:
    """Raises `BadMessageError` unless `frame` is one JSON-RPC message in UTF-8."""

    __slots__ = ("_members", "_params", "_text", "id", "is_repeated", "keys", "line", "method")

    def __init__(self, frame: bytes) -> None:
        frame = frame.removeprefix(codecs.BOM_UTF8)
        try:
            self._text = text = frame.decode()
            found = envelope.members_of(text)
        except ValueError as error:
            raise _unreadable(frame, error) from None
        self._members = members = dict(found)
        self._params: JsonObject | None = None
        self.line = _as_line(frame)
        self.keys = keys = members.keys()
        self.is_repeated = False
        """Whether a session that had ended has already turned it away."""
        own_id = envelope.scalar(text[members["id"]]) if "id" in keys else None
        self.id: RequestId | None = own_id if is_id(own_id) else None
        method = envelope.scalar(text[members["method"]]) if "method" in keys else None
        self.method: str | None = method
        if len(found) != len(members):
            raise BadMessageError(_REPEATS, self)
        self._check_keys(keys, _MEMBERS)
        if "method" in keys:
            is_request = isinstance(method, str) and (self.id is not None or "id" not in keys)
            if not is_request or "result" in keys or "error" in keys:
                raise BadMessageError("it is not a JSON-RPC request", self)
        elif "result" not in keys and "error" not in keys:
            raise BadMessageError("it has no method, no result and no error", self)

    @classmethod
    def of(cls, value: JsonObject) -> "Message":
        return cls(framing.encode(value))

    @classmethod
    def of_server(cls, frame: bytes) -> "Message":
        """As hosts do, take a byte that is not UTF-8 for U+FFFD."""
        try:
            return cls(frame)
        except BadMessageError:
            return cls(frame.decode(errors="replace").encode())

    @property
    def meta(self) -> JsonObject:
        if (meta := self.params.get("_meta")) is UNREAD:
            raise BadMessageError("its `_meta` is over the checker's limits", self)
        return mapping_or_empty(meta)

    @property
    def client_name(self) -> Json:
        return value_at(self.params.get("clientInfo") or self.meta.get(f"{META}clientInfo"), "name")

    @property
    def params(self) -> JsonObject:
        """The parameters, if they are an object. Raises `BadMessageError`."""
        if self._params is None:
            self._params = self._read_params() if self.params_text.startswith("{") else {}
        return self._params

    @property
    def params_text(self) -> str:
        return self._text[self._members["params"]] if "params" in self.keys else "null"

    def whole(self) -> JsonObject:
        """Return every value in it, or raise `BadMessageError`."""
        try:
            value: JsonObject = jsontext.parse(self._text)
        except jsontext.OverLimitError:
            reason = "it nests too deeply, holds too many values or has a number out of range"
            raise BadMessageError(reason, self) from None
        except ValueError:
            raise BadMessageError(_REPEATS, self) from None
        return value

    def check_spelling(self, guarded: Collection[str]) -> None:
        """`guarded` names the methods that the guard looks into."""
        if self.method not in guarded:
            if folded_name(folded(str(self.method))) in map(folded_name, guarded):
                raise BadMessageError(f"{_TWO_WAYS}: its method is misspelt", self)
        elif self.params:
            self._check_keys(self.params.keys(), _PARAMS)
        elif not self.params_text.startswith(("{", "null")):
            raise BadMessageError("its `params` are not an object", self)

    def _check_keys(self, keys: Collection[str], names: frozenset[str]) -> None:
        if not names.issuperset(keys) and not names.isdisjoint(map(folded, set(keys) - names)):
            raise BadMessageError(f"{_TWO_WAYS}: a key is in another case", self)

    def _read_params(self) -> JsonObject:
        text = self.params_text
        params: JsonObject = self._value(text)
        if params is not UNREAD:
            return params
        try:
            members = envelope.members_of(text)
        except ValueError:
            raise BadMessageError("it is not JSON", self, PARSE_ERROR) from None
        if len(dict(members)) != len(members):
            raise BadMessageError(_REPEATS, self)
        return {key: self._value(text[at]) for key, at in members}

    def _value(self, text: str) -> Json:
        try:
            return jsontext.parse(text)
        except jsontext.OverLimitError:
            return UNREAD
        except ValueError:
            raise BadMessageError(_REPEATS, self) from None


def ids_of_replies(frame: bytes) -> list[RequestId]:
    """Return the requests that a batch or a broken message seems to answer."""
    with contextlib.suppress(ValueError, RecursionError):
        batch = json.loads(frame)
        replies = map(mapping_or_empty, batch if isinstance(batch, list) else ())
        return [
            reply["id"] for reply in replies if is_id(reply.get("id")) and "method" not in reply
        ]
    request = envelope.id_at_an_end(frame)
    return [request] if request is not None and envelope.starts_as_reply(frame) else []


def too_long(ends: bytes) -> BadMessageError:
    """Return the error for a line that was not kept. `ends` is its start and its end."""
    error = BadMessageError(f"it is over the {limits.SIZE_LIMIT}")
    error.id, error.is_reply = envelope.id_at_an_end(ends), envelope.starts_as_reply(ends)
    return error


def _unreadable(frame: bytes, error: ValueError) -> BadMessageError:
    if isinstance(error, UnicodeDecodeError):
        return BadMessageError("it is not UTF-8", code=PARSE_ERROR)
    with contextlib.suppress(ValueError, RecursionError):
        json.loads(frame)
        return BadMessageError("it is a batch, or otherwise not a single message")
    return BadMessageError("it is not JSON", code=PARSE_ERROR)


def _as_line(frame: bytes) -> bytes:
    """Return the message as one line. To Python's servers a lone CR ends a line too."""
    end = len(frame) - (2 if frame.endswith(b"\r\n") else frame.endswith(b"\n"))
    if frame.find(b"\r", 0, end) >= 0 or frame.find(b"\n", 0, end) >= 0:
        return frame[:end].translate(_LINE_ENDS) + b"\n"
    return frame if end < len(frame) else frame + b"\n"
