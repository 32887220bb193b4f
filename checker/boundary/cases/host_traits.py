"""What planning needs to know about a host."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from checker.access.hints import Facts
from checker.access.rules import Level
from checker.core.catalogue import ToolRef

LevelOf: TypeAlias = Callable[[ToolRef, Sequence[Facts]], Level]
"""Gives a tool's level in a host's settings, from the hints of each of the tool's definitions."""


def _unknown(tool: ToolRef, definitions: Sequence[Facts]) -> Level:
    return Level.UNKNOWN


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
    dispatchers: int = 0
    delegates: int = 0
    other_tasks: tuple[str, ...] = ()
    """Its other tasks, if one process can be called for several."""
    has_hooks: bool = False
    """Whether it runs a hook or a plugin that can decide on a call."""
    has_command_hooks: bool = False
    """Whether one of those is a command, which can be made to fail."""
    level: LevelOf = _unknown
    sets_task: bool = False
    """Whether the task takes allow rules from the host's own files."""
    refused_by_hooks: frozenset[ToolRef] = frozenset()
    """The tools that those rules allow, and that its hooks refused in a first run."""
    seen: SeenOfHost | None = None
    """None until state A has been run."""
