"""A server on the SDK with what the suite's server scenarios ask for: `python server.py [PORT]`.

With a port it serves Streamable HTTP at /mcp, and without one stdio.
"""

import re
import sys

import anyio
import uvicorn
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler
from mcp.shared.exceptions import MCPError
from mcp.shared.subscriptions import PromptsListChanged, ToolsListChanged
from mcp.types import SamplingMessage

BYTES = "AAAA"
IMAGE = {"type": "image", "data": BYTES, "mimeType": "image/png"}
COMPLETE = {"resultType": "complete"}
CACHEABLE = {**COMPLETE, "ttlMs": 0, "cacheScope": "private"}
bus = InMemorySubscriptionBus()


def text(words):
    return {"type": "text", "text": words}


def embedded(uri):
    return {"type": "resource", "resource": {"uri": uri, "mimeType": "text/plain", "text": "Text"}}


def form(**properties):
    return {"type": "object", "properties": properties}


def choices(*values):
    return [{"const": value, "title": value.title()} for value in values]


STRING = {"type": "string"}
ASK = {
    "method": "elicitation/create",
    "params": {"message": "Who are you?", "requestedSchema": form(name=STRING)},
}
QUESTION = [{"role": "user", "content": text("Say hello.")}]
SAMPLE = {"method": "sampling/createMessage", "params": {"messages": QUESTION, "maxTokens": 100}}
ROOTS = {"method": "roots/list", "params": {}}

CONTENT = {
    "test_simple_text": [text("Text")],
    "test_image_content": [IMAGE],
    "test_audio_content": [{"type": "audio", "data": BYTES, "mimeType": "audio/wav"}],
    "test_embedded_resource": [embedded("test://embedded")],
    "test_multiple_content_types": [text("Text"), IMAGE, embedded("test://embedded")],
    "json_schema_2020_12_tool": [text("Text")],
}
FORMS = {
    "test_elicitation": form(username=STRING, email=STRING),
    "test_elicitation_sep1034_defaults": form(
        name={**STRING, "default": "John Doe"},
        age={"type": "integer", "default": 30},
        score={"type": "number", "default": 95.5},
        status={**STRING, "enum": ["active", "inactive", "pending"], "default": "active"},
        verified={"type": "boolean", "default": True},
    ),
    "test_elicitation_sep1330_enums": form(
        untitledSingle={**STRING, "enum": ["option1", "option2"]},
        titledSingle={**STRING, "oneOf": choices("value1", "value2")},
        legacyEnum={**STRING, "enum": ["opt1", "opt2"], "enumNames": ["One", "Two"]},
        untitledMulti={"type": "array", "items": {**STRING, "enum": ["option1", "option2"]}},
        titledMulti={"type": "array", "items": {"anyOf": choices("value1", "value2")}},
    ),
}
ROUNDS = {
    "test_streaming_elicitation": [{"user_name": ASK}],
    "test_input_required_result_elicitation": [{"user_name": ASK}],
    "test_input_required_result_sampling": [{"capital_question": SAMPLE}],
    "test_input_required_result_capabilities": [{"capital_question": SAMPLE}],
    "test_input_required_result_list_roots": [{"client_roots": ROOTS}],
    "test_input_required_result_request_state": [{"confirm": ASK}],
    "test_input_required_result_tampered_state": [{"confirm": ASK}],
    "test_input_required_result_multi_round": [{"step1": ASK}, {"step2": ASK}],
    "test_input_required_result_multiple_inputs": [
        {"user_name": ASK, "greeting": SAMPLE, "client_roots": ROOTS}
    ],
}
"""What each of these tools asks the client for, round by round."""
CHANGES = {
    "test_trigger_tool_change": ToolsListChanged(),
    "test_trigger_prompt_change": PromptsListChanged(),
}
OTHER_TOOLS = (
    *("test_error_handling", "test_missing_capability", "test_sampling"),
    *("test_tool_with_logging", "test_logging_tool", "test_tool_with_progress"),
)
SCHEMAS = {
    "json_schema_2020_12_tool": {
        **form(name=STRING, address={"$ref": "#/$defs/address"}),
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "$defs": {"address": {"$anchor": "addressDef", **form(city=STRING)}},
        "allOf": [{"anyOf": [{"required": ["name"]}, {"required": ["address"]}]}],
        "if": {"required": ["address"]},
        "then": {"required": ["name"]},
        "else": {"maxProperties": 1},
        "additionalProperties": False,
    }
}
PROMPTS = (
    *("test_simple_prompt", "test_prompt_with_arguments", "test_prompt_with_image"),
    *("test_prompt_with_embedded_resource", "test_input_required_result_prompt"),
)
RESOURCES = {
    "test://static-text": {"mimeType": "text/plain", "text": "Text"},
    "test://static-binary": {"mimeType": "image/png", "blob": BYTES},
    "test://watched-resource": {"mimeType": "text/plain", "text": "Text"},
}


