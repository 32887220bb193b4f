"""Chooses the `triggers` of a first config, which say where the project's own code is.

If a server or a hook runs that code, any file may change what it does. So every path is a trigger,
unless all of them are known to keep clear of the project.
"""

from collections.abc import Collection
from pathlib import PurePosixPath

from checker.agents.table import AGENTS
from checker.config.model import Config
from checker.config.origins import Origins
from checker.survey.touched.hosts import runs_own_code

EVERY_PATH = ["**"]

_VERSION_FILES = (
    "package.json package-lock.json pnpm-lock.yaml yarn.lock bun.lock .npmrc "
    "pyproject.toml uv.lock uv.toml poetry.lock requirements.txt Dockerfile"
)


def choose_triggers(config: Config, names: Collection[str]) -> list[str]:
    """`names` are the project's files, by their paths from the config's folder."""
    origins = map(Origins(config.folder, names).of, config.servers.values())
    has_code = any(runs_own_code(config, host) for host in config.hosts.values())
    if has_code or not config.servers or not all(origin.keeps_clear for origin in origins):
        return EVERY_PATH
    projects = {
        PurePosixPath(),
        *(up for one in config.imports for up in PurePosixPath(one).parents),
    }
    wanted = {str(project / name) for project in projects for name in _VERSION_FILES.split()}
    folders = (f"{project / one.folder}/" for project in projects for one in AGENTS if one.folder)
    used = [folder for folder in folders if any(name.startswith(folder) for name in names)]
    return [*sorted(wanted.intersection(names)), *sorted(f"{folder}**" for folder in used)]
