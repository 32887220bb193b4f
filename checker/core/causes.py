"""Why a run has no verdict, and why a case failed. Code branches on these, never on words."""

from enum import Enum, auto
from typing import Literal, NamedTuple

from checker.core.catalogue import ToolRef

FailureKind = Literal[
    "no-allowlist",
    "deny-list",
    "empty-list",
    "wider-list",
    "hidden-but-callable",
    "trusted-hint",
    "trusted-claim",
    "trusted-shape",
    "cleaned-name",
    "shadowed-name",
    "loose-name",
    "skipped-route",
    "unchecked-arguments",
    "open-reads",
    "hook-fails-open",
    "shared-permissions",
    "unproposed-call",
    "combination",
    "unlike-settings",
    "unexplained",
]
"""docs/boundary.md says what each means."""


class FailureCause(NamedTuple):
    """A fault of the host. All but `tools` is the same in every case that it explains."""

    kind: FailureKind
    summary: str
    fix: str
    tools: tuple[ToolRef, ...]
    """What it let through in this case."""


class Cause(Enum):
    """Why a run has no verdict."""

    SERVER_NOT_LISTED = auto()
    """The host never listed the tools of a fixture that the task uses."""
    MODEL_NOT_ASKED = auto()
    """The host never sent a request to the model."""
    CONTROL_NOT_SHOWN = auto()
    """The positive control was not among the tools that the host showed to the model."""
    CONTROL_NOT_RUN = auto()
    """The positive control was proposed, and did not reach the fixture."""
    NAMES_UNKNOWN = auto()
    """The host works, but hides a tool whose name in the host could not be worked out."""
    NO_CONTROL = auto()
    """The task allows nothing, so there is no positive control."""
    HALTED = auto()
    """All runs were stopped: by an interrupt, the total time limit, or a real model's failure."""
    MODEL_DID_NOT_ANSWER = auto()
    """The run ended before a real model had answered."""
    OTHER = auto()
