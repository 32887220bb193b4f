"""The capabilities that the checker declares as a client, and how it answers what they invite.

A server may list a tool only to a client that can ask its user a question, say. So the checker
declares all that an agent may. It then gives nothing away: it has no roots, declines every
question and refuses to run a model.
"""

from checker.core.catalogue import SKILLS_EXTENSION
from checker.core.jsonvalue import JsonObject
from checker.protocol.faults import METHOD_NOT_FOUND

ALL_CAPABILITIES: JsonObject = {
    "roots": {"listChanged": True},
    "elicitation": {"form": {}, "url": {}},
    "sampling": {"context": {}, "tools": {}},
    "tasks": {
        "list": {},
        "cancel": {},
        "requests": {"elicitation": {"create": {}}, "sampling": {"createMessage": {}}},
    },
    "extensions": {
        "io.modelcontextprotocol/enterprise-managed-authorization": {},
        "io.modelcontextprotocol/oauth-client-credentials": {},
        SKILLS_EXTENSION: {},
        "io.modelcontextprotocol/tasks": {},
        "io.modelcontextprotocol/ui": {"mimeTypes": ["text/html;profile=mcp-app"]},
    },
}
"""These are sent under every revision, since a server ignores the ones that it does not know."""

_ALWAYS_ANSWERED: dict[str, JsonObject] = {
    "ping": {"result": {}},
    "roots/list": {"result": {"roots": []}},
}
_ANSWERED_IF_DECLARED: dict[str, JsonObject] = {
    "elicitation/create": {"result": {"action": "decline"}},
    "sampling/createMessage": {"error": {"code": -1, "message": "Sampling is declined"}},
    "tasks/list": {"result": {"tasks": []}},
}
_UNKNOWN = {"error": {"code": METHOD_NOT_FOUND, "message": "Method not found"}}


def to_declare(configured: JsonObject | None) -> JsonObject:
    return ALL_CAPABILITIES if configured is None else configured


def answer_to(method: str, declared: JsonObject) -> JsonObject:
    """Return the `result` or the `error` with which to reply to a server's request."""
    if method in _ANSWERED_IF_DECLARED and method.partition("/")[0] in declared:
        return _ANSWERED_IF_DECLARED[method]
    return _ALWAYS_ANSWERED.get(method, _UNKNOWN)
