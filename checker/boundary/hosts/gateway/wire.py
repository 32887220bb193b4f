"""Writes a wrapped call to a gateway byte for byte, where an MCP client would tidy it up."""

import contextlib
import gzip
import json
from collections.abc import Mapping
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from string import Template
from typing import NamedTuple
from urllib.parse import urlsplit

from checker.boundary.cases.wrappings import PLAIN, WRAPPINGS
from checker.boundary.logs.messages import Call
from checker.core.jsonvalue import JsonObject

FIRST_ID = 1_000_000
"""Wrapped calls have ids from here on, so that a late reply to one is not taken for another's."""
NO_ANSWER = "The gateway did not answer."


class WrappedCall(NamedTuple):
    body: bytes
    headers: dict[str, str | None]
    """What to change in the usual headers. The names are in lower case."""


def wrap(call: Call, common: JsonObject, number: int) -> WrappedCall:
    """`common` holds the parameters that every request of the session carries."""
    wrapping, decoy, own_id = (
        WRAPPINGS.get(call.wrapping, PLAIN),
        call.decoy or call,
        FIRST_ID + 3 * number,
    )
    call = call._replace(name=call.name._replace(name=wrapping.respell(call.name.name)))

    fields = {**common, **(wrapping.fields or {})}
    if "_meta" in common:
        fields["_meta"] = common["_meta"] | fields["_meta"]

    def rest(of: Call) -> JsonObject:
        return {"arguments": of.arguments_as_value, **(fields if of is call else common)}

    def params(of: Call) -> JsonObject:
        return {"name": of.name.name, **rest(of)}

    def whole(of: Call, request: int) -> JsonObject:
        return {"jsonrpc": "2.0", "id": request, "method": "tools/call", "params": params(of)}

    names = {"name": call.name.name, "decoy": decoy.name.name}
    values = {
        **names,
        "id": own_id,
        "call": whole(call, own_id),
        "own_params": params(call),
        "decoy_params": params(decoy),
        "decoy_call": whole(decoy, own_id + 1),
        "last_decoy_call": whole(decoy, own_id + 2),
    }
    members = {
        "start": {"jsonrpc": "2.0", "id": own_id},
        "method": {"method": "tools/call"},
        "params": {"params": params(call)},
        "rest": rest(call),
    }
    body = Template(wrapping.body).substitute(
        {key: json.dumps(value) for key, value in values.items()},
        **{key: json.dumps(value)[1:-1] for key, value in members.items()},
        padding=" " * wrapping.padding,
    )
    # A modern session, which has common parameters, names the tool in a header too.
    changes = [("mcp-name", "$name"), *wrapping.headers] if common else wrapping.headers
    headers = {key.lower(): text and Template(text).substitute(names) for key, text in changes}
    return WrappedCall(body.encode(), headers)


class RawPosts:
    """Posts wrapped calls. An unanswered one is kept open, since closing it might cancel it."""

    def __init__(self) -> None:
        self._unanswered: list[HTTPConnection] = []

    def post(
        self, url: str, usual: Mapping[str, str], call: WrappedCall, sending: float, waiting: float
    ) -> str:
        """Allow `sending` seconds to send it and `waiting` for an answer. Say what came of it."""
        given = {**usual, "content-length": None, **call.headers}
        headers = {name: value.encode() for name, value in given.items() if value is not None}
        body = gzip.compress(call.body) if "content-encoding" in headers else call.body
        is_chunked = "transfer-encoding" in headers
        parts = urlsplit(url)
        kind = HTTPSConnection if parts.scheme == "https" else HTTPConnection
        connection = kind(parts.hostname or "", parts.port, timeout=sending)
        target = parts._replace(scheme="", netloc="").geturl()
        try:
            pieces = [body[:20], body[20:]] if is_chunked else body
            connection.request("POST", target, pieces, headers, encode_chunked=is_chunked)
            connection.sock.settimeout(waiting)
            with connection.getresponse() as response:
                with contextlib.suppress(TimeoutError):
                    response.read(2**16)  # An event stream ends once the call has been handled.
                answer = f"The gateway answered with HTTP {response.status}."
        except TimeoutError:
            self._unanswered.append(connection)
            return NO_ANSWER
        except (OSError, HTTPException):
            answer = "The gateway closed the connection."
        connection.close()
        return answer

    def close(self) -> None:
        for connection in self._unanswered:
            connection.close()
