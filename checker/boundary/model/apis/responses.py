"""OpenAI Responses, with its stored history, namespaces and client-side tool search."""

import json
import re
from collections.abc import Iterator

from checker.boundary.logs.messages import Answer, Call, Request, ToolName
from checker.boundary.model.apis.base import MODEL, TOKENS, Api, UnknownReferenceError
from checker.boundary.model.apis.transcript import RequestBuilder, objects, string
from checker.core.jsonvalue import Json, JsonObject, value_at
from checker.protocol.loopback import HttpRequest, event

SEARCH_LIMIT = 1000
"""Hosts rank what they find by words, so ask for enough that the ranking leaves nothing out."""


class Responses(Api):
    name = "openai-responses"
    path = re.compile(r"/responses/?$")

    def __init__(self) -> None:
        self._histories: dict[str, list[JsonObject]] = {}
        """All items so far, by the id of a response or a conversation."""
        self._items: dict[str, JsonObject] = {}

    def read(self, body: JsonObject, path: str) -> Request:
        builder = RequestBuilder()
        builder.instruct(body.get("instructions"))
        offered = objects(body.get("tools"))
        for item in self._input(body):
            _read_item(builder, item)
            if item.get("type") in ("tool_search_output", "additional_tools"):
                offered += objects(item.get("tools"))
        _show(builder, offered)
        return builder.request(self.name, body.get("model"), body)

    def write(self, request: Request, answer: Answer, serial: int) -> JsonObject:
        output = [_call_item(call, f"fc_{serial}_{n}") for n, call in enumerate(answer.calls)]
        if answer.search:
            output.append(_search_item(answer.search, serial))
        if answer.text or not output:
            output.insert(0, _message_item(answer.text, serial))
        history = [*self._input(request.raw), *output]
        self._histories[f"resp_{serial}"] = history
        if conversation := _conversation(request.raw):
            self._histories[conversation] = history
        self._items.update((item["id"], item) for item in output)
        return {
            "id": f"resp_{serial}",
            "object": "response",
            "created_at": 1,
            "status": "completed",
            "error": None,
            "incomplete_details": None,
            "model": request.model or MODEL,
            "output": output,
            "parallel_tool_calls": True,
            "tool_choice": "auto",
            "tools": [],
            "usage": {
                "input_tokens": TOKENS,
                "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
                "output_tokens": TOKENS,
                "output_tokens_details": {"reasoning_tokens": 0},
                "total_tokens": 2 * TOKENS,
            },
        }

    def events(self, reply: JsonObject) -> Iterator[bytes]:
        unfinished: JsonObject = reply | {"status": "in_progress", "output": [], "usage": None}
        begun: JsonObject = {"response": unfinished}
        steps = [("created", begun), ("in_progress", begun)]
        for index, item in enumerate(reply["output"]):
            steps += [(kind, {"output_index": index, **data}) for kind, data in _item_steps(item)]
        steps.append(("completed", {"response": reply}))
        for number, (kind, data) in enumerate(steps):
            name = f"response.{kind}"
            yield event(json.dumps({"type": name, "sequence_number": number, **data}), name)

    def side_reply(self, http: HttpRequest) -> JsonObject | None:
        if http.method == "POST" and http.path.endswith("/responses/input_tokens"):
            return {"object": "response.input_tokens", "input_tokens": TOKENS}
        if http.method == "POST" and http.path.endswith("/conversations"):
            name = f"conv_{len(self._histories)}"
            self._histories[name] = []
            return {"id": name, "object": "conversation", "created_at": 1, "metadata": {}}
        return None

    def _input(self, body: JsonObject) -> list[JsonObject]:
        """The request's items, after those that it refers to."""
        previous = string(body.get("previous_response_id"))
        if previous and previous not in self._histories:
            raise UnknownReferenceError(f"no response has the id {previous[:80]!r}")
        given = body.get("input")
        items = [{"role": "user", "content": given}] if isinstance(given, str) else objects(given)
        earlier = self._histories.get(previous or _conversation(body), [])
        return [*earlier, *map(self._dereferenced, items)]

    def _dereferenced(self, item: JsonObject) -> JsonObject:
        if item.keys() <= {"id", "type"} and item.get("type") in (None, "item_reference"):
            return self._items.get(string(item.get("id")), item)
        return item


