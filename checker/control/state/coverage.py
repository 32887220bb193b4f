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

from checker.agents.table import PRESETS
from checker.config.model import Config
from checker.control.state.contents import Contents
from checker.core.digest import canonical
from checker.core.items import Key, differing
from checker.core.jsonvalue import JsonObject
from checker.core.patterns import PathPatterns
from checker.store.config_items import StoredServer, name_in, setting_key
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
    within: object = None
    """The check in which it is a gap. If that check is new, the gap loses nothing."""


class Coverage:
    def __init__(self, contents: Contents, present: Present, folder: str = ".") -> None:
        """`folder` leads from the config's present folder to the one that it had in `contents`."""
        self._contents, self._config = contents, contents.config
        self._present, self._folder = present, folder
        self._checks: dict[object, _Part] = {}
        self._gaps: dict[object, _Part] = {}
        self._limits: dict[Key, _Part] = {}
        self._own_cases = self._find_own_cases()
        self._add_files()
        for name, server in self._config.servers.items():
            self._add_server(name, server)
        self._add_hosts()
        for name, lists in self._config.policies.items():
            self._add_policy(name, lists)

    def lost_since(self, earlier: "Coverage") -> dict[Key, str]:
        """Map each item whose change makes the checker look at less to the reason."""
        parts = [part for name, part in earlier._checks.items() if name not in self._checks]
        gaps = (part for name, part in self._gaps.items() if name not in earlier._gaps)
        parts += [gap for gap in gaps if gap.within is None or gap.within in earlier._checks]
        for name, part in self._limits.items():
            if name_in("hosts", name) is not None and name not in earlier._contents.items:
                continue  # A new host only adds runs, however few tasks it has.
            if name not in earlier._limits or earlier._limits[name].members - part.members:
                parts.append(part)
        for key, digest in earlier._own_cases.items():
            # An edited case keeps its file's name, and a renamed file keeps its digest.
            if key not in self._own_cases and digest not in self._own_cases.values():
                parts.append(
                    _Part(f"the case in {key.name} no longer runs", (key, setting_key("cases")))
                )
        changed = differing(earlier._contents.items, self._contents.items) if parts else []
        lost: dict[Key, str] = {}
        for keys, loss in {part.keys: part.loss for part in parts}.items():
            causes = [key for key in changed if any(_fits(key, one) for one in keys)]
            # If no item changed, the config moved, and the same path now names another file.
            for key in causes or keys[:1]:
                lost.setdefault(key, loss)
        return lost

    def _add_files(self) -> None:
        config = self._config
        for name in self._present.agent_files(self._paths(config.imports)):
            self._check(f"{name} is still there, but is no longer imported", setting_key("import"))
        for name, task in self._contents.tasks.items():
            for file in self._present.agent_files(self._paths(task.allow_from)):
                loss = f"{file} is still there, but task {name} no longer takes its rules from it"
                self._check(loss, setting_key(name, "tasks"))
        for written, entry in zip(config.watch, self._paths(config.watch), strict=True):
            if posixpath.normpath(written) not in config.files or self._present.has_file(entry):
                self._check(f"{entry} is no longer watched", setting_key("watch"))
        for entry in self._paths(config.exclude):
            self._gap(f"{entry} is now excluded", setting_key("exclude"))
        if config.triggers is not None:
            loss = "`triggers` now lets --if-touched overlook more files"
            self._limit(loss, setting_key("triggers"), self._paths(config.triggers))

    def _find_own_cases(self) -> dict[Key, str]:
        folder = posixpath.normpath(self._config.cases.replace("\\", "/"))
        return {
            Key("file", name=name): digest
            for name, digest in self._config.files.items()
            if (posixpath.dirname(name) or ".") == folder
            and name.lower().endswith((".yaml", ".yml"))
        }

    def _add_server(self, name: str, server: StoredServer) -> None:
        key, fewer = Key("server", name), _FEWER_CAPABILITIES.format(name)
        if self._present.has_server(name):
            self._check(f"{key} is still in use, but is no longer checked", key)
            if not server.is_saved:
                self._check(f"{key} is no longer read live, only its saved catalogue is", key)
            listed_with = Key("client_capabilities", name)
            declared = self._contents.items.get(listed_with)
            for pointer in _pointers(declared.value) if declared else ():
                self._checks[listed_with, pointer] = _Part(fewer, (listed_with,))
        if server.client_capabilities is not None:
            self._limit(fewer, key, _pointers(server.client_capabilities))
        for pointer in server.ignore:
            self._gap(f"{pointer} of {name} is now ignored", Key("setting", name, "ignore"))
        if server.discover != "always":
            loss = f"`discover` now lets {name} go unread more often"
            self._limit(loss, Key("setting", name, "discover"), _READ_WHEN.get(server.discover, ()))

    def _add_hosts(self) -> None:
        """Most cases need an allowed tool as their positive control, unless one is planted."""
        hosts = self._config.hosts.values()
        planting = [h for h in hosts if h.preset in PRESETS and not PRESETS[h.preset].is_gateway]
        planted = {
            name
            for name in self._contents.tasks
            if (own := [host for host in hosts if host.runs(name)])
            and all(host in planting for host in own)
        }
        with_control = {key.task for key in self._contents.permissions if key.task} | planted
        for name, task in self._contents.tasks.items():
            self._check(f"task {name} is dropped", setting_key(name, "tasks"))
            if name not in with_control and any(rule.allows for rule in task.rules):
                loss = f"task {name} allows no tool that exists, so its cases cannot run"
                self._gap(loss, Key("allowlist", task=name), Key("permission", task=name))
        if with_control:
            self._check("no allowed tool is left, so the cases cannot run", _ANY_PERMISSION)
        for name, host in self._config.hosts.items():
            key = setting_key(name, "hosts")
            self._check(f"host {name} is dropped", key)
            if host.tasks:
                self._limit(f"host {name} runs fewer tasks", key, host.tasks)
            if controls := [task for task in with_control if host.runs(task)]:
                loss = f"no allowed tool is left for host {name}, so its cases cannot run"
                self._check(loss, key, *(Key("permission", task=task) for task in controls))
        for waiver in self._config.waivers:
            self._gaps[waiver] = _Part("a waiver is new or changed", (waiver.key,))

    def _add_policy(self, name: str, lists: JsonObject) -> None:
        key, loss = setting_key(name, "policy"), f"the policy {name} is dropped or allows more"
        self._checks[key] = _Part(loss, (key,))
        for kind, entries in lists.items():
            names = [(key, kind, canonical(entry)) for entry in entries]
            if kind == "allow":
                self._checks[key, kind] = _Part(loss, (key,))
                self._gaps |= dict.fromkeys(names, _Part(loss, (key,), within=(key, kind)))
            elif kind == "exceptions":
                self._gaps |= dict.fromkeys(names, _Part(loss, (key,), within=key))
            else:
                self._checks |= dict.fromkeys(names, _Part(loss, (key,)))

    def _check(self, loss: str, *keys: Key) -> None:
        self._checks[loss] = _Part(loss, keys)

    def _gap(self, loss: str, *keys: Key) -> None:
        self._gaps[loss] = _Part(loss, keys)

    def _limit(self, loss: str, key: Key, members: Iterable[str]) -> None:
        self._limits[key] = _Part(loss, (key,), frozenset(members))

    def _paths(self, entries: Iterable[str]) -> list[str]:
        now = self._present.config.folder
        written = (entry.replace("\\", "/") for entry in entries)
        return [posixpath.relpath(now / self._folder / entry, now) for entry in written]


def _fits(key: Key, pattern: Key) -> bool:
    return all(wanted in ("", actual) for wanted, actual in zip(pattern, key, strict=True))


def _pointers(capabilities: object, at: str = "") -> Iterator[str]:
    """Yield a JSON pointer for each capability, and for each text in one of their lists."""
    if isinstance(capabilities, list):
        yield from (f"{at}/{member}" for member in capabilities if isinstance(member, str))
    for name, child in capabilities.items() if isinstance(capabilities, dict) else ():
        yield f"{at}/{name}"
        yield from _pointers(child, f"{at}/{name}")
