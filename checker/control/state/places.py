"""Finds the file and line at which a reviewer can see a change."""

from functools import cached_property
from pathlib import Path

from checker.config.model import Config
from checker.control.state.policy_items import access_items, stored_waiver
from checker.core.catalogue import LISTS
from checker.core.errors import Place
from checker.core.items import CATALOGUE_KINDS, Key, State
from checker.core.jsonvalue import Json, JsonPath
from checker.formats.jsonc import JsonDocument
from checker.store.access_items import file_of_actor
from checker.store.config_items import setting_key
from checker.store.migrations import file_of_setting
from checker.system import files


class Places:
    def __init__(self, config: Config, base: State) -> None:
        self._config, self._base = config, base
        self._saved: dict[Path, _SavedCatalogue] = {}

    def of(self, key: Key, path: JsonPath = ()) -> Place:
        """Return the place of an item, or of the value at `path` inside it."""
        return self._find(key, path) or files.place_of(self._config.path, 1)

    def _find(self, key: Key, path: JsonPath) -> Place | None:
        config = self._config
        if not key.server and (place := self._written.get(key)):
            return place
        if key.agent:
            return self._of_agent(key)
        if task := config.tasks.get(key.task):
            permission = task.permission(key.server, key.name) if key.server else None
            return (permission and permission.rule.place) or task.place
        if server := config.servers.get(key.server):
            if key.kind == "server" and path:
                return server.locate(path)
            if server.catalogue is None or key.kind not in CATALOGUE_KINDS:
                return server.place
            if server.catalogue not in self._saved:
                self._saved[server.catalogue] = _SavedCatalogue(server.catalogue)
            return self._saved[server.catalogue].place(key, path)
        if key.kind == "file":
            return files.place_of(config.folder / key.name, 1)
        if file := file_of_setting(key):
            return files.place_of(config.folder / file, 1)
        return config.places.get(key.name.partition(".")[0]) if key.kind == "setting" else None

    def _of_agent(self, key: Key) -> Place | None:
        """Return the file that most likely held an item which is gone."""
        config = self._config
        actor_ids = (key.part.rpartition(": ")[0], key.part, key.name, "")
        sources = [p for name in actor_ids for p in config.actor_sources.get((key.agent, name), ())]
        named = [path for path in sources if path.name in key.name] or sources[-1:]
        own = filter(None, (file_of_actor(self._base, key.agent, name) for name in actor_ids))
        paths = (*(config.folder / name for name in own), *named, *sources)
        existing = [path for path in paths if path.is_file()]
        return files.place_of(existing[0], 1) if existing else None

    @cached_property
    def _written(self) -> dict[Key, Place | None]:
        config = self._config
        return {
            **{key: placed.place for key, placed in access_items(config).items()},
            **{setting_key(host.name, "hosts"): host.place for host in config.hosts.values()},
            **{stored_waiver(waiver).key: waiver.place for waiver in config.waivers},
        }


class _SavedCatalogue:
    """Maps each item of a saved catalogue to its path in the file."""

    def __init__(self, path: Path) -> None:
        self._document = JsonDocument(files.read_text(path), files.place_of(path).file)
        self._paths: dict[tuple[str, str], JsonPath] = {}
        body = self._document.value
        if isinstance(body, list):
            self._add_field("tools", body, ())
        elif isinstance(body.get("result"), dict):
            for field, value in body["result"].items():
                self._add_field(field, value, ("result", field))
        else:
            for field, value in body.items():
                self._add_field(field, value, (field,))

    def place(self, key: Key, path: JsonPath) -> Place:
        item = self._paths.get((key.kind, key.name))
        return self._document.place((*item, *path)) if item else Place(self._document.file, 1)

    def _add_field(self, field: str, value: Json, path: JsonPath) -> None:
        if which := next((one for one in LISTS if one.field == field), None):
            for index, entry in enumerate(value):
                self._paths[which.kind, entry[which.identity]] = (*path, index)
        else:
            self._paths["protocol" if field == "protocolVersion" else field, ""] = path
