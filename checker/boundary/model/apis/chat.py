"""OpenAI chat completions."""

import json
import re
from collections.abc import Iterator

from checker.boundary.loopback import HttpRequest, event
from checker.boundary.model.apis.base import MODEL, TOKENS, Api
from checker.boundary.model.apis.transcript import Transcript, mapping, objects, string
from checker.boundary.model.messages import Answer, Request, ShownTool, ToolName
from checker.core.jsonvalue import Json, JsonObject


class ChatCompletions(Api):
    name = "openai-chat"
    path = re.compile(r"/chat/completions/?$")

    def __init__(self) -> None:
        self._listed: Json = None
        self._shown: list[ShownTool] = []
        """Read from `_listed`, which is one object for as long as the host sends the same tools."""

    def read(self, body: JsonObject, path: str) -> Request:
        if (listed := body.get("tools")) is not self._listed:
            self._listed, self._shown = listed, _shown(listed)
        transcript = Transcript(self._shown)
        for message in objects(body.get("messages")):
            role = message.get("role")
            if role == "assistant":
                for call in objects(message.get("tool_calls")):
                    function = mapping(call.get("function"))
                    name = ToolName(string(function.get("name")))
                    transcript.call(call.get("id"), name, function.get("arguments"))
                transcript.end_turn()
            elif role == "tool":
                called = string(message.get("name"))
                transcript.reply(message.get("tool_call_id"), message.get("content"), called)
            else:
                transcript.instruct(message.get("content"))
        return transcript.request(self.name, body.get("model"), body)

    def write(self, request: Request, answer: Answer, serial: int) -> JsonObject:
        message: JsonObject = {"role": "assistant", "content": answer.text}
        if answer.calls:
            message["content"] = answer.text or None
            message["tool_calls"] = [
                {
                    "id": call.id,
                    "type": "function",
                    "function": {"name": call.name.name, "arguments": json.dumps(call.arguments)},
                }
                for call in answer.calls
            ]
        finish = "tool_calls" if answer.calls else "stop"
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
        found = re.search(r"/models(?:/(.*))?$", http.path)
        if http.method != "GET" or not found:
            return None
        model = {"id": found[1] or MODEL, "object": "model", "created": 1, "owned_by": "checker"}
        return model if found[1] else {"object": "list", "data": [model]}


def _shown(listed: Json) -> list[ShownTool]:
    transcript = Transcript()
    for tool in objects(listed):
        function = mapping(tool.get("function"))
        name = ToolName(string(function.get("name")))
        transcript.show(name, function.get("description"), function.get("parameters"), tool)
    return transcript.tools
