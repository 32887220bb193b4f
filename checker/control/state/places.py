"""Finds the file and line at which a reviewer can see a change."""

from pathlib import Path

from checker.config.model import Config
from checker.control.state.policy_items import HOST, HOST_FILE, OTHER_SETTINGS, waiver_name
from checker.core.catalogue import LISTS
from checker.core.errors import Place
from checker.core.items import CATALOGUE_KINDS, Key
from checker.core.jsonvalue import Json, JsonPath
from checker.formats.jsonc import JsonDocument
from checker.store.allowlists import TASK
from checker.system import files


class Places:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._saved: dict[Path, _SavedCatalogue] = {}

    def of(self, key: Key, path: JsonPath = ()) -> Place:
        """Return the place of an item, or of the value at `path` inside it."""
        return self._find(key, path) or files.place_of(self._config.path, 1)

    def _find(self, key: Key, path: JsonPath) -> Place | None:
        config = self._config
        if task := config.tasks.get(key.task):
            permission = task.permission(key.server, key.name) if key.server else None
            return (permission and permission.rule.place) or task.place
        if server := config.servers.get(key.server):
            if server.catalogue is None or key.kind not in CATALOGUE_KINDS:
                return server.place
            if server.catalogue not in self._saved:
                self._saved[server.catalogue] = _SavedCatalogue(server.catalogue)
            return self._saved[server.catalogue].place(key, path)
        if key.kind == "file":
            return files.place_of(config.folder / key.name, 1)
        return self._setting(key.name) if key.kind == "setting" else None

    def _setting(self, name: str) -> Place | None:
        config = self._config
        for prefix in (HOST_FILE, OTHER_SETTINGS):
            if name.startswith(prefix):
                return files.place_of(config.folder / name.removeprefix(prefix), 1)
        places = {
            **{HOST + host.name: host.place for host in config.hosts.values()},
            **{TASK + task.name: task.place for task in config.tasks.values()},
            **{waiver_name(waiver): waiver.place for waiver in config.waivers},
        }
        return places.get(name) or config.places.get(name.partition(".")[0])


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
