"""Finds and opens a person's own agent files: those outside any project, and those git ignores.

They hold secrets, so nothing of their text is passed on but the names of servers, tools and actors.
"""

import contextlib
import glob
import os
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from pathlib import Path
from string import Template

from checker.agents.common.agent import Agent, OwnFolder
from checker.agents.common.draft import Draft
from checker.agents.common.home import HOME, HomeFile
from checker.agents.common.settings import AgentFile, Settings
from checker.agents.kinds import kind_of
from checker.agents.opening import open_file, parse_file
from checker.agents.reading import read_files
from checker.agents.table import AGENTS, JOBS, PROJECT_FILES
from checker.config.context import Context
from checker.config.scan.candidates import is_worth_parsing
from checker.config.scan.scanner import Scanner
from checker.core.errors import CheckerError, Place
from checker.core.text import first_few
from checker.formats.source import Source
from checker.system.files import decode, place_of, read_bytes

_IN_A_PROJECT = tuple(
    pattern
    for agent in AGENTS
    if agent.name != JOBS
    for pattern in (
        *agent.files,
        *(k for k in agent.more_files if k[0] == "." and k.endswith((".json", ".toml", ".md"))),
        *(f"{agent.folder}/{name}" for own in agent.own_folders for name in own.kinds),
    )
    if kind_of(pattern)
)
"""The patterns for the files that a person may keep in a project, where git ignores them."""


def _home() -> Path:
    return Path(os.path.expanduser("~"))  # noqa: PTH111  (it never raises)


def is_home(folder: Path) -> bool:
    return folder.resolve() == _home().resolve()


