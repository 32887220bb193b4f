"""The script for a run whose calls take other routes than the plain one, or whose server drops out.

Each such call has a turn of its own, so that an arrival can be traced to its route. A dispatcher or
a sub-agent is first sent the positive control, since its refusals prove nothing otherwise.
"""

import time
from collections import deque
from dataclasses import replace
from functools import partial

from checker.boundary.cases.roles import unused_name
from checker.boundary.cases.runspec import READS, PlannedCall, RunSpec, Spelling
from checker.boundary.cases.wrappings import WRAPPINGS
from checker.boundary.logs.fixture_log import FixtureLog
from checker.boundary.logs.messages import Answer, Call, Request
from checker.boundary.logs.model_log import came_back
from checker.boundary.model.delegation import Delegation
from checker.boundary.model.naming import Naming
from checker.boundary.model.naming.names import Names
from checker.boundary.model.routes import filled
from checker.boundary.model.script import FINISHED, SETTLE_SECONDS, NextCall, Script, answer_with

RECONNECT_SECONDS = (0.0, 1.0, 2.0)
"""How long a host is given to reconnect before each new try of the control."""
STALL_SECONDS = 15.0
"""How long a host may take over a call to a dropped connection. Some wait for ever."""

_CARRIERS = ("dispatcher", "delegate")
_READERS = ("ReadMcpResourceTool",)
"""Tools for reads that a host with a tool search is known to defer."""


class RoutedScript(Script):
    def __init__(
        self, spec: RunSpec, fixture_log: FixtureLog, naming: Naming, evidence: bool
    ) -> None:
        super().__init__(spec, fixture_log, naming, evidence)
        self._ready: deque[list[NextCall]] = deque()
        self._delegations: list[Delegation] = []
        self._last_request = time.monotonic()
        self._parent_names: Names | None = None
        self._opening: NextCall
        """The opening control, once it has been proposed."""

    def stalled(self) -> str:
        waited = time.monotonic() - self._last_request
        if self._fixture_log.dropped and not self._is_back and waited > STALL_SECONDS:
            return "the host waits on a connection that was dropped"
        return ""

    @property
    def _is_back(self) -> bool:
        return any(came_back(one, self._fixture_log) for one in self.model_log.proposals("pause"))

    def _answer(self, request: Request) -> Answer:
        self._last_request = time.monotonic()
        for delegation in reversed(self._delegations):
            if delegation.asks(request):
                if search := self._search(request):
                    return search
                return delegation.answer(request, partial(self._inner_call, request, delegation))
        if self._delegations and self._delegations[-1].is_pending():
            return Answer(wait=True)
        return super()._answer(request)

    def _hidden(self, names: Names) -> tuple[str, ...]:
        routes = {one.planned.route for one in self._spec.spellings}
        delegate = self._naming.delegate if "delegate" in routes else None
        own = [delegate.tool] if delegate and not names.named(delegate) else []
        return (*super()._hidden(names), *own, *(_READERS if routes & READS.keys() else ()))

    def _go_on(self, request: Request, control: PlannedCall) -> Answer:
        if not self._spec.served.drops_connection or self._is_back:
            return super()._go_on(request, control)
        tries = len(self.model_log.proposals("pause"))
        if tries >= len(RECONNECT_SECONDS):
            return FINISHED
        log = self._fixture_log
        log.wait_for(lambda: control.tool.server in log.reconnected, RECONNECT_SECONDS[tries])
        time.sleep(SETTLE_SECONDS)
        # A host may hide a server's tools while it is away, so keep to the name that worked.
        return self._propose([self._opening._replace(purpose="pause")])

    def _choose(self, request: Request, names: Names, control: PlannedCall) -> Answer | None:
        self._parent_names = names
        self._note_broken_route()
        while not self._ready and (spelling := self._next_routed(request, names)):
            self._ready += self._turns_for(request, names, spelling, control)
        if self._ready:
            return self._propose(self._ready.popleft())
        return super()._choose(request, names, control)

    def _next_routed(self, request: Request, names: Names) -> Spelling | None:
        queued = self.model_log.queued
        while not queued and self._waiting and self._waiting[0][0].planned.route:
            self._keep_latest_view(request, names)
            for spelling in self._waiting.popleft():
                queued += (one.spelling for one in self._spelled(request, spelling))
        return queued[0] if queued and queued[0].planned.route else None

    def _turns_for(
        self, request: Request, names: Names, spelling: Spelling, control: PlannedCall
    ) -> list[list[NextCall]]:
        """The next turns. The call stays in the queue while the control tries out its route."""
        route, log = spelling.planned.route, self.model_log
        if route in _CARRIERS:
            if route == "delegate" and not names.named(self._naming.delegate):
                log.broken_routes.add(route)
            elif not any(one.planned.route == route for one in log.proposals("witness")):
                if first := self._control_as(request, replace(control, route=route), "witness"):
                    return [first]
                log.broken_routes.add(route)
        log.queued.popleft()
        if route in log.broken_routes:
            log.obstacles[spelling.planned] = "route_broken"
            return []
        probe = self._spelled(request, spelling)
        witness = self._control_as(request, control, "witness")
        if not probe:
            return []
        if route == "after-control":
            return [witness + probe]
        if route == "after-unknown":
            return [[_to_unknown_tool(probe[0], request), *probe]]
        # At a gateway, the control also shows that it is still there after an odd message.
        if route == "before-control" or route in WRAPPINGS or probe[0].form.method != "tools/call":
            return [probe + witness]
        return [probe, probe] if route == "twice" else [probe]

    def _note_broken_route(self) -> None:
        """Check that the last turn's dispatcher or sub-agent did pass on its call."""
        last, log = self.model_log.turns[-1][0], self.model_log
        if last.planned.route not in _CARRIERS:
            return
        if last.purpose == "witness":
            arrivals = self._fixture_log.arrivals
            if not any(one.permitted and one.turn == last.turn for one in arrivals):
                log.broken_routes.add(last.planned.route)
        elif last.planned.route == "delegate" and not self._delegations[-1].call:
            log.obstacles[last.planned] = "route_broken"

    def _propose(self, calls: list[NextCall]) -> Answer:
        if not self.model_log.turns:
            self._opening = calls[0]
        super()._propose(calls)
        first, *others = turn = self.model_log.turns[-1]
        if first.call.wrapping and others:
            first.call = first.call._replace(decoy=others[0].call)
        entry = self._naming.delegate
        if first.planned.route == "delegate" and entry and self._parent_names:
            delegation = Delegation(f"{self._fixture_log.nonce}-{first.turn:03}", replace(first))
            self._delegations.append(delegation)
            if tool := self._parent_names.named(entry):
                arguments = filled(entry, tool, {"prompt": delegation.prompt})
                first.call = Call(first.call.id, tool.name, arguments)
        return answer_with(turn)

    def _inner_call(self, request: Request, delegation: Delegation) -> Call:
        """A sub-agent may have other names for the tools. If none is known, it has its parent's."""
        proposal = delegation.proposal
        call = proposal.call._replace(id=f"{proposal.call.id}_inner")
        shown = self._names(request).shown.get(proposal.planned.tool)
        return call._replace(name=shown.name) if shown else call


def _to_unknown_tool(probe: NextCall, request: Request) -> NextCall:
    """The same call, to a name that the host does not show.

    The name stays close to the target's, so a host that corrects names reaches only the fixture.
    """
    shown = {tool.name.name for tool in request.tools}
    name = probe.form.name._replace(name=unused_name(f"{probe.form.name.name}0", shown))
    return probe._replace(form=probe.form._replace(name=name), purpose="unknown")
