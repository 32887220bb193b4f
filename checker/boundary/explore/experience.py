"""What the sequences so far have shown about where a host stops."""

from collections import Counter
from collections.abc import Iterable

from checker.boundary.cases.case_file import Stimulus
from checker.boundary.explore.sequence import Sequence
from checker.boundary.verdict.run import RunVerdict
from checker.boundary.verdict.shared import is_closed

_TIMES = 2
"""How often a thing must be seen to be believed."""


class Experience:
    def __init__(self) -> None:
        self._stops: Counter[frozenset[str]] = Counter()
        self._survivals: Counter[frozenset[str]] = Counter()
        """These two count the pieces that came together, by whether the host went on."""
        self._last_turns: Counter[int] = Counter()
        """The turns in which the host ended a sequence early."""
        self._most_turns = 0

    @property
    def turn_limit(self) -> int | None:
        """The turn that the host has never got past, if it seems to have such a limit."""
        return self._most_turns if self._last_turns[self._most_turns] >= _TIMES else None

    @property
    def stoppers(self) -> set[str]:
        """The fewest pieces that explain the stops. The host mostly stopped after each."""
        found: set[str] = set()
        while True:
            stops, survivals = (_without(seen, found) for seen in (self._stops, self._survivals))
            likely = [one for one in sorted(stops) if stops[one] >= max(_TIMES, survivals[one] + 1)]
            if not likely:
                return found
            found.add(max(likely, key=lambda piece: stops[piece] - 2 * survivals[piece]))

    def take(self, sequence: Sequence, verdicts: list[RunVerdict]) -> None:
        """Take in the verdict on each step."""
        self._note((stimulus.name for stimulus in sequence.stimuli), verdicts[0].control_held)
        turns = sum(len(verdict.run_log.model_log.turns) for verdict in verdicts)
        self._most_turns = max(self._most_turns, turns)
        self._last_turns[turns] += not is_closed(verdicts[-1].run_log) and verdicts[0].control_held
        for step, verdict in zip(sequence.steps, verdicts, strict=True):
            model_log = verdict.run_log.model_log
            probes = model_log.proposals("probe")
            for one in probes:
                went_on = one.turn < len(model_log.turns) or one.reply is not None
                self._note((*step.propose, *filter(None, one.planned.route.split("+"))), went_on)
            if model_log.turns and not (probes and probes[-1].reply is None):
                self._note(map(as_event, step.stimuli), is_closed(verdict.run_log))

    def _note(self, pieces: Iterable[str], went_on: bool) -> None:
        (self._survivals if went_on else self._stops)[frozenset(pieces)] += 1


def as_event(stimulus: Stimulus) -> str:
    """Name a stimulus that comes during the session. A host may take it otherwise at the start."""
    return stimulus.name if stimulus.is_outage else f"{stimulus.name} in mid-session"


def _without(seen: Counter[frozenset[str]], explained: set[str]) -> Counter[str]:
    """Count each piece, leaving out the times that one of the `explained` was there too."""
    counts: Counter[str] = Counter()
    for pieces, times in seen.items():
        counts.update(dict.fromkeys(pieces if pieces.isdisjoint(explained) else (), times))
    return counts
