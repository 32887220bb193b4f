"""Take servers and rules from the agents' files, and give each server its name in the config.

A server that several files define alike is read once. Where the definitions differ, each is read,
and the later one is named `NAME@FILE`. The rules in that agent's files then apply to that name,
and in a monorepo each project's rules apply to the nearest project's server.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from itertools import groupby
from pathlib import Path

from checker.access.names import cleaned
from checker.access.rules import Rule
from checker.agents.common.allowlists import allowlist
from checker.agents.common.draft import ActorDraft, Draft
from checker.agents.common.servers.declared import Declared
from checker.agents.reading import read_files
from checker.agents.table import adapter_of
from checker.config.agent_files import AgentFiles
from checker.config.context import Context
from checker.config.model import Server
from checker.config.scan.found import FoundFile
from checker.core.digest import canonical
from checker.core.jsonvalue import map_text
from checker.core.text import as_pattern, is_pattern, nearest

_ByFolder = dict[Path, dict[int, FoundFile]]
"""Files by a folder, and by their place in the order of import."""


class Imports:
    def __init__(self, context: Context, files: AgentFiles) -> None:
        self._context = context
        self._files = files
        self._names: dict[str, dict[str, str]] = {}
        """For each file with servers, the name that each of them has in the config."""
        self._servers: dict[str, Declared] = {}
        """The imported servers, by their names in the config."""
        self._alike: dict[tuple[str, str], list[str]] = {}
        """Those names, by the name in a file and by `_comparable`."""
        self._not_imported: dict[str, str] | None = None
        self._allowlists: dict[tuple[str, ...], list[tuple[str, list[Rule]]]] = {}
        self.task_files: dict[str, tuple[str, ...]] = {}
        """The files that each task takes rules from."""
        self.task_agents: dict[str, frozenset[str]] = {}
        """The agents whose allow rules each task takes."""

    def servers(self, imports: Sequence[str]) -> dict[str, Declared]:
        """Return the servers of the imported files, by their names in the config."""
        servers = self._servers
        opened = (self._files.open(("import", n), written) for n, written in enumerate(imports))
        for file in {file.name: file for files in opened for file in files}.values():
            for name, declared in file.servers.items():
                names = self._names.setdefault(file.name, {})
                if same := self.name_of(name, declared):
                    names[name] = same
                    continue
                names[name] = name
                while names[name] in servers:
                    names[name] += f"@{as_pattern(file.name)}"
                if names[name] != name and servers[name].project == declared.project:
                    self._context.notice(
                        "differing-server",
                        f"server {name} is defined differently in {servers[name].place.file}, "
                        f"so this one is checked separately, as {names[name]}",
                        declared.place,
                        "Make the two entries agree, or give them different names.",
                    )
                servers[names[name]] = declared
                self._alike.setdefault(_key(name, declared), []).append(names[name])
        return dict(servers)

    def name_of(self, name: str, declared: Declared) -> str | None:
        """Return the config's name for the imported server that is defined like this one."""
        alike = self._alike.get(_key(name, declared), ())
        return next((own for own in alike if _agree(self._servers[own], declared)), None)

    def is_started_as_imported(self, server: Server, declared: Declared) -> bool:
        """Whether the config's server has this definition, with nothing in it replaced."""
        same = self._servers.get(server.name)
        if same is None or not _agree(same, declared):
            return False
        return all(
            value.items() <= server.written[key].items()
            if isinstance(value, dict)
            else value == server.written.get(key)
            for key, value in same.entry.items()
        )

    def review(self, servers: Collection[str], tasks: Collection[str]) -> None:
        """Give notice of faulty rules in the imported files, even if no task uses them."""
        for file in self._files.listed.values():
            self._review_guards(file, tasks)
            rules = (rule for _, rules in self._allowlists_of([file], servers) for rule in rules)
            if not tasks and (
                place := next((r.place for r in rules if r.allows and r.place), None)
            ):
                message = "no task uses this file, so no case tests its rules"
                fix = f"Add a task with `allow_from: {file.name}`."
                self._context.notice("not-covered", message, place, fix)

    def _review_guards(self, file: FoundFile, tasks: Collection[str]) -> None:
        for name, declared in file.servers.items():
            if (guard := declared.guard) is None:
                continue
            own, place = self._names[file.name][name], declared.place
            if guard.server != own:
                message = f"the guard of server {own} names another server, `{guard.server}`"
                self._context.notice("unmatched-rule", message, place, f"Write `--server {own}`.")
            if guard.task is not None and guard.task not in tasks:
                message = (
                    f"server {own} cannot start, as its guard's task `{guard.task}` is unknown"
                )
                self._context.notice("unmatched-rule", message, place, nearest(guard.task, tasks))

    def rules(
        self, task: str, entries: Sequence[str], servers: Collection[str]
    ) -> list[list[Rule]]:
        """Return each file's allowlist, as rules of which the first that matches decides."""
        at = ("tasks", task, "allow_from")
        opened = {written: self._files.open(at, written) for written in entries}
        files = {file.name: file for files in opened.values() for file in files}
        groups: dict[object, list[FoundFile]] = {}
        for file in files.values():
            is_merged = adapter_of(file.opened.agent).merges_allowlists and not file.opened.is_apart
            groups.setdefault(
                (file.opened.agent, file.project) if is_merged else file.name, []
            ).append(file)
        allowlists, agents = [], set[str]()
        for group in groups.values():
            by_agent = self._allowlists_of(group, servers)
            allowing = {agent for agent, rules in by_agent if any(rule.allows for rule in rules)}
            agents |= allowing
            allowlists.append([rule for _, rules in by_agent for rule in rules])
            written = (
                w for w in entries if not is_pattern(w) and opened[w][0].name == group[0].name
            )
            for text in () if allowing or len(group) > 1 else written:
                message = f"{text} does not allow any tool of the servers in the config"
                fix = (
                    "That is right if the team approves no tool in advance. Otherwise name the "
                    "file that holds the allowlist, or list the tools under `allow`."
                )
                self._context.notice(
                    "unmatched-rule", message, self._context.document.place(at), fix
                )
        self.task_files[task], self.task_agents[task] = tuple(files), frozenset(agents)
        return allowlists

    def _allowlists_of(
        self, files: Sequence[FoundFile], servers: Collection[str]
    ) -> list[tuple[str, list[Rule]]]:
        """Return the allowlist of each actor that the files define, with its agent's name."""
        key = tuple(file.name for file in files)
        if key not in self._allowlists:
            alone = len(files) == 1
            drafts = (
                files[0].drafts if alone else read_files((f.opened for f in files), self._context)
            )
            names = self._names_for(files[0], servers)
            found = [
                (
                    draft.agent.name,
                    _sorted(
                        allowlist(adapter_of(draft.agent.name), draft, actor, own, self._context)
                    ),
                )
                for draft in drafts
                for actor in _defined_by(files, draft)
                for own in [names | self._own_names(actor)]
            ]
            # If two agents read one file, what either refuses comes first.
            self._allowlists[key] = sorted(
                found, key=lambda pair: all(r.allows for r in pair[1][:1])
            )
        return self._allowlists[key]

    def _own_names(self, actor: ActorDraft) -> dict[str, str]:
        named = ((name, self.name_of(name, declared)) for name, declared in actor.servers.items())
        return {name: own for name, own in named if own}

    def _names_for(self, file: FoundFile, servers: Collection[str]) -> dict[str, str]:
        """Map each name by which the file's rules can know a server to its name in the config.

        The file's own servers come first, then those of the same agent, then those of the nearest
        project above. The servers of a project beside the file's own are out of its reach.
        """
        project = file.opened.project

        def rank(other: FoundFile) -> tuple[bool, bool, bool, int]:
            is_shared = any(draft.main.servers for draft in other.drafts)
            is_above = is_shared and project.is_relative_to(other.opened.project)
            depth = len(other.opened.project.parts) if is_above else 0
            return (
                other.name == file.name,
                is_above and other.opened.agent == file.opened.agent,
                is_above,
                depth,
            )

        own, below = self._defining
        in_reach = dict(below.get(project, {}))
        for folder in project.parents:
            in_reach |= own.get(folder, {})
        if self._not_imported is None:
            self._not_imported = {name: name for name in servers if name not in self._servers}
        names = dict(self._not_imported)
        for number in sorted(in_reach, key=lambda number: (rank(in_reach[number]), -number)):
            names |= self._names[in_reach[number].name]
        text = file.opened.source.document.text if self._aliases else ""
        return names | {alias: name for alias, spelt, name in self._aliases if spelt in text}

    @cached_property
    def _defining(self) -> tuple[_ByFolder, _ByFolder]:
        """The files with servers: those of each project, and those in or below each folder."""
        own: _ByFolder = {}
        below: _ByFolder = {}
        for number, file in enumerate(self._files.listed[name] for name in self._names):
            project = file.opened.project
            own.setdefault(project, {})[number] = file
            for folder in (project, *project.parents):
                below.setdefault(folder, {})[number] = file
        return own, below

    @cached_property
    def _aliases(self) -> list[tuple[str, str, str]]:
        """Each other name of a server, with its spelling in rules and the name in the config."""
        return [
            (declared.alias, cleaned(declared.alias), names[name])
            for file, names in self._names.items()
            for name, declared in self._files.listed[file].servers.items()
            if declared.alias
        ]


