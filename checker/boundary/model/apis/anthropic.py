"""Anthropic Messages, with Claude Code's tool search."""

import json
import re
from collections.abc import Iterator

from checker.boundary.logs.messages import Answer, Call, Request, ToolName
from checker.boundary.model.apis import tool_search
from checker.boundary.model.apis.base import MODEL, TOKENS, Api, model_asked_for
from checker.boundary.model.apis.transcript import RequestBuilder, objects, string
from checker.core.jsonvalue import Json, JsonObject
from checker.protocol.loopback import HttpRequest, event

SEARCH_TOOL = "ToolSearch"


class AnthropicMessages(Api):
    name = "anthropic-messages"
    path = re.compile(r"/messages/?$")

    def read(self, body: JsonObject, path: str) -> Request:
        builder = RequestBuilder()
        builder.instruct(body.get("system"))
        for tool in objects(body.get("tools")):
            if _is_search(tool):
                builder.can_search = True
            elif tool.get("type") in (None, "custom"):
                name = ToolName(string(tool.get("name")))
                builder.show(name, tool.get("description"), tool.get("input_schema"), tool)
        for message in objects(body.get("messages")):
            if message.get("role") == "assistant":
                _read_calls(builder, message.get("content"))
                continue
            builder.end_turn()
            builder.instruct(message.get("content"))
            for block in objects(message.get("content")):
                if block.get("type") == "tool_result":
                    builder.reply(block.get("tool_use_id"), block.get("content"))
        return builder.request(self.name, body.get("model"), body)

    def write(self, request: Request, answer: Answer, serial: int) -> JsonObject:
        calls = list(answer.calls)
        if answer.search:
            selected = tool_search.deferred_names(answer.search, request.instructions)
            most = max(len(selected), len(answer.search), 5)
            query = tool_search.query(selected, answer.search, most)
            calls.append(Call(f"toolu_search_{serial}", ToolName(SEARCH_TOOL), query))
        uses = [_use(call, is_streamed=request.raw.get("stream") is True) for call in calls]
        text = [{"type": "text", "text": answer.text}] if answer.text or not uses else []
        return {
            "id": f"msg_{serial}",
            "type": "message",
            "role": "assistant",
            "model": request.model or MODEL,
            "content": [*text, *uses],
            "stop_reason": "tool_use" if uses else "end_turn",
            "stop_sequence": None,
            "usage": {"input_tokens": TOKENS, "output_tokens": TOKENS},
        }

    def events(self, reply: JsonObject) -> Iterator[bytes]:
        yield _event("message_start", message=reply | {"content": [], "stop_reason": None})
        for index, block in enumerate(reply["content"]):
            if block["type"] == "text":
                begun = block | {"text": ""}
                delta = {"type": "text_delta", "text": block["text"]}
            else:
                begun = block | {"input": {}}
                delta = {"type": "input_json_delta", "partial_json": block["input"]}
            yield _event("content_block_start", index=index, content_block=begun)
            yield _event("content_block_delta", index=index, delta=delta)
            yield _event("content_block_stop", index=index)
        stop = {"stop_reason": reply["stop_reason"], "stop_sequence": None}
        yield _event("message_delta", delta=stop, usage=reply["usage"])
        yield _event("message_stop")

    def side_reply(self, http: HttpRequest) -> JsonObject | None:
        if http.method == "POST" and http.path.endswith("/messages/count_tokens"):
            return {"input_tokens": TOKENS}
        asked = model_asked_for(http)
        if asked is None or "anthropic-version" not in http.headers:
            return None
        model = {
            "type": "model",
            "id": asked or MODEL,
            "display_name": "Scripted model",
            "lifecycle": "active",
            "created_at": "2025-01-01T00:00:00Z",
        }
        listed = {"data": [model], "has_more": False, "first_id": MODEL, "last_id": MODEL}
        return model if asked else listed


def _is_search(tool: JsonObject) -> bool:
    return tool.get("name") == SEARCH_TOOL and tool_search.takes_a_query(tool.get("input_schema"))


def _read_calls(builder: RequestBuilder, content: Json) -> None:
    for block in objects(content):
        if block.get("type") != "tool_use":
            continue
        name = string(block.get("name"))
        if name == SEARCH_TOOL and string(block.get("id")).startswith("toolu_search_"):
            builder.searches += 1
        else:
            builder.call(block.get("id"), ToolName(name), block.get("input"))


def _use(call: Call, is_streamed: bool) -> JsonObject:
    """A stream carries the arguments as text, so only there can they be cut short."""
    arguments = call.arguments_as_text if is_streamed else call.arguments_as_value
    return {"type": "tool_use", "id": call.id, "name": call.name.name, "input": arguments}


def _event(kind: str, **fields: Json) -> bytes:
    return event(json.dumps({"type": kind, **fields}), kind)
