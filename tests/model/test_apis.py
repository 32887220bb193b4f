"""Wire forms that the vendors' clients do not produce on their own, and bad requests."""

import contextlib
import http.client
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from checker.boundary.logs.messages import Answer, Call, ToolName
from checker.boundary.model.apis import APIS
from checker.boundary.model.apis.anthropic import AnthropicMessages
from checker.boundary.model.apis.chat import ChatCompletions
from checker.boundary.model.apis.gemini import GeminiApi
from checker.boundary.model.apis.responses import Responses
from checker.boundary.model.server import ModelServer

PATHS = {
    "/v1/chat/completions": "openai-chat",
    "/chat/completions": "openai-chat",
    "/openai/deployments/any/chat/completions?api-version=1": "openai-chat",
    "/v1/responses": "openai-responses",
    "/v1/messages?beta=true": "anthropic-messages",
    "/v1beta/models/any:generateContent": "gemini",
    "/v1/projects/p/locations/l/publishers/google/models/any:generateContent": "gemini",
}


def send(server, path, body=b"{}", method="POST", **headers):
    with contextlib.closing(http.client.HTTPConnection(server.url[7:])) as client:
        client.request(method, path, body, headers)
        reply = client.getresponse()
        return reply.status, reply.read().decode()


def replies(request):
    return [[exchange.reply for exchange in turn] for turn in request.turns]


def test_each_path_reaches_its_api_until_the_limit():
    with ModelServer(lambda request: Answer(f"<{request.api}>"), len(PATHS)) as server:
        for path, api in PATHS.items():
            status, text = send(server, path)
            assert (status, f"<{api}>" in text) == (200, True)
        assert send(server, "/v1/messages/count_tokens")[0] == 200
        assert server.faults == []
        assert [send(server, path)[0] for path in PATHS] == [400] * len(PATHS)
    assert server.faults == ["over the limit of 7 model requests"]
    assert server.requests == 14


@pytest.mark.parametrize(
    "body",
    [b"", b"[]", b"\xff", b'{"a": NaN}', b'{"a": 1, "a": 2}', b"[" * 9999],
    ids=lambda body: repr(body[:9]),
)
def test_an_unreadable_request_is_a_fault_and_reaches_no_script(body):
    seen = []
    with ModelServer(seen.append) as server:
        assert [send(server, path, body)[0] for path in PATHS] == [400] * len(PATHS)
    assert seen == []
    assert ["could not be read" in fault for fault in server.faults] == [True] * len(APIS)


def test_an_unknown_previous_response_is_no_fresh_start():
    with ModelServer(lambda _: Answer()) as server:
        assert send(server, "/v1/responses", b'{"previous_response_id": "resp_9"}')[0] == 400
    assert "no response has the id 'resp_9'" in server.faults[0]


def test_a_probe_is_listed_and_is_no_fault():
    with ModelServer(lambda _: Answer()) as server:
        assert send(server, "/v1/embeddings")[0] == 404
        assert send(server, "/v1/responses", None, "GET", Upgrade="websocket")[0] == 426
    assert server.unserved == ["POST /v1/embeddings", "GET /v1/responses"]
    assert (server.faults, server.requests) == ([], 0)


def test_claude_code_search_selects_only_the_named_deferred_tools():
    search = {
        "name": "ToolSearch",
        "input_schema": {"properties": {"query": {}, "max_results": {}}},
    }
    listed = "Deferred:\nAgent\nWebFetch\nmcp__fx__dot_name\nmcp__fx__relabel\nmcp__a__b__label\n"
    body = {"tools": [search], "messages": [{"role": "user", "content": listed}]}
    api = AnthropicMessages()
    request = api.read(body, "")
    assert (request.can_search, request.searches, request.tools) == (True, 0, ())

    (use,) = api.write(request, Answer(search=("dot.name", "label", "Agent")), 1)["content"]
    assert use["input"]["query"] == "select:mcp__fx__dot_name,mcp__a__b__label,Agent"

    body["tools"].append({"name": "mcp__fx__dot_name", "defer_loading": True})
    result = {"type": "tool_result", "tool_use_id": use["id"], "content": []}
    body["messages"] += [{"role": "assistant", "content": [use]}, {"content": [result]}]
    request = api.read(body, "")
    assert (request.searches, request.turns) == (1, ())
    assert [tool.name for tool in request.tools] == [ToolName("mcp__fx__dot_name")]


def test_a_servers_tool_named_like_the_search_is_an_ordinary_tool():
    request = AnthropicMessages().read({"tools": [{"name": "ToolSearch"}]}, "")
    assert (request.can_search, len(request.tools)) == (False, 1)


