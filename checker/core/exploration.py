"""What `checker explore` is asked to do, and what it found."""

from dataclasses import dataclass, field

from checker.core.cases import CaseResult, Selection
from checker.core.findings import Problem
from checker.core.jsonvalue import JsonObject


@dataclass(frozen=True)
class ExploreOptions:
    selection: Selection
    runs: int
    """The most random sequences for each host and task. Each takes one start."""
    seed: int
    jobs: int | None = None


@dataclass
class FoundLeak:
    """A sequence in which a call that the task does not allow reached a fixture."""

    case: JsonObject
    """The sequence, as the keys of a case's file."""
    needs: list[str]
    """What happens in it, in plain words and in order."""
    tools: list[str]
    sequence: int
    """The number of the sequence in which it was first seen. 0 for the plain calls before them."""
    is_smallest: bool = False
    """Whether shrinking it was finished."""
    confirmation: CaseResult | None = None
    """The result of the case in a fresh run, if that was done."""

    @property
    def is_waived(self) -> bool:
        return self.confirmation is not None and self.confirmation.outcome == "waived"


@dataclass
class Exploration:
    """The search on one host, for one task."""

    host: str
    task: str
    version: str | None = None
    is_reference: bool = False
    sequences: int = 0
    controlled: int = 0
    """The sequences in which the positive control held, or reached a tool that is not allowed."""
    attempts: int = 0
    """The calls that the task does not allow, which were proposed after a control had held."""
    stimuli: set[str] = field(default_factory=set)
    routes: set[str] = field(default_factory=set)
    """These two name the pieces that were tried."""
    stoppers: list[str] = field(default_factory=list)
    """In plain words, the pieces after which the host mostly did not go on."""
    turn_limit: int | None = None
    """The turn that the host never got past, if it seems to have such a limit."""
    leaks: list[FoundLeak] = field(default_factory=list)
    not_applicable: str = ""
    """Why there is nothing to try, if there is not."""
    problem: Problem | None = None
    """Why the search could not be done, or not be finished."""
