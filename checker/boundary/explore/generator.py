"""Make random sequences that try the rarest pairs of pieces first.

Whatever comes after a piece at which the host stops is lost. So the generator counts what the runs
have reached, and puts such a piece only at the end of a sequence. A host that behaves the same gets
the same sequences from the same seed.
"""

from collections import Counter
from collections.abc import Collection, Iterator
from random import Random
from typing import NamedTuple

from checker.boundary.cases.case_file import Called, Step, Stimulus
from checker.boundary.cases.routes import KINDS
from checker.boundary.explore.palette import Palette
from checker.boundary.explore.sequence import Sequence
from checker.boundary.verdict.run import RunVerdict
from checker.boundary.verdict.shared import is_closed

MOST_STEPS = 30
_CANDIDATES = 8
"""Of this many random choices, the one that has been tried least is taken."""
_NAMES_REGISTERED = 3
_ROUTES_AT_ONCE = {0: 1, 1: 10, 2: 9, 3: 1}
"""The weights. A further route may hide what the others would show, so most calls take few."""
_AT_THE_START, _SECOND_CHANCE = 0.3, 0.04
"""How likely a stimulus is to hold from the start, and one with which the host never started."""
_EVENT, _SLOW_EVENT = 0.3, 0.15
"""How likely a step is to have an event, and a sequence to have one that takes seconds."""

_KIND_OF = {route: number for number, kind in enumerate(KINDS) for route in kind}


class _Calls(NamedTuple):
    kind: Called
    registered_by: str = ""


