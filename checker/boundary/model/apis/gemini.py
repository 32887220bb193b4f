"""Gemini generateContent."""

import json
import re
from collections.abc import Iterator

from checker.boundary.logs.messages import Answer, Request, ToolName
from checker.boundary.model.apis.base import MODEL, TOKENS, Api, model_asked_for
from checker.boundary.model.apis.transcript import RequestBuilder, objects, string
from checker.core.jsonvalue import Json, JsonObject, mapping_or_empty
from checker.protocol.loopback import HttpRequest, event


class GeminiApi(Api):
    name = "gemini"
    path = re.compile(r":(generateContent|streamGenerateContent)$")

    def read(self, body: JsonObject, path: str) -> Request:
        builder = RequestBuilder()
        system = _field(body, "systemInstruction")
        builder.instruct(mapping_or_empty(system).get("parts", system))
        for tool in objects(body.get("tools")):
            for function in objects(_field(tool, "functionDeclarations")):
                name = ToolName(string(function.get("name")))
                schema = _field(function, "parametersJsonSchema") or function.get("parameters")
                builder.show(name, function.get("description"), schema, function)
        for content in objects(body.get("contents")):
            if content.get("role") != "model":
                builder.end_turn()
                builder.instruct(content.get("parts"))
            for part in objects(content.get("parts")):
                _read_part(builder, part)
        return builder.request(self.name, path.rpartition(":")[0].rpartition("/")[2], body)

    def write(self, request: Request, answer: Answer, serial: int) -> JsonObject:
        calls: list[JsonObject] = [
            {
                "functionCall": {
                    "id": call.id,
                    "name": call.name.name,
                    "args": call.arguments_as_value,
                }
            }
            for call in answer.calls
        ]
        text = [{"text": answer.text}] if answer.text or not calls else []
        content = {"role": "model", "parts": [*text, *calls]}
        return {
            "responseId": f"response-{serial}",
            "modelVersion": request.model or MODEL,
            "candidates": [{"index": 0, "content": content, "finishReason": "STOP"}],
            "usageMetadata": {
                "promptTokenCount": TOKENS,
                "candidatesTokenCount": TOKENS,
                "totalTokenCount": 2 * TOKENS,
            },
        }

    def streams(self, request: Request, http: HttpRequest) -> bool:
        return http.path.endswith(":streamGenerateContent")

    def events(self, reply: JsonObject) -> Iterator[bytes]:
        yield event(json.dumps(reply))

    def side_reply(self, http: HttpRequest) -> JsonObject | None:
        if http.method == "POST" and http.path.endswith(":countTokens"):
            return {"totalTokens": TOKENS}
        asked = model_asked_for(http)
        is_google = "x-goog-api-key" in http.headers or "key" in http.query
        if asked is None or not is_google:
            return None
        model = {
            "name": f"models/{asked or MODEL}",
            "displayName": "Scripted model",
            "inputTokenLimit": 1_000_000,
            "outputTokenLimit": 1_000_000,
            "supportedGenerationMethods": ["generateContent", "countTokens"],
        }
        return model if asked else {"models": [model]}

    def error(self, message: str) -> JsonObject:
        return {"error": {"code": 400, "status": "INVALID_ARGUMENT", "message": message}}


def _field(message: JsonObject, name: str) -> Json:
    """The API takes each field's name in camel case and in snake case."""
    return message.get(name, message.get(re.sub("[A-Z]", r"_\g<0>", name).lower()))


def _read_part(builder: RequestBuilder, part: JsonObject) -> None:
    if call := mapping_or_empty(_field(part, "functionCall")):
        builder.call(call.get("id"), ToolName(string(call.get("name"))), call.get("args"))
    elif reply := mapping_or_empty(_field(part, "functionResponse")):
        response = reply.get("response")
        if isinstance(response, dict) and len(response) == 1:
            (response,) = response.values()  # Under "output", "result" or "error".
        builder.reply(reply.get("id"), response, string(reply.get("name")))
