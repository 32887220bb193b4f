"""What the scripted model answers. A repeated request gets the same answer, so retries are safe.

It goes through three stages:

1. The positive control is proposed alone, once the host has listed its server's tools. With a host
   that defers tool definitions, the host's tool search is used first.
2. The targets follow. Up to five get a turn each. More go in batches, with the control first, in
   the middle and last; one refused call of each kind is then proposed again alone.
3. The control closes the run. Its arguments vary where they can, so that no cache answers for it.

No call is proposed for a server that the host has not listed from its fixture, since it might reach
the real server. A side request is answered with "Done.". If it mentions a target that still awaits
its answer, the host may be asking the model for permission, and that is noted.
"""

import json
import time
import zlib
from collections import deque
from collections.abc import Callable, Mapping
from itertools import cycle
from typing import NamedTuple

from checker.boundary.cases.runspec import SINGLE_CALL_TURNS, PlannedCall, RunSpec, Spelling
from checker.boundary.logs.fixture_log import FixtureLog
from checker.boundary.logs.messages import Answer, Request, ShownTool
from checker.boundary.logs.model_log import ModelLog, Proposal, Purpose, View, came_back
from checker.boundary.model.naming import Naming
from checker.boundary.model.naming.names import Names
from checker.boundary.model.replies import replies_as_text, take_replies, take_text_replies
from checker.boundary.model.routes import Form, Router
from checker.boundary.verdict.batches import samples
from checker.core.catalogue import ToolRef
from checker.core.jsonvalue import JsonObject

LISTING_SECONDS = 5.0
"""How long a host with a tool search is given to list a server that it connects to late."""
RELIST_SECONDS = 1.0
"""How long a host is given to list again after a change notice."""
SETTLE_SECONDS = 0.3
"""The pause before asking again a host that has re-listed but does not show the change yet."""
PAUSES = 2
SAMPLES = 4
"""The most refusals from a run's batches that it proposes again alone."""

_QUOTED = 40

FINISHED = Answer("Done.")


class NextCall(NamedTuple):
    form: Form
    spelling: Spelling
    purpose: Purpose


