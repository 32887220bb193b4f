"""Look through a repository for the files that decide what an agent may call.

Git lists the files and searches them for a few words, so only three sorts are opened: the files
whose name an agent knows, those that hold such a word, and those that a workflow imports.

A file is *found* if it names an MCP server or tool, or has a setting on MCP. The config must then
list it. One that cannot be parsed is found if its text looks as if it had any, or if it is an
agent's own settings file. A *companion* has no such content, but still sets an actor's limits: a
sub-agent with a list of built-in tools, or a script that starts an agent in some mode.
"""

import os
import re
from collections.abc import Collection, Iterator
from functools import cached_property
from pathlib import Path

from checker import store
from checker.access.setup import AgentServer
from checker.agents.common.draft import ActorDraft, Draft
from checker.agents.common.settings import AgentFile
from checker.agents.kinds import agents_of, kind_of
from checker.agents.opening import open_file, parse_file, unparsed_file
from checker.agents.reading import defaults_of, read_files
from checker.agents.recognising import DATA_ENDINGS, may_start_an_agent, mcp_places
from checker.agents.table import ANY_AGENT, BY_NAME, CODE_ENDINGS, JOBS, OWNERS
from checker.config.context import Context
from checker.config.scan import candidates
from checker.config.scan.found import FoundFile
from checker.core.digest import digest
from checker.core.errors import CheckerError, Place
from checker.formats.source import Source
from checker.formats.yamlfile import YamlDocument
from checker.store.access_items import agent_items
from checker.store.location import CONFIG_NAME
from checker.system.files import decode, note_input
from checker.system.git.worktree import Worktree
from checker.system.paths import normal_path, relative_path

_STORED = re.compile(r"(?:^|/)\.checker/(?:baseline|changes)/")


class Scanner:
    def __init__(self, folder: Path) -> None:
        """Scan the whole repository that `folder` is in. Names are paths from `folder`."""
        self.folder = folder
        self.worktree = Worktree(
            folder,
            candidates.ENDINGS,
            candidates.WORDS,
            (".md", *CODE_ENDINGS),
            candidates.SCRIPT_WORDS,
        )
        self._prefix = relative_path(folder.resolve(), self.worktree.root)
        self._context = Context(folder / CONFIG_NAME, YamlDocument("", CONFIG_NAME))
        """The notices of files that the config does not read are not shown."""
        self._context.repository = self.worktree.repository
        self._imported: set[str] = set()

    @cached_property
    def found(self) -> tuple[FoundFile, ...]:
        """The files with MCP content, those nearest to the top first."""
        return tuple(filter(_needs_listing, self.relevant.values()))

    @cached_property
    def relevant(self) -> dict[str, FoundFile]:
        """Those files and the companions, by name."""
        found: dict[str, FoundFile] = {}
        names = set(self._candidates())
        while names:
            files = list(filter(None, map(self._examine_now, names)))
            found |= {file.name: file for file in files}
            for file in files:
                note_input(file.path)
            paths = (path for file in files for draft in file.drafts for path in draft.imports)
            imported = {self.git_name(self._context.relative(path)) for path in paths}
            names = (
                set(map(self.name_of, imported.intersection(self.worktree.names))) - self._imported
            )
            self._imported |= names
        return {
            name: found[name] for name in sorted(found, key=lambda name: (name.count("/"), name))
        }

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

    def digests_at(self, commit: str, names: Collection[str]) -> dict[str, str | None]:
        """Return the digest of each file's MCP content at that commit, or None if it had none."""
        contents = self.read_at(commit, names)
        found = {name: self._examine(name, content) for name, content in contents.items()}
        return {name: digest_of(file) if (file := found.get(name)) else None for name in names}

    def opened(self, name: str, source: Source) -> FoundFile:
        """Read a file, whatever is in it. Raises `UsageError`."""
        return self._described(open_file(self._context, source, name in self._imported))

    def unparsed(self, name: str, content: bytes, error: str) -> FoundFile:
        """Return a file that is tracked by the digest of its bytes."""
        return self._described(
            unparsed_file(self._context, self._context.path(name), content), error
        )

    def read(self, name: str) -> bytes | None:
        return self.worktree.read(self.git_name(name))

    def read_at(self, commit: str, names: Collection[str]) -> dict[str, bytes]:
        in_git = {self.git_name(name): name for name in names}
        return {in_git[name]: one for name, one in self.worktree.read_at(commit, in_git).items()}

    def name_of(self, git_name: str) -> str:
        if self._prefix == ".":
            return git_name
        return relative_path(f"/{git_name}", f"/{self._prefix}")

    def git_name(self, name: str) -> str:
        return normal_path(os.path.join(self._prefix, name))  # noqa: PTH118  (it is much faster)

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
            elif kind or (
                not is_code and (name in tree.may_hold_words or candidates.is_telling(name))
            ):
                yield self.name_of(name)
        yield from (self.name_of(n) for n in tree.may_be_scripts if not n.endswith(DATA_ENDINGS))

    def _examine_now(self, name: str) -> FoundFile | None:
        try:
            content = self.worktree.read(self.git_name(name), is_input=False)
        except CheckerError as error:
            is_known = kind_of(self.git_name(name))
            return (
                self.unparsed(name, _stand_in(self._context.path(name)), error.message)
                if is_known
                else None
            )
        return None if content is None else self._examine(name, content)

    def _examine(self, name: str, content: bytes) -> FoundFile | None:
        kind, text = kind_of(self.git_name(name)), content.decode(errors="replace")
        try:
            text = decode(content, Place(name))
        except CheckerError as error:
            # A script with a stray byte in a comment still runs.
            if kind or name.endswith(DATA_ENDINGS):
                return self._faulty(name, kind, content, text, error)
        if not candidates.is_worth_parsing(name, kind, text, name in self._imported):
            return None
        try:
            source = parse_file(self._context.path(name), text)
            has_content = _has_mcp_places(source, kind)
            file = self.opened(name, source) if has_content or may_start_an_agent(text) else None
        except CheckerError as error:
            return self._faulty(name, kind, content, text, error)
        if file and file.opened.agent == JOBS:
            has_content = any(len(draft.actors) > 1 for draft in file.drafts)
        return file if has_content else None

    def _faulty(
        self, name: str, kind: str, content: bytes, text: str, error: CheckerError
    ) -> FoundFile | None:
        line = f"line {error.place.line}: " if error.place and error.place.line else ""
        is_relevant = candidates.may_have_mcp_content(name, kind, text)
        return self.unparsed(name, content, line + error.message) if is_relevant else None

    def _described(self, file: AgentFile, error: str = "") -> FoundFile:
        kind = kind_of(self.git_name(file.name))
        preset = BY_NAME[file.agent].preset
        return FoundFile(
            opened=file,
            drafts=read_files([file], self._context),
            kind=kind,
            agents=(file.agent,) if preset and preset.file_flags else agents_of(kind),
            project=self._context.relative(file.project),
            error=error,
        )


