"""Look through a repository for files with MCP content.

Git lists the files and searches them for a few words, so only three sorts are opened: the files
whose name an agent knows, those that hold such a word, and those that a workflow imports. A file
counts if its reader finds a server or a setting on MCP in it. One that cannot be parsed counts if
its text looks as if it had any, or if it is an agent's own settings file.
"""

import os
import re
from collections.abc import Collection, Iterator
from functools import cached_property
from pathlib import Path

from checker import store
from checker.agents.common.files import HostFile
from checker.agents.common.plugin_code import CODE_ENDINGS
from checker.agents.common.unknown import MCP_KEY, UnknownFile, unparsed
from checker.agents.opening import has_mcp_places, host_file, source_of
from checker.agents.table import PROJECT_FILES, READERS, agent_by_content, agents_of, kind_of
from checker.agents.workflows.agentic import AGENTIC_KEYS, IMPORT_LINE, AgenticWorkflow
from checker.agents.workflows.scripts import FLAG_WORDS, SCRIPT_ENDINGS, may_start_an_agent
from checker.config.context import Context
from checker.config.scan.found import FoundFile
from checker.core.digest import digest
from checker.core.errors import CheckerError, Place
from checker.core.jsonvalue import Json
from checker.formats.source import Source
from checker.formats.yamlfile import YamlDocument
from checker.store.location import CONFIG_NAME
from checker.system.files import decode
from checker.system.git.worktree import Worktree

_ENDINGS = (
    *(".json", ".jsonc", ".json5", ".yaml", ".yml", ".toml", ".md", ".code-workspace"),
    *CODE_ENDINGS,
    *SCRIPT_ENDINGS,
)
_WORDS = ("mcp", "context_servers", *FLAG_WORDS)
_LOADED_FOLDER = re.compile(r"/(?:\.|workflows/|shared/|plugins/)")
_STORED = re.compile(r"(?:^|/)\.checker/(?:baseline|changes)/")
_OWN_OUTPUT = re.compile(r'{\s*"format": \d+,\s*"(?:outcome|written|case)":')
"""How the checker's reports and evidence begin. They quote the files that it reads."""
_WORKFLOW_HINT = re.compile("mcp|claude|codex|gemini|copilot|opencode|cursor|agent")
_FRONT_MATTER_HINT = re.compile(r"mcp|permission|hooks|tools\s*:|safe-|imports")
_MCP_FRONT_MATTER = re.compile(r"(?ms)^(?:mcp-?servers:|allowed-tools:.*mcp__)")
_GRANT_HINT = re.compile(r"mcp[-_s]|permission|pretooluse|chat\.tools|allowed-?tools.*\$")


class Scanner:
    def __init__(self, folder: Path) -> None:
        """Scan the whole repository that `folder` is in. Names are paths from `folder`."""
        self.folder = folder
        self.worktree = Worktree(folder, _ENDINGS, _WORDS, (".md", *CODE_ENDINGS))
        self._prefix = os.path.relpath(folder.resolve(), self.worktree.root)
        self._context = Context(folder / CONFIG_NAME, YamlDocument("", CONFIG_NAME))
        """The notices of files that the config does not read are not shown."""

    @cached_property
    def found(self) -> tuple[FoundFile, ...]:
        """The files with MCP content, those nearest to the top first."""
        found: list[FoundFile] = []
        seen: set[str] = set()
        names = set(self._candidates())
        while names:
            seen |= names
            found += filter(None, map(self._examine_now, names))
            imported = {name for one in found for name in one.imports}
            in_git = set(map(self.git_name, imported)).intersection(self.worktree.names)
            names = set(map(self.name_of, in_git)) - seen
        return tuple(sorted(found, key=lambda one: (one.name.count("/"), one.name)))

    @cached_property
    def configs(self) -> list[str]:
        """The files that may be a config: those of that name, and YAML files beside a store."""
        names = self.worktree.names
        stored = f"{store.FOLDER}/"
        homes = {name.partition(stored)[0] for name in names if stored in name}
        beside = (name for name in names if name.endswith((".yaml", ".yml")))
        return [
            self.name_of(name)
            for name in beside
            if name.endswith(CONFIG_NAME) or name[: name.rfind("/") + 1] in homes
        ]

    def digests(self, names: Collection[str]) -> dict[str, str | None]:
        """Return the digest of each file's MCP content, or None if it has none."""
        found = {name: self._examine_now(name) for name in names}
        return {name: one.digest if one else None for name, one in found.items()}

    def digests_at(self, commit: str, names: Collection[str]) -> dict[str, str | None]:
        """Return the same for the files as they are at that commit."""
        found = {
            name: self._examine(name, one) for name, one in self.read_at(commit, names).items()
        }
        return {name: one.digest if (one := found.get(name)) else None for name in names}

    def read(self, name: str) -> bytes | None:
        return self.worktree.read(self.git_name(name))

    def read_at(self, commit: str, names: Collection[str]) -> dict[str, bytes]:
        in_git = {self.git_name(name): name for name in names}
        return {in_git[name]: one for name, one in self.worktree.read_at(commit, in_git).items()}

    def name_of(self, git_name: str) -> str:
        return (
            git_name if self._prefix == "." else os.path.relpath(f"/{git_name}", f"/{self._prefix}")
        )

    def git_name(self, name: str) -> str:
        return os.path.normpath(f"{self._prefix}/{name}")

    def unparsed_file(self, context: Context, name: str) -> HostFile:
        """Return a reader that tracks the file by the digest of its bytes."""
        path = context.path(name)
        try:
            content = self.read(name) or b""
        except CheckerError:
            content = _stand_in(path)
        return _unparsed(context, path, content)

    def _candidates(self) -> Iterator[str]:
        tree = self.worktree
        linked = tree.links.folders()
        starts = (".", *linked)
        for name in dict.fromkeys(tree.names):
            # Code counts only in an agent's own folder, and this rules out the rest quickly.
            is_code = name.endswith(CODE_ENDINGS)
            if is_code and "/." not in name and not name.startswith(starts):
                continue
            kind = kind_of(name)
            if (store.FOLDER in name and _STORED.search(name)) or (
                not kind and name.endswith(CONFIG_NAME)
            ):
                continue
            # A link to a folder can give a file the name under which an agent reads it.
            is_linked = not kind and name.startswith(linked)
            if is_linked and (known := next(filter(kind_of, tree.links.names_of(name)), None)):
                yield self.name_of(known)
            elif kind or (not is_code and (name in tree.may_hold_words or _is_telling(name))):
                yield self.name_of(name)

    def _examine_now(self, name: str) -> FoundFile | None:
        try:
            content = self.read(name)
        except CheckerError as error:
            path = self._context.path(name)
            if not kind_of(self.git_name(name)):
                return None
            return self._found(_unparsed(self._context, path, _stand_in(path)), error.message)
        return None if content is None else self._examine(name, content)

    def _examine(self, name: str, content: bytes) -> FoundFile | None:
        path, kind = self._context.path(name), kind_of(self.git_name(name))
        text = content.decode(errors="replace")
        try:
            text = decode(content, Place(name))
            if not _is_worth_parsing(name, kind, text):
                return None
            source = source_of(path, text)
            if not kind and not has_mcp_places(source):
                return None
            file = host_file(self._context, source)
            is_other_data = isinstance(file, UnknownFile) and not has_mcp_places(source)
            return None if is_other_data else self._found(file)
        except CheckerError as error:
            if not _may_have_mcp_content(name, kind, text):
                return None
            line = f"line {error.place.line}: " if error.place and error.place.line else ""
            return self._found(_unparsed(self._context, path, content), line + error.message)

    def _found(self, file: HostFile, error: str = "") -> FoundFile | None:
        servers = file.servers()
        content: list[Json] = [
            {name: file.source.at(at) for name, at in file.entries.items()},
            {name: declared.entry for name, declared in servers.items()},
            file.settings(),
            file.other_settings(),
        ]
        if not any(content):
            return None
        list(file.rules(list(servers)))  # A faulty rule makes the file one that cannot be parsed.
        kind = kind_of(self.git_name(file.name))
        owner = agent_by_content(file.source)
        return FoundFile(
            name=file.name,
            path=file.source.path,
            kind=kind,
            agents=(owner.name,) if owner else agents_of(kind),
            project=self._context.relative(file.project),
            servers=tuple(servers),
            imports=tuple(map(self._context.relative, file.imported_files())),
            digest=digest(content),
            understood=not file.not_understood(),
            error=error,
        )


