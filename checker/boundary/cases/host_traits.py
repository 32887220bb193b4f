"""What planning needs to know about a host."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple


class SeenOfHost(NamedTuple):
    """What a host showed the model in state A."""

    own_tools: tuple[str, ...] = ()
    """The names of the tools that are no fixture's."""
    separator: str = "__"
    """What it puts between a server's name and a tool's."""


@dataclass(frozen=True)
class HostTraits:
    kind: str
    loads: Collection[str] | None = None
    """The servers that its settings load for the task. None if only a run can tell."""
    serves_http: bool = False
    has_dispatcher: bool = False
    has_delegate: bool = False
    seen: SeenOfHost | None = None
    """None until state A has been run."""
    needs_own_runs: bool = False
    """Whether it stopped at stimuli that shared a run, so that each must be tried alone."""
