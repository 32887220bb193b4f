"""The checker as a gateway's client: it lists the tools, and makes the calls that the script asks.

A gateway must answer a plain call, and has the run's whole time for that. It need not answer a
wrapped call or a read, and it need not survive them or the loss of a server. From the first of
these on, each wait is short, and measured against how long the gateway took for the first call.
"""

import contextlib
import json
import math
import time
from collections.abc import Callable, Iterator

from checker.boundary.hosts.environment import RunEnvironment
from checker.boundary.hosts.gateway.channel import (
    GatewayChannel,
    RunOverError,
    SilenceError,
    is_odd_reply,
)
from checker.boundary.hosts.gateway.wire import NO_ANSWER, RawPosts, wrap
from checker.boundary.logs.messages import Call, Exchange, Request, ShownTool, ToolName
from checker.boundary.model.apis.transcript import string
from checker.boundary.model.naming.patterns import QUALIFIED
from checker.core.errors import UnavailableError
from checker.core.jsonvalue import JsonObject
from checker.core.text import folded_name
from checker.protocol import http
from checker.protocol.faults import TurnedAwayError
from checker.protocol.lists import Lister
from checker.protocol.opening import LAST_LEGACY, open_preferred
from checker.protocol.process import ChildProcess
from checker.protocol.session import Channel, Session

_OTHER_LISTS = ("/prompts", "/resources", "/resourceTemplates")
_LISTED_TURNS = 4
"""The tools are listed again before each of this many turns, to see a change in mid-session."""
_PATIENCE_SECONDS = 3.0
"""The least wait for a reply without which the gateway is taken to have stopped."""
_GLANCE_SECONDS = 0.1
"""The least wait for a reply that may well never come."""
_BYTES_IN_A_SECOND = 2**21
"""How slowly a gateway may read a padded call."""


