"""Read the base commit as this release does, if its baseline comes from an earlier one.

`control/state/upgrade.py` explains what is done with the result.
"""

import contextlib
import tempfile
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path

from checker.config.load import load
from checker.config.model import Config
from checker.control.state.paths import server_paths
from checker.control.state.policy_items import policy_items
from checker.control.state.upgrade import NEW_KINDS, NewReading, Upgrade
from checker.control.store.history import History
from checker.core.errors import CheckerError
from checker.core.items import Item, Key, State, differing, digest_of
from checker.core.patterns import PathPatterns
from checker.core.progress import Progress
from checker.discovery import reader
from checker.discovery.listing import Listing
from checker.store.baseline import file_of, server_file
from checker.store.catalogue_items import (
    by_server,
    catalogues_in,
    items_of,
    without_ignored,
)
from checker.survey.checkout import Checkout
from checker.system.git.filters import read_as_checked_out
from checker.system.git.repository import LINK, SUBMODULE, Repository


def upgrade_of(
    config: Config,
    checkout: Checkout,
    history: History,
    state: State,
    same_as_before: Collection[Key],
) -> Upgrade:
    old = history.before_upgrade
    if not old.outdated:
        return Upgrade()
    repository, commit = checkout.repository, checkout.commit
    if repository and commit and history.base_has_records:
        changed = set(repository.changed_since(commit))
        with _config_at(config, repository, commit, changed, history) as earlier:
            if earlier is None:
                return Upgrade()
            edited = {
                name
                for name, server in config.servers.items()
                if _any_match(server_paths(server), changed, repository)
            }
            read = _state_at_base(earlier, old.state, state, edited)
            found = NewReading(old.state, read, earlier, same_as_before).differences()
    else:
        found = NewReading(old.state, state, config, same_as_before).differences()
    current = old.current
    at_base = {key: item for key, item in found.items() if file_of(key) not in current}
    return Upgrade.of(at_base, state, history)


def same_as_before(
    config: Config,
    history: History,
    listings: Mapping[str, Listing],
    progress: Progress,
) -> frozenset[Key]:
    """Find the items that differ from an old baseline only because capabilities are now declared.

    A live server that differs is read once more with none declared, as the first release read it.
    """
    old = history.before_upgrade
    changed: dict[str, list[Key]] = {}

    def items(listing: Listing) -> State:
        read = items_of(listing.server, listing.catalogue) if listing.catalogue else {}
        return without_ignored(read, config.servers[listing.server].ignore)

    for name, server in config.servers.items():
        is_live = listings[name].status == "read" and server.catalogue is None
        if is_live and server_file(name) in old.outdated and server.client_capabilities is None:
            stored = by_server(old.parts[server_file(name)]).get(name, {})
            keys = differing(stored, items(listings[name]))
            if keys := [key for key in keys if key.kind not in NEW_KINDS]:
                changed[name] = keys
    plain = [config.servers[n].model_copy(update={"client_capabilities": {}}) for n in changed]
    if not plain:
        return frozenset()
    with reader.begin(plain, config.secrets) as reading:
        again = reading.read(catalogues_in(old.state), progress)
    read = {name: items(one) for name, one in again.items() if one.status == "read"}
    return frozenset(
        key
        for name, state in read.items()
        for key in changed[name]
        if digest_of(state, key) == digest_of(old.state, key)
    )


def _any_match(paths: Iterable[Path], changed: Collection[str], repository: Repository) -> bool:
    return any(map(PathPatterns(map(repository.name_of, paths)).match, changed))


def _state_at_base(earlier: Config, stored: State, state: State, edited: Collection[str]) -> State:
    """No server of the base is started: one that is unchanged is taken to list what it does now."""
    read = dict[Key, Item]()
    now, recorded = by_server(state), by_server(stored)
    for name, server in earlier.servers.items():
        definition = Item("server", server.definition)
        is_same = name not in edited and definition.digest == digest_of(state, Key("server", name))
        read |= (now if is_same else recorded).get(name, {})
        if (declared := Key("client_capabilities", name)) in state:
            read.setdefault(declared, state[declared])
    tools: dict[str, set[str]] = {}
    # A tool under `ignore` shows only in its permission.
    for key in (*read, *(key for key in stored if key.kind == "permission")):
        if key.kind in ("tool", "permission"):
            tools.setdefault(key.server, set()).add(key.name)
    unwatched = earlier.model_copy(update={"watch": (), "case_files": ()})
    return read | policy_items(unwatched, tools, earlier.scanner.worktree.repository)


@contextlib.contextmanager
def _config_at(
    config: Config, repository: Repository, commit: str, changed: set[str], history: History
) -> Iterator[Config | None]:
    """Load the base's config from a copy of the files that it may need. None if that fails."""
    read = [*config.sources, *(file.path for file in config.found)]
    sources = PathPatterns(map(repository.name_of, read))
    tree = [blob for blob in repository.tree(commit) if blob.mode != SUBMODULE]
    deleted = {blob.path for blob in tree if blob.path in changed} - {*repository.files()}
    if not (deleted or any(map(sources.match, changed))):
        yield config
        return
    blobs = [
        blob
        for blob in tree
        if blob.path in changed or sources.match(blob.path) or blob.mode == LINK
    ]
    contents = read_as_checked_out(repository, blobs)
    with tempfile.TemporaryDirectory(prefix="checker-base-") as name:
        root = Path(name).resolve()
        Repository(root).run("init", "-q")
        # Links come last, so that no file is written through one.
        for blob in sorted(blobs, key=lambda blob: blob.mode == LINK):
            if (path := root / blob.path).parent.resolve().is_relative_to(root):
                path.parent.mkdir(parents=True, exist_ok=True)
                if blob.mode == LINK:
                    path.symlink_to(contents[blob].decode(errors="replace"))
                else:
                    path.write_bytes(contents[blob])
        folder = repository.name_of(config.folder / history.base_folder / config.path.name)
        try:
            earlier = load(root / folder)
        except CheckerError:
            earlier = None
        yield earlier
