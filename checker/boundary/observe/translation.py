"""Translate a host's request from any API into a chat completion request, and read the reply."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import count

from checker.boundary.logs.messages import Request, ShownTool
from checker.boundary.model.apis.transcript import objects, prose, string
from checker.core.jsonvalue import Json, JsonObject, mapping_or_empty, value_at
from checker.formats import jsontext

_LONGEST_NAME = 64
_TYPES = ("OBJECT", "ARRAY", "STRING", "NUMBER", "INTEGER", "BOOLEAN", "NULL")
_THOUGHT = re.compile(r"<think>(.*?)(?:</think>|\Z)", re.DOTALL)


def user_texts(request: Request) -> Iterator[str]:
    """Those parts of `request.instructions` that the host sent as the user's."""
    raw = request.raw
    if text := string(raw.get("input")):
        yield text
    for message in objects(raw.get("messages") or raw.get("input") or raw.get("contents")):
        text = prose(message.get("content") or message.get("parts"))
        if text and message.get("role", "user") == "user":
            yield text


def opening(instructions: str, from_user: Iterable[str]) -> list[JsonObject]:
    """At most one system message and one of the user's, which every chat template takes."""
    asked = []
    for text in from_user:
        before, found, after = instructions.rpartition(text)
        instructions = before + after
        asked.append(found)
    system, user = instructions.strip(), "\n\n".join(filter(None, asked))
    texts = {"system": system, "user": user} if user else {"user": system}
    return [{"role": role, "content": text} for role, text in texts.items() if text]


def by_function_name(tools: Sequence[ShownTool]) -> dict[str, ShownTool]:
    """Give each tool a distinct name that the API accepts, keeping its own where possible."""
    spelt = [("__".join(filter(None, tool.name[::-1])), tool) for tool in tools]
    taken = {name for name, _ in spelt}
    named: dict[str, ShownTool] = {}
    for own, tool in spelt:
        name = fitting = re.sub(r"[^A-Za-z0-9_-]", "_", own)[-_LONGEST_NAME:]
        numbers = count(2)
        while name in named or (name != own and name in taken):
            name = f"{fitting}_{next(numbers)}"[-_LONGEST_NAME:]
        named[name] = tool
    return named


def function(name: str, tool: ShownTool, api: str) -> JsonObject:
    schema = mapping_or_empty(tool.schema) or {"type": "object", "properties": {}}
    parameters = _json_schema(schema) if api == "gemini" else schema
    definition = {"name": name, "description": tool.description, "parameters": parameters}
    return {"type": "function", "function": definition}


def words_of(message: JsonObject) -> tuple[str, str]:
    """The model's text, and the reasoning that the endpoint gave with it."""
    content = prose(message.get("content")) or string(message.get("refusal"))
    apart = string(message.get("reasoning_content")) or string(message.get("reasoning"))
    reasoning = "\n".join([apart, *_THOUGHT.findall(content)])
    return _THOUGHT.sub("", content).strip(), reasoning.strip()


def arguments_in(call: JsonObject) -> JsonObject | None:
    """The call's arguments, or None if they are not a JSON object."""
    given = value_at(call, "function", "arguments") or {}
    try:
        arguments = jsontext.parse(given) if isinstance(given, str) else given
    except ValueError:
        return None
    return arguments if isinstance(arguments, dict) else None


def to_send_back(message: JsonObject, calls: Sequence[JsonObject]) -> JsonObject:
    """The model's message, for the history. Some models need their own reasoning back whole.

    Only broken arguments are replaced, because servers reject a history that holds them.
    """

    def repaired(call: JsonObject) -> JsonObject:
        arguments = json.dumps(arguments_in(call) or {}, ensure_ascii=False)
        return {
            **call,
            "function": {**mapping_or_empty(call.get("function")), "arguments": arguments},
        }

    kept = {key: value for key, value in message.items() if value not in (None, [])}
    return {**kept, "role": "assistant", "tool_calls": [repaired(call) for call in calls]}


def _json_schema(value: Json) -> Json:
    """Gemini's own schemas spell their types in capitals."""
    if isinstance(value, list):
        return [_json_schema(member) for member in value]
    if not isinstance(value, dict):
        return value
    return {
        key: child.lower() if key == "type" and child in _TYPES else _json_schema(child)
        for key, child in value.items()
    }
