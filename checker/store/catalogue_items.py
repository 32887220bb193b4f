"""Split a server's catalogue into items, and put items back together as a catalogue."""

from collections.abc import Iterable, Sequence

from checker.core.catalogue import IDENTITY, LISTS, Catalogue
from checker.core.changes import Change
from checker.core.digest import canonical
from checker.core.items import CATALOGUE_KINDS, LIST_KINDS, Item, Key, Kind, State
from checker.core.jsonvalue import Json, JsonObject, children, pointer_steps
from checker.core.text import glob_matches

_SINGLE: tuple[Kind, ...] = ("instructions", "protocol", "capabilities", "client_capabilities")
_POINTER_NAMES: dict[Kind, tuple[str, ...]] = {
    **{which.kind: (which.field, which.attribute) for which in LISTS},
    "instructions": ("instructions",),
    "protocol": ("protocol", "protocolVersion"),
    "capabilities": ("capabilities",),
    "client_capabilities": (),
}


def items_of(server: str, catalogue: Catalogue) -> dict[Key, Item]:
    state = {
        Key(kind, server): Item(kind, value)
        for kind in _SINGLE
        if (value := getattr(catalogue, kind)) is not None
    }
    for which in LISTS:
        named: dict[str, list[JsonObject]] = {}
        for entry in catalogue.entries(which):
            named.setdefault(entry[which.identity], []).append(_stable(which.kind, entry))
        for name, entries in named.items():
            value = entries[0] if len(entries) == 1 else sorted(entries, key=canonical)
            state[Key(which.kind, server, name)] = Item(which.kind, value)
    return state


def catalogue_of(items: State) -> Catalogue:
    """Rebuild a catalogue from the items of one server."""
    lists: dict[str, list[JsonObject]] = {kind: [] for kind in LIST_KINDS}
    fields: JsonObject = {which.attribute: lists[which.kind] for which in LISTS}
    for key, item in items.items():
        if key.kind in LIST_KINDS:
            lists[key.kind] += item.definitions
        elif key.kind in _SINGLE:
            fields[key.kind] = item.value
    return Catalogue(**fields)


def catalogues_in(state: State) -> dict[str, Catalogue]:
    return {server: catalogue_of(items) for server, items in by_server(state).items()}


def before_changes(server: str, catalogue: Catalogue, changes: Iterable[Change]) -> Catalogue:
    """The catalogue as it was before those changes. What `ignore` hides counts as unchanged."""
    undone = {
        change.key: change.before
        for change in changes
        if change.key.server == server and change.key.kind in CATALOGUE_KINDS
    }
    if not undone:
        return catalogue
    items = items_of(server, catalogue) | undone
    return catalogue_of({key: item for key, item in items.items() if item is not None})


def by_server(state: State) -> dict[str, dict[Key, Item]]:
    """The catalogue items of each server that has any."""
    servers: dict[str, dict[Key, Item]] = {}
    for key, item in state.items():
        if key.kind in CATALOGUE_KINDS:
            servers.setdefault(key.server, {})[key] = item
    return servers


def without_ignored(items: State, pointers: Sequence[str]) -> State:
    """Remove what the JSON pointers under `ignore` point at.

    A pointer's first part names a list or a field of the catalogue. In a list, the second part is
    an entry's name, as in `/tools/*/_meta/updated`.
    """
    if not pointers:
        return items
    paths = [pointer_steps(pointer) for pointer in pointers]
    kept = {}
    for key, item in items.items():
        inner = _within(paths, key)
        if not inner:
            kept[key] = item
        elif all(inner):
            kept[key] = Item(key.kind, _prune_item(key, item, inner))
    return kept


def ignores(pointers: Sequence[str], key: Key) -> bool:
    """Whether the pointers leave the whole item out."""
    return not all(_within([*map(pointer_steps, pointers)], key))


def ignores_part_of(pointers: Sequence[str], key: Key, field: str) -> bool:
    """Whether the pointers leave out this field of the item, or anything inside that field."""
    return bool(_below(_within([*map(pointer_steps, pointers)], key), [field]))


