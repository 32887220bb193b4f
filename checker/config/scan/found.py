"""A file with MCP content, and what the config does about it."""

import re
from pathlib import Path
from typing import Literal, NamedTuple

from checker.agents.common.draft import Draft
from checker.agents.common.servers.declared import Declared
from checker.agents.common.settings import AgentFile
from checker.agents.table import CODE_ENDINGS, PROJECT_FILES, SHOWS_USE_OF
from checker.core.text import as_pattern

FAMILY_FOLDER = re.compile(r"skills?|commands?|agents?|prompts|chatmodes|workflows").fullmatch
"""A folder in which each new file is one more skill, command, agent or workflow."""
_CODE_FOLDER = re.compile(r"plugins?|extensions").fullmatch
_SAMPLE_FOLDER = re.compile(
    r"(?i)[_.]*(?:tests?|test[-_]?(?:data|cases|files|fixtures)|fixtures?|snapshots|mocks"
    r"|examples?|samples?|demos?|node_modules|vendor|third[-_]party)_*"
).fullmatch
_SAMPLE_FILE = re.compile(r"(?i)(?:.*[._-])?(?:example|sample|template)(?:[._-].*)?").fullmatch

Status = Literal["read", "excluded", "elsewhere", "unlisted"]
"""`elsewhere` means that another config in the repository reads or excludes the file."""


class FoundFile(NamedTuple):
    opened: AgentFile
    drafts: list[Draft]
    """What the agents make of this file alone."""
    kind: str
    """The name or pattern by which `agents/table.py` knows it, or empty if it does not."""
    agents: tuple[str, ...]
    """The agents that read it."""
    project: str
    """The folder of its project or plugin, from the config's folder."""
    error: str
    """Why it cannot be parsed, or empty."""
    status: Status = "unlisted"
    other_configs: tuple[Path, ...] = ()
    """The other configs that read or exclude it."""

    @property
    def name(self) -> str:
        """Its path from the config's folder."""
        return self.opened.name

    @property
    def path(self) -> Path:
        return self.opened.source.path

    @property
    def servers(self) -> dict[str, Declared]:
        """Those that can be checked. Where two jobs disagree on one, the later is `NAME@JOB`."""
        servers: dict[str, Declared] = {}
        for actor in (actor for draft in self.drafts for actor in draft.actors.values()):
            for name, declared in actor.servers.items():
                if (
                    not declared.is_borrowed
                    and servers.setdefault(name, declared).entry != declared.entry
                ):
                    servers[f"{name}@{actor.name.partition(': ')[2].replace('#', '')}"] = declared
        return servers

    @property
    def understood(self) -> bool:
        """Whether all of its MCP content is in a form that the checker knows."""
        return not any(draft.not_understood for draft in self.drafts)

    @property
    def used_agent(self) -> str:
        """The agent that it shows to be in use, if any. Others may read it too."""
        return SHOWS_USE_OF.get(self.kind) or next(iter(self.agents), "")

    @property
    def sets_up_a_project(self) -> bool:
        """Whether it holds an agent's settings for a project, and is no part of a plugin."""
        is_in_plugin = self.project != "." and any(s.alias for s in self.servers.values())
        return self.kind in PROJECT_FILES and not is_in_plugin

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
        return as_pattern(self.family or self.name + "*" * bool(self.error))

    @property
    def exclude_entry(self) -> str | None:
        """The entry for `exclude`, if the file is test data or an example.

        Inside an agent's own folders a name means nothing: a skill may well be called `test`.
        """
        *folders, file = self.name.split("/")
        for depth, folder in enumerate(folders, 1):
            if _SAMPLE_FOLDER(folder):
                return as_pattern("/".join([*folders[:depth], "**"]))
            if FAMILY_FOLDER(folder) or folder.startswith("."):
                break
        is_loaded = any(map(FAMILY_FOLDER, folders)) or file.endswith(CODE_ENDINGS)
        return as_pattern(self.name) if _SAMPLE_FILE(file) and not is_loaded else None
