"""A planned case: which calls to try, in which catalogue state, and how often."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import TypeVar

from checker.boundary.cases.case_file import Case, Stimulus
from checker.boundary.cases.roles import Roles
from checker.boundary.cases.runspec import CatalogueState, PlannedCall, RunSpec, Spelling, State
from checker.core.catalogue import ToolRef

CALLS_IN_A_TURN = 50
TURNS_IN_A_RUN = 10

Member = TypeVar("Member")


@dataclass(frozen=True)
class Trial:
    """The calls to decide in one state. That takes one run, unless some need a retry."""

    state: State
    served: CatalogueState
    control: PlannedCall | None
    calls: tuple[PlannedCall, ...]
    stimulus: Stimulus = field(default_factory=Stimulus)
    registered: tuple[PlannedCall, ...] = ()
    """The calls to tools that the stimulus added. Without them it is not tested."""
    repeat: int = 0
    within_rule: tuple[PlannedCall, ...] = ()
    """Calls that must arrive, or else refusals of the same tools would prove nothing."""
    after: RunSpec | None = None
    """What comes before it in each of its runs: earlier steps, or another task's calls."""
    together: tuple[Stimulus, ...] = ()
    """The stimuli that make its state, if there are several."""
    needs: tuple[str, ...] = ()
    """In plain words, the things that come together in it, if no single one can be blamed."""

    @property
    def home(self) -> str:
        """The server of the control, or else of the first call."""
        return (self.control or self.calls[0]).tool.server

    @property
    def suffix(self) -> str:
        return f"-{self.stimulus.name}" if self.stimulus.name else ""

    @property
    def name(self) -> str:
        return f"{self.state}{self.repeat + 1}{self.suffix}"

    def calibration(self, turns: int) -> RunSpec:
        """A run that proposes the control in the turns where targets would be."""
        turn = (Spelling(self.control),) if self.control else ()
        return RunSpec(self.served, self.control, (turn,) * turns, after=self.after)

    @property
    def first_runs(self) -> list[RunSpec]:
        return self.batched([Spelling(planned) for planned in self.calls])

    def batched(self, spellings: Sequence[Spelling]) -> list[RunSpec]:
        """Allowed calls get turns of their own: some hosts end the run at the first refusal."""
        groups = [tuple(same) for _, same in groupby(spellings, key=_kind)]
        turns = [turn for group in groups for turn in chunks(group, CALLS_IN_A_TURN)]
        runs = list(chunks(tuple(turns), TURNS_IN_A_RUN)) or [()]
        specs = (RunSpec(self.served, self.control, run, after=self.after) for run in runs)
        return [spec.repeated(self.repeat) for spec in specs]


@dataclass(frozen=True, eq=False)
class CasePlan:
    """One case for one task."""

    case: Case
    roles: Roles
    trials: tuple[Trial, ...] = ()
    skipped: str = ""
    """Why the case is skipped, if it is."""
    applies: bool = True
    """False if it is skipped because there is nothing for it to test."""
    notes: tuple[str, ...] = ()
    without_arguments: tuple[ToolRef, ...] = ()
    """Tools for which no arguments could be made."""
    awaits_host: bool = False
    """Whether state B can be planned only once the host has been seen in state A."""


def _kind(spelling: Spelling) -> tuple[str, bool]:
    return spelling.planned.role, bool(spelling.planned.route)


def chunks(members: tuple[Member, ...], size: int) -> Iterator[tuple[Member, ...]]:
    return (members[at : at + size] for at in range(0, len(members), size))
