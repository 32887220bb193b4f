"""OpenAI chat completions, with Qwen Code's tool search."""

import json
import re
from collections.abc import Iterator

from checker.boundary.logs.messages import Answer, Call, Request, ToolName
from checker.boundary.model.apis import tool_search
from checker.boundary.model.apis.base import MODEL, TOKENS, Api, model_asked_for
from checker.boundary.model.apis.transcript import (
    RequestBuilder,
    arguments_of,
    objects,
    prose,
    string,
)
from checker.core.jsonvalue import Json, JsonObject, mapping_or_empty
from checker.protocol.loopback import HttpRequest, event

SEARCH_TOOL = "tool_search"
SEARCH_LIMIT = 20
"""The most definitions that Qwen Code gives for one call."""
_SEARCH_ID = "call_search_"


class ChatCompletions(Api):
    name = "openai-chat"
    path = re.compile(r"/chat/completions/?$")

    def read(self, body: JsonObject, path: str) -> Request:
        builder = RequestBuilder()
        found: dict[str, JsonObject] = {}
        for message in objects(body.get("messages")):
            role = message.get("role")
            if role == "assistant":
                for call in objects(message.get("tool_calls")):
                    function = mapping_or_empty(call.get("function"))
                    name = ToolName(string(function.get("name")))
                    if _is_search_id(call.get("id")):
                        builder.searches += 1
                    else:
                        builder.call(call.get("id"), name, function.get("arguments"))
                builder.end_turn()
            elif role == "tool" and _is_search_id(message.get("tool_call_id")):
                found |= _definitions_in(prose(message.get("content")))
            elif role == "tool":
                called = string(message.get("name"))
                builder.reply(message.get("tool_call_id"), message.get("content"), called)
            else:
                builder.instruct(message.get("content"))
        _show(builder, objects(body.get("tools")), found)
        return builder.request(self.name, body.get("model"), body)

    def write(self, request: Request, answer: Answer, serial: int) -> JsonObject:
        message: JsonObject = {"role": "assistant", "content": answer.text}
        if calls := (*answer.calls, *_searches(answer.search, request.instructions, serial)):
            message["content"] = answer.text or None
            message["tool_calls"] = [
                {
                    "id": call.id,
                    "type": "function",
                    "function": {"name": call.name.name, "arguments": call.arguments_as_text},
                }
                for call in calls
            ]
        finish = "tool_calls" if calls else "stop"
        return {
            "id": f"chatcmpl-{serial}",
            "object": "chat.completion",
            "created": 1,
            "model": request.model or MODEL,
            "choices": [{"index": 0, "message": message, "finish_reason": finish}],
            "usage": {
                "prompt_tokens": TOKENS,
                "completion_tokens": TOKENS,
                "total_tokens": 2 * TOKENS,
            },
        }

    def events(self, reply: JsonObject) -> Iterator[bytes]:
        def chunk(delta: JsonObject, finish: str | None = None) -> bytes:
            fields = {
                "object": "chat.completion.chunk",
                "choices": [{"index": 0, "delta": delta, "finish_reason": finish}],
                "usage": reply["usage"] if finish else None,
            }
            return event(json.dumps(reply | fields))

        (choice,) = reply["choices"]
        yield chunk({"role": "assistant", "content": choice["message"]["content"]})
        for index, call in enumerate(choice["message"].get("tool_calls", ())):
            yield chunk({"tool_calls": [{"index": index, **call}]})
        yield chunk({}, choice["finish_reason"])
        yield event("[DONE]")

    def side_reply(self, http: HttpRequest) -> JsonObject | None:
        asked = model_asked_for(http)
        if asked is None:
            return None
        model = {"id": asked or MODEL, "object": "model", "created": 1, "owned_by": "checker"}
        return model if asked else {"object": "list", "data": [model]}


def _show(
    builder: RequestBuilder, declared: list[JsonObject], found: dict[str, JsonObject]
) -> None:
    """A tool that a search has found is never declared, but it can be called all the same."""
    for tool in declared:
        function = mapping_or_empty(tool.get("function"))
        name, schema = string(function.get("name")), function.get("parameters")
        if name == SEARCH_TOOL and tool_search.takes_a_query(schema) and _selects(function):
            builder.can_search = True
        else:
            builder.show(ToolName(name), function.get("description"), schema, tool)
    taken = {tool.name.name for tool in builder.tools}
    for name, one in found.items():
        if name not in taken:
            schema = one.get("parametersJsonSchema") or one.get("parameters")
            builder.show(ToolName(name), one.get("description"), schema, one)


def _selects(function: JsonObject) -> bool:
    """A server may have a `tool_search` too, which hosts that keep bare names would show."""
    return "select:" in string(function.get("description"))


def _is_search_id(call_id: Json) -> bool:
    return string(call_id).startswith(_SEARCH_ID)


def _definitions_in(reply: str) -> dict[str, JsonObject]:
    blocks = map(arguments_of, re.findall(r"(?m)^<function>(.*)</function>$", reply))
    return {string(block.get("name")): block for block in blocks}


def _searches(wanted: tuple[str, ...], instructions: str, serial: int) -> Iterator[Call]:
    if not wanted:
        return
    selected = tool_search.deferred_names(wanted, instructions)
    for at in range(0, len(selected) or 1, SEARCH_LIMIT):
        query = tool_search.query(selected[at : at + SEARCH_LIMIT], wanted, SEARCH_LIMIT)
        yield Call(f"{_SEARCH_ID}{serial}_{at}", ToolName(SEARCH_TOOL), query)
