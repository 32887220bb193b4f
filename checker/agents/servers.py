"""A server as an agent's file or `checker.yaml` defines it."""

from dataclasses import dataclass
from pathlib import Path

from checker.agents.common.login import LoginSettings
from checker.core.errors import Place
from checker.core.jsonvalue import JsonObject


@dataclass(frozen=True)
class Declared:
    """A server's entry in the format of `checker.yaml`, wherever it was written."""

    entry: JsonObject
    place: Place
    project: Path
    """The folder that `${workspaceFolder}` stands for."""
    login: LoginSettings = LoginSettings()  # noqa: RUF009
    """What the agent's file says about signing in to it."""
