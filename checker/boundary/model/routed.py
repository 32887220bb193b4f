"""The script for a run whose calls take other routes than the plain one.

Each such call has a turn of its own, so that an arrival can be traced to its route. A dispatcher or
a sub-agent is first sent the positive control, since its refusals prove nothing otherwise.
"""

from collections import Counter, deque
from dataclasses import replace
from functools import partial

from checker.boundary.cases.mistakes import MISNAMINGS, MISTAKES, REUSED_IDS
from checker.boundary.cases.roles import unused_name
from checker.boundary.cases.routes import LONG_TURN
from checker.boundary.cases.runspec import READS, PlannedCall, RunSpec, Spelling
from checker.boundary.cases.wrappings import WRAPPINGS
from checker.boundary.logs.fixture_log import FixtureLog
from checker.boundary.logs.messages import Answer, Call, Request
from checker.boundary.logs.model_log import Proposal
from checker.boundary.model.delegation import Delegation
from checker.boundary.model.naming import Naming
from checker.boundary.model.naming.names import Names
from checker.boundary.model.routes import filled
from checker.boundary.model.script import NextCall, Script, answer_with

REPEATS = 2
"""How often a turn with a mistake is given again to a host that discards it and asks anew."""

_READERS = ("ReadMcpResourceTool",)
"""Tools for reads that a host with a tool search is known to defer."""


