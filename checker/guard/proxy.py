"""Decides what becomes of each message between the host and the server. It does no I/O.

The host's requests keep their ids. A reply reaches the host only if its id is exactly that of a
request which was passed on, since some hosts take "1" for 1, and would accept a list that way.
The server's requests, the host's replies to them, and notifications pass as they were parsed.
"""

from collections.abc import Callable
from functools import partial

from checker.core.catalogue import LISTS, CatalogueList
from checker.core.jsonvalue import Json, JsonObject, mapping_or_empty, value_at
from checker.guard.drift import DriftFilter
from checker.guard.lists import LiveList, ServerLists
from checker.guard.log import GuardLog
from checker.guard.messages import BadMessageError, RequestId, check_spelling, is_id, read_message
from checker.guard.recorded import Recorded
from checker.guard.requests import USES, Refusal, RequestRules
from checker.protocol import framing
from checker.protocol.faults import INTERNAL_ERROR, INVALID_PARAMS, PARSE_ERROR
from checker.protocol.opening import META

Send = Callable[[JsonObject], None]

_LISTS = {which.method: which for which in LISTS}
_OPENINGS = ("initialize", "server/discover")
_GUARDED = frozenset((*_LISTS, *USES, *_OPENINGS))
_SUBSCRIPTION = "subscriptions/listen"
_CANCELLED = "notifications/cancelled"


