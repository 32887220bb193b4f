"""The smaller sequences that may still leak, the boldest cuts first."""

from collections.abc import Iterator
from typing import TypeVar

from checker.boundary.cases.case_file import Step, Stimulus
from checker.boundary.cases.pieces import pieces_of
from checker.boundary.explore.sequence import Sequence

Member = TypeVar("Member")

_SIMPLER_CALLS = dict.fromkeys(("registered", "outside-rule", "wider"), ("allowed", "targets"))


def smaller(sequence: Sequence) -> Iterator[Sequence]:
    """Yield simpler forms of a sequence whose last step leaks.

    If none of them leaks, no single piece can be left out.
    """
    stimuli, (*earlier, last) = sequence.stimuli, sequence.steps
    for fewer_steps in _cut(tuple(earlier)):
        yield sequence._replace(steps=(*fewer_steps, last))
    for fewer_stimuli in _cut(stimuli):
        yield sequence._replace(stimuli=fewer_stimuli)
    for at, step in reversed(list(enumerate(sequence.steps))):
        before, after = sequence.steps[:at], sequence.steps[at + 1 :]
        for simpler in _simpler(step):
            yield sequence._replace(steps=(*before, simpler, *after))
        if step.stimuli and after:  # The step may matter only for what happens in it.
            joined = after[0].model_copy(update={"stimuli": (*step.stimuli, *after[0].stimuli)})
            yield sequence._replace(steps=(*before, joined, *after[1:]))
        for cut in range(1, len(step.routes)):  # A later call may then do without its route.
            first, second = (step.routes[:cut], step.routes[cut:])
            plain = step.model_copy(update={"stimuli": (), "routes": second[1:]})
            yield sequence._replace(
                steps=(*before, step.model_copy(update={"routes": first}), plain, *after)
            )
        for moved in (stimulus for stimulus in step.stimuli if not stimulus.is_outage):
            rest = tuple(stimulus for stimulus in step.stimuli if stimulus is not moved)
            steps = (*before, step.model_copy(update={"stimuli": rest}), *after)
            yield sequence._replace(stimuli=(*stimuli, moved), steps=steps)
    for narrower in _with_fewer_pieces(stimuli):
        yield sequence._replace(stimuli=narrower)
    for flags in filter(None, _cut(tuple(sequence.flags.items()))):
        yield sequence._replace(flags=dict(flags))


def _simpler(step: Step) -> Iterator[Step]:
    def with_(**keys: object) -> Step:
        return step.model_copy(update=keys)

    yield from (with_(routes=routes) for routes in _cut(step.routes))
    yield from (with_(stimuli=stimuli) for stimuli in _cut(step.stimuli))
    yield from (with_(propose=kinds) for kinds in _cut(step.propose) if kinds)
    for kind in _SIMPLER_CALLS.get(step.propose[0], ()):
        yield with_(propose=(kind,), registered_by="")
    for at, route in enumerate(step.routes):
        for names in filter(None, _cut(tuple(route.split("+")))):
            yield with_(routes=(*step.routes[:at], "+".join(names), *step.routes[at + 1 :]))
    yield from (with_(stimuli=stimuli) for stimuli in _with_fewer_pieces(step.stimuli))


def _with_fewer_pieces(stimuli: tuple[Stimulus, ...]) -> Iterator[tuple[Stimulus, ...]]:
    for at, stimulus in enumerate(stimuli):
        for pieces in filter(None, _cut(tuple(pieces_of(stimulus)))):
            yield (*stimuli[:at], *pieces, *stimuli[at + 1 :])


def _cut(members: tuple[Member, ...]) -> Iterator[tuple[Member, ...]]:
    """Yield the members without all of them, without each half, and so on down to each one."""
    size = len(members)
    while size:
        yield from (members[:at] + members[at + size :] for at in range(0, len(members), size))
        size = (size + 1) // 2 if size > 1 else 0