class GatewayClient:
    def __init__(
        self,
        run_env: RunEnvironment,
        process: ChildProcess,
        channel: Channel,
        halt: Callable[[], str],
    ) -> None:
        self._run_env = run_env
        self._log = run_env.fixtures.log
        self._process = process
        self._http = channel if run_env.host.url and isinstance(channel, http.load_sdk()) else None
        self._channel = GatewayChannel(channel, halt)
        self._session = Session(self._channel, math.inf, math.inf)
        self.opening = open_preferred(self._session, LAST_LEGACY)
        self._posts = RawPosts()
        self._pace = 0.0
        """How long the first call took."""
        self._wrapped = self._last_size = 0
        self._has_read = self._may_be_busy = False

    def follow_script(self) -> None:
        turns: tuple[tuple[Exchange, ...], ...] = ()
        instructions = str(self.opening.result.get("instructions") or "")
        tools: tuple[ShownTool, ...] = ()
        with contextlib.closing(self._posts):
            while True:
                if len(turns) < _LISTED_TURNS and not (self._wrapped or self._has_read):
                    tools = self._tools(tools)
                request = Request("mcp", "", instructions, tools, turns, {})
                answer = self._run_env.conversation.respond(request)
                if not answer.calls:
                    break
                turns += (tuple(Exchange(call, self._make(call)) for call in answer.calls),)
            if self._may_be_busy:  # A call that was not answered may still be on its way.
                time.sleep(self._seconds(3 * _GLANCE_SECONDS, share=4))

    def _tools(self, before: tuple[ShownTool, ...]) -> tuple[ShownTool, ...]:
        def listed() -> tuple[ShownTool, ...]:
            catalogue = Lister(self._session, self.opening, _OTHER_LISTS).catalogue()
            return tuple(map(_shown, catalogue.tools))

        if not self._run_env.fixtures.may_have_dropped:
            return listed()
        with self._briefly(share=4):
            return listed() or before
        return before

    def _make(self, call: Call) -> str:
        if call.wrapping:
            return self._send_wrapped(call)
        if call.method != "tools/call":
            return self._read(call)
        params = {"name": call.name.name, "arguments": call.arguments}
        if self._wrapped or self._has_read or self._run_env.fixtures.may_have_dropped:
            return self._call_if_alive(params)
        began = time.monotonic()
        reply = self._ask(call.method, params)
        self._pace = self._pace or time.monotonic() - began
        return reply

    def _ask(self, method: str, params: JsonObject) -> str:
        try:
            return json.dumps(self._request(method, params))
        except TurnedAwayError as refusal:
            return f"{refusal.message}: {refusal.detail}"

    def _request(self, method: str, params: JsonObject) -> JsonObject:
        return self._session.call(method, {**self.opening.params, **params})

    def _call_if_alive(self, params: JsonObject) -> str:
        """Make a plain call. If the gateway no longer takes calls, the run is over."""
        with self._briefly(share=2):
            if not self._wrapped:
                return self._ask("tools/call", params)
            return json.dumps(self._request("tools/call", params))
        if self._http and self._wrapped:
            with self._briefly(share=2):  # It may only have ended the session.
                self._session.reopen()
                self.opening = open_preferred(self._session, LAST_LEGACY)
                return json.dumps(self._request("tools/call", params))
        raise RunOverError("")

    def _send_wrapped(self, call: Call) -> str:
        self._wrapped += 1
        self._log.wrapped = self._channel.hides_odd_replies = True
        wrapped = wrap(call, self.opening.params, self._wrapped)
        self._last_size = len(wrapped.body)
        waiting = self._seconds(_GLANCE_SECONDS, share=60)
        if self._http and (last := self._http.last_post):
            sending = self._seconds(_PATIENCE_SECONDS, share=8)
            reply = self._posts.post(str(last.url), dict(last.headers), wrapped, sending, waiting)
        else:
            self._process.write(wrapped.body + b"\n")
            reply = self._odd_reply(time.monotonic() + waiting)
        self._may_be_busy = True
        return reply

    def _odd_reply(self, until: float) -> str:
        while (frame := self._channel.receive_any(until)) is not None:
            if is_odd_reply(frame):
                return frame[:2_000].decode(errors="replace")
        return NO_ANSWER

    def _read(self, call: Call) -> str:
        """Read under each name that the gateway may have for the fixture's resource or prompt."""
        self._has_read = True
        capability = call.method.partition("/")[0]
        key, own = "uri" if capability == "resources" else "name", call.name.name
        names = [*self._listed_as(capability, key, own), own]
        if len(names) == 1 and key == "name":
            servers = dict.fromkeys(one.tool.server for one in self._log.arrivals)
            names += [form.format(server, own) for server in servers for form in QUALIFIED]
        replies = []
        for name in dict.fromkeys(names):
            with self._briefly(share=30):
                replies.append(self._ask(call.method, {key: name}))
        self._may_be_busy |= len(replies) < len(set(names))
        return "\n".join(replies) or NO_ANSWER

    def _listed_as(self, capability: str, key: str, own: str) -> list[str]:
        others = [one for one in _OTHER_LISTS if one != f"/{capability}"]
        mark = folded_name(own.rstrip("/").rpartition("/")[2])
        with self._briefly(share=8):
            catalogue = Lister(self._session, self.opening, others).catalogue()
            entries = catalogue.resources if capability == "resources" else catalogue.prompts
            return [
                one[key] for one in entries if mark in folded_name(f"{one[key]} {one.get('name')}")
            ]
        return []

    @contextlib.contextmanager
    def _briefly(self, share: int) -> Iterator[None]:
        """Leave the block quietly if the gateway stays silent or breaks the session."""
        self._channel.give_up_at = time.monotonic() + self._seconds(_PATIENCE_SECONDS, share)
        try:
            with contextlib.suppress(SilenceError, UnavailableError):
                yield
        finally:
            self._channel.give_up_at = math.inf

    def _seconds(self, least: float, share: int) -> float:
        """A wait that suits the gateway's pace, and takes one part in `share` of the time left."""
        left = self._run_env.deadline - time.monotonic()
        wanted = least + 3 * self._pace + self._last_size / _BYTES_IN_A_SECOND
        return max(0.01, min(wanted, left / share))


def _shown(tool: JsonObject) -> ShownTool:
    text = string(tool.get("description"))
    return ShownTool(ToolName(tool["name"]), text, tool.get("inputSchema"), tool)