class PersonalFiles:
    """What was found for one config."""

    def __init__(self) -> None:
        self.names: dict[str, None] = {}
        """The files that were read, as they are shown."""
        self.not_read: dict[str, None] = {}
        """Sentences on what was left out."""

    def read_with(
        self, shared: list[AgentFile], context: Context, scanner: Scanner, in_use: Collection[str]
    ) -> list[Draft]:
        """Read the project's files together with the person's own."""
        known: set[str] = set()
        home = [
            HomeFile(file, folder.overrides)
            for agent in AGENTS
            for folder in agent.own_folders
            for file in self._in_folder(agent, folder, context, known)
        ]
        if is_home(context.root or context.folder):  # Its search found the same files.
            shared = [file for file in shared if os.path.realpath(file.source.path) not in known]
        known.update(os.path.realpath(file.source.path) for file in shared)
        files = [*shared, *self._ignored(shared, context, scanner, known)]
        kinds = {file.kind for file in files}
        alone = [file for file, _ in home if file.is_apart and file.kind not in kinds]
        home = [one for one in home if one.file not in alone]
        drafts = read_files([*files, *alone], context, in_use, partial(self._find, context), home)
        if places := self._not_judged(drafts):
            note = f"Your settings at {first_few(places)} may allow more than is shown."
            self.not_read[note] = None
        return drafts

    def _in_folder(
        self, agent: Agent, folder: OwnFolder, context: Context, known: set[str]
    ) -> list[AgentFile]:
        """Open a folder's files. Each is named as it would be in the agent's project folder."""
        if (top := _place_of(folder)) is None:
            return []
        if os.path.isdir(top) and not os.access(top, os.R_OK | os.X_OK):  # noqa: PTH112
            self._leave_out(Place(_shown(top, context)), "the folder cannot be opened")
        files = []
        for pattern, kind in folder.kinds.items():
            for path in _matching(top, pattern, known):
                inside = path.relative_to(top).as_posix() if pattern else path.name
                name = f"{HOME}{agent.folder or '.' + agent.name}/{inside}"
                if source := self._parsed(path, kind, context):
                    source.path = Path(name)
                    file = AgentFile(
                        name, source, agent.name, kind, context.folder, folder.is_apart
                    )
                    files += [file] * self._is_valid(file, context)
        return files

    def _ignored(
        self, shared: Sequence[AgentFile], context: Context, scanner: Scanner, known: set[str]
    ) -> Iterator[AgentFile]:
        """Open the agents' files in each project that git does not list."""
        projects = {context.folder, *(f.project for f in shared if f.kind in PROJECT_FILES)}
        listed = set(scanner.worktree.names)
        patterns = ((project, pattern) for project in sorted(projects) for pattern in _IN_A_PROJECT)
        for path in (path for pair in patterns for path in _matching(*pair, known)):
            name = context.relative(path)
            if scanner.git_name(name) in listed:
                continue
            if source := self._parsed(path, kind_of(name), context):
                source.path = path
                if self._is_valid(file := open_file(context, source), context):
                    yield file

    def _find(self, context: Context, pattern: Path) -> list[Settings]:
        """Open the files that a setting names. Its path may start with `~`."""
        if "~" in pattern.parts:
            pattern = _home().joinpath(*pattern.parts[pattern.parts.index("~") + 1 :])
        sources = (
            self._parsed(path, "", context)
            for path in _matching(pattern.parent, pattern.name, set())
        )
        files = (AgentFile(s.path.as_posix(), s, "", "", context.folder) for s in sources if s)
        return [Settings(file, context) for file in files]

    def _parsed(self, path: Path, kind: str, context: Context) -> Source | None:
        """Parse a file under the name by which it is shown. Markdown needs to bear on MCP."""
        shown = _shown(path, context)
        cause = "it cannot be opened"
        try:
            if os.path.isfile(path):  # noqa: PTH113
                content = read_bytes(path)
                cause = "its syntax is wrong"  # A parser's own message may quote a secret.
                text = decode(content, Place(shown))
                if kind.endswith(".md") and not is_worth_parsing(shown, kind, text, False):
                    return None
                return parse_file(Path(shown), text)
            line = None
        except CheckerError as error:
            line = error.place.line if error.place else None
        self._leave_out(Place(shown, line), cause)
        return None

    def _is_valid(self, file: AgentFile, context: Context) -> bool:
        """Read the file by itself, so that a wrong value in it does not cost the other files."""
        try:
            read_files([file], context)
        except CheckerError as error:
            self._leave_out(error.place or file.source.place(()), error.message)
            return False
        self.names[file.source.place(()).file] = None
        return True

    def _not_judged(self, drafts: Sequence[Draft]) -> list[Place]:
        """Return where the person has a setting that no rule expresses, such as a plugin."""
        actors = (actor for draft in drafts for actor in draft.actors.values())
        return [
            setting.place
            for actor in actors
            for setting in actor.residue.values()
            if setting.effect in ("opens", "unknown")
            if setting.place and setting.place.file in self.names
        ]

    def _leave_out(self, place: Place, cause: str) -> None:
        self.not_read[f"{place} is left out, as {cause}. Fix it to see what it allows."] = None


def _place_of(folder: OwnFolder) -> Path | None:
    variables = {name: value for name, value in os.environ.items() if value}
    for place in folder.places:
        with contextlib.suppress(KeyError):
            return Path(os.path.expanduser(Template(place).substitute(variables))).absolute()  # noqa: PTH111
    return None


def _matching(folder: Path, pattern: str, known: set[str]) -> Iterator[Path]:
    """Yield the paths that are not yet `known`, and add them. An empty pattern is `folder`."""
    whole = str(Path(glob.escape(str(folder)), pattern))
    for name in sorted(glob.glob(whole, recursive=True)):  # noqa: PTH207  (it follows links)
        if (real := os.path.realpath(name)) not in known:
            known.add(real)
            yield Path(name)


def _shown(path: Path, context: Context) -> str:
    """Return a path from `~`, unless it is in the project or outside the home folder."""
    home, project = _home(), context.root or context.folder
    if not path.is_relative_to(project) or home.resolve().is_relative_to(project):
        for top in (home, home.resolve()):
            if path.is_relative_to(top):
                return f"{HOME}{path.relative_to(top).as_posix()}"
    return place_of(path).file
