"""Tells whether servers keep clear of the project, so that none of its code can change them.

Two forms are known to: a public address, and a published package or image that is given nothing
that could name a file or a module.
"""

import re
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from checker.config.model import Server
from checker.config.pins import registry_start
from checker.system.files import read_bytes

_BUILD_FILE = re.compile(
    r"(?i)package\.json|pyproject\.toml|setup\.(?:py|cfg)|.*(?:make|just|task)file.*|.*\.(?:mk|sh)"
    r"|.*(?:compose|skaffold|bake|goreleaser).*\.(?:ya?ml|hcl)"
).fullmatch
"""The files in which a project names the packages and images that it builds."""
_PUBLIC_ADDRESS = re.compile(
    r"(?i)https?://(?:[\w-]+\.)+(?!(?:local|localhost|localdomain|internal)\b(?!\.))[a-z]{2,}"
    r"(?::\d+)?(?:[/?#].*)?"
).fullmatch
_SWITCH = re.compile(r"--[A-Za-z][\w-]*").fullmatch
_LOADS_CODE = re.compile(
    r"(?i)PYTHON\w*|NODE_(?:OPTIONS|PATH)|(?:NPM|UV|PIP|DOCKER)_\w*|PATH"
).fullmatch


def are_external(servers: Iterable[Server], folder: Path, names: Iterable[str]) -> bool:
    """`names` are the project's files, by their paths from the config's `folder`."""
    packages = set()
    for server in servers:
        if package := _published_package(server):
            packages.add(package.encode())
        elif server.command or not _PUBLIC_ADDRESS(server.written.get("url", "")):
            return False
    # A package or image that the project mentions may be one that it builds itself.
    builds = (folder / name for name in names if _BUILD_FILE(PurePosixPath(name).name))
    texts = (read_bytes(path) for path in builds if packages and path.is_file())
    return not any(package in text for text in texts for package in packages)


def _published_package(server: Server) -> str | None:
    """Return the name of the package or image, if that is all that the server can run."""
    entry = server.written
    start = registry_start(entry.get("command", ""), entry.get("args", ()))
    if start is None or server.url or (server.cwd / start.name).exists():
        return None
    if not all(_SWITCH(word) or _PUBLIC_ADDRESS(word) for word in start.args):
        return None
    for name, value in entry.get("env", {}).items():
        is_path = value and (re.search(r"[/\\:]|workspaceFolder", value) or _names(server, value))
        if _LOADS_CODE(name) or (is_path and not _PUBLIC_ADDRESS(value)):
            return None
    return start.name


def _names(server: Server, value: str) -> bool:
    """Return whether `value` is a file, a folder or a module where the server starts."""
    first = value.partition(".")[0]
    return server.cwd.is_dir() and any(
        not first or one.name.partition(".")[0] == first for one in server.cwd.iterdir()
    )