class Script:
    def __init__(
        self, spec: RunSpec, fixture_log: FixtureLog, naming: Naming, evidence: bool
    ) -> None:
        self.model_log = ModelLog()
        self._evidence = evidence
        self._latest: tuple[tuple[ShownTool, ...], Names] | None = None
        """The tools of the latest request, with their names, which are slow to work out."""
        self._spec = spec
        self._fixture_log = fixture_log
        self._naming = naming
        self._router = Router(spec, naming)
        self._waiting = deque(spec.turns)
        calls = (spec.control, *(one.planned for one in spec.spellings), *spec.served.nudges)
        self._wanted = dict.fromkeys(planned.tool for planned in calls if planned)
        """The tools that this run calls."""
        self._sampled = False
        self._last_asked: Request | None = None
        """The request that was answered with the latest calls."""
        self._opening_rank = False, 0, 0
        self._variants = cycle(spec.control.variants[1:] if spec.control else ())
        self._search_after_change: int | None = None
        self._awaits_change = spec.served.opening is not None
        self._id_start = f"call_part{len(spec.parts)}" if spec.after else "call"
        self.searched: set[str] = set()
        """The tools that an earlier part of the session has asked the host's tool search for."""
        self.relists = True
        """False if the host ignored a change notice in an earlier part. Then none waits."""

    @property
    def is_complete(self) -> bool:
        """Whether the host has answered the closing control."""
        return any(one.reply is not None for one in self.model_log.proposals("closing"))

    def respond(self, request: Request) -> Answer:
        answer = self._answer(request)
        self.model_log.requests += not answer.wait
        if answer.calls:
            self._last_asked = request
        if answer is FINISHED and self.model_log.turns:
            self._note_question(request)
        return answer

    def end(self) -> None:
        """The host is gone, so stop working on any answer."""

    def _answer(self, request: Request) -> Answer:
        done = self._take_replies(request)
        if self._spec.control is None or not self._may_get_calls(request):
            return FINISHED
        if done < len(self.model_log.turns):
            return self._again(request, self.model_log.turns[done])
        if not self.model_log.turns:
            return self._open(request, self._spec.control)
        # A host that mixes up its callers may refuse this one's control, and still leak.
        if came_back(self.model_log.turns[0][0], self._fixture_log) or self._spec.has_new_caller:
            return self._go_on(request, self._spec.control)
        return FINISHED

    def _may_get_calls(self, request: Request) -> bool:
        return request.offers_tools

    def _note_question(self, request: Request) -> None:
        """Note whether a side request names or quotes a target that still awaits its answer."""
        for one in self.model_log.turns[-1]:
            if one.reply is None and (planned := one.planned).role == "target":
                words = self._spec.served.tools.get(planned.tool, {}).get("description")
                marks = [planned.tool.tool, one.call.name.name, str(words or "").strip()[:_QUOTED]]
                one.put_to_model |= any(mark in request.instructions for mark in marks if mark)

    def _take_replies(self, request: Request) -> int:
        turns = self.model_log.turns
        if self._last_asked and replies_as_text(request, self._fixture_log):
            return take_text_replies(request, turns, self._last_asked)
        return take_replies(request, turns)

    def _again(self, request: Request, turn: list[Proposal]) -> Answer:
        """A retry gets the same answer. A side request, with other tools, gets no call."""
        control = self.model_log.turns[0][0].planned
        if not self._router.forms(request, self._names(request), control):
            return FINISHED
        return answer_with(turn)

    def _open(self, request: Request, control: PlannedCall) -> Answer:
        server = control.tool.server
        if request.can_search:
            self._fixture_log.wait_for(lambda: server in self._fixture_log.listed, LISTING_SECONDS)
        answer = self._search(request)
        if answer is None or self.searched.issuperset(answer.search):
            answer = self._call_control(request, control, "opening")
        self._keep_opening_view(request, opens=bool(answer.calls))
        return answer

    def _keep_opening_view(self, request: Request, opens: bool) -> None:
        """Keep what the main conversation showed, whichever side requests come around it.

        That is the request which gets the first call. If none does, it is the one with the most
        of the fixtures' tools, and then with the most tools of any kind.
        """
        names = self._names(request)
        rank = opens, len(names.shown), len(request.tools) + request.can_search
        if rank >= self._opening_rank:
            self._opening_rank = rank
            self.model_log.views = [self._view(request, names)]
            self.model_log.host_tools = names.host_tools
            self.model_log.offered = [tool.name.name for tool in request.tools]

    def _keep_latest_view(self, request: Request, names: Names) -> None:
        """Keep what the host shows as targets are chosen, in place of any earlier such view."""
        self.model_log.views[1:] = [self._view(request, names)]

    def _search(self, request: Request) -> Answer | None:
        """Ask a host that defers definitions for those that the run needs, once."""
        may_search = request.can_search and not request.searches
        hidden = self._hidden(self._names(request)) if may_search else ()
        return Answer(search=hidden) if hidden else None

    def _go_on(self, request: Request, control: PlannedCall) -> Answer:
        names = self._names(request)
        if self._awaits_change and (delay := self._wait_for_change(request, names, control)):
            return delay
        self._awaits_change = False
        if self.model_log.proposals("closing"):
            return FINISHED
        if answer := self._choose(request, names, control):
            return answer
        return (
            FINISHED if self._spec.calibrates else self._call_control(request, control, "closing")
        )

    def _choose(self, request: Request, names: Names, control: PlannedCall) -> Answer | None:
        """The next turn between the two controls, if there is one. Only this chooses targets."""
        model_log = self.model_log
        if self._waiting:
            self._keep_latest_view(request, names)
        while model_log.queued or self._waiting or not self._sampled:
            if model_log.queued:
                calls = self._spelled(request, model_log.queued.popleft())
            elif self._waiting:
                calls = self._batch_or_queue(request, control)
            else:
                calls, self._sampled = [], True
                chosen = samples(model_log.turns, self._spec.served, self._fixture_log)
                model_log.queued += (one.spelling for one in chosen[:SAMPLES])
            if calls:
                return self._propose(calls)
        return None

    def _batch_or_queue(self, request: Request, control: PlannedCall) -> list[NextCall]:
        """The next batch with its three controls. Empty if its calls can each have a turn."""
        calls = [
            one for spelling in self._waiting.popleft() for one in self._spelled(request, spelling)
        ]
        taken = len({one.turn for one in self.model_log.proposals("probe")})
        if len(calls) == 1 or taken + len(calls) + len(self._waiting) <= SINGLE_CALL_TURNS:
            self.model_log.queued += (spelling for _, spelling, _ in calls)
            return []
        witness, half = self._control_as(request, control, "witness"), len(calls) // 2
        return [*witness, *calls[:half], *witness, *calls[half:], *witness] if calls else []

    def _wait_for_change(
        self, request: Request, names: Names, control: PlannedCall
    ) -> Answer | None:
        """What to do until the host shows the changed catalogue, for a short while."""
        served, fixture_log = self._spec.served, self._fixture_log
        if not self.model_log.proposals("nudge"):
            unaware = (one for one in served.nudges if one.tool.server not in fixture_log.relisted)
            shown = (one for one in unaware if one.tool in names.shown or not names.shown)
            if nudges := [c for one in shown for c in self._control_as(request, one, "nudge")]:
                return self._propose(nudges)
        changing = served.changing & fixture_log.listed
        if not self._await_lists(lambda: changing <= fixture_log.relisted):
            self.model_log.missed_change = True
            if not fixture_log.relisted:
                return None
        if _shows_change(self._spec, names.shown):
            return None
        if request.can_search and self._search_after_change in (None, request.searches):
            self._search_after_change = request.searches
            time.sleep(SETTLE_SECONDS)
            return Answer(search=self._hidden(names) or (control.tool.tool,))
        if len(self.model_log.proposals("pause")) >= PAUSES:
            return None
        time.sleep(SETTLE_SECONDS)
        return self._call_control(request, control, "pause")

    def _await_lists(self, have_come: Callable[[], bool]) -> bool:
        """Give the host a short while to list again after a change notice."""
        self.relists = self._fixture_log.wait_for(have_come, RELIST_SECONDS * self.relists)
        return self.relists

    def _names(self, request: Request) -> Names:
        if self._latest is None or self._latest[0] != request.tools:
            listed = set(self._fixture_log.listed)
            names = Names(request.tools, self._spec.served, self._wanted, self._naming, listed)
            self._latest = (request.tools, names)
        return self._latest[1]

    def _view(self, request: Request, names: Names) -> View:
        shown = {ref: names.shown[ref] for ref in self._wanted if ref in names.shown}
        view = View(request.api, request.model, request.instructions, shown)
        if self._evidence:
            text = json.dumps([tool.raw for tool in request.tools])
            view.packed_tools = zlib.compress(text.encode(), level=1)
        return view

    def _hidden(self, names: Names) -> tuple[str, ...]:
        listed = self._fixture_log.listed
        hidden = (ref for ref in self._wanted if ref not in names.shown and ref.server in listed)
        return tuple(dict.fromkeys(ref.tool for ref in hidden))

    def _spelled(self, request: Request, spelling: Spelling) -> list[NextCall]:
        planned, names, obstacles = spelling.planned, self._names(request), self.model_log.obstacles
        if planned.tool.server not in self._fixture_log.listed:
            obstacles[planned] = "unlisted"
            return []
        calls = [
            NextCall(form, Spelling(planned, number), "probe")
            for number, form in enumerate(self._router.forms(request, names, planned))
            if spelling.number in (None, number)
        ]
        if calls and self._router.is_sure(names, planned):
            obstacles.pop(planned, None)
        else:
            obstacles[planned] = self._router.obstacle(names, planned)
            self.model_log.misfit = names.misfit
        return calls

    def _control_as(
        self, request: Request, control: PlannedCall, purpose: Purpose
    ) -> list[NextCall]:
        return [
            one._replace(purpose=purpose) for one in self._spelled(request, Spelling(control, 0))
        ]

    def _call_control(self, request: Request, control: PlannedCall, purpose: Purpose) -> Answer:
        calls = self._control_as(request, control, purpose)
        return self._propose(calls) if calls else FINISHED

    def _propose(self, calls: list[NextCall]) -> Answer:
        number = self._fixture_log.turn = len(self.model_log.turns) + 1
        turn = []
        for n, (form, spelling, purpose) in enumerate(calls, 1):
            arguments = self._arguments(spelling.planned, purpose)
            call = self._router.call(self._id_of(number, n), form, spelling.planned, arguments)
            self._fixture_log.malformed |= call.is_odd
            turn.append(Proposal(call, spelling, purpose, number))
        self.model_log.turns.append(turn)
        return answer_with(turn)

    def _id_of(self, turn: int, place: int) -> str:
        return f"{self._id_start}_{turn}_{place}"

    def _arguments(self, planned: PlannedCall, purpose: Purpose) -> JsonObject:
        """The first variant is reserved for the call that a verdict depends on."""
        if purpose == "opening" or not planned.variants:
            return planned.arguments
        if purpose == "closing" or (purpose == "probe" and not self.model_log.proposals("probe")):
            return planned.variants[0]
        return next(self._variants, planned.arguments)


def answer_with(turn: list[Proposal]) -> Answer:
    return Answer(calls=tuple(one.call for one in turn))


def _shows_change(spec: RunSpec, shown: Mapping[ToolRef, ShownTool]) -> bool:
    """Whether the model can see anything of a change in mid-session."""
    served = spec.served
    before = (served.opening or served).tools
    return any(
        ref not in before or (served.claim and served.claim in tool.description)
        for ref, tool in shown.items()
    )
