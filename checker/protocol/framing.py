"""Turns bytes into JSON-RPC messages and back. It does no I/O, and raises only MalformedError."""

import codecs
import json

from checker.core import limits
from checker.core.jsonvalue import Json, JsonObject
from checker.formats import jsontext
from checker.protocol.faults import MalformedError, over_limit


class LineSplitter:
    """Splits a stream of chunks into lines, and refuses a line that is over the limit."""

    def __init__(self, limit: int = limits.MESSAGE_BYTES) -> None:
        self._limit = limit
        self._partial = bytearray()

    def feed(self, chunk: bytes) -> list[bytes]:
        """Return the lines that `chunk` completes, without their line ends."""
        first, *rest = chunk.split(b"\n") if b"\n" in chunk else [chunk]
        self._partial += first
        if max([len(self._partial), *map(len, rest)]) > self._limit:
            raise over_limit(f"{limits.SIZE_LIMIT} for one message")
        if not rest:
            return []
        lines = [bytes(self._partial), *rest[:-1]]
        self._partial = bytearray(rest[-1])
        return lines

    def unfinished(self) -> bytes:
        return bytes(self._partial)


def decode(frame: bytes) -> list[JsonObject]:
    """Return the messages in a line or a body. Text that is not JSON-RPC at all has none."""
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
                fix="Fix the server. Different hosts could read this message in different ways.",
            ) from None
        return []
    batch = value if isinstance(value, list) else [value]
    return batch if all(map(_is_message, batch)) else []


def count_values(frame: bytes, so_far: int = 0) -> int:
    """Add an upper bound on the JSON values in `frame` to `so_far`, and enforce the limit."""
    try:
        # An object counts twice, as it takes more memory than other values.
        return jsontext.limit_values(frame, also="{", so_far=so_far)
    except jsontext.TooManyValuesError:
        raise over_limit(f"limit of {limits.JSON_VALUES:,} JSON values") from None


def is_whole(frame: bytes) -> bool:
    """Return whether `frame` is a complete, readable message."""
    try:
        return bool(decode(frame))
    except MalformedError:
        return False


def split_banner(line: bytes) -> tuple[bytes, bytes]:
    """Separate a message from a start-up banner that was printed without a line end."""
    start = line.find(b'{"')
    glued = start > 0 and b'"jsonrpc"' in line and line[:start].strip(b"\xef\xbb\xbf[ \t\r")
    return (line[:start], line[start:]) if glued else (b"", line)


def encode(message: Json) -> bytes:
    """Return the message as one line. A lone surrogate, which UTF-8 lacks, stays an escape."""
    text = json.dumps(message, ensure_ascii=False, separators=(",", ":"))
    return text.encode(errors="backslashreplace") + b"\n"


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