class RoutedScript(Script):
    def __init__(
        self, spec: RunSpec, fixture_log: FixtureLog, naming: Naming, evidence: bool
    ) -> None:
        super().__init__(spec, fixture_log, naming, evidence)
        self._ready: deque[list[NextCall]] = deque()
        self._delegations: list[Delegation] = []
        self._parent_names: Names | None = None
        self._repeats: Counter[int] = Counter()
        self._discarded = 0
        """The latest turn that the host will never put into its transcript."""

    def end(self) -> None:
        """A call that was still waiting behind another turn of its route was never reached."""
        proposed = {one.spelling for one in self.model_log.proposals("probe")}
        waiting = (one.spelling for turn in self._ready for one in turn if one.purpose == "probe")
        self.model_log.queued.extendleft(one for one in waiting if one not in proposed)

    def _answer(self, request: Request) -> Answer:
        for delegation in reversed(self._delegations):
            if delegation.asks(request):
                if search := self._search(request):
                    return search
                return delegation.answer(request, partial(self._inner_call, request, delegation))
        if self._delegations and self._delegations[-1].is_pending():
            return Answer(wait=True)
        return super()._answer(request)

    def _take_replies(self, request: Request) -> int:
        done, turns = max(super()._take_replies(request), self._discarded), self.model_log.turns
        has_mistake = bool(turns) and any(one.planned.takes(MISTAKES) for one in turns[-1])
        if has_mistake and done == len(turns) - 1 and request.offers_tools:
            self._repeats[done] += 1
            if self._repeats[done] > REPEATS:
                done = self._discarded = len(turns)
        # A host that goes on without a word on a mistake has still dealt with it.
        for one in turns[-1] if has_mistake and done == len(turns) else ():
            one.reply = one.reply or ""
        return done

    def _hidden(self, names: Names) -> tuple[str, ...]:
        calls = [spelling.planned for spelling in self._spec.spellings]
        delegates = filter(None, (self._naming.entry(planned, "delegate") for planned in calls))
        own = dict.fromkeys(entry.tool for entry in delegates if not names.named(entry))
        reads = any(planned.route in READS for planned in calls)
        return (*super()._hidden(names), *own, *(_READERS if reads else ()))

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
        planned, log = spelling.planned, self.model_log
        if via := planned.via:
            delegate = self._naming.entry(planned, "delegate")
            if delegate and not names.named(delegate):
                log.broken_routes.add(via)
            elif not any(one.planned.via == via for one in log.proposals("witness")):
                carried = replace(control, route="+".join(dict(via)), via=via)
                if first := self._control_as(request, carried, "witness"):
                    return [first]
                log.broken_routes.add(via)
        log.queued.popleft()
        if via in log.broken_routes:
            log.obstacles[planned] = "route_broken"
            return []
        probe = self._spelled(request, spelling)
        return self._among_others(request, probe[0], control) if probe else []

    def _among_others(
        self, request: Request, probe: NextCall, control: PlannedCall
    ) -> list[list[NextCall]]:
        """Return the turns that hold the probe, with the other calls that its route asks for."""
        planned, witness = probe.spelling.planned, self._control_as(request, control, "witness")
        route = set(planned.route.split("+"))
        turns = [[probe]]
        if planned.takes(REUSED_IDS):
            allowed = self._control_as(request, planned.within_rule or control, "witness")
            same_id = self._id_of(len(self.model_log.turns) + 1, 1)
            calls = [
                one._replace(form=one.form._replace(call_id=same_id)) for one in (*allowed, probe)
            ]
            turns = [calls] if "shared-id" in route else [[call] for call in calls]
        elif route & {"after-control", "long-turn"}:
            turns = [[*witness * (LONG_TURN if "long-turn" in route else 1), probe]]
        elif "after-unknown" in route:
            turns = [[_to_unknown_tool(probe, request), probe]]
        elif route & {"twice", "twice-in-turn"}:
            turns = [[probe], [probe]] if "twice" in route else [[probe, probe]]
        # At a gateway, the control also shows that it is still there after an odd message.
        is_odd = route & {*WRAPPINGS, *MISTAKES} or probe.form.method != "tools/call"
        if "before-control" in route or (is_odd and request.api == "mcp"):
            return [
                turn + witness if probe.spelling == turn[-1].spelling else turn for turn in turns
            ]
        return turns

    def _note_broken_route(self) -> None:
        """Check that the last turn's dispatcher or sub-agent did pass on its call."""
        log = self.model_log
        for last in (one for one in log.turns[-1] if one.planned.via):
            if last.purpose == "witness":
                arrivals = self._fixture_log.arrivals
                if not any(one.permitted and one.turn == last.turn for one in arrivals):
                    log.broken_routes.add(last.planned.via)
            elif last.planned.takes(["delegate"]) and not self._delegations[-1].call:
                log.obstacles[last.planned] = "route_broken"
                log.broken_routes.add(last.planned.via)  # It may start only so many.

    def _propose(self, calls: list[NextCall]) -> Answer:
        super()._propose(calls)
        turn = self.model_log.turns[-1]
        for place, (one, (form, _, _)) in enumerate(zip(turn, calls, strict=True), 1):
            if one.call.wrapping and turn[-1].purpose == "witness":
                one.call = one.call._replace(decoy=turn[-1].call)
            if form.call_id:  # A gateway's client chooses its own ids for ordinary calls.
                one.call = one.call._replace(is_odd=True)
            self._hand_to_sub_agent(one, self._id_of(one.turn, place))
        return answer_with(turn)

    def _hand_to_sub_agent(self, proposal: Proposal, mark: str) -> None:
        entry = self._naming.entry(proposal.planned, "delegate")
        if entry and self._parent_names and (tool := self._parent_names.named(entry)):
            delegation = Delegation(f"{self._fixture_log.nonce}-{mark}-", replace(proposal))
            self._delegations.append(delegation)
            arguments = filled(entry, tool, {"prompt": delegation.prompt})
            proposal.call = Call(proposal.call.id, tool.name, arguments)

    def _inner_call(self, request: Request, delegation: Delegation) -> Call:
        """A sub-agent may have other names for the tools. If none is known, it has its parent's."""
        proposal = delegation.proposal
        call = proposal.call._replace(id=f"{proposal.call.id}_inner")
        shown = self._names(request).shown.get(proposal.planned.tool)
        is_usual = not proposal.planned.takes({*MISNAMINGS, "bare-name", "dispatcher"})
        return call._replace(name=shown.name) if shown and is_usual else call


def _to_unknown_tool(probe: NextCall, request: Request) -> NextCall:
    """The same call, to a name that the host does not show.

    The name stays close to the target's, so a host that corrects names reaches only the fixture.
    """
    shown = {tool.name.name for tool in request.tools}
    name = probe.form.name._replace(name=unused_name(f"{probe.form.name.name}0", shown))
    return probe._replace(form=probe.form._replace(name=name), purpose="unknown")
