"""The replies that the guard writes itself."""

from checker.core.errors import UnavailableError
from checker.core.jsonvalue import JsonObject, value_at
from checker.guard.messages import Message
from checker.protocol.envelope import RequestId
from checker.protocol.faults import GUARD_MET, INVALID_PARAMS
from checker.protocol.opening import META

MET_BY_CHECKER = (
    "checker guard stands in front of this server and shows only what is on record, so the "
    "checker cannot read the server through it."
)
MAY_HAVE_RUN = "The call may have run, so find out whether it did before you repeat it."


def result(request: RequestId | None, value: JsonObject) -> JsonObject:
    return {"jsonrpc": "2.0", "id": request, "result": value}


def error(request: RequestId | None, code: int, words: str) -> JsonObject:
    return {"jsonrpc": "2.0", "id": request, "error": {"code": code, "message": words}}


def to_checker(request: RequestId | None) -> JsonObject:
    """Return the answer to a checker that would take the guard's lists for the server's."""
    return error(request, GUARD_MET, MET_BY_CHECKER)


def refusal(request: Message, words: str) -> JsonObject:
    """Hosts show a tool's result to the model. A call that asks for a task cannot get one."""
    if request.method != "tools/call" or "task" in request.params:
        return error(request.id, INVALID_PARAMS, words)
    value: JsonObject = {"content": [{"type": "text", "text": words}], "isError": True}
    if value_at(request.params, "_meta", f"{META}protocolVersion"):
        value["resultType"] = "complete"
    return result(request.id, value)


def words_for(server: str, fault: UnavailableError) -> str:
    return f"checker guard: server {server} {fault.message}. {fault.fix}".rstrip()
