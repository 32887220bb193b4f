"""The settings of `checker.yaml` that are stored under a section's name, such as `hosts.NAME`.

The names are part of the stored format. Other code asks here, and does not take them apart.
"""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from checker.core.items import Key, State
from checker.core.jsonvalue import Json, JsonObject, mapping_or_empty

Section = Literal["hosts", "tasks", "waivers"]


class StoredHost(NamedTuple):
    preset: str | None
    tasks: tuple[str, ...]
    """Empty if it runs every task."""
    fails_closed: tuple[str, ...]
    definition: JsonObject

    def runs(self, task: str) -> bool:
        return not self.tasks or task in self.tasks


def setting_key(name: str, section: Section | None = None) -> Key:
    return Key("setting", name=f"{section}.{name}" if section else name)


def name_in(section: Section, key: Key) -> str | None:
    """Return the name of the host, task or waiver that an item holds, if it holds one."""
    is_in = key.kind == "setting" and not key.server and key.name.startswith(f"{section}.")
    return key.name.removeprefix(f"{section}.") if is_in else None


def entries_in(state: State, section: Section) -> Iterator[tuple[str, Json]]:
    named = ((name_in(section, key), item) for key, item in state.items() if key.kind == "setting")
    return ((name, item.value) for name, item in named if name is not None)


def hosts_in(state: State) -> dict[str, StoredHost]:
    return {name: stored_host(value) for name, value in entries_in(state, "hosts")}


def stored_host(value: Json) -> StoredHost:
    entry = mapping_or_empty(value)
    closed = entry.get("fails_closed")
    excused = [closed] if isinstance(closed, str) else closed
    return StoredHost(entry.get("preset"), texts_in(entry.get("tasks")), texts_in(excused), entry)


def texts_in(value: Json) -> tuple[str, ...]:
    """Return the texts of a list. A baseline may have been edited by hand, so it may be none."""
    return tuple(text for text in value if isinstance(text, str)) if isinstance(value, list) else ()
