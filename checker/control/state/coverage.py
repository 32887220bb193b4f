"""Work out what a state has the checker look at, and what a later state no longer does.

Coverage is a function of the state, so nothing is stored for it. It has three parts, and each can
shrink in one way:

- *checks*, such as a file that is read or a host that is tested. One can be lost.
- *gaps*, such as a waiver or an excluded path. One can be added.
- *limits*, which are lists that mean "only these", such as `triggers`. One can be set or shortened.

Both states are measured against the files and servers that exist now, so deleting a thing together
with its check loses nothing. Paths are compared from the config's present folder, even if it moved.
"""

import posixpath
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from checker.config.model import Config
from checker.core.items import Key, State, differing
from checker.core.jsonvalue import Json, value_at
from checker.core.patterns import PathPatterns
from checker.store.config_items import entries_in, hosts_in, name_in, setting_key, texts_in
from checker.system.git.repository import Repository

_READ_WHEN = {"if-possible": ["reachable"], "never": []}
_FEWER_CAPABILITIES = "fewer client capabilities are declared, so {} may list less"
_ANY_PERMISSION = Key("permission")


@dataclass(frozen=True)
class Present:
    """What exists now, whether or not it is checked."""

    config: Config
    repository: Repository | None

    def has_file(self, name: str) -> bool:
        path = self.config.folder / name
        return self.repository.has_file(path) if self.repository else path.is_file()

    def agent_files(self, entries: Collection[str]) -> list[str]:
        """The files that these entries of `import` or `allow_from` stand for."""
        found = (file.name for file in self.config.found)
        return [*filter(self.has_file, entries), *filter(PathPatterns(entries).match, found)]

    def has_server(self, name: str) -> bool:
        unlisted = (file for file in self.config.found if file.status == "unlisted")
        return name in self.config.servers or any(name in file.servers for file in unlisted)


class _Part(NamedTuple):
    loss: str
    """What to tell the user if it shrinks."""
    keys: tuple[Key, ...]
    """The items that decide it. An empty field of a key matches anything."""
    members: frozenset[str] = frozenset()
    """What a limit leaves in."""


