"""Chooses the `triggers` of a first config, which decide when `--if-touched` skips the check.

If a server runs the project's own code, any file may change its tools. So every path is a trigger,
unless each server is known to keep clear of the project.
"""

from collections.abc import Collection
from pathlib import PurePosixPath

from checker.agents.table import AGENTS
from checker.config.external import are_external
from checker.config.model import Config

EVERY_PATH = ["**"]

_VERSION_FILES = (
    "package.json package-lock.json pnpm-lock.yaml yarn.lock bun.lock .npmrc "
    "pyproject.toml uv.lock uv.toml poetry.lock requirements.txt Dockerfile"
)


def choose_triggers(config: Config, names: Collection[str]) -> list[str]:
    """`names` are the project's files, by their paths from the config's folder."""
    if not config.servers or not are_external(config.servers.values(), config.folder, names):
        return EVERY_PATH
    projects = {
        PurePosixPath(),
        *(up for one in config.imports for up in PurePosixPath(one).parents),
    }
    wanted = {str(project / name) for project in projects for name in _VERSION_FILES.split()}
    folders = (f"{project / one.folder}/" for project in projects for one in AGENTS if one.folder)
    used = [folder for folder in folders if any(name.startswith(folder) for name in names)]
    return [*sorted(wanted.intersection(names)), *sorted(f"{folder}**" for folder in used)]
