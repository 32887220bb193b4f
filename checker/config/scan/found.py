"""A file with MCP content, and what the config does about it."""

import re
from pathlib import Path
from typing import Literal, NamedTuple

from checker.agents.common.plugin_code import CODE_ENDINGS

FAMILY_FOLDER = re.compile(r"skills?|commands?|agents?|prompts|chatmodes|workflows").fullmatch
"""A folder in which each new file is one more skill, command, agent or workflow."""
_CODE_FOLDER = re.compile(r"plugins?|extensions").fullmatch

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
    imports: tuple[str, ...]
    """Each path at which a file that it imports may be."""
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

    @property
    def family(self) -> str | None:
        """The pattern for the folder of skills or the like that holds the file."""
        folders = self.name.split("/")[:-1]
        if not self.is_settings_file or self.kind.endswith("/*.toml"):
            is_family = _CODE_FOLDER if self.name.endswith(CODE_ENDINGS) else FAMILY_FOLDER
            for depth in range(len(folders), 0, -1):
                if is_family(folders[depth - 1]):
                    return "/".join([*folders[:depth], "**"])
        return None

    @property
    def import_entry(self) -> str:
        """A file that cannot be parsed is an error if it is named exactly, so it gets a pattern."""
        return self.family or self.name + "*" * bool(self.error)