class Coverage:
    def __init__(self, state: State, present: Present, folder: str = ".") -> None:
        """`folder` leads from the config's present folder to the one that it had in `state`."""
        self._state, self._present, self._folder = state, present, folder
        self._checks: dict[object, _Part] = {}
        self._gaps: dict[object, _Part] = {}
        self._limits: dict[Key, _Part] = {}
        self._by_kind: dict[str, dict[Key, Json]] = {}
        for key, item in state.items():
            self._by_kind.setdefault(key.kind, {})[key] = item.value
        self._own_cases = self._find_own_cases()
        self._add_files()
        self._add_servers()
        self._add_hosts()

    def lost_since(self, earlier: "Coverage") -> dict[Key, str]:
        """Map each item whose change makes the checker look at less to the reason."""
        parts = [part for name, part in earlier._checks.items() if name not in self._checks]
        parts += [part for name, part in self._gaps.items() if name not in earlier._gaps]
        for name, part in self._limits.items():
            if name_in("hosts", name) is not None and name not in earlier._state:
                continue  # A new host only adds runs, however few tasks it has.
            if name not in earlier._limits or earlier._limits[name].members - part.members:
                parts.append(part)
        for key, digest in earlier._own_cases.items():
            # An edited case keeps its file's name, and a renamed file keeps its digest.
            if key not in self._own_cases and digest not in self._own_cases.values():
                parts.append(
                    _Part(f"the case in {key.name} no longer runs", (key, setting_key("cases")))
                )
        changed = differing(earlier._state, self._state) if parts else []
        lost: dict[Key, str] = {}
        for keys, loss in {part.keys: part.loss for part in parts}.items():
            causes = [key for key in changed if any(_fits(key, one) for one in keys)]
            # If no item changed, the config moved, and the same path now names another file.
            for key in causes or keys[:1]:
                lost.setdefault(key, loss)
        return lost

    def _add_files(self) -> None:
        for name in self._present.agent_files(self._paths(self._setting("import"))):
            self._check(f"{name} is still there, but is no longer imported", setting_key("import"))
        for name, task in entries_in(self._state, "tasks"):
            for file in self._present.agent_files(self._paths(value_at(task, "allow_from"))):
                loss = f"{file} is still there, but task {name} no longer takes its rules from it"
                self._check(loss, setting_key(name, "tasks"))
        for written in texts_in(self._setting("watch")):
            (entry,) = self._paths([written])
            names_one_file = Key("file", name=posixpath.normpath(written)) in self._state
            if not names_one_file or self._present.has_file(entry):
                self._check(f"{entry} is no longer watched", setting_key("watch"))
        for entry in self._paths(self._setting("exclude")):
            self._gap(f"{entry} is now excluded", setting_key("exclude"))
        if (triggers := self._setting("triggers")) is not None:
            loss = "`triggers` now lets --if-touched overlook more files"
            self._limit(loss, setting_key("triggers"), self._paths(triggers))

    def _find_own_cases(self) -> dict[Key, Json]:
        folder = posixpath.normpath(str(self._setting("cases") or "cases").replace("\\", "/"))
        return {
            key: digest
            for key, digest in self._of_kind("file").items()
            if (posixpath.dirname(key.name) or ".") == folder
            and key.name.lower().endswith((".yaml", ".yml"))
        }

    def _add_servers(self) -> None:
        for key, definition in self._of_kind("server").items():
            if self._present.has_server(key.server):
                self._check(f"{key} is still in use, but is no longer checked", key)
                if not value_at(definition, "catalogue"):
                    self._check(f"{key} is no longer read live, only its saved catalogue is", key)
            if (declared := value_at(definition, "client_capabilities")) is not None:
                self._limit(_FEWER_CAPABILITIES.format(key.server), key, _pointers(declared))
        for key, declared in self._of_kind("client_capabilities").items():
            for pointer in _pointers(declared) if self._present.has_server(key.server) else ():
                self._checks[key, pointer] = _Part(_FEWER_CAPABILITIES.format(key.server), (key,))
        for key, value in self._of_kind("setting").items():
            if key.server and key.name == "ignore":
                for pointer in texts_in(value):
                    self._gap(f"{pointer} of {key.server} is now ignored", key)
            elif key.server and key.name == "discover":
                loss = f"`discover` now lets {key.server} go unread more often"
                self._limit(loss, key, _READ_WHEN.get(str(value), ()))

    def _add_hosts(self) -> None:
        """Most cases need an allowed tool as their positive control."""
        with_control = {key.task for key in self._of_kind("permission") if key.task}
        rules = self._of_kind("allowlist").items()
        allowing = {key.task for key, rule in rules if value_at(rule, "level") == "unasked"}
        for name, _ in entries_in(self._state, "tasks"):
            self._check(f"task {name} is dropped", setting_key(name, "tasks"))
            if name in allowing - with_control:
                loss = f"task {name} allows no tool that exists, so its cases cannot run"
                self._gap(loss, Key("allowlist", task=name), Key("permission", task=name))
        if with_control:
            self._check("no allowed tool is left, so the cases cannot run", _ANY_PERMISSION)
        for name, host in hosts_in(self._state).items():
            key, tasks = setting_key(name, "hosts"), host.tasks
            self._check(f"host {name} is dropped", key)
            if tasks:
                self._limit(f"host {name} runs fewer tasks", key, tasks)
            if controls := [task for task in with_control if host.runs(task)]:
                loss = f"no allowed tool is left for host {name}, so its cases cannot run"
                self._check(loss, key, *(Key("permission", task=task) for task in controls))
        for key in self._of_kind("setting"):
            if name_in("waivers", key) is not None:
                self._gaps[key, self._state[key].digest] = _Part(
                    "a waiver is new or changed", (key,)
                )

    def _check(self, loss: str, *keys: Key) -> None:
        self._checks[loss] = _Part(loss, keys)

    def _gap(self, loss: str, *keys: Key) -> None:
        self._gaps[loss] = _Part(loss, keys)

    def _limit(self, loss: str, key: Key, members: Iterable[str]) -> None:
        self._limits[key] = _Part(loss, (key,), frozenset(members))

    def _of_kind(self, kind: str) -> dict[Key, Json]:
        return self._by_kind.get(kind, {})

    def _setting(self, name: str) -> Json:
        return self._of_kind("setting").get(setting_key(name))

    def _paths(self, entries: Json) -> list[str]:
        now = self._present.config.folder
        written = (one.replace("\\", "/") for one in texts_in(entries))
        return [posixpath.relpath(now / self._folder / one, now) for one in written]


def _fits(key: Key, pattern: Key) -> bool:
    return all(wanted in ("", actual) for wanted, actual in zip(pattern, key, strict=True))


def _pointers(value: Json, at: str = "") -> Iterator[str]:
    yield from (f"{at}/{member}" for member in texts_in(value))
    for name, child in value.items() if isinstance(value, dict) else ():
        yield f"{at}/{name}"
        yield from _pointers(child, f"{at}/{name}")