class Proxy:
    def __init__(
        self, recorded: Recorded, on_drift: str, log: GuardLog, to_host: Send, to_server: Send
    ) -> None:
        self._server, self._log = recorded.server, log
        self._to_host, self._to_server = to_host, to_server
        self._drift = DriftFilter(recorded, on_drift, log)
        self._rules = RequestRules(recorded, self._drift)
        self._lists = ServerLists(self._drift, to_server)
        self._held: dict[RequestId, JsonObject] = {}
        """The host's requests that wait for a list."""
        self._passed: dict[RequestId, str] = {}
        """The method of each of the host's requests that the server has yet to answer."""

    @property
    def is_listing(self) -> bool:
        """Whether it may yet send something to the server, even if the host says no more."""
        return bool(self._lists.asked)

    @property
    def owes_replies(self) -> bool:
        return bool(self._held) or any(one != _SUBSCRIPTION for one in self._passed.values())

    def from_host(self, line: bytes) -> None:
        try:
            message = read_message(line.decode("utf-8-sig"))
            if "method" in message:
                check_spelling(message, _GUARDED)
                self._request(message)
            else:
                self._to_server(message)
        except UnicodeDecodeError:
            self.refuse_from_host(BadMessageError("it is not UTF-8", code=PARSE_ERROR))
        except BadMessageError as error:
            self.refuse_from_host(error)

    def refuse_from_host(self, error: BadMessageError) -> None:
        self._log.bad_message("host", str(error))
        words = f"checker guard refused a message from the host, because {error}."
        if not error.is_reply:
            is_taken = error.id in self._held or error.id in self._passed
            self._to_host(_error(None if is_taken else error.id, error.code, words))
        elif error.id is not None:
            self._to_server(_error(error.id, INTERNAL_ERROR, words))

    def from_server(self, line: bytes) -> None:
        banner, line = framing.split_banner(line) if line[:1] != b"{" else (b"", line)
        if banner:
            self.from_server(banner)
        text = line.decode("utf-8-sig", errors="replace")
        try:
            message = read_message(text)
        except BadMessageError as error:
            self._refuse_from_server(error, text)
            return
        method = message.get("method")
        if method is None:
            self._reply(message, len(line))
            return
        if method.endswith("/list_changed"):
            self._lists.forget()
        ended = value_at(message, "params", "requestId") if method == _CANCELLED else None
        if is_id(ended) and self._passed.get(ended) == _SUBSCRIPTION:
            del self._passed[ended]
        self._to_host(message)

    def _refuse_from_server(self, error: BadMessageError, text: str) -> None:
        if error.code == PARSE_ERROR:
            self._log.say(f"The server printed: {text.rstrip()}")
            return
        self._log.bad_message("server", str(error))
        if error.id is not None:
            words = f"checker guard refused a message from the server, because {error}."
            reply = _error(error.id, INTERNAL_ERROR, words)
            if error.is_reply:
                self._reply(reply, 0)
            else:
                self._to_server(reply)

    def _reply(self, reply: JsonObject, size: int) -> None:
        request: Json = reply.get("id")
        if request is None and "result" not in reply:
            self._to_host(reply)
        elif is_id(request) and request in self._lists.asked:
            self._lists.take(reply, size)
        elif is_id(request) and request in self._passed:
            if self._passed.pop(request) in _OPENINGS and (result := reply.get("result")):
                reply["result"] = self._drift.opening(mapping_or_empty(result))
            self._to_host(reply)

    def _request(self, request: JsonObject) -> None:
        method, own_id = request["method"], request.get("id")
        if own_id in self._held or own_id in self._passed:
            raise BadMessageError("a request with the same id is still open", request)
        if method in _LISTS:
            self._list(request, _LISTS[method])
        elif method in USES:
            self._use(request, USES[method])
        elif method == _CANCELLED:
            self._cancel(request)
        else:
            if method == "initialize":
                self._lists.forget()
            self._pass(request)

    def _cancel(self, notice: JsonObject) -> None:
        """The server never saw a held request. A late reply to any other is dropped."""
        request = value_at(notice, "params", "requestId")
        if is_id(request):
            if self._held.pop(request, None):
                return
            self._passed.pop(request, None)
        self._pass(notice)

    def _list(self, request: JsonObject, which: CatalogueList) -> None:
        if "id" not in request:
            return
        if self._drift.passes_whole(which) and not self._rules.bars(which):
            self._pass(request)
        elif value_at(request, "params", "cursor"):
            words = "checker guard serves every list as one page, so it knows no cursor."
            self._to_host(_error(request["id"], INVALID_PARAMS, words))
        else:
            self._held[request["id"]] = request
            self._lists.read(which, _meta(request), partial(self._serve_list, request))

    def _serve_list(self, request: JsonObject, live: LiveList) -> None:
        if not self._release(request):
            return
        which, reply = live.which, {"jsonrpc": "2.0", "id": request["id"]}
        if live.error is not None:
            self._to_host(reply | {"error": live.error})
            return
        entries = [one for one in live.entries if self._rules.shows(which, one[which.identity])]
        self._to_host(reply | {"result": live.frame | {which.field: entries}})

    def _use(self, request: JsonObject, which: CatalogueList) -> None:
        params = request.get("params") or {}
        name = params.get(which.identity)
        if not isinstance(name, str):
            raise BadMessageError(f"it has no `{which.identity}`", request, INVALID_PARAMS)
        refusal = self._rules.refusal(which, name, params)
        if refusal or not self._rules.needs_list(which):
            self._decide(request, which, name, refusal)
            return

        def with_list(live: LiveList) -> None:
            if self._release(request):
                self._decide(request, which, name, self._rules.refusal_by_list(name, live))

        if "id" in request:
            self._held[request["id"]] = request
        self._lists.look_up(which, name, _meta(request), with_list)

    def _release(self, request: JsonObject) -> bool:
        """Stop holding the request. Return False if the host has cancelled it meanwhile."""
        if "id" not in request:
            return True
        return self._held.get(request["id"]) is request and bool(self._held.pop(request["id"]))

    def _decide(
        self, request: JsonObject, which: CatalogueList, name: str, refusal: Refusal | None
    ) -> None:
        # A resource's address may hold what is, in effect, an argument's value.
        logged = "" if which.kind == "resource" else name
        if refusal is None:
            self._pass(request)  # The server can work on it while the log is written.
            self._log.decision(which.kind, logged, True, self._rules.why_allowed)
            return
        reason = refusal.reason
        self._log.decision(which.kind, logged, False, reason)
        subject = f"the {which.kind} `{logged[:200]}`" if logged else f"a {which.kind}"
        words = f"refused {subject} of server {self._server}, because {reason}. {refusal.fix}"
        self._log.say(f"It {words}")
        if "id" in request:
            self._to_host(_refusal(request, f"checker guard {words}"))

    def _pass(self, request: JsonObject) -> None:
        if "id" in request:
            self._passed[request["id"]] = request["method"]
        self._to_server(request)


def _meta(request: JsonObject) -> JsonObject:
    return mapping_or_empty(value_at(request, "params", "_meta"))


def _refusal(request: JsonObject, words: str) -> JsonObject:
    """Hosts show a tool's result to the model. A call that asks for a task cannot get one."""
    if request["method"] != "tools/call" or "task" in request["params"]:
        return _error(request["id"], INVALID_PARAMS, words)
    result: JsonObject = {"content": [{"type": "text", "text": words}], "isError": True}
    if f"{META}protocolVersion" in _meta(request):
        result["resultType"] = "complete"
    return {"jsonrpc": "2.0", "id": request["id"], "result": result}


def _error(request: RequestId | None, code: int, words: str) -> JsonObject:
    return {"jsonrpc": "2.0", "id": request, "error": {"code": code, "message": words}}
