"""Tells where a server's code comes from, and so which of the project's files can change it.

Only forms that are known to keep clear of the project count as a `remote` or a `package`. Whatever
is not understood is taken to run the project's code.
"""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Literal, NamedTuple

from checker.config.model import Server
from checker.config.pins import program_name, registry_start
from checker.core.jsonvalue import descendants
from checker.formats.variables import with_defaults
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
_PLAIN_WORD = re.compile(r"[\w,=+-]+").fullmatch
_FAR_AWAY = re.compile(r"(?!https?:|file:|sqlite)[a-z][\w+]*://.*|(?:~|\$\{HOME\})?/.*").fullmatch
"""Matches a database's address, or a path that does not start from the project."""
_LOADS_CODE = re.compile(
    r"(?i)PYTHON\w*|NODE_(?:OPTIONS|PATH)|(?:NPM|UV|PIP|DOCKER)_\w*|PATH"
).fullmatch
_NAMES_A_SERVER = re.compile(
    r"(?i)(?<![a-z])(?!server$)(?:mcp|server)(?![a-z])|-server$|\.(?:py|[cm]?[jt]s)$"
).search
_RUNS_CODE = re.compile(
    r"run|dev|exec|node|deno|bun|tsx|p?np[mx]|yarn|python[\d.]*|uv|poetry|go|cargo|dotnet|make|just"
).fullmatch
_STARTING_FOLDER = re.compile(r"(?:-[\w-]+=)?(?:\.\.?|\$\{(?:workspaceFolder|PWD)\})/?").fullmatch
_SEPARATOR = re.compile(r"""\$?\{[\w:-]*\}/|\$\w+/|[\s=:,;&|<>(){}"']""")
"""What may stand between two paths. A leading variable is taken for the project's folder."""


class Origin(NamedTuple):
    kind: Literal["remote", "package", "nearby", "project"]
    """`nearby` is an address that is not public, or a published server that is given paths."""
    package: str = ""
    """The name of the package or image, without its version."""
    may_be_installed: bool = False
    """Whether that name may be a program of any package that the project depends on."""

    @property
    def keeps_clear(self) -> bool:
        """Whether none of the project's code can change what the server lists."""
        return self.kind in ("remote", "package")


class Origins:
    def __init__(self, folder: Path, names: Iterable[str]) -> None:
        """`names` are the project's files, by their paths from the config's `folder`."""
        self._folder, self._names = folder, names

    def of(self, server: Server) -> Origin:
        if server.url and not server.command:
            return Origin("remote" if _PUBLIC_ADDRESS(server.url) else "nearby")
        start = registry_start(server.written.get("command", ""), server.written.get("args", ()))
        if start is None:
            return Origin("project")
        is_bare = server.written["command"] == "npx" and server.written["args"][0] == start.name
        origin = Origin("project", start.name, is_bare and "/" not in start.name)
        if server.url or self._is_own(server, start.name, start.is_image):
            return origin
        is_server = _takes_only_data([start.name, *start.args])
        if start.is_plain and _keeps_clear(server, start.args, is_server):
            return origin._replace(kind="package")
        is_nearby = is_server and (start.is_plain or start.is_image)
        return origin._replace(kind="nearby") if is_nearby else origin

    def _is_own(self, server: Server, package: str, is_image: bool) -> bool:
        """Whether the project may build this package or image itself."""
        mentions = ((name, text) for name, text in self._build_files if package in text)
        return (server.cwd / package).exists() or any(
            is_image or _declares(name, text, package) for name, text in mentions
        )

    @cached_property
    def _build_files(self) -> list[tuple[str, str]]:
        paths = (self._folder / n for n in self._names if _BUILD_FILE(n.rpartition("/")[2]))
        return [(p.name, read_bytes(p).decode(errors="replace")) for p in paths if p.is_file()]


def server_paths(server: Server) -> Iterator[Path]:
    """Yield the files and folders that a server's entry names, and that may decide what it lists.

    The folder in which it starts does not count as a server's argument, as in `mcp-files .`, since
    every server can read that folder. It does count where it may be the code, as in `node .`.
    """
    if server.catalogue:
        yield server.catalogue
    written = [server.written.get("command", ""), *server.written.get("args", ())]
    words = [
        word
        for at, word in enumerate([server.command or "", *server.args])
        if not (_STARTING_FOLDER(written[at]) and _takes_only_data(written[:at]))
    ]
    yield from (server.cwd / name for name in named_by([*words, *server.env.values()]))


def named_by(words: Sequence[str]) -> Iterator[str]:
    """Every part of a command line that could be a path. One that is none matches no file.

    That includes a path in `--flag=PATH` or in a shell's script, a script without its extension,
    and the package of `python -m`.
    """
    parts = [part for word in words for part in _SEPARATOR.split(word) if part]
    for before, part in pairwise(["", *parts]):
        yield from (part, f"{part}.*")
        if before == "-m":
            package = part.partition(".")[0]
            yield from (f"**/{package}", f"**/{package}.py")
    yield from (word for word in words if " " in word)


def _takes_only_data(words: Sequence[str]) -> bool:
    """Whether the words name an MCP server or a script, and after it no program that runs code."""
    is_server = False
    for before, word in pairwise(["", *" ".join(words).split()]):
        if _RUNS_CODE(program_name(word)):
            is_server = False
        elif not word.startswith("-") and (before in ("-m", "-y", "--yes") or before[:1] != "-"):
            is_server |= bool(_NAMES_A_SERVER(word))
    return is_server


def _keeps_clear(server: Server, args: Sequence[str], is_server: bool) -> bool:
    """Whether a package is given nothing that could name a file or a module of the project."""

    def is_setting(word: str) -> bool:
        value = with_defaults(word)
        is_plain = _PLAIN_WORD(value) and not _names(server, value.rpartition("=")[2])
        return is_server and bool(is_plain or not value or _STARTING_FOLDER(word))

    def is_elsewhere(word: str) -> bool:
        is_inside = Path(word).is_relative_to(server.cwd)
        return bool(_PUBLIC_ADDRESS(word) or (is_server and _FAR_AWAY(word) and not is_inside))

    if not all(_SWITCH(word) or is_elsewhere(word) or is_setting(word) for word in args):
        return False
    for name, written in server.written.get("env", {}).items():
        value = with_defaults(written)
        is_path = value and (re.search(r"[/\\:]", value) or _names(server, value))
        is_path = is_path or "workspaceFolder" in written
        if _LOADS_CODE(name) or (is_path and not is_elsewhere(written)):
            return False
    return True


def _names(server: Server, value: str) -> bool:
    """Return whether `value` is a file, a folder or a module where the server starts."""
    first = value.partition(".")[0]
    return server.cwd.is_dir() and any(
        not first or one.name.partition(".")[0] == first for one in server.cwd.iterdir()
    )


def _declares(file: str, text: str, package: str) -> bool:
    """Whether a build file has the package as its own name or program, or takes it from a path."""
    if file != "package.json":
        name = re.escape(package)
        return bool(re.search(rf"""\bname\s*=\s*["']?{name}\b|\b{name}["']?\s*=(?!=)""", text))
    try:
        entries = list(descendants(json.loads(text)))
    except (ValueError, RecursionError):
        return True
    return any(
        (at == ("name",) and package in (value, str(value).rpartition("/")[2]))
        or at == ("bin", package)
        or (at[-1] == package and re.match(r"(?:file|link|workspace|portal):|[./]", str(value)))
        for at, value in entries
    )
