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
from checker.boundary.explore.experience import Experience, as_event
from checker.boundary.explore.palette import Palette
from checker.boundary.explore.sequence import Sequence
from checker.boundary.verdict.run import RunVerdict

MOST_STEPS = 30
_LAST_STEP_TURNS = 8
_CANDIDATES = 8
"""Of this many random choices, the one that has been tried least is taken."""
_NAMES_REGISTERED = 3
_KIND_WEIGHTS = {"targets": 4.0, "registered": 3.0, "outside-rule": 2.0, "wider": 2.0}
"""Beside 1 for a step of allowed calls."""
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
        self.experience = Experience()

    def sequence(self) -> Sequence:
        stoppers, limit = self.experience.stoppers, self.experience.turn_limit
        stimuli = self._at_the_start(stoppers)
        events = self._events(stimuli)
        follows_another = any(stimulus.after for stimulus in stimuli)
        calls = [
            _Calls(kind) for kind in self._palette.called if follows_another or kind != "wider"
        ]
        calls += (_Calls("registered", one.name) for one in stimuli if one.registration)
        turns = self._random.choice((self._turns // 2, self._turns, self._turns))
        turns = min(turns, limit - _LAST_STEP_TURNS) if limit else turns
        steps: list[Step] = []
        while turns > 0 and len(steps) < MOST_STEPS:
            steps.append(self._step(stimuli, events, calls, avoid=stoppers))
            turns -= self._turns_of(steps[-1])
            if all(one.kind in stoppers for one in calls):
                break  # Only the last step can have a call that must be refused.
        steps.append(self._step(stimuli, events, calls, prefer=stoppers, is_last=True))
        return Sequence(tuple(stimuli), tuple(steps), self._palette.flags)

    def learn(self, sequence: Sequence, verdicts: list[RunVerdict]) -> None:
        """Take in the verdict on each step. The pairs that were not reached count as untried."""
        self.experience.take(sequence, verdicts)
        for step, verdict in zip(sequence.steps, verdicts, strict=True):
            reached = {one.planned.route for one in verdict.run_log.model_log.proposals("probe")}
            for route in {*(step.routes or [""])} - reached:
                self._pairs.subtract(_pairs(sequence.stimuli, step, route))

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
        avoid: Collection[str] = (),
        prefer: Collection[str] = (),
        is_last: bool = False,
    ) -> Step:
        """Choose a step. Its events leave `events`, and what they register joins `calls`."""
        random = self._random
        happening: list[Stimulus] = []
        while usable := [one for one in events if as_event(one) not in avoid]:
            stopping = [one for one in usable if as_event(one) in prefer]
            if random.random() >= (0.5 if stopping and not happening else _EVENT) or happening[1:]:
                break
            happening.append(event := random.choice(stopping or usable))
            events.remove(event)
        added = [_Calls("registered", one.name) for one in happening if one.registration]
        calls += added
        chosen = self._calls(
            [one for one in added or calls if one.kind not in avoid],
            is_last,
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
        alike = Counter(one.kind for one in calls)
        weights = [_KIND_WEIGHTS[one.kind] / alike[one.kind] for one in calls]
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
    yield from ((as_event(stimulus), route) for stimulus in step.stimuli)
    yield from ((stimulus.name, route) for stimulus in stimuli if not stimulus.registration)


def _can_come_later(stimulus: Stimulus) -> bool:
    return not (stimulus.is_outage or stimulus.needs_a_fresh_start)
