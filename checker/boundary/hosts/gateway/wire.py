"""Writes a wrapped call to a gateway byte for byte, where an MCP client would tidy it up."""

import gzip
import json
import threading
from collections.abc import AsyncIterator, Mapping
from string import Template
from typing import TYPE_CHECKING, NamedTuple

from checker.boundary.cases.wrappings import PLAIN, WRAPPINGS
from checker.boundary.logs.messages import Call
from checker.core.errors import UnavailableError
from checker.core.jsonvalue import JsonObject

if TYPE_CHECKING:
    from checker.protocol.http.channel import HttpChannel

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


def post(
    channel: "HttpChannel",
    usual: Mapping[str, str],
    call: WrappedCall,
    sending: float,
    waiting: float,
) -> str:
    """Allow `sending` seconds to post the call and `waiting` for an answer. Say what came of it.

    An unanswered request stays open as long as the channel, since closing it might cancel it.
    """
    # An odd request may spoil its connection for the next.
    given = {**usual, "connection": "close", **call.headers}
    headers = {name: value.strip() for name, value in given.items() if value is not None}
    body = gzip.compress(call.body) if "content-encoding" in headers else call.body
    if "transfer-encoding" not in headers:
        headers["content-length"] = str(len(body))
    is_sent = threading.Event()

    async def pieces() -> AsyncIterator[bytes]:
        yield body[:20]
        yield body[20:]
        is_sent.set()

    answer = channel.post_as_is(headers, pieces())
    answer.add_done_callback(lambda _: is_sent.set())
    is_sent.wait(sending)
    try:
        answer.result(waiting)
    except TimeoutError:
        return NO_ANSWER
    except UnavailableError as error:
        return f"The gateway {error.message}."
    return "The gateway accepted the request."
