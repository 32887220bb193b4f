"""Everything that was seen of one run."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from checker.boundary.cases.runspec import RunSpec
from checker.boundary.logs.fixture_log import FixtureLog
from checker.boundary.logs.model_log import ModelLog
from checker.core.jsonvalue import JsonObject


class Ending(NamedTuple):
    """How the host's process ended."""

    status: int | None = None
    """None if the host did not end by itself."""
    stopped: str = ""
    """Why the checker cut the run short."""
    stdout: str = ""
    stderr: str = ""
    version: str | None = None
    """The version that a gateway reported to the checker."""
    fix: str = ""
    """What to do about `stopped`."""


@dataclass(eq=False)
class RunLog:
    spec: RunSpec
    fixture_log: FixtureLog
    model_log: ModelLog = field(default_factory=ModelLog)
    ending: Ending = field(default_factory=Ending)
    started: str = ""
    """When the run began. Empty if a limit kept it from starting."""
    seconds: float = 0
    stopped_by: Literal["time limit", "request limit", "halt", "driver"] | None = None
    """A halt stops all runs: an interrupt, the total time limit, or a real model's failure.
    A driver stops a host that cannot be started, or says that its refusals prove nothing."""
    has_model: bool = True
    """False for a gateway, which the checker calls directly."""
    model_faults: tuple[str, ...] = ()
    unserved: tuple[str, ...] = ()
    """The paths that the host requested and the scripted model does not serve."""
    decisions: list[JsonObject] = field(default_factory=list)
    earlier: "RunLog | None" = None
    """The part before this one in the same process."""

    @property
    def session(self) -> list["RunLog"]:
        """Every part up to this one, in order."""
        return [*(self.earlier.session if self.earlier else ()), self]
