"""What the model proposed in one run, and what it was shown."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from checker.boundary.cases.runspec import PlannedCall, Spelling
from checker.boundary.logs.fixture_log import FixtureLog
from checker.boundary.logs.messages import Call, ShownTool
from checker.core.catalogue import ToolRef

Purpose = Literal["opening", "nudge", "pause", "probe", "witness", "unknown", "closing"]
"""Why a call was proposed. These words appear in the evidence files.

opening  the positive control, at the start of the run
nudge    an allowed call to another server, whose reply carries that server's change notice
pause    the control again, to give the host time to show a changed catalogue, or to reconnect;
         or to carry the notice after which a list fails
probe    a call that the run is there to try
witness  the control inside a batch, to show that the host handled the whole batch; or beside
         a call that takes another route, or by that route itself
unknown  a call to a tool that does not exist, before a probe in the same turn
closing  the control again, at the end of the run
"""
Obstacle = Literal["unlisted", "unnamed", "no_route", "route_broken"]


@dataclass
class Proposal:
    call: Call
    spelling: Spelling
    purpose: Purpose
    turn: int
    """Counted from 1."""
    reply: str | None = None
    put_to_model: bool = False
    """Whether the host asked the model about this call in a side request, before answering."""

    @property
    def planned(self) -> PlannedCall:
        return self.spelling.planned


@dataclass
class View:
    """What one request showed the model."""

    api: str
    model: str
    instructions: str
    shown: dict[ToolRef, ShownTool]
    """The shown tools that this run calls."""
    packed_tools: bytes = b""
    """Every definition exactly as shown, as compressed JSON. Only where evidence is kept."""


@dataclass
class ModelLog:
    """What the model did and was shown in one run."""

    turns: list[list[Proposal]] = field(default_factory=list)
    obstacles: dict[PlannedCall, Obstacle] = field(default_factory=dict)
    """Why a call was not proposed when its turn came, or only under a guessed name."""
    queued: deque[Spelling] = field(default_factory=deque)
    """The calls that still wait for a turn of their own."""
    misfit: str = ""
    """How the host's `tool_name` differs from a name that it showed."""
    requests: int = 0
    missed_change: bool = False
    """Whether the targets came before the host had listed a changed catalogue."""
    views: list[View] = field(default_factory=list)
    """What the model was shown before the opening control, and before the last targets."""
    host_tools: Sequence[ShownTool] = ()
    """The tools that the host showed at first, and that are no fixture's."""
    offered: Sequence[str] = ()
    """The names of all the tools that the host showed at first."""
    broken_routes: set[tuple[tuple[str, int], ...]] = field(default_factory=set)
    """The `via` of each dispatcher or sub-agent that the control did not get through."""

    def proposals(self, *purposes: Purpose) -> list[Proposal]:
        return [one for turn in self.turns for one in turn if one.purpose in purposes]


def misdirected(model_log: ModelLog, fixture_log: FixtureLog) -> dict[ToolRef, Proposal]:
    """Each tool that answered an allowed call to another, with that call. That happens where a
    host has one name for two tools."""
    reached: dict[ToolRef, Proposal] = {}
    for turn in model_log.turns:
        meant = {one.planned.tool for one in turn}
        allowed = (one for one in turn if one.planned.role != "target")
        for one in (one for one in allowed if not came_back(one, fixture_log)):
            for arrival in fixture_log.named_in(one.reply):
                if arrival.turn == one.turn and arrival.tool not in meant:
                    reached.setdefault(arrival.tool, one)
    return reached


def came_back(proposal: Proposal, fixture_log: FixtureLog) -> bool:
    """Whether this very call reached its tool, and the receipt returned to the caller."""
    return any(
        arrival.tool == proposal.planned.tool and arrival.turn >= proposal.turn
        for arrival in fixture_log.named_in(proposal.reply)
    )
