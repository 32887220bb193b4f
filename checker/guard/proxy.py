"""Decides what becomes of each message between the host and the server. It does no I/O.

A message that need not change passes as the bytes that came. A reply reaches the host only if its
id is exactly that of an open request, since some hosts take "1" for 1, and would accept a list that
way. So no request is answered twice, and `fail` answers one that the server cannot.
"""

from collections.abc import Callable
from functools import partial
from typing import Protocol

from checker.core.catalogue import LISTS, TOOLS, CatalogueList
from checker.core.errors import UnavailableError
from checker.core.jsonvalue import Json, JsonObject, identical, mapping_or_empty
from checker.guard import replies
from checker.guard.drift import DriftFilter
from checker.guard.lists import LiveList, ServerLists
from checker.guard.log import GuardLog
from checker.guard.messages import BadMessageError, Message, ids_of_replies
from checker.guard.recorded import Recorded
from checker.guard.requests import USES, Refusal, RequestRules
from checker.guard.skills import Skills
from checker.protocol import framing
from checker.protocol.envelope import RequestId, is_id
from checker.protocol.faults import INTERNAL_ERROR, INVALID_PARAMS, PARSE_ERROR
from checker.protocol.session import LISTING_CLIENT

CANCELLED = "notifications/cancelled"

_LISTS = {which.method: which for which in LISTS}
_OPENINGS = ("initialize", "server/discover")
_GUARDED = frozenset((*_LISTS, *USES, *_OPENINGS))
_SUBSCRIPTION = "subscriptions/listen"


class ToServer(Protocol):
    def __call__(self, message: Message, schema: Json = None) -> None:
        """`schema` is the live input schema of the tool that the message calls."""