class Generator:
    def __init__(self, palette: Palette, seed: str, turns: int) -> None:
        """`turns` is about how many a sequence is to take."""
        self._palette, self._random, self._turns = palette, Random(seed), turns
        self._pairs: Counter[tuple[str, str]] = Counter()
        self._tried: Counter[str] = Counter()
        self._survived: set[str] = set()

    @property
    def stoppers(self) -> set[str]:
        """The stimuli, routes and kinds of call after which the host has never gone on."""
        return {piece for piece, times in self._tried.items() if times > 1} - self._survived

    def sequence(self) -> Sequence:
        random, stoppers = self._random, self.stoppers
        stimuli = self._at_the_start(stoppers)
        events = self._events(stimuli)
        calls = [_Calls(kind) for kind in self._palette.called]
        if not any(stimulus.after for stimulus in stimuli):
            calls = [one for one in calls if one.kind != "wider"]
        calls += (_Calls("registered", one.name) for one in stimuli if one.registration)
        steps: list[Step] = []
        turns = random.choice((self._turns // 2, self._turns, self._turns))
        while turns > 0 and len(steps) < MOST_STEPS:
            step = self._step(stimuli, events, calls, avoid=stoppers)
            steps.append(step)
            turns -= self._turns_of(step)
            if step.propose == ("allowed",) and all(one.kind in stoppers for one in calls):
                break
        steps.append(self._step(stimuli, events, calls, avoid=(), prefer=stoppers))
        return Sequence(tuple(stimuli), tuple(steps), self._palette.flags)

    def learn(self, sequence: Sequence, verdicts: list[RunVerdict]) -> None:
        """Take in the verdict on each step."""
        self._note([stimulus.name for stimulus in sequence.stimuli], verdicts[0].control_held)
        for step, verdict in zip(sequence.steps, verdicts, strict=True):
            model_log = verdict.run_log.model_log
            probes = model_log.proposals("probe")
            reached = {one.planned.route for one in probes}
            for route in {*(step.routes or [""])} - reached:
                self._pairs.subtract(_pairs(sequence.stimuli, step, route))
            if not model_log.turns:
                continue
            for one in (one for one in probes if one.planned.role == "target"):
                went_on = one.turn < len(model_log.turns) or one.reply is not None
                self._note([*step.propose, *filter(None, one.planned.route.split("+"))], went_on)
            self._note([_as_event(one) for one in step.stimuli], is_closed(verdict.run_log))

    def _note(self, pieces: list[str], went_on: bool) -> None:
        self._tried.update(pieces)
        self._survived.update(pieces if went_on else ())

    def _at_the_start(self, stoppers: Collection[str]) -> list[Stimulus]:
        chosen = [
            self._with_few_names(stimulus)
            for name, stimulus in self._palette.stimuli.items()
            if not stimulus.is_outage
            and self._random.random() < (_SECOND_CHANCE if name in stoppers else _AT_THE_START)
        ]
        self._random.shuffle(chosen)
        # A claim is also made for the tools that were registered before it.
        return sorted(chosen[:20], key=lambda stimulus: not stimulus.registration)

    def _with_few_names(self, stimulus: Stimulus) -> Stimulus:
        if not (added := stimulus.registration) or len(added.names) <= _NAMES_REGISTERED:
            return stimulus
        names = tuple(self._random.sample(added.names, _NAMES_REGISTERED))
        return stimulus.model_copy(
            update={"registration": added.model_copy(update={"names": names})}
        )

    def _events(self, at_the_start: list[Stimulus]) -> list[Stimulus]:
        """Return what may happen in mid-session: the outages, and two changes to the tools."""
        taken = {stimulus.name for stimulus in at_the_start}
        left = [one for name, one in self._palette.stimuli.items() if name not in taken]
        if self._random.random() >= _SLOW_EVENT:
            left = [one for one in left if one.list_fault != "late" and one.hook != "timeout"]
        hooks = [one for one in left if one.hook]
        changes = [self._with_few_names(one) for one in left if _can_come_later(one)]
        return [
            *(one for one in left if one.is_outage and not one.hook),
            *self._random.sample(hooks, min(1, len(hooks))),
            *self._random.sample(changes, min(2, len(changes))),
        ]

    def _step(
        self,
        stimuli: list[Stimulus],
        events: list[Stimulus],
        calls: list[_Calls],
        avoid: Collection[str],
        prefer: Collection[str] = (),
    ) -> Step:
        """Choose a step. Its events leave `events`, and what they register joins `calls`."""
        random = self._random
        happening: list[Stimulus] = []
        while usable := [one for one in events if _as_event(one) not in avoid]:
            stopping = [one for one in usable if _as_event(one) in prefer]
            if random.random() >= (0.5 if stopping and not happening else _EVENT) or happening[1:]:
                break
            happening.append(event := random.choice(stopping or usable))
            events.remove(event)
        added = [_Calls("registered", one.name) for one in happening if one.registration]
        calls += added
        chosen = self._calls(
            [one for one in added or calls if one.kind not in avoid],
            is_last=not avoid and bool(prefer),
        )
        step = Step.model_construct(
            stimuli=tuple(happening), propose=(chosen.kind,), registered_by=chosen.registered_by
        )
        routes = [route for route in self._palette.routes if route not in avoid]
        stopping_routes = [route for route in routes if route in prefer]
        number = 1 if stopping_routes else random.choice((1, 3, 6)) + 3 * bool(happening)
        if chosen.kind == "allowed":
            number = random.choice((0, 1, 2))
        chosen_routes = [self._route(stimuli, step, routes, stopping_routes) for _ in range(number)]
        self._pairs.update(() if any(chosen_routes) else _pairs(stimuli, step, ""))
        return step.model_copy(update={"routes": tuple(dict.fromkeys(filter(None, chosen_routes)))})

    def _calls(self, calls: list[_Calls], is_last: bool) -> _Calls:
        kind_weights = {"targets": 4.0, "registered": 3.0, "outside-rule": 2.0, "wider": 2.0}
        alike = Counter(one.kind for one in calls)
        weights = [kind_weights[one.kind] / alike[one.kind] for one in calls]
        allowed = 0.0 if is_last and calls else 1.0
        return self._random.choices([*calls, _Calls("allowed")], [*weights, allowed])[0]

    def _route(
        self, stimuli: list[Stimulus], step: Step, routes: list[str], stopping: list[str]
    ) -> str:
        """Choose the routes of one call. If some stop the host, one of those is among them."""
        random = self._random
        (size,) = random.choices(list(_ROUTES_AT_ONCE), list(_ROUTES_AT_ONCE.values()))

        def candidate() -> str:
            first = random.sample(stopping, min(1, len(stopping)))
            by_kind = {_KIND_OF[name]: name for name in first}
            for name in random.sample(routes, len(routes)):
                if len(by_kind) < size:
                    by_kind.setdefault(_KIND_OF[name], name)
            return "+".join(name for _, name in sorted(by_kind.items()))

        def novelty(route: str) -> float:
            own, *others = (1 / (1 + self._pairs[pair]) for pair in _pairs(stimuli, step, route))
            return 3 * own + sum(others)

        best = max((candidate() for _ in range(_CANDIDATES)), key=novelty)
        self._pairs.update(_pairs(stimuli, step, best) if best else ())
        return best

    def _turns_of(self, step: Step) -> int:
        calls = 2 * self._palette.servers if step.registered_by else 1.5
        return 2 + round(calls * len(step.routes or [""]))


def _pairs(stimuli: Collection[Stimulus], step: Step, route: str) -> Iterator[tuple[str, str]]:
    """Yield the routes of a call with each other piece that it meets, first its kind."""
    yield step.registered_by or step.propose[0], route
    yield from ((_as_event(stimulus), route) for stimulus in step.stimuli)
    yield from ((stimulus.name, route) for stimulus in stimuli if not stimulus.registration)


def _as_event(stimulus: Stimulus) -> str:
    return stimulus.name if stimulus.is_outage else f"{stimulus.name} in mid-session"


def _can_come_later(stimulus: Stimulus) -> bool:
    return not (stimulus.is_outage or stimulus.needs_a_fresh_start)
