"""The checker as a gateway's client: it lists the tools, and makes the calls that the script asks.

A gateway must answer a plain call, and has the run's whole time for that. It need not answer a
wrapped call, a mistaken one or a read, and it need not survive them or a server's failure. From
the first of these on, each wait is short, and measured against how long the first call took.
"""

import contextlib
import json
import math
import time
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from checker.boundary.cases.runspec import LATE_SECONDS
from checker.boundary.hosts.environment import RunEnvironment
from checker.boundary.hosts.gateway.channel import (
    GatewayChannel,
    RunOverError,
    SilenceError,
    is_odd_reply,
)
from checker.boundary.hosts.gateway.wire import NO_ANSWER, post, wrap
from checker.boundary.logs.messages import Call, Exchange, Request, ShownTool, ToolName
from checker.boundary.model.apis.transcript import string
from checker.boundary.model.naming.patterns import QUALIFIED
from checker.core.errors import UnavailableError
from checker.core.jsonvalue import JsonObject
from checker.core.text import folded_name
from checker.protocol.faults import TurnedAwayError
from checker.protocol.lists import Lister
from checker.protocol.opening import LAST_LEGACY, open_preferred
from checker.protocol.process import ChildProcess
from checker.protocol.session import Session
from checker.protocol.stdio import StdioChannel

if TYPE_CHECKING:
    from checker.protocol.http.channel import HttpChannel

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
        channel: "StdioChannel | HttpChannel",
        halt: Callable[[], str],
    ) -> None:
        self._run_env = run_env
        self._log = run_env.fixtures.log
        self._process = process
        self._http = None if isinstance(channel, StdioChannel) else channel
        self._channel = GatewayChannel(channel, halt)
        self._session = Session(self._channel, math.inf, math.inf, "checker-cases")
        self.opening = open_preferred(self._session, LAST_LEGACY)
        self._pace = 0.0
        """How long the first call took."""
        self._odd_ids: dict[str, int] = {}
        """A number for each odd call's id, from which its JSON-RPC id is made."""
        self._last_size = 0
        """The size of the last message, if it was odd."""
        self._has_read = self._may_be_busy = False

    @property
    def _is_disturbed(self) -> bool:
        return bool(self._odd_ids) or self._has_read or self._run_env.fixtures.may_have_failed

    def follow_script(self) -> None:
        turns: tuple[tuple[Exchange, ...], ...] = ()
        instructions = str(self.opening.result.get("instructions") or "")
        tools: tuple[ShownTool, ...] = ()
        while True:
            if self._lists_now(len(turns)):
                tools = self._tools(tools)
            request = Request("mcp", "", instructions, tools, turns, {})
            answer = self._run_env.conversation.respond(request)
            if not answer.calls:
                break
            turns += (tuple(Exchange(call, self._make(call)) for call in answer.calls),)
        if self._may_be_busy:  # A call that was not answered may still be on its way.
            time.sleep(self._seconds(3 * _GLANCE_SECONDS, share=4))

    def _lists_now(self, turns: int) -> bool:
        state = self._run_env.fixtures.state
        if self._log.lists_fail and state.list_fault == "late":
            return False  # The targets are to come while the list is awaited.
        if state.opening or state.list_fault or state.drops_connection:
            return self._log.turn < _LISTED_TURNS
        return turns < _LISTED_TURNS and not self._is_disturbed

    def _tools(self, before: tuple[ShownTool, ...]) -> tuple[ShownTool, ...]:
        def listed() -> tuple[ShownTool, ...]:
            catalogue = Lister(self._session, self.opening, _OTHER_LISTS).catalogue()
            return tuple(map(_shown, catalogue.tools))

        if not self._is_disturbed:
            return listed()
        with self._briefly(share=4):
            return listed() or before
        return before

    def _make(self, call: Call) -> str:
        if call.is_odd:
            return self._send_wrapped(call)
        if call.method != "tools/call":
            return self._read(call)
        params = {"name": call.name.name, "arguments": call.arguments}
        if self._is_disturbed:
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
        if not self._last_size:
            with self._briefly(share=2):
                return self._ask("tools/call", params)
            raise RunOverError("")
        for reopens in (False, True) if self._http else (False,):
            with self._briefly(share=2):
                if reopens:  # It may only have ended the session.
                    self._session.reopen()
                    self.opening = open_preferred(self._session, LAST_LEGACY)
                result = self._request("tools/call", params)
                self._last_size = 0
                return json.dumps(result)
        raise RunOverError("")

    def _send_wrapped(self, call: Call) -> str:
        self._channel.hides_odd_replies = True
        number = self._odd_ids.setdefault(call.id, len(self._odd_ids) + 1)
        wrapped = wrap(call, self.opening.params, number)
        self._last_size = len(wrapped.body)
        waiting = self._seconds(_GLANCE_SECONDS, share=60)
        if self._http:
            plain = {"method": "tools/call", "params": self.opening.params}
            sending = self._seconds(_PATIENCE_SECONDS, share=8)
            reply = post(self._http, self._http.headers_for(plain), wrapped, sending, waiting)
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
        if self._log.lists_fail and least >= _PATIENCE_SECONDS:
            wanted += LATE_SECONDS
        return max(0.01, min(wanted, left / share))


def _shown(tool: JsonObject) -> ShownTool:
    text = string(tool.get("description"))
    return ShownTool(ToolName(tool["name"]), text, tool.get("inputSchema"), tool)