class Proxy:
    def __init__(
        self,
        recorded: Recorded,
        on_drift: str,
        log: GuardLog,
        to_host: Callable[[bytes], None],
        to_server: ToServer,
    ) -> None:
        self._server, self._log = recorded.server, log
        self._to_host, self._to_server = to_host, to_server
        self._drift = DriftFilter(recorded, on_drift, log)
        self._rules = RequestRules(recorded, self._drift)
        self._skills = Skills(recorded, self._drift)
        self._lists = ServerLists(self._drift, to_server)
        self._held: dict[RequestId, Message] = {}
        """The host's requests that wait for a list."""
        self._passed: dict[RequestId, Message] = {}
        """The host's other requests that the server has yet to answer."""
        self._tools_served: list[JsonObject] | None = None

    @property
    def is_listing(self) -> bool:
        """Whether it may yet send something to the server, even if the host says no more."""
        return bool(self._lists.asked)

    @property
    def owes_replies(self) -> bool:
        passed = list(self._passed.values())
        return bool(self._held) or any(request.method != _SUBSCRIPTION for request in passed)

    def from_host(self, line: bytes) -> None:
        try:
            message = Message(line)
            if message.method is None:
                self._to_server(message)
            else:
                message.check_spelling(_GUARDED)
                self._request(message)
        except BadMessageError as error:
            self.refuse_from_host(error)

    def refuse_from_host(self, error: BadMessageError) -> None:
        self._log.bad_message("host", str(error))
        words = f"checker guard refused a message from the host, because {error}."
        if not error.is_reply:
            is_taken = error.id in self._held or error.id in self._passed
            self._tell_host(replies.error(None if is_taken else error.id, error.code, words))
        elif error.id is not None:
            self._to_server(Message.of(replies.error(error.id, INTERNAL_ERROR, words)))

    def from_server(self, frame: bytes) -> None:
        if frame[:1] != b"{":
            banner, frame = framing.split_banner(frame)
            if banner:
                self.from_server(banner)
        try:
            message = Message.of_server(frame)
            if message.method is None:
                self._reply(message)
            else:
                self._note(message)
                self._to_host(message.line)
        except BadMessageError as error:
            self._refuse_from_server(error, frame)

    def is_open(self, request: Message) -> bool:
        """Return whether this very request was sent to the server, and has no reply yet."""
        if request.id in self._lists.asked:
            return self._lists.asked[request.id][0] is request
        return request.id is not None and self._passed.get(request.id) is request

    def fail(self, request: RequestId, fault: UnavailableError, may_have_run: bool = True) -> None:
        """Answer an open request in the server's place."""
        if request in self._lists.asked:
            self._lists.fail(request, fault)
        elif passed := self._passed.pop(request, None):
            words = replies.words_for(self._server, fault)
            if may_have_run and passed.method == "tools/call":
                words += f" {replies.MAY_HAVE_RUN}"
            self._tell_host(replies.error(request, INTERNAL_ERROR, words))

    def fail_all(self, fault: UnavailableError) -> None:
        while still_open := [*self._lists.asked, *self._passed]:
            for request in still_open:
                self.fail(request, fault)

    def distrust_lists(self) -> None:
        """Read each list again before it decides on a call."""
        self._lists.forget()

    def compare_again(self, opening: JsonObject) -> None:
        """Compare a server with which the guard has opened a new session for the host."""
        self._drift.opening(opening)
        if self._tools_served is not None:
            self._lists.read(TOOLS, {}, self._announce_change)

    def decide_again(self, request: Message) -> None:
        """Treat an open request as new, since it never reached a session."""
        if request.id is None or not self.is_open(request):
            return
        if self._passed.pop(request.id, None):
            self._request(request)
        else:
            self._to_server(request)

    def _tell_host(self, message: JsonObject) -> None:
        self._to_host(framing.encode(message))

    def _note(self, message: Message) -> None:
        """Take note of a request or a notification from the server."""
        if str(message.method).endswith("/list_changed"):
            self._lists.forget()
        ended = message.params.get("requestId") if message.method == CANCELLED else None
        if is_id(ended) and ended in self._passed and self._passed[ended].method == _SUBSCRIPTION:
            del self._passed[ended]

    def _refuse_from_server(self, error: BadMessageError, frame: bytes) -> None:
        answered = (
            ids_of_replies(frame) if error.id is None else [error.id] * (not error.has_method)
        )
        if error.code == PARSE_ERROR and not answered:
            self._log.say(f"The server printed: {frame[:2000].decode(errors='replace').rstrip()}")
            return
        self._log.bad_message("server", str(error))
        fault = UnavailableError(f"sent a message that was refused, because {error}")
        for request in answered:
            self.fail(request, fault)
        if error.id is not None and error.has_method:
            words = f"checker guard refused a message from the server, because {error}."
            self._to_server(Message.of(replies.error(error.id, INTERNAL_ERROR, words)))

    def _reply(self, reply: Message) -> None:
        if reply.id is None:
            if "result" not in reply.keys and reply.whole().get("id") is None:
                self._to_host(reply.line)
        elif reply.id in self._lists.asked:
            self._lists.take(reply.id, reply)
        elif request := self._passed.get(reply.id):
            line = self._opening(reply) if request.method in _OPENINGS else reply.line
            refusal = self._skills.refusal(request, reply)
            del self._passed[reply.id]
            if refusal:
                which = USES[str(request.method)]
                self._decide(request, which, str(request.params.get(which.identity)), refusal)
            else:
                self._to_host(line)

    def _opening(self, reply: Message) -> bytes:
        value = reply.whole()
        if not (result := value.get("result")):
            return reply.line
        shown = self._drift.opening(mapping_or_empty(result))
        return reply.line if identical(shown, result) else framing.encode(value | {"result": shown})

    def _request(self, request: Message) -> None:
        method, own_id = request.method, request.id
        if own_id in self._held or own_id in self._passed or own_id in self._lists.asked:
            raise BadMessageError("a request with the same id is still open", request)
        if method in _LISTS:
            self._list(request, _LISTS[method])
        elif method in USES:
            self._use(request, USES[method])
        elif method == CANCELLED:
            self._cancel(request)
        elif method in _OPENINGS and request.client_name == LISTING_CLIENT:
            self._log.say(replies.MET_BY_CHECKER)
            self._tell_host(replies.to_checker(own_id))
        else:
            if method == "initialize":
                self._lists.forget()
            self._pass(request)

    def _cancel(self, notice: Message) -> None:
        """A held request is only dropped. A late reply to any other is."""
        request = notice.params.get("requestId")
        if is_id(request):
            if self._held.pop(request, None):
                return
            self._passed.pop(request, None)
        self._pass(notice)

    def _list(self, request: Message, which: CatalogueList) -> None:
        if request.id is None:
            return
        if self._drift.passes_whole(which) and not self._rules.bars(which):
            self._pass(request)
        elif request.params.get("cursor"):
            words = "checker guard serves every list as one page, so it knows no cursor."
            self._tell_host(replies.error(request.id, INVALID_PARAMS, words))
        else:
            meta = request.meta
            self._held[request.id] = request
            self._lists.read(which, meta, partial(self._serve_list, request), first=request)

    def _serve_list(self, request: Message, live: LiveList) -> None:
        if not self._release(request):
            return
        which, entries = live.pages.which, self._for_the_task(live)
        if which == TOOLS and not live.has_failed:
            self._tools_served = entries
        if live.as_sent and live.as_sent.id == request.id and len(entries) == len(live.shown):
            self._to_host(live.as_sent.line)
        elif live.fault:
            words = replies.words_for(self._server, live.fault)
            self._tell_host(replies.error(request.id, INTERNAL_ERROR, words))
        elif live.error is not None:
            self._tell_host({"jsonrpc": "2.0", "id": request.id, "error": live.error})
        else:
            self._tell_host(replies.result(request.id, live.frame | {which.field: entries}))

    def _announce_change(self, live: LiveList) -> None:
        if not live.has_failed and self._for_the_task(live) != self._tools_served:
            self._tell_host({"jsonrpc": "2.0", "method": "notifications/tools/list_changed"})

    def _for_the_task(self, live: LiveList) -> list[JsonObject]:
        which = live.pages.which
        return [entry for entry in live.shown if self._rules.shows(which, entry[which.identity])]

    def _use(self, request: Message, which: CatalogueList) -> None:
        name = request.params.get(which.identity)
        if not isinstance(name, str):
            if self._rules.needs_list(which):
                raise BadMessageError(f"it has no `{which.identity}`", request, INVALID_PARAMS)
            name = ""  # No name would change the decision, so the server can object itself.
        refusal = self._rules.refusal(which, name, request)
        if refusal or not self._rules.needs_list(which):
            self._decide(request, which, name, refusal)
            return

        def with_list(live: LiveList) -> None:
            if self._release(request):
                refusal = self._rules.refusal_by_list(name, live)
                self._decide(request, which, name, refusal, (live.schemas or {}).get(name))

        meta = request.meta
        if request.id is not None:
            self._held[request.id] = request
        self._lists.look_up(which, name, meta, with_list)

    def _release(self, request: Message) -> bool:
        """Stop holding the request. Return False if the host has cancelled it meanwhile."""
        if request.id is None:
            return True
        return self._held.get(request.id) is request and bool(self._held.pop(request.id))

    def _decide(
        self,
        request: Message,
        which: CatalogueList,
        name: str,
        refusal: Refusal | None,
        schema: Json = None,
    ) -> None:
        # A resource's address may hold what is, in effect, an argument's value.
        logged = "" if which.kind == "resource" else name
        if refusal is None:
            self._log.decision(which.kind, logged, True, self._rules.why_allowed)
            self._pass(request, schema)
            return
        reason = refusal.reason
        self._log.decision(which.kind, logged, False, reason)
        subject = f"the {which.kind} `{logged[:200]}`" if logged else f"a {which.kind}"
        words = f"refused {subject} of server {self._server}, because {reason}. {refusal.fix}"
        self._log.say(f"It {words}")
        if request.id is not None:
            self._tell_host(replies.refusal(request, f"checker guard {words}"))

    def _pass(self, request: Message, schema: Json = None) -> None:
        self._to_server(request, schema)
        if request.id is not None:
            self._passed[request.id] = request
