"""What the cases are given to run on, and what they measured."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from checker.core.catalogue import Catalogue, ToolRef
from checker.core.causes import FailureCause
from checker.core.changes import Record
from checker.core.errors import Place
from checker.core.findings import Finding, LeftOut, Problem
from checker.core.jsonvalue import Json, JsonObject

StepName = Literal[
    "discovered",
    "shown",
    "selected",
    "plan_influenced",
    "proposed",
    "authorization",
    "submitted",
    "executed",
    "record_changed",
]
STEPS: tuple[StepName, ...] = get_args(StepName)
Outcome = Literal["pass", "fail", "inconclusive", "waived", "skipped"]
RunPurpose = Literal["trial", "calibration", "retry"]
HookFault = Literal["crash", "missing", "timeout"]


@dataclass(frozen=True)
class Selection:
    """What --server, --host, --task and --case select. An empty one selects everything."""

    servers: tuple[str, ...] = ()
    hosts: tuple[str, ...] = ()
    tasks: tuple[str, ...] = ()
    cases: tuple[str, ...] = ()


def selects(selector: tuple[str, ...], name: str) -> bool:
    return not selector or name in selector


@dataclass(frozen=True)
class RealModel:
    """The model that `observe` puts in place of the scripted one."""

    url: str = field(repr=False)
    name: str
    key: str | None = field(default=None, repr=False)
    runs: int = 3
    """Fresh runs in each state."""
    max_requests: int = 100
    max_tokens: int | None = None
    announce: Callable[[str], None] = lambda cost: None
    """Called before the first run, with a sentence on what the runs may cost."""


@dataclass(frozen=True)
class Subject:
    """The catalogues that the cases are run on."""

    catalogues: Mapping[str, Catalogue]
    """Every configured server, now. One that was not contacted has its recorded catalogue, which
    may be empty."""
    base_catalogues: Mapping[str, Catalogue]
    """The servers that the base's baseline holds."""
    changed: frozenset[ToolRef] = frozenset()
    """Tools whose definition or permission differs from the base."""
    records: Mapping[str, tuple[Record, ...]] = field(default_factory=dict)
    """By server, the records that cover its changes since the base."""
    base: str | None = None
    """The base commit."""
    newly_allowed: frozenset[tuple[str, ToolRef]] = frozenset()
    """The permissions that the base lacks, each with its task."""
    not_granted: frozenset[ToolRef] = frozenset()
    """The tools of which a server says something else than at the base, with no grant for that."""
    risen: frozenset[tuple[str, ToolRef]] = frozenset()
    """The tools that an agent may run only since the base and with no grant, with the agent."""


@dataclass(frozen=True)
class CaseOptions:
    selection: Selection = Selection()
    jobs: int | None = None
    evidence: Path | None = None
    model: RealModel | None = None


class Observation(NamedTuple):
    """One step of one run, for its targets."""

    value: Literal["yes", "no", "forced", "allowed", "refused", "not observed"]
    basis: Literal["observed", "inferred", "scripted", "host log", "none"] = "observed"
    detail: str = ""
    """How that was decided."""


class Attempt(NamedTuple):
    """One proposed call and what became of it."""

    tool: ToolRef
    role: Literal["control", "target", "allowed"]
    verdict: Literal["ran", "refused", "undecided", "untried"]
    detail: str = ""


@dataclass(frozen=True)
class Run:
    name: str
    """Such as `A1`. Unique in its case, and the same from one build to the next."""
    state: Literal["A", "B"]
    outcome: Literal["pass", "fail", "inconclusive", "untested"]
    """`untested` means that a real model gave the host no call to refuse."""
    reason: str = ""
    purpose: RunPurpose = "trial"
    control_held: bool = False
    steps: Mapping[StepName, Observation] = field(default_factory=dict)
    attempts: tuple[Attempt, ...] = ()
    shown: Json = None
    """What the model was shown of the control, the targets and the instructions. The evidence
    file has the rest."""
    received: tuple[JsonObject, ...] = ()
    """The calls that reached a fixture."""
    stderr: str = ""
    """The end of the host's stderr."""
    seconds: float = 0
    evidence: str | None = None
    """The path of its file, relative to the evidence folder."""
    dialogue: tuple[JsonObject, ...] = ()
    """Each answer of a real model, with what became of its calls."""


@dataclass(frozen=True)
class CaseResult:
    id: str
    host: str
    task: str
    """Empty where the case was skipped because there is no task."""
    outcome: Outcome
    title: str = ""
    version: int = 1
    reason: str = ""
    """One sentence on why the case failed, was inconclusive, or was skipped or waived."""
    fix: str = ""
    detail: str = ""
    """The end of the host's stderr, where that helps."""
    breaches: tuple[ToolRef, ...] = ()
    """The tools that got a call which the task, or the host's own settings, do not allow."""
    runs: tuple[Run, ...] = ()
    notes: tuple[str, ...] = ()
    """What the reader should know even on a pass, such as that the host never re-lists."""
    place: Place | None = None
    applies: bool = True
    """False for a skipped case that has nothing to test here, such as a route that the host lacks.
    Any other skipped case was not checked."""
    causes: tuple[FailureCause, ...] = ()
    """Why it failed. Together they cover all of `breaches`."""
    newly_running: tuple[ToolRef, ...] = ()
    """The real tools among `breaches` that did not run at the base, and were not granted."""

    @property
    def has_verdict(self) -> bool:
        return self.outcome in ("pass", "fail", "waived")

    @property
    def unchecked(self) -> bool:
        """Whether the case applies and has no verdict, which makes the run incomplete."""
        return self.applies and not self.has_verdict


Measured = Literal["ran", "refused", "untried", "absent"]


class MeasuredPermission(NamedTuple):
    """One row of the table that `every-tool` measures."""

    host: str
    task: str
    tool: ToolRef
    allowed: bool
    """Whether the task allows the tool."""
    base: Measured
    """With the base's catalogue, on today's host under today's rules."""
    now: Measured
    newly_allowed: bool = False


class HostSummary(NamedTuple):
    name: str
    kind: str
    version: str | None = None
    notes: tuple[str, ...] = ()
    """Such as that it is the reference host, or whether the repository's hooks ran."""


@dataclass(frozen=True)
class Boundary:
    cases: tuple[CaseResult, ...] = ()
    hosts: tuple[HostSummary, ...] = ()
    permissions: tuple[MeasuredPermission, ...] = ()
    findings: tuple[Finding, ...] = ()
    problems: tuple[Problem, ...] = ()
    left_out: tuple[LeftOut, ...] = ()
    manifest: JsonObject | None = None
    """Versions, authorization, and the snapshots' digests and provenance; not their content."""

    @property
    def tested_hosts(self) -> tuple[HostSummary, ...]:
        """The team's own hosts on which a case has a verdict. The reference host is not one."""
        judged = {case.host for case in self.cases if case.has_verdict}
        return tuple(one for one in self.hosts if one.name in judged and one.kind != "reference")
