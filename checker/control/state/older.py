"""The one rule for a baseline that an earlier release wrote.

An item that this release reads differently waits for the next record, if its files are as they
were at the base. Until then it is taken to have had its present value all along. If they have
changed, it is judged like any other change, from its migrated value where there is one.

Only the base decides that a baseline is old, so a pull request gains nothing by making it look so.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from checker.access.setup import MAIN
from checker.config.concealment import concealed, with_paths_hidden
from checker.config.model import Config
from checker.config.origins import server_paths
from checker.control.store.history import History
from checker.core.items import AGENT_KINDS, CATALOGUE_KINDS, Item, Key, State, differing, digest_of
from checker.core.jsonvalue import JsonObject, mapping_or_empty
from checker.core.patterns import PathPatterns
from checker.protocol.capabilities import ALL_CAPABILITIES
from checker.store.baseline import POLICY, file_of
from checker.store.config_items import StoredServer, config_in, definitions_in, name_in
from checker.store.migrations import file_of_setting, with_split_allowlists
from checker.system.paths import relative_path

_CHOOSING = ("catalogue", "client_capabilities")


@dataclass(frozen=True)
class Older:
    at_base: Mapping[Key, Item | None] = field(default_factory=dict)
    """The value that each such item is taken to have at the base. None if it has none."""
    waiting: frozenset[Key] = frozenset()
    """Those of them that the pull request has neither changed nor recorded."""
    restated: frozenset[Key] = frozenset()
    """Those that only say in today's form what is on record."""


def older_items(config: Config, history: History, state: State, changed: Collection[str]) -> Older:
    """`changed` has the paths that differ from the base, from the config's folder."""
    old = history.before_upgrade
    stored, today = old.state, migrated(old.state)
    keys = {*differing(stored, state), *differing(stored, today)}
    now = declared_earlier(config, state)
    declared_anew = declared_earlier(config, stored).keys() - now.keys()

    def is_from_older_reader(key: Key) -> bool:
        if key.kind in (*CATALOGUE_KINDS, "permission") and key.server in declared_anew:
            return True
        reading = old.readings.get(file_of(key), old.readings.get(POLICY))
        return reading is not None and reading < _last_changed(key, config, stored)

    at_base, restated = {}, set()
    for key in filter(is_from_older_reader, keys):
        if not file_of_setting(key) and _say_the_same(today.get(key), state.get(key)):
            restated.add(key)
            at_base[key] = state.get(key)
        elif not _has_changed(_files_of(key, config), changed, config):
            at_base[key] = state.get(key)
        elif digest_of(today, key) != digest_of(stored, key):
            at_base[key] = today.get(key)
    waiting = (
        key
        for key, item in at_base.items()
        if item is state.get(key)
        and _is_as_stored(key, history)
        and (key.server in declared_anew or file_of(key) not in history.baseline.current)
    )
    return Older(at_base, frozenset(waiting), frozenset(restated))


def declared_earlier(config: Config, state: State) -> dict[str, JsonObject | None]:
    """Return the capabilities with which live servers were listed, where those are not today's.

    None means that the release declared none. What the config chooses, or chose, does not count.
    """
    earlier, recorded = {}, config_in(state).servers
    for name, server in config.servers.items():
        definition = recorded.get(name, StoredServer()).definition
        item = state.get(Key("client_capabilities", name))
        declared = mapping_or_empty(item.value) if item else None
        is_chosen = any(key in own for key in _CHOOSING for own in (definition, server.definition))
        was_listed = definition and Key("protocol", name) in state
        if was_listed and not is_chosen and declared != ALL_CAPABILITIES:
            earlier[name] = declared
    return earlier


def migrated(state: State) -> State:
    """Return the items in today's form, as far as the stored values tell."""
    return {**with_split_allowlists(state)} | {
        key: Item(key.kind, concealed(definition, lambda path: False))
        for key, definition in definitions_in(state).items()
    }


def _last_changed(key: Key, config: Config, stored: State) -> int:
    """Return the `reading` in which the item last came to be read differently."""
    if key.server and Key("server", key.server) not in stored:
        return 3  # A server that the release did not find, with all that it lists.
    if key.kind == "permission" and key.task in config.tasks:
        permission = config.tasks[key.task].permission(key.server, key.name)
        return 1 if permission and permission.rule.origin != "file" else 2
    is_reshaped = name_in("hosts", key) is not None or file_of_setting(key)
    if is_reshaped or key.kind in ("server", "allowlist", *AGENT_KINDS):
        return 3
    return 3 if key.kind == "permission" and not key.task else 2 if key.kind == "skill" else 1


def _say_the_same(old: Item | None, new: Item | None) -> bool:
    if old is None or new is None or old.kind not in ("server", "setting", "allowlist"):
        return old is None and new is None
    before, after = mapping_or_empty(old.value), mapping_or_empty(new.value)
    if old.kind == "allowlist":  # Format 1 did not say which rules were imported.
        return before | {"origin": None} == after | {"origin": None}
    return with_paths_hidden(before) == with_paths_hidden(after)


def _is_as_stored(key: Key, history: History) -> bool:
    """Whether the baseline and the records still have what the earlier release gave them."""
    old = digest_of(history.before_upgrade.state, key)
    return digest_of(history.last_known, key) == old and (history.ledger.ends(key) or {None}) == {
        old
    }


def _has_changed(paths: Iterable[Path], changed: Collection[str], config: Config) -> bool:
    """A link counts under its own name and under its target's."""
    folder = config.folder
    names = PathPatterns(
        name
        for path in (paths if changed else ())
        for name in (
            relative_path(path, folder),
            relative_path(path.resolve(), folder.resolve()),
        )
    )
    return any(map(names.match, changed))


def _files_of(key: Key, config: Config) -> Iterator[Path]:
    """Yield the files that decide an item."""
    if key.agent:
        actor = (
            key.name
            if key.kind == "actor"
            else key.part.rpartition(": ")[0]
            if key.kind == "rule"
            else key.part
        )
        for actor_id in {MAIN, actor}:
            yield from config.actor_sources.get((key.agent, actor_id), ())
    elif file := file_of_setting(key):
        path = config.folder / file
        yield path
        yield from (p for paths in config.actor_sources.values() if path in paths for p in paths)
    else:
        server = config.servers.get(key.server)
        if key.task or server is None or server.has_own_entry:
            yield config.path
        yield from (config.folder / file for file in config.task_files.get(key.task, ()))
        if server:
            yield Path(server.place.file).absolute()
            yield from server_paths(server) if key.kind != "server" else ()
