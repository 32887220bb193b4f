"""Leaves out the config's entries for what is gone, such as a deleted file or server.

An entry counts as left over only if the baseline knows the name. Any other may be a misspelling,
and stays an error. `checker record` removes the same entries from the file.
"""

import os
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import NamedTuple, TypeAlias

from checker import store
from checker.agents.table import PROJECT_FILES
from checker.config.context import Context
from checker.config.scan.scanner import Scanner
from checker.config.schema import ConfigFile, HostEntry
from checker.core.jsonvalue import JsonPath, dotted, value_at
from checker.core.text import is_pattern
from checker.store.access_items import tasks_in
from checker.store.baseline import parse_baseline
from checker.store.config_items import config_in
from checker.store.migrations import with_split_allowlists

_Entry: TypeAlias = tuple[JsonPath, str]
"""Where a leftover entry is, and why it is one."""


class _Recorded(NamedTuple):
    files: set[str]
    names: dict[str, set[str | None]]
    """Those of the servers, the tasks and the hosts, by that noun."""


class Leftovers(NamedTuple):
    paths: frozenset[JsonPath] = frozenset()
    edits: tuple[str, ...] = ()
    """What `record` does to the file for each entry, in words."""


class LeftoverFinder:
    def __init__(self, context: Context, scanner: Scanner, written: ConfigFile) -> None:
        self._context, self._scanner, self._written = context, scanner, written

    def is_gone(self, file: str) -> bool:
        path, repository = self._context.path(file), self._context.repository
        if is_pattern(file) or os.path.lexists(path) or (repository and repository.has_file(path)):
            return False
        return file in self._recorded.files

    def find(self, imported: Collection[str]) -> Leftovers:
        """Give notice of each entry, and return them. `imported` are the servers in use."""
        context, edits = self._context, []
        found = dict(self._entries(imported))
        found = {at: why for at, why in found.items() if not _is_within(at, found)}
        for at, why in found.items():
            entry = value_at(context.document.value, *at)
            in_list = isinstance(at[-1], int) and isinstance(entry, str)
            what = f"{entry} in `{dotted(at[:-1])}`" if in_list else f"`{dotted(at)}`"
            edits.append(f"drop {what}, since {why}")
            fix = "`checker record` removes it."
            context.notice(
                "leftover-entry", f"{what} is left over: {why}", context.document.place(at), fix
            )
        return Leftovers(_with_emptied(found, context), tuple(edits))

    def _entries(self, imported: Collection[str]) -> Iterator[_Entry]:
        written = self._written
        defined = (n for n, s in written.servers.items() if s.command or s.url or s.catalogue)
        servers = {*imported, *defined}
        hosts = {name for name, host in written.hosts.items() if self._is_host_gone(host)}
        tasks = {name for name in written.tasks if self._is_task_gone(name, hosts)}
        remaining = {
            "host": (written.hosts.keys() or {"reference"}) - hosts,
            "task": written.tasks.keys() - tasks,
            "server": servers,
        }
        for number, file in enumerate(written.imports):
            if self.is_gone(file):
                yield ("import", number), "that file is gone"
        yield from ((("tasks", name), "its files are gone") for name in sorted(tasks))
        yield from ((("hosts", name), "what it ran is gone") for name in sorted(hosts))
        for name, task in written.tasks.items():
            for number, file in enumerate(self._files_of(name)):
                at = ("tasks", name, "allow_from")
                if self.is_gone(file):
                    yield at if file == task.allow_from else (*at, number), f"{file} is gone"
        for path, noun, name in self._references():
            if name not in remaining[noun] and name in self._recorded.names[noun]:
                yield path, f"the {noun} {name} is gone"

    def _references(self) -> Iterator[tuple[JsonPath, str, str]]:
        """Yield each entry that names a server, a task or a host, with that noun and the name."""
        written = self._written
        yield from ((("servers", name), "server", name) for name in written.servers)
        for name, task in written.tasks.items():
            for key, servers in (("allow", task.allow), ("deny", task.deny)):
                yield from ((("tasks", name, key, server), "server", server) for server in servers)
        for name, host in written.hosts.items():
            yield from ((("hosts", name, "tasks", n), "task", t) for n, t in enumerate(host.tasks))
        for number, name in enumerate(written.authorization.scope if written.authorization else ()):
            # The consent may also name a host that is yet to be added.
            if name in written.hosts:
                yield ("authorization", "scope", number), "host", name
        for number, waiver in enumerate(written.waivers):
            named = ((noun, getattr(waiver, noun)) for noun in ("host", "task", "server"))
            yield from ((("waivers", number), noun, name) for noun, name in named if name)

    def _files_of(self, task: str) -> tuple[str, ...]:
        files = self._written.tasks[task].allow_from
        return (files,) if isinstance(files, str) else files

    def _was_task(self, name: str) -> bool:
        return name not in self._written.tasks and name in self._recorded.names["task"]

    def _has_lost_its_rules(self, name: str) -> bool:
        task, files = self._written.tasks[name], self._files_of(name)
        return bool(files) and not (task.allow or task.deny) and all(map(self.is_gone, files))

    def _is_task_gone(self, name: str, gone_hosts: Collection[str]) -> bool:
        others = (host for n, host in self._written.hosts.items() if n not in gone_hosts)
        is_run = any(name in host.tasks or not host.tasks for host in others)
        return self._has_lost_its_rules(name) and not is_run

    def _is_host_gone(self, host: HostEntry) -> bool:
        """A preset stays for as long as the config's own project has a file of its agent."""
        tasks = [name for name in host.tasks if not self._was_task(name)]
        if host.tasks and not tasks:
            return True
        known = self._written.tasks
        if not (
            host.preset and tasks and all(t in known and self._has_lost_its_rules(t) for t in tasks)
        ):
            return False
        names = [name for task in tasks for name in self._files_of(task)]
        is_elsewhere = not any(name in PROJECT_FILES for name in names)
        files = self._scanner.found
        return is_elsewhere or not any(
            f.used_agent == host.preset and f.project == "." for f in files
        )

    @cached_property
    def _recorded(self) -> _Recorded:
        folder = self._context.folder / store.BASELINE
        state = with_split_allowlists(parse_baseline(store.read_folder(folder), folder).state)
        config, tasks = config_in(state), tasks_in(state)
        files = {*config.imports, *(file for task in tasks.values() for file in task.allow_from)}
        servers = {*config.servers, *(r.server for task in tasks.values() for r in task.rules)}
        waivers = config.waivers
        # A waiver for a case may name a server that the case makes up.
        names: dict[str, set[str | None]] = {
            "server": {*servers, *(waiver.server for waiver in waivers if waiver.rule)},
            "task": {*tasks, *(waiver.task for waiver in waivers)},
            "host": {*config.hosts, *(waiver.host for waiver in waivers)},
        }
        return _Recorded(files, names)


def _is_within(at: JsonPath, others: Collection[JsonPath]) -> bool:
    return any(at[:length] in others for length in range(1, len(at)))


def _with_emptied(paths: Collection[JsonPath], context: Context) -> frozenset[JsonPath]:
    """Add each list or section that is left empty, and the consent if no host is left in it."""
    found = set(paths)
    for holder in {at[:-1] for at in paths if len(at) > 1}:
        left = len(value_at(context.document.value, *holder)) - sum(
            at[:-1] == holder for at in paths
        )
        is_a_task = holder[0] == "tasks" and len(holder) == 2
        if not left and not is_a_task:
            found.add(holder[:1] if holder[0] == "authorization" else holder)
    return frozenset(found)
