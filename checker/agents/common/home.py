"""What the adapters share for reading the files that a person keeps outside any project."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from checker.agents.common.settings import AgentFile, Settings
from checker.core.jsonvalue import JsonPath
from checker.system.git.repository import Repository

HOME = "~/"
"""How the name of such a file begins."""


class HomeFile(NamedTuple):
    file: AgentFile
    overrides: bool
    """Whether it wins over a project's files."""


def is_from_home(file: AgentFile) -> bool:
    return file.name.startswith(HOME)


def of_project(file: Settings, key: str) -> list[JsonPath]:
    """Return the entries for the file's project, in an object that has folders for its keys.

    An agent files them under the folder that it starts in, or under the main checkout's root.
    """
    project = file.file.project
    folders = [project, project.resolve()]
    if repository := Repository.around(project):
        is_linked = (repository.root / ".git").is_file() and repository.git_folder.name == ".git"
        folders.append(repository.git_folder.parent if is_linked else repository.root)
    known = file.keys((key,))
    names = (name for folder in folders[::-1] for name in (str(folder), folder.as_posix()))
    return [(key, name) for name in dict.fromkeys(names) if name in known]


def without_replaced_servers(files: Sequence[Settings]) -> Iterator[Settings]:
    """Yield the files, leaving out a person's entry for each server that the project defines."""
    at = ("mcpServers",)

    def servers(file: Settings) -> list[str]:
        return file.keys(at) if isinstance(file.peek(*at), dict) else []

    replaced = {name for file in files if not is_from_home(file.file) for name in servers(file)}
    for file in files:
        if is_from_home(file.file) and not replaced.isdisjoint(servers(file)):
            kept = {name: file.peek(*at, name) for name in servers(file) if name not in replaced}
            yield file.part(file.peek() | {at[0]: kept})
        else:
            yield file