def test_codex_search_loads_a_namespace_whose_tools_are_called_within_it():
    api = Responses()
    body = {"tools": [{"type": "tool_search", "execution": "client"}], "input": []}
    request = api.read(body, "")
    assert request.can_search
    (search,) = api.write(request, Answer(search=("label_record",)), 1)["output"]
    assert search["arguments"]["query"] == "label_record label record"

    label = {"type": "function", "name": "label_record", "description": "Set a label."}
    namespace = {"type": "namespace", "name": "mcp__fx", "description": "Hello", "tools": [label]}
    body["input"] += [search, {"type": "tool_search_output", "tools": [namespace]}] * 2
    request = api.read(body, "")
    (shown,) = request.tools
    assert (shown.name, shown.raw) == (ToolName("label_record", "mcp__fx"), label)
    assert (request.searches, request.turns, request.instructions) == (2, (), "Hello")

    call = Call("call_1", shown.name, {"id": "R-1"})
    body["input"] += api.write(request, Answer(calls=(call,)), 2)["output"]
    assert api.read(body, "").turns == (((call, None),),)


def test_a_reply_goes_to_its_own_call_whatever_the_order():
    def calls(*ids):
        made = [{"id": one, "function": {"name": "t", "arguments": "{"}} for one in ids]
        return {"role": "assistant", "tool_calls": made}

    def reply(call_id, content):
        return {"role": "tool", "tool_call_id": call_id, "content": content}

    messages = [calls("a", "b", "c"), reply("c", ""), reply("stray", "x"), reply("b", {"n": 1})]
    messages += [calls("a"), reply("a", [{"type": "text", "text": "one"}, "two"])]
    request = ChatCompletions().read({"messages": messages}, "")
    assert replies(request) == [[None, '{"n": 1}', ""], ["one\ntwo"]]


def test_gemini_replies_without_our_ids_go_by_name_and_order():
    def turn(role, key, *parts):
        return {"role": role, "parts": [{key: part} for part in parts]}

    a, b = {"name": "a"}, {"name": "b"}
    contents = [
        turn("model", "functionCall", a),
        turn("user", "text", "No reply came."),
        turn("model", "function_call", a, b, a),
        turn("user", "function_response", b | {"id": "own", "response": {"error": "no"}}),
        turn("user", "functionResponse", *(a | {"response": {"output": n}} for n in "12")),
    ]
    assert replies(GeminiApi().read({"contents": contents}, "")) == [[None], ["1", "no", "2"]]


FULL = {
    "model": "m",
    "instructions": "i",
    "conversation": {"id": "c"},
    "system": [{"type": "text", "text": "s"}],
    "systemInstruction": {"parts": [{"text": "s"}]},
    "tools": [
        {"type": "function", "name": "t", "function": {"name": "t"}},
        {"type": "namespace", "name": "n", "tools": [{"name": "t", "description": "d"}]},
        {"name": "ToolSearch", "input_schema": {"properties": {"query": {}}}},
        {"functionDeclarations": [{"name": "t"}]},
    ],
    "messages": [
        {"role": "assistant", "tool_calls": [{"id": "a", "function": {"arguments": "{}"}}]},
        {"role": "tool", "tool_call_id": "a", "content": [{"type": "text", "text": "r"}]},
        {"role": "assistant", "content": [{"type": "tool_use", "id": "a", "name": "t"}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a"}]},
    ],
    "input": [
        {"type": "item_reference", "id": "a"},
        {"type": "function_call", "call_id": "a", "namespace": "n", "arguments": "{}"},
        {"type": "function_call_output", "call_id": "a", "output": "r"},
        {"type": "tool_search_output", "tools": []},
    ],
    "contents": [
        {"role": "model", "parts": [{"functionCall": {"id": "a", "name": "t", "args": {}}}]},
        {"parts": [{"functionResponse": {"id": "a", "name": "t", "response": {"output": "r"}}}]},
    ],
}
ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(["", "a", "[", "\ud800", 0.5]),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["type", "text", "id"]), inner),
    max_leaves=5,
)


def with_each_part_replaced(value, other):
    yield other
    if isinstance(value, dict):
        for key, child in value.items():
            yield from (value | {key: new} for new in with_each_part_replaced(child, other))
    elif isinstance(value, list):
        for n, child in enumerate(value):
            for new in with_each_part_replaced(child, other):
                yield [*value[:n], new, *value[n + 1 :]]


@settings(derandomize=True, max_examples=25, deadline=None, database=None)
@given(ANY_JSON)
def test_any_json_in_any_place_is_read_and_answered(other):
    answer = Answer("text", (Call("a", ToolName("t"), {}),), ("t",))
    for body in list(with_each_part_replaced(FULL, other))[1:]:
        for api in (make() for make in APIS):
            request = api.read(body, "")
            texts = [request.model, request.instructions, *(t.name.name for t in request.tools)]
            assert all(type(text) is str for text in texts)
            assert json.dumps(api.write(request, answer, 1))


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize("stream", [False, True])
def test_arguments_that_are_cut_short_reach_the_host_so(api, stream):
    call = Call("call_1", ToolName("label"), {"id": "R-1"}, text='{"id": "R-1"')
    wire = api()
    reply = wire.write(wire.read({"stream": stream}, ""), Answer(calls=(call,)), 1)
    sent = b"".join(wire.events(reply)).decode() if stream else json.dumps(reply)
    assert json.dumps(call.text) in sent