def digest_of(file: FoundFile) -> str:
    """Return the digest of a file's MCP content."""
    setups = (
        draft.finish(lambda _, declared: AgentServer(None, declared.entry)) for draft in file.drafts
    )
    items = (pair for setup in setups for pair in agent_items(setup, defaults_of(setup.id)).items())
    return digest(sorted((key, placed.item.digest) for key, placed in items))


def _needs_listing(file: FoundFile) -> bool:
    actors = [(draft, actor) for draft in file.drafts for actor in draft.actors.values()]
    if any(actor.servers for _, actor in actors):
        return True
    if file.opened.agent != JOBS or file.name.endswith(".md"):
        return any(actor.residue or _has_rules(actor) for _, actor in actors)
    is_usual_script = file.name.endswith((*DATA_ENDINGS, *candidates.SHELL_ENDINGS))
    return is_usual_script and any(_job_names_mcp(*pair) for pair in actors)


def _has_rules(actor: ActorDraft) -> bool:
    """A refusal of every tool does not count, since a list of built-in tools gives that too."""
    written = (rule for rule in actor.own_rules if rule.origin != "default")
    return any(rule.subject != "* / *" or rule.origin != "rule" for rule in written)


def _job_names_mcp(draft: Draft, actor: ActorDraft) -> bool:
    names_tools = any(rule.subject != "* / *" for rule in actor.own_rules)
    return names_tools or bool(draft.not_understood or actor.named_paths)


def _has_mcp_places(source: Source, kind: str) -> bool:
    """Return whether a file is an agent's by its name, or defines a server or grants a tool."""
    if source.path.suffix == ".md" or (kind and OWNERS[kind].name != ANY_AGENT):
        return True
    near_the_top = mcp_places(source.value, (), in_servers="mcp" in source.path.stem.lower())
    return (
        (bool(kind) and "mcpServers" in source.value)
        or any(mcp_places(source.value))
        or any(at[:-1] in ((), ("servers",)) for at in near_the_top)
    )


def _stand_in(path: Path) -> bytes:
    """What is tracked of a file that may not or cannot be read: its target, or its size."""
    return os.fsencode(path.readlink() if path.is_symlink() else str(os.path.getsize(path)))  # noqa: PTH202