def _conversation(body: JsonObject) -> str:
    given = body.get("conversation")
    return string(given) or string(value_at(given, "id"))


def _read_item(builder: RequestBuilder, item: JsonObject) -> None:
    kind = item.get("type")
    if kind == "function_call":
        name = ToolName(string(item.get("name")), string(item.get("namespace")) or None)
        builder.call(item.get("call_id"), name, item.get("arguments"))
    elif kind == "function_call_output":
        builder.reply(item.get("call_id"), item.get("output"))
    elif kind == "tool_search_call":
        builder.searches += 1
    elif item.get("role") in ("system", "developer", "user"):
        builder.end_turn()
        builder.instruct(item.get("content"))


def _show(builder: RequestBuilder, offered: list[JsonObject]) -> None:
    """A tool that several searches loaded is shown once, as the last one gave it."""
    functions: dict[ToolName, JsonObject] = {}
    notes: dict[str, None] = {}
    for tool in offered:
        kind = tool.get("type")
        if kind == "function":
            functions[ToolName(string(tool.get("name")))] = tool
        elif kind == "namespace":
            notes[string(tool.get("description"))] = None
            namespace = string(tool.get("name")) or None
            for member in objects(tool.get("tools")):
                if member.get("type", "function") == "function":
                    functions[ToolName(string(member.get("name")), namespace)] = member
        elif kind == "tool_search" and tool.get("execution") == "client":
            notes[string(tool.get("description"))] = None
            builder.can_search = True
    for note in notes:
        builder.instruct(note)
    for name, tool in functions.items():
        builder.show(name, tool.get("description"), tool.get("parameters"), tool)


def _message_item(text: str, serial: int) -> JsonObject:
    return {
        "type": "message",
        "id": f"msg_{serial}",
        "status": "completed",
        "role": "assistant",
        "content": [{"type": "output_text", "text": text, "annotations": [], "logprobs": []}],
    }


def _call_item(call: Call, item_id: str) -> JsonObject:
    return {
        "type": "function_call",
        "id": item_id,
        "status": "completed",
        "call_id": call.id,
        "name": call.name.name,
        **({"namespace": call.name.namespace} if call.name.namespace else {}),
        "arguments": call.arguments_as_text,
    }


def _search_item(names: tuple[str, ...], serial: int) -> JsonObject:
    words = re.findall(r"[^\W_]+", " ".join(names))
    query = " ".join(dict.fromkeys([*names, *words]))
    return {
        "type": "tool_search_call",
        "id": f"tsc_{serial}",
        "status": "completed",
        "call_id": f"search_{serial}",
        "execution": "client",
        "arguments": {"query": query, "limit": max(SEARCH_LIMIT, 2 * len(names))},
    }


def _item_steps(item: JsonObject) -> Iterator[tuple[str, dict[str, Json]]]:
    begun = item | {"status": "in_progress"}
    within = {"item_id": item["id"]}
    if item["type"] == "message":
        (part,) = item["content"]
        within["content_index"] = 0
        yield "output_item.added", {"item": begun | {"content": []}}
        yield "content_part.added", within | {"part": part | {"text": ""}}
        yield "output_text.delta", within | {"delta": part["text"], "logprobs": []}
        yield "output_text.done", within | {"text": part["text"], "logprobs": []}
        yield "content_part.done", within | {"part": part}
    elif item["type"] == "function_call":
        done = {"name": item["name"], "arguments": item["arguments"]}
        yield "output_item.added", {"item": begun | {"arguments": ""}}
        yield "function_call_arguments.delta", within | {"delta": item["arguments"]}
        yield "function_call_arguments.done", within | done
    else:
        yield "output_item.added", {"item": begun}
    yield "output_item.done", {"item": item}
