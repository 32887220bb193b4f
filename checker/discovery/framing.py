"""Bytes to JSON-RPC messages. Pure: the only error is `MalformedError`."""

import codecs
import json

from checker.core import limits
from checker.core.jsonvalue import Json, JsonObject
from checker.discovery.faults import MalformedError, over_limit
from checker.system import jsontext

SIZE_LIMIT = f"size limit of {limits.MESSAGE_BYTES // 2**20} MiB"
_NOT_MARKS = bytes(range(256)).translate(None, b",[{")


class Lines:
    """Cuts a stream into lines, however it is chunked, in time that grows with its length."""

    def __init__(self, limit: int = limits.MESSAGE_BYTES) -> None:
        self._limit = limit
        self._open = bytearray()

    def feed(self, chunk: bytes) -> list[bytes]:
        """The lines that `chunk` completes, less their LF."""
        first, *rest = chunk.split(b"\n") if b"\n" in chunk else [chunk]
        self._open += first
        if max([len(self._open), *map(len, rest)]) > self._limit:
            raise over_limit(f"{SIZE_LIMIT} for one message")
        if not rest:
            return []
        lines = [bytes(self._open), *rest[:-1]]
        self._open = bytearray(rest[-1])
        return lines

    def unfinished(self) -> bytes:
        return bytes(self._open)


def decode(frame: bytes) -> list[JsonObject]:
    """The message, or batch of them, in a line or a body. Empty for what is not JSON-RPC at all."""
    frame = frame.removeprefix(codecs.BOM_UTF8).strip()
    if not frame.startswith((b"{", b"[")):
        return []
    if len(frame) > limits.JSON_VALUES // 2:
        count_values(frame)
    try:
        value = jsontext.parse(frame.decode())
    except (UnicodeDecodeError, json.JSONDecodeError, jsontext.AmbiguousJsonError) as error:
        if b'"jsonrpc"' in frame and frame.lstrip(b"[ \t\r\n").startswith(b"{"):
            raise MalformedError(
                f"sent a message that cannot be read: {_cause(error)}",
                mend="Mend the server: hosts would each read this message their own way.",
            ) from None
        return []
    batch = value if isinstance(value, list) else [value]
    return batch if all(map(_is_message, batch)) else []


def count_values(frame: bytes, so_far: int = 0) -> int:
    """An upper bound, held to the limit. An object counts twice, as it takes twice the memory."""
    marks = frame.translate(None, _NOT_MARKS)
    values = so_far + len(marks) + marks.count(b"{")
    if values > limits.JSON_VALUES:
        raise over_limit(f"limit of {limits.JSON_VALUES:,} JSON values")
    return values


def is_whole(frame: bytes) -> bool:
    try:
        return bool(decode(frame))
    except MalformedError:
        return False


def split_banner(line: bytes) -> tuple[bytes, bytes]:
    """A banner that was printed with no line end, and the message that it ran into."""
    start = line.find(b'{"')
    glued = start > 0 and b'"jsonrpc"' in line and line[:start].strip(b"\xef\xbb\xbf[ \t\r")
    return (line[:start], line[start:]) if glued else (b"", line)


def encode(message: JsonObject) -> bytes:
    return json.dumps(message).encode() + b"\n"


def _is_message(value: Json) -> bool:
    if not isinstance(value, dict):
        return False
    return "jsonrpc" in value or ("id" in value and ("result" in value or "error" in value))


def _cause(error: ValueError) -> str:
    if isinstance(error, UnicodeDecodeError):
        return f"byte 0x{error.object[error.start]:02X} is not valid UTF-8"
    if isinstance(error, json.JSONDecodeError):
        return f"it is not valid JSON at character {error.pos + 1:,}"
    return str(error)