def ignores_list(pointers: Sequence[str], kind: Kind) -> bool:
    """Whether the pointers leave out every entry that the list could have."""
    inner = _below([*map(pointer_steps, pointers)], _POINTER_NAMES[kind])
    return [] in inner or ["*"] in inner


def with_ignored_from(live: Json, recorded: Json, key: Key, pointers: Sequence[str]) -> Json:
    """Return an item's recorded value, with the parts that it leaves out taken from `live`."""
    return _graft(live, recorded, _within([*map(pointer_steps, pointers)], key))


def hides_model_text(pointer: str) -> bool:
    """Whether the pointer hides tools or instructions, which a host always shows the model."""
    return bool(_below([pointer_steps(pointer) or ["*"]], ["tools", "instructions"]))


def hides_hints(pointer: str) -> bool:
    """Whether the pointer keeps a whole tool, or a tool's annotations, out of the baseline."""
    inner = _below([pointer_steps(pointer) or ["*"]], ["tools"])
    return any(len(path) < 2 or glob_matches(path[1], "annotations") for path in inner)


def _below(paths: Sequence[list[str]], names: Iterable[str]) -> list[list[str]]:
    """The rest of each path whose first part matches one of `names`."""
    return [path[1:] for name in names for path in paths if path and glob_matches(path[0], name)]


def _within(paths: Sequence[list[str]], key: Key) -> list[list[str]]:
    """The rest of each path that leads into the item. An empty one stands for all of it."""
    inner = _below(paths, _POINTER_NAMES[key.kind])
    return _below(inner, [key.name]) if key.kind in LIST_KINDS and all(inner) else inner


def _graft(live: Json, recorded: Json, paths: Sequence[list[str]]) -> Json:
    """The reverse of `_prune`."""
    if paths and isinstance(live, dict) and isinstance(recorded, dict):
        grafted = dict(recorded)
        for name, child in live.items():
            if not all(rest := _below(paths, [name])):
                grafted[name] = child
            elif name in recorded:
                grafted[name] = _graft(child, recorded[name], rest)
        return grafted
    if paths and isinstance(live, list) and isinstance(recorded, list):
        members, left = [], recorded[::-1]
        for number, child in enumerate(live):
            if not all(rest := _below(paths, [str(number)])):
                members.append(child)
            elif left:
                members.append(_graft(child, left.pop(), rest))
        return members + left[::-1]
    return recorded


def _prune_item(key: Key, item: Item, paths: Sequence[list[str]]) -> Json:
    if key.kind not in LIST_KINDS:
        return _prune(item.value, paths)
    pruned = [_prune(one, paths) | {IDENTITY[key.kind]: key.name} for one in item.definitions]
    return pruned[0] if len(pruned) == 1 else pruned


def _prune(value: Json, paths: Sequence[list[str]]) -> Json:
    if not paths or not isinstance(value, dict | list):
        return value
    below = ((name, child, _below(paths, [str(name)])) for name, child in children(value))
    kept = {name: _prune(child, rest) for name, child, rest in below if all(rest)}
    return kept if isinstance(value, dict) else list(kept.values())


def _stable(kind: Kind, entry: JsonObject) -> JsonObject:
    """Return the entry without what may differ between two readings of the same server."""
    if kind == "skill" and isinstance(entry.get("resources"), list):
        return entry | {"resources": sorted(entry["resources"], key=_by_uri)}
    return _without_live_data(entry) if kind == "resource" else entry


def _by_uri(file: Json) -> str:
    return str(file.get("uri") if isinstance(file, dict) else file)


def _without_live_data(resource: JsonObject) -> JsonObject:
    kept = {key: value for key, value in resource.items() if key not in ("size", "lastModified")}
    annotations = kept.get("annotations")
    if isinstance(annotations, dict) and "lastModified" in annotations:
        kept["annotations"] = {k: v for k, v in annotations.items() if k != "lastModified"}
        if not kept["annotations"]:
            del kept["annotations"]
    return kept
