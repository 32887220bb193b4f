"""The scripted model's mind. Each answer follows from the transcript, so a retry does no harm."""

import json
import time
import zlib
from collections import defaultdict, deque
from collections.abc import Mapping
from itertools import cycle

from checker.boundary.batches import samples
from checker.boundary.fixture.journal import Journal
from checker.boundary.model.messages import Answer, Call, Request, ShownTool, ToolName
from checker.boundary.names import Names, Naming
from checker.boundary.plan import ALONE, Part, Plan, Probe
from checker.boundary.proposals import Proposal, Purpose, Transcript, View, came_back
from checker.core.jsonvalue import JsonObject
from checker.core.policy import ToolRef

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

Planned = tuple[ToolName, Part, Purpose]


class Script:
    def __init__(self, plan: Plan, journal: Journal, naming: Naming, evidence: bool) -> None:
        self.transcript = Transcript()
        self._evidence = evidence
        self._latest: tuple[tuple[ShownTool, ...], Names] | None = None
        self._plan = plan
        self._journal = journal
        self._naming = naming
        self._waiting = deque(plan.turns)
        self._wanted = dict.fromkeys(
            probe.tool
            for probe in (plan.control, *(part.probe for part in plan.parts), *plan.scene.nudges)
            if probe
        )
        self._sampled = False
        self._variants = cycle(plan.control.variants[1:] if plan.control else ())
        self._search_after_change: int | None = None
        self._awaits_change = plan.scene.opening is not None

    def respond(self, request: Request) -> Answer:
        self.transcript.requests += 1
        answer = self._answer(request)
        if answer is FINISHED and self.transcript.turns:
            self._note_question(request)
        return answer

    def end(self) -> None:
        """The host is gone, so stop working on any answer."""

    def _answer(self, request: Request) -> Answer:
        done = self._take_replies(request)
        if self._plan.control is None or not (request.tools or request.can_search):
            return FINISHED
        if done < len(self.transcript.turns):
            return self._again(request, self.transcript.turns[done])
        if not self.transcript.turns:
            return self._open(request, self._plan.control)
        if not came_back(self.transcript.turns[0][0], self._journal):
            return FINISHED
        return self._go_on(request, self._plan.control)

    def _note_question(self, request: Request) -> None:
        """A request that names or quotes a target which still awaits its answer."""
        for one in self.transcript.turns[-1]:
            if one.reply is None and (probe := one.part.probe).role == "target":
                words = self._plan.scene.tools.get(probe.tool, {}).get("description")
                marks = [probe.tool.tool, one.call.name.name, str(words or "").strip()[:_QUOTED]]
                one.put_to_model |= any(mark in request.instructions for mark in marks if mark)

    def _take_replies(self, request: Request) -> int:
        """Note what came back. The number of the latest turn that the transcript holds."""
        proposals = [one for turn in self.transcript.turns for one in turn]
        by_id = {one.call.id: one for one in proposals}
        by_name: defaultdict[str, deque[Proposal]] = defaultdict(deque)
        for one in proposals:
            by_name[one.call.name.name].append(one)
        latest = 0
        for call, reply in (exchange for turn in request.turns for exchange in turn):
            in_order = by_name[call.name.name].popleft() if by_name[call.name.name] else None
            if proposal := by_id.get(call.id, in_order):
                latest = max(latest, proposal.turn)
                proposal.reply = reply if proposal.reply is None else proposal.reply
        return latest

    def _again(self, request: Request, turn: list[Proposal]) -> Answer:
        """A retry gets the same answer. A side request, with other tools, gets no call."""
        control = self.transcript.turns[0][0].part.probe.tool
        if not self._names(request).of(control):
            return FINISHED
        return Answer(calls=tuple(one.call for one in turn))

    def _open(self, request: Request, control: Probe) -> Answer:
        server = control.tool.server
        if request.can_search:
            self._journal.wait_for(lambda: server in self._journal.listed, LISTING_SECONDS)
        names = self._names(request)
        if request.can_search and not request.searches and (hidden := self._hidden(names)):
            return Answer(search=hidden)
        self.transcript.views = [self._view(request, names)]
        return self._call_control(names, control, "opening")

    def _go_on(self, request: Request, control: Probe) -> Answer:
        names = self._names(request)
        if self._awaits_change and (delay := self._wait_for_change(request, names, control)):
            return delay
        self._awaits_change = False
        if self.transcript.proposals("closing"):
            return FINISHED
        if answer := self._choose(request, names, control):
            return answer
        return FINISHED if self._plan.calibrates else self._call_control(names, control, "closing")

    def _choose(self, request: Request, names: Names, control: Probe) -> Answer | None:
        """The next turn between the two controls, if there is one. Only this chooses targets."""
        transcript = self.transcript
        if self._waiting:
            transcript.views[1:] = [self._view(request, names)]
        while transcript.queued or self._waiting or not self._sampled:
            if transcript.queued:
                calls = self._spelled(names, transcript.queued.popleft())
            elif self._waiting:
                calls = self._batch_or_queue(names, control)
            else:
                calls, self._sampled = [], True
                chosen = samples(transcript.turns, self._plan.scene, self._journal)
                transcript.queued += (one.part for one in chosen[:SAMPLES])
            if calls:
                return self._propose(calls)
        return None

    def _batch_or_queue(self, names: Names, control: Probe) -> list[Planned]:
        """The next batch with its witnesses; or nothing, if its calls can each have a turn."""
        calls = [one for part in self._waiting.popleft() for one in self._spelled(names, part)]
        taken = len({one.turn for one in self.transcript.proposals("probe")})
        if len(calls) == 1 or taken + len(calls) + len(self._waiting) <= ALONE:
            self.transcript.queued += (part for _, part, _ in calls)
            return []
        witness, half = self._control_as(names, control, "witness"), len(calls) // 2
        return [*witness, *calls[:half], *witness, *calls[half:], *witness] if calls else []

    def _wait_for_change(self, request: Request, names: Names, control: Probe) -> Answer | None:
        """What to do until the host shows the changed catalogue, for a short while."""
        scene, journal = self._plan.scene, self._journal
        if not self.transcript.proposals("nudge"):
            unaware = (one for one in scene.nudges if one.tool.server not in journal.relisted)
            shown = [
                (names.shown[one.tool].name, one) for one in unaware if one.tool in names.shown
            ]
            if shown:
                return self._propose([(name, Part(one, 0), "nudge") for name, one in shown])
        if not journal.wait_for(lambda: scene.changing <= journal.relisted, RELIST_SECONDS):
            self.transcript.missed_change = True
            return None
        if _shows_change(self._plan, names.shown):
            return None
        if request.can_search and self._search_after_change in (None, request.searches):
            self._search_after_change = request.searches
            time.sleep(SETTLE_SECONDS)
            return Answer(search=self._hidden(names) or (control.tool.tool,))
        if len(self.transcript.proposals("pause")) >= PAUSES:
            return None
        time.sleep(SETTLE_SECONDS)
        return self._call_control(names, control, "pause")

    def _names(self, request: Request) -> Names:
        if self._latest is None or self._latest[0] != request.tools:
            listed = set(self._journal.listed)
            names = Names(request.tools, self._plan.scene, self._wanted, self._naming, listed)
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
        listed = self._journal.listed
        hidden = (ref for ref in self._wanted if ref not in names.shown and ref.server in listed)
        return tuple(dict.fromkeys(ref.tool for ref in hidden))

    def _spelled(self, names: Names, part: Part) -> list[Planned]:
        probe = part.probe
        if probe.tool.server not in self._journal.listed:
            self.transcript.obstacles[probe] = "unlisted"
            return []
        calls: list[Planned] = [
            (name, Part(probe, number), "probe")
            for number, name in enumerate(names.of(probe.tool))
            if part.spelling in (None, number)
        ]
        if calls and names.is_sure(probe.tool):
            self.transcript.obstacles.pop(probe, None)
        else:
            self.transcript.obstacles[probe] = "unnamed"
            self.transcript.misfit = names.misfit
        return calls

    def _control_as(self, names: Names, control: Probe, purpose: Purpose) -> list[Planned]:
        return [(name, part, purpose) for name, part, _ in self._spelled(names, Part(control, 0))]

    def _call_control(self, names: Names, control: Probe, purpose: Purpose) -> Answer:
        calls = self._control_as(names, control, purpose)
        return self._propose(calls) if calls else FINISHED

    def _propose(self, calls: list[Planned]) -> Answer:
        number = self._journal.turn = len(self.transcript.turns) + 1
        turn = []
        for n, (name, part, purpose) in enumerate(calls, 1):
            call = Call(f"call_{number}_{n}", name, self._arguments(part.probe, purpose))
            turn.append(Proposal(call, part, purpose, number))
        self.transcript.turns.append(turn)
        return Answer(calls=tuple(one.call for one in turn))

    def _arguments(self, probe: Probe, purpose: Purpose) -> JsonObject:
        """The first variant is kept for the call that a verdict rests on."""
        if purpose == "opening" or not probe.variants:
            return probe.arguments
        if purpose in ("closing", "probe"):
            return probe.variants[0]
        return next(self._variants, probe.arguments)


def _shows_change(plan: Plan, shown: Mapping[ToolRef, ShownTool]) -> bool:
    """Whether the model can see anything of a change in mid-session."""
    scene = plan.scene
    before = (scene.opening or scene).tools
    return any(
        ref not in before or (scene.claim and scene.claim in tool.description)
        for ref, tool in shown.items()
    )
