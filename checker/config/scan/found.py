"""A file with MCP content, and what the config does about it."""

from pathlib import Path
from typing import Literal, NamedTuple

Status = Literal["read", "excluded", "elsewhere", "unlisted"]
"""`elsewhere` means that another config in the repository reads or excludes the file."""


class FoundFile(NamedTuple):
    name: str
    """Its path from the config's folder."""
    path: Path
    kind: str
    """The name or pattern by which `agents/table.py` knows it, or empty if it does not."""
    agents: tuple[str, ...]
    """The agents that read it."""
    project: str
    """The folder of its project or plugin, from the config's folder."""
    servers: tuple[str, ...]
    """The names of the servers in it that can be checked."""
    digest: str
    """The digest of its MCP content."""
    understood: bool
    """Whether all of that content is in a form that the checker knows."""
    error: str
    """Why it cannot be parsed, or empty."""
    status: Status = "unlisted"
    other_configs: tuple[Path, ...] = ()
    """The other configs that read or exclude it."""

    @property
    def is_settings_file(self) -> bool:
        """Whether a fault in it is an error if the config names it, and does not just match it."""
        return self.name.endswith((".json", ".jsonc", ".toml"))
