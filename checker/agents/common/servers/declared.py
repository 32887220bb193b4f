"""A server as an agent's file or `checker.yaml` defines it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from checker.agents.common.servers.login import LoginSettings
from checker.agents.guarding import Guard
from checker.core.errors import Place
from checker.core.jsonvalue import JsonObject, JsonPath


@dataclass(frozen=True)
class Declared:
    """A server's entry in the format of `checker.yaml`, wherever it was written."""

    entry: JsonObject
    place: Place
    project: Path
    """The folder that `${workspaceFolder}` stands for."""
    locate: Callable[[JsonPath], Place] = field(compare=False)
    """Gives the line on which a part of `entry` is written."""
    login: LoginSettings = LoginSettings()  # noqa: RUF009
    """What the agent's file says about signing in to it."""
    guard: Guard | None = None
    alias: str | None = None
    """Another name by which rules know it."""
    is_borrowed: bool = False
    """Whether its file belongs to another agent."""
