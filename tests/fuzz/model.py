"""Coverage-guided fuzzing of the model's request parsers: `make fuzz-model`."""

import contextlib
import json
import socket
import sys

import atheris

with atheris.instrument_imports(include=["checker"]):
    from checker.boundary.logs.messages import Answer, Call, ToolName
    from checker.boundary.model.apis import APIS
    from checker.boundary.model.apis.base import UnknownReferenceError
    from checker.protocol.loopback.messages import HttpPeer, UnreadableRequestError

FUNCTION = {"name": "a", "description": "d", "parameters": {"type": "object"}}
BODIES = [
    {
        "messages": [
            {"role": "system", "content": [{"type": "text", "text": "s"}]},
            {"role": "assistant", "tool_calls": [{"id": "1", "function": {"arguments": "{}"}}]},
            {"role": "tool", "tool_call_id": "1", "content": "r"},
        ],
        "tools": [{"type": "function", "function": FUNCTION}],
    },
    {
        "system": "s",
        "messages": [
            {"role": "assistant", "content": [{"type": "tool_use", "id": "1", "name": "a"}]},
            {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "1"}]},
        ],
        "tools": [{"name": "ToolSearch", "input_schema": {"properties": {"query": {}}}}],
    },
    {
        "instructions": "s",
        "previous_response_id": None,
        "input": [
            {"type": "function_call", "call_id": "1", "name": "a", "namespace": "n"},
            {"type": "function_call_output", "call_id": "1", "output": "r"},
            {"type": "tool_search_output", "tools": [{"type": "function", **FUNCTION}]},
        ],
        "tools": [{"type": "namespace", "name": "n", "tools": [FUNCTION]}, {"type": "tool_search"}],
    },
    {
        "systemInstruction": {"parts": [{"text": "s"}]},
        "contents": [
            {"role": "model", "parts": [{"functionCall": {"name": "a", "args": {}}}]},
            {"role": "user", "parts": [{"functionResponse": {"name": "a", "response": {}}}]},
        ],
        "tools": [{"functionDeclarations": [FUNCTION]}],
    },
]
SEEDS = [
    b"POST /v1/models?a=b HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n"
    b"2\r\n{}\r\n0\r\n\r\n",
    b"GET /v1/models HTTP/1.0\r\nContent-Length: 2\r\nContent-Encoding: gzip\r\n\r\n{}",
    *(bytes([number, 3, 7]) for number in range(len(BODIES))),
]


def nodes(value):
    """Every place in a JSON value, as its parent and its key there."""
    for key in list(value if isinstance(value, dict) else range(len(value))):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from nodes(value[key])


SCRAPS = [
    *(None, True, 0, -1.5, "", "{", "[]", "\ud800", [], {}, [[]], [None], {"type": []}),
    *(parent[key] for body in BODIES for parent, key in nodes(body)),
]
KEYS = sorted({key for body in BODIES for _, key in nodes(body) if isinstance(key, str)})


def grafted(data):
    """A real request with parts replaced: random bytes alone would rarely be JSON."""
    body = json.loads(json.dumps(BODIES[data[0] % len(BODIES)]))
    for where, what, key in zip(data[1:60:3], data[2:60:3], data[3:60:3], strict=False):
        places = list(nodes(body))
        parent, place = places[where % len(places)]
        if isinstance(parent, dict) and key < len(KEYS):
            place = KEYS[key]
        parent[place] = json.loads(json.dumps(SCRAPS[what % len(SCRAPS)]))
    return body


def try_one(data):
    client, server = socket.socketpair()
    with client, server, contextlib.suppress(UnreadableRequestError, EOFError):
        client.sendall(data[:65_536])
        client.shutdown(socket.SHUT_WR)
        http = HttpPeer(server, 4096).read_request()
        for api in APIS:
            api().side_reply(http)
    body = grafted(data or b"\0")
    for api in (one() for one in APIS):
        with contextlib.suppress(UnknownReferenceError):
            request = api.read(body, "/v1beta/models/m:generateContent")
            search = [Answer(search=("a",))] if request.can_search else []
            for answer in (Answer("Done."), Answer(calls=(Call("1", ToolName("a"), {}),)), *search):
                assert b"".join(api.events(api.write(request, answer, 1)))


if __name__ == "__main__":
    from tests.fuzz.start import fuzz

    fuzz(try_one, SEEDS, sys.argv)