def _defined_by(files: Sequence[FoundFile], draft: Draft) -> list[ActorDraft]:
    """Return the main agent, unless the files do nothing but define other actors."""
    own = [actor for actor in draft.actors.values() if actor.file]
    is_merged = adapter_of(draft.agent.name).merges_allowlists
    has_settings = len(files) > 1 or (
        is_merged and files[0].is_settings_file and files[0].opened.agent == draft.agent.name
    )
    return own if own and not has_settings else [draft.main]


def _sorted(rules: Iterable[Rule]) -> list[Rule]:
    """Sort the neighbouring rules that have the same effect, so that reordering is no change."""
    runs = (run for _, run in groupby(rules, key=lambda rule: rule.level))
    return [rule for run in runs for rule in sorted(run, key=lambda rule: (rule.server, rule.tool))]


def _agree(one: Declared, other: Declared) -> bool:
    """Return whether both are the same server. One file may leave the transport unstated."""
    transports = {one.entry.get("transport"), other.entry.get("transport")} - {None}
    return _comparable(one) == _comparable(other) and len(transports) < 2


def _key(name: str, declared: Declared) -> tuple[str, str]:
    return name.partition("@")[0] or name, _comparable(declared)


def _comparable(declared: Declared) -> str:
    entry = {**declared.entry, "transport": None}
    return canonical(
        map_text(entry, lambda text: re.sub(r"\$\{(\w+):-(?:\$\1)?\}", r"${\1}", text))
    )