def _is_telling(name: str) -> bool:
    """Whether it is Markdown that a plugin or a workflow may load, or has `mcp` in its name."""
    name = name.lower()
    if name.endswith(".md"):
        return _LOADED_FOLDER.search(f"/{name}") is not None
    return "mcp" in name.rpartition("/")[2]


def _is_worth_parsing(name: str, kind: str, text: str) -> bool:
    if name.endswith(".md"):
        if READERS.get(kind) is AgenticWorkflow and IMPORT_LINE.search(text):
            return True
        hint = _FRONT_MATTER_HINT if kind else _MCP_FRONT_MATTER
        return any(one.search(_front_matter(text)) for one in (hint, AGENTIC_KEYS))
    if kind:
        return not name.endswith((".yml", ".yaml")) or bool(_WORKFLOW_HINT.search(text.lower()))
    if name.endswith(CODE_ENDINGS) or not name.endswith(_ENDINGS) or _OWN_OUTPUT.match(text):
        return False
    if "mcp" in name.rpartition("/")[2].lower():
        return True
    lower = text.lower()
    has_word = any(word in lower for word in _WORDS)
    return has_word and bool(MCP_KEY.search(lower) or may_start_an_agent(text))


def _may_have_mcp_content(name: str, kind: str, text: str) -> bool:
    """Judge a file that cannot be parsed by its text."""
    if name.endswith(".md"):
        return _GRANT_HINT.search(_front_matter(text)) is not None
    if name.endswith(CODE_ENDINGS):
        return bool(kind)
    if name.endswith(_ENDINGS) and may_start_an_agent(text):
        return True
    text = text.lower()
    if kind in PROJECT_FILES and kind != ".vscode/settings.json":
        return True
    if kind:
        return bool(MCP_KEY.search(text) or re.search(r"mcp-config|pretooluse|chat\.tools", text))
    holds_servers = re.search(r"""(mcp[-_.]?servers|context_servers)["']?\s*[:=\].]""", text)
    return bool(holds_servers and re.search("command|url", text))


def _front_matter(text: str) -> str:
    text = text.lstrip()
    return text.partition("\n---")[0].lower() if text.startswith("---") else ""


def _stand_in(path: Path) -> bytes:
    """What is tracked of a file that may not or cannot be read: its target, or its size."""
    return os.fsencode(path.readlink() if path.is_symlink() else str(os.path.getsize(path)))  # noqa: PTH202


def _unparsed(context: Context, path: Path, content: bytes) -> HostFile:
    empty = Source(path.with_suffix(".json"), text="")
    empty.path = path
    place = Place(os.path.relpath(path))
    return UnknownFile(context, empty.derived(unparsed(content), lambda _: place))
