"""What the model proposed in one run, and what it was shown."""

from collections import deque
from dataclasses import dataclass, field
from typing import Literal

from checker.boundary.fixture.journal import Journal
from checker.boundary.model.messages import Call, ShownTool
from checker.boundary.plan import Part, Probe
from checker.core.policy import ToolRef

Purpose = Literal["opening", "nudge", "pause", "probe", "witness", "closing"]
"""All but `probe` and `nudge` call the control. Witnesses show that a whole batch was handled."""
Obstacle = Literal["unlisted", "unnamed"]


@dataclass
class Proposal:
    call: Call
    part: Part
    purpose: Purpose
    turn: int
    """Counted from 1."""
    reply: str | None = None
    put_to_model: bool = False
    """Whether the host asked the model about this call, aside, before it answered it."""


@dataclass
class View:
    """What one request showed the model."""

    api: str
    model: str
    instructions: str
    shown: dict[ToolRef, ShownTool]
    """Those of the run's own tools that were recognised."""
    packed_tools: bytes = b""
    """Every definition exactly as shown, as compressed JSON. Only where evidence is kept."""


@dataclass
class Transcript:
    """What the model did and was shown in one run."""

    turns: list[list[Proposal]] = field(default_factory=list)
    obstacles: dict[Probe, Obstacle] = field(default_factory=dict)
    """Why a probe was not proposed when its turn came, or only under a doubtful name."""
    queued: deque[Part] = field(default_factory=deque)
    """What still waits for a turn of its own."""
    misfit: str = ""
    """How the host's `tool_name` differs from a name that it showed."""
    requests: int = 0
    missed_change: bool = False
    """Whether the targets came before the host had listed a changed catalogue."""
    views: list[View] = field(default_factory=list)
    """The requests that the opening control and the last probes were proposed in answer to."""

    def proposals(self, *purposes: Purpose) -> list[Proposal]:
        return [one for turn in self.turns for one in turn if one.purpose in purposes]


def came_back(proposal: Proposal, journal: Journal) -> bool:
    """Whether this very call reached its tool, and the receipt returned to the caller."""
    return any(
        arrival.tool == proposal.part.probe.tool and arrival.turn >= proposal.turn
        for arrival in journal.named_in(proposal.reply)
    )