def still_needed(rounds, params):
    """Return the result that asks for the next round's input, or None after the last round."""
    states = [f"round {number}" for number in range(len(rounds))]
    if params.request_state not in (None, *states):
        raise MCPError(-32602, "The state is not one of this server's")
    at = states.index(params.request_state or states[0])
    at += rounds[at].keys() <= (params.input_responses or {}).keys()
    if at == len(rounds):
        return None
    return {"resultType": "input_required", "inputRequests": rounds[at], "requestState": states[at]}


async def call_tool(context, params):
    name = params.name
    if name == "test_missing_capability":
        raise MCPError(-32021, "This needs sampling", {"requiredCapabilities": {"sampling": {}}})
    if name in ROUNDS:
        return still_needed(ROUNDS[name], params) or {**COMPLETE, "content": [text("state-ok")]}
    content = CONTENT.get(name) or [text(str(await act(name, context)))]
    return {**COMPLETE, "content": content, "isError": name == "test_error_handling"}


async def act(name, context):
    session, related = context.session, {"related_request_id": context.request_id}
    if name in FORMS:
        return await session.elicit_form("Fill this in.", FORMS[name], **related)
    if name in CHANGES:
        return await bus.publish(CHANGES[name])
    if name == "test_sampling":
        messages = [SamplingMessage(**message) for message in QUESTION]
        return await session.create_message(messages, max_tokens=100, **related)
    for done in (0, 50, 100):
        await session.report_progress(done, 100)
        if "logging" in name:
            await session.send_log_message("info", f"{done}% done", **related)
        await anyio.sleep(0.05)
    return "Done"


async def get_prompt(_context, params):
    given = params.arguments or {}
    if params.name == PROMPTS[-1] and (asking := still_needed([{"user_context": ASK}], params)):
        return asking
    parts = [text(f"Use {given}."), IMAGE, embedded(given.get("resourceUri", "test://embedded"))]
    return {**COMPLETE, "messages": [{"role": "user", "content": part} for part in parts]}


async def read_resource(_context, params):
    uri = str(params.uri)
    content = (
        {"text": uri} if re.fullmatch(r"test://template/\w+/data", uri) else RESOURCES.get(uri)
    )
    if content is None:
        raise MCPError(-32602, "There is no such resource", {"uri": uri})
    return {**CACHEABLE, "contents": [{"uri": uri, **content}]}


def answers(**result):
    async def handler(_context, _params):
        return result

    return handler


def named(name, **fields):
    return {"name": name, "description": f"What the suite knows as {name}.", **fields}


TOOLS = [
    named(name, inputSchema=SCHEMAS.get(name, form()))
    for name in (*CONTENT, *FORMS, *ROUNDS, *CHANGES, *OTHER_TOOLS)
]
TEMPLATE = named("data", uriTemplate="test://template/{id}/data")
server = Server(
    "suite",
    version="1",
    on_list_tools=answers(**CACHEABLE, tools=TOOLS),
    on_list_prompts=answers(**CACHEABLE, prompts=[named(name) for name in PROMPTS]),
    on_list_resources=answers(**CACHEABLE, resources=[named(uri, uri=uri) for uri in RESOURCES]),
    on_list_resource_templates=answers(**CACHEABLE, resourceTemplates=[TEMPLATE]),
    on_completion=answers(**COMPLETE, completion={"values": []}),
    on_subscribe_resource=answers(),
    on_unsubscribe_resource=answers(),
    on_set_logging_level=answers(),
    on_subscriptions_listen=ListenHandler(bus),
    on_call_tool=call_tool,
    on_get_prompt=get_prompt,
    on_read_resource=read_resource,
)


async def over_stdio():
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())


if sys.argv[1:]:
    uvicorn.run(server.streamable_http_app(), port=int(sys.argv[1]), log_level="error")
else:
    anyio.run(over_stdio)
