"""The files that `checker fix` has read, as they were when it started."""

from collections.abc import Iterable
from pathlib import Path

from checker import store
from checker.boundary.hosts.presets.settings import TeamSettings
from checker.config.model import Config
from checker.core.errors import UsageError
from checker.system import files


class Snapshot:
    def __init__(self, config: Config, more: Iterable[Path] = ()) -> None:
        paths = {config.path, *config.sources, *(config.folder / store.FOLDER).rglob("*.json")}
        paths.update(more, *config.actor_sources.values())
        for host in (host for host in config.hosts.values() if host.preset):
            team = TeamSettings(config, host)
            paths.update(source.path for source in (team.sources | team.hook_sources).values())
        self._contents = {path: _content(path) for path in sorted(paths)}

    def require_unchanged(self) -> None:
        for path, content in self._contents.items():
            if _content(path) != content:
                raise UsageError(
                    "the file changed while the edits were being tested, so nothing was written",
                    place=files.place_of(path),
                    fix="Run `checker fix` again.",
                )


def _content(path: Path) -> bytes | None:
    return files.read_bytes(path) if path.is_file() else None
