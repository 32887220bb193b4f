"""A message on its way to a server, and the headers that repeat parts of it from 2026-07-28 on."""

import base64
import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from checker.core.jsonvalue import Json, JsonObject, mapping_or_empty, value_at
from checker.protocol import framing
from checker.protocol.envelope import RequestId
from checker.protocol.opening import META

VERSION_HEADER = "mcp-protocol-version"
HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)

_NAMED_BY = {"tools/call": "name", "prompts/get": "name", "resources/read": "uri"}
_PLAIN = re.compile(r"(?!=\?base64\?.*\?=\Z)(?! )[ -~]*(?<! )")


class Outgoing(NamedTuple):
    body: bytes
    method: str | None
    """None for a reply."""
    id: RequestId | None
    """Set if a reply is due."""
    headers: dict[str, str]
    """Empty before 2026-07-28."""


def outgoing(
    message: JsonObject, body: bytes | None = None, schema: Json = None, revision: Json = None
) -> Outgoing:
    """`body` is the message as it was written. `schema` is that of the tool which it calls.

    `revision` applies if the message names none, as a notification need not.
    """
    method, params = message.get("method"), mapping_or_empty(message.get("params"))
    repeated = {}
    if method and (revision := value_at(params, "_meta", f"{META}protocolVersion") or revision):
        repeated = {
            VERSION_HEADER: revision,
            "mcp-method": method,
            "mcp-name": _name_in(method, params),
            **dict(_marked_arguments(schema, params.get("arguments"))),
        }
    headers = {
        name: _header_value(value)
        for name, value in repeated.items()
        if isinstance(value, str | int | float)
    }
    request = message.get("id") if method else None
    return Outgoing(body or framing.encode(message), method, request, headers)


def _name_in(method: str, params: JsonObject) -> Json:
    """The tasks extension puts a task's id here, so that a balancer can route by it."""
    return params.get(_NAMED_BY.get(method, "taskId"))


def _marked_arguments(schema: Json, arguments: Json) -> Iterator[tuple[str, Json]]:
    for key, value in mapping_or_empty(arguments).items():
        if own := value_at(schema, "properties", key):
            name = value_at(own, "x-mcp-header")
            if isinstance(name, str) and HEADER_NAME.fullmatch(name):
                yield f"mcp-param-{name}", value
            yield from _marked_arguments(own, value)


def _header_value(value: str | float) -> str:
    text = value if isinstance(value, str) else json.dumps(value).removesuffix(".0")
    if _PLAIN.fullmatch(text):
        return text
    return f"=?base64?{base64.b64encode(text.encode(errors='replace')).decode()}?="
