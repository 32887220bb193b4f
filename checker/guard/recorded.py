"""Reads what the baseline holds about one server and one task."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from checker import store
from checker.access.tasks import Task
from checker.core.errors import UsageError
from checker.core.items import State
from checker.core.text import nearest
from checker.store.access_items import tasks_in
from checker.store.baseline import POLICY, parse_baseline, server_file
from checker.store.catalogue_items import by_server
from checker.store.config_items import StoredServer, config_in
from checker.store.migrations import with_split_allowlists
from checker.system.files import place_of

_RECORD = 'Run `checker record --why "..."`, and commit the result.'


@dataclass(frozen=True)
class Recorded:
    server: str
    items: State
    """The server's catalogue, without what `ignore` leaves out."""
    ignore: tuple[str, ...]
    task: Task | None


def read_recorded(project: Path, server: str, task: str | None) -> Recorded:
    """`project` is the folder of the config."""
    folder, name = project / store.BASELINE, server_file(server)
    contents = store.read_folder(folder)
    for needed in (POLICY, name):
        if needed not in contents:
            raise _missing(folder, contents, needed, server)
    baseline = parse_baseline({one: contents[one] for one in (POLICY, name)}, folder)
    for error in baseline.unreadable.values():
        raise error
    state, place = baseline.state, place_of(folder / name)
    ignore = config_in(state).servers.get(server, StoredServer()).ignore
    items = by_server(state).get(server, {})
    if not items and not ignore:
        message = f"the catalogue of server `{server}` has never been recorded"
        fix = 'Run `checker record --why "..."` on a machine that can start the server.'
        raise UsageError(message, place=place, fix=fix)
    return Recorded(server, items, ignore, None if task is None else _task(state, task, folder))


def _missing(folder: Path, contents: Mapping[str, bytes], name: str, server: str) -> UsageError:
    if not contents:
        return UsageError("there is no baseline", place=place_of(folder), fix=_RECORD)
    if name == POLICY:
        message = "this file of the baseline is missing"
        return UsageError(message, place=place_of(folder / name), fix=_RECORD)
    known = sorted({key.server for key in parse_baseline(contents, folder).state} - {"", server})
    return UsageError(
        f"the baseline has no server `{server}`",
        place=place_of(folder),
        fix=f"{nearest(server, known)} If the server is new, run `checker record` first.",
    )


def _task(state: State, name: str, folder: Path) -> Task:
    place = place_of(folder / POLICY)
    tasks = tasks_in(with_split_allowlists(state))
    if name not in tasks:
        fix = f"{nearest(name, tasks)} If the task is new, run `checker record --grant` first."
        raise UsageError(f"the baseline has no task `{name}`", place=place, fix=fix)
    return tasks[name]
