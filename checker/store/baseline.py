"""Read and write the baseline: the recorded state, in a file for each server and `policy.json`.

Keys are sorted, and there is no timestamp and no digest of a whole file, so that two branches that
record different changes conflict only where these are on neighbouring lines.
"""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from checker import store
from checker.core import limits
from checker.core.errors import NewerFormatError, Place, UsageError
from checker.core.items import Item, Key, Kind, State
from checker.core.jsonvalue import Json, JsonObject
from checker.formats import jsontext
from checker.store.item_shapes import checked_item
from checker.system import files

POLICY = "policy.json"
READING = 3
"""Counts the releases that read more of the same files and servers. The first wrote no number."""
_NUMBERS: dict[int, JsonObject] = {
    1: {"format": 1},
    2: {"format": 1, "reading": 2},
    READING: {"format": store.FORMAT, "reading": READING},
}
"""How a file of each reading begins. One that stays old must still merge with an old branch's."""

_FIX = 'Run `checker record --why "..."` to write the baseline again.'


class _Section(NamedTuple):
    name: str
    parts: tuple[str, ...] = ()
    """The fields of an item's key under which the section nests it, outermost first."""


_SERVER_FILE: dict[Kind, _Section] = {
    "server": _Section("definition"),
    "protocol": _Section("protocol"),
    "capabilities": _Section("capabilities"),
    "client_capabilities": _Section("client_capabilities"),
    "instructions": _Section("instructions"),
    "tool": _Section("tools", ("name",)),
    "prompt": _Section("prompts", ("name",)),
    "resource": _Section("resources", ("name",)),
    "template": _Section("templates", ("name",)),
    "skill": _Section("skills", ("name",)),
    "setting": _Section("settings", ("name",)),
}
_POLICY_FILE: dict[Kind, _Section] = {
    "allowlist": _Section("task_rules", ("task", "name")),
    "permission": _Section("permissions", ("task", "server", "name")),
    "file": _Section("files", ("name",)),
    "setting": _Section("settings", ("name",)),
    "actor": _Section("actors", ("agent", "name")),
    "agent_server": _Section("agent_servers", ("agent", "part", "name")),
    "rule": _Section("agent_rules", ("agent", "part", "name")),
    "residue": _Section("residue", ("agent", "part", "name")),
}
_WHOLE_ALLOWLISTS = _Section("allowlists", ("task",))
"""Format 1 has this in place of `task_rules`."""


@dataclass(frozen=True)
class Baseline:
    parts: Mapping[str, State] = field(default_factory=dict)
    """The items of each readable file, by its name."""
    unreadable: Mapping[str, UsageError] = field(default_factory=dict)
    readings: Mapping[str, int] = field(default_factory=dict)
    """The `reading` number of each readable file."""

    @property
    def outdated(self) -> frozenset[str]:
        """The readable files whose items are as an earlier release read them."""
        return frozenset(name for name, reading in self.readings.items() if reading < READING)

    @property
    def current(self) -> set[str]:
        return self.parts.keys() - self.outdated

    @property
    def exists(self) -> bool:
        return bool(self.parts or self.unreadable)

    @cached_property
    def state(self) -> State:
        return {key: item for part in self.parts.values() for key, item in part.items()}

    def refuse_newer(self) -> None:
        for error in self.unreadable.values():
            if isinstance(error, NewerFormatError):
                raise error


def file_of(key: Key) -> str:
    return server_file(key.server) if key.server and key.kind != "permission" else POLICY


@cache
def server_file(server: str) -> str:
    """A name that is safe and distinct on every file system, whatever the server is called."""
    reserved = re.fullmatch(r"policy|con|prn|aux|nul|com\d|lpt\d", server)
    if re.fullmatch("[a-z0-9][a-z0-9_-]{0,63}", server) and not reserved:
        return f"{server}.json"
    stem = re.sub("[^a-z0-9]+", "-", server.lower()).strip("-")[:48] or "server"
    mark = hashlib.sha256(server.encode(errors="surrogatepass")).hexdigest()[:12]
    return f"{stem}+{mark}.json"


def parse_baseline(contents: Mapping[str, bytes], folder: Path) -> Baseline:
    parts, unreadable, readings = {}, {}, {}
    for name, content in contents.items():
        try:
            parts[name], readings[name] = _parse_file(name, content, files.place_of(folder / name))
        except UsageError as error:
            unreadable[name] = error
    return Baseline(parts, unreadable, readings)


def render_baseline(
    state: State, folder: Path, older: Mapping[str, int] | None = None
) -> dict[str, bytes]:
    """The content of each baseline file. Each is parsed again, to be sure that it can be read.

    `older` gives the `reading` of the files that stay as an earlier release read them.
    """
    documents: dict[str, JsonObject] = {POLICY: {}}
    for key, item in state.items():
        name = file_of(key)
        node = documents.setdefault(name, {"server": key.server})
        section = (_POLICY_FILE if name == POLICY else _SERVER_FILE)[key.kind]
        if key.kind == "allowlist" and not key.name:
            section = _WHOLE_ALLOWLISTS
        *parents, last = section.name, *(getattr(key, part) for part in section.parts)
        for parent in parents:
            node = node.setdefault(parent, {})
        node[last] = item.value
    contents = {}
    for name, document in documents.items():
        numbers = _NUMBERS[(older or {}).get(name, READING)]
        contents[name] = jsontext.pretty(numbers | document).encode()
        place, fix = files.place_of(folder / name), "Leave the large part out with `ignore`."
        if len(contents[name]) > limits.MESSAGE_BYTES:
            message = f"this baseline would be over the {limits.SIZE_LIMIT}"
            raise UsageError(message, place=place, fix=fix)
        store.parse(contents[name], place, fix)
    return contents


def _parse_file(name: str, content: bytes, place: Place) -> tuple[State, int]:
    document = store.parse(content, place, _FIX)
    del document["format"]
    reading = document.pop("reading", 1)
    if type(reading) is not int or reading < 1:
        raise UsageError("`reading` must be a whole number", place=place, fix=_FIX)
    if reading > READING:
        raise store.newer(f"`reading` {reading}", place)
    server = "" if name == POLICY else document.pop("server", None)
    if name != POLICY and (not isinstance(server, str) or server_file(server) != name):
        raise UsageError("the file's name does not match the `server` in it", place=place, fix=_FIX)
    state: dict[Key, Item] = {}
    sections: list[tuple[Kind, _Section]] = [
        *_POLICY_FILE.items(),
        ("allowlist", _WHOLE_ALLOWLISTS),
    ]
    for kind, section in sections if name == POLICY else _SERVER_FILE.items():
        if section.name not in document:
            continue
        try:
            state.update(_items(Key(kind, server), document.pop(section.name), section.parts))
        except TypeError:
            message = f"`{section.name}` does not have the structure that a baseline needs"
            raise UsageError(message, place=place, fix=_FIX) from None
    if document:
        raise UsageError(f"unknown key `{next(iter(document))}`", place=place, fix=_FIX)
    return state, reading


def _items(key: Key, node: Json, parts: tuple[str, ...]) -> dict[Key, Item]:
    level = {key: node}
    for part in parts:
        if not all(isinstance(one, dict) for one in level.values()):
            raise TypeError
        at = Key._fields.index(part)
        level = {
            Key._make((*outer[:at], name, *outer[at + 1 :])): child
            for outer, children in level.items()
            for name, child in children.items()
        }
    return {key: checked_item(key, value) for key, value in level.items()}
