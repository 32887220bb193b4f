"""Read what is stored, in the working tree and at the base commit, and compare the records.

A record that exists at the base must not be edited or deleted, whichever config it belongs to.
New line ends or indentation are not an edit. A config may move together with its `.checker/`, and
a config that is removed leaves its records where they are. A new config that takes the place of a
removed one is compared with it. A record that was already unreadable at the base counts as absent,
so that it can be deleted. Another config's records that a sparse checkout leaves out are taken from
git's index.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from checker import store
from checker.control.git.base import BaseCommit
from checker.control.store.committed import CommittedStore, read_committed, stores_at
from checker.control.store.ledger import Ledger
from checker.control.store.records import parse_record
from checker.core.changes import Record
from checker.core.errors import Place, UnavailableError, UsageError
from checker.core.items import Key, State
from checker.core.jsonvalue import JsonObject
from checker.store.baseline import Baseline, parse_baseline
from checker.store.config_items import definitions_in
from checker.store.location import CONFIG_NAME
from checker.system import files
from checker.system.git.filters import filters_of
from checker.system.git.repository import Blob, Repository, is_blob
from checker.system.paths import relative_path


class Rewritten(NamedTuple):
    """A record of the base commit that has been edited or deleted."""

    path: Path
    """Where it belongs now."""
    content: bytes
    """As it is at the base commit."""
    gone: bool


@dataclass(frozen=True)
class History:
    baseline: Baseline
    """The baseline in the working tree."""
    ledger: Ledger
    """The records in the working tree, but with the base's version of any rewritten one."""
    base_baseline: Baseline = field(default_factory=Baseline)
    base_records: frozenset[str] = frozenset()
    """The ids of this config's records at the base."""
    base_has_records: bool = False
    """Whether the base has a record anywhere in the repository, for any config."""
    rewritten: tuple[Rewritten, ...] = ()
    base_folder: str = "."
    """Where the config was at the base, from its present folder."""

    @property
    def before_upgrade(self) -> Baseline:
        """The baseline whose age counts. A branch that adopts the checker has only its own."""
        return self.base_baseline if self.base_has_records else self.baseline

    @property
    def downgraded(self) -> frozenset[str]:
        """The baseline files that claim to be older than they are at the base."""
        at_base = self.base_baseline.readings
        return frozenset(n for n, now in self.baseline.readings.items() if now < at_base.get(n, 0))

    @cached_property
    def last_known(self) -> State:
        """The working baseline, with the base's files in place of any that is lost or damaged."""
        if self.base_baseline.parts.keys() <= self.baseline.parts.keys():
            return self.baseline.state
        return Baseline({**self.base_baseline.parts, **self.baseline.parts}).state

    @cached_property
    def definitions(self) -> dict[Key, JsonObject]:
        """The last known entry of each server and each host."""
        return definitions_in(self.last_known)

    @cached_property
    def base_ledger(self) -> Ledger:
        """The records that the base commit has."""
        return Ledger(record for record in self.ledger.records if not self.is_new(record))

    def is_new(self, record: Record) -> bool:
        return record.id not in self.base_records

    @property
    def base_is_damaged(self) -> bool:
        """Whether the base's baseline is unreadable, and no new record grants the whole state."""
        return bool(self.base_baseline.unreadable) and not any(
            record.adopts and record.grants and self.is_new(record)
            for record in self.ledger.records
        )


def read_history(folder: Path, repository: Repository | None, base: BaseCommit | None) -> History:
    """Without a base commit, the working tree is used in its place."""
    baseline_files = store.read_folder(folder / store.BASELINE)
    baseline = parse_baseline(baseline_files, folder / store.BASELINE)
    baseline.refuse_newer()
    record_files = store.read_folder(folder / store.CHANGES)
    if repository is None or base is None:
        ledger = _ledger(record_files, folder)
        ids = frozenset(record.id for record in ledger.records)
        return History(baseline, ledger, replace(baseline, unreadable={}), ids, bool(ids))
    if base.commit is None:
        return History(baseline, _ledger(record_files, folder))

    folder = folder.resolve()
    stores = stores_at(repository, base.commit)
    homes = {old: _home_now(old, stores, folder, repository) for old in stores}
    rewritten: list[Rewritten] = []
    has_records = False
    for old, home in homes.items():
        present = record_files if home == folder else store.read_folder(home / store.CHANGES)
        lost, any_valid, same = _compare(stores[old].changes, present, home, repository)
        rewritten += lost
        # This folder's records are parsed below, where one that is not valid is an error.
        has_records |= any_valid or any(home == folder or _meaning(n, present[n]) for n in same)
    record_files |= {
        one.path.name: one.content for one in rewritten if one.path.parent == folder / store.CHANGES
    }
    earlier = _predecessor(folder, stores, record_files)
    earlier = earlier or _left_behind(folder, stores, baseline_files, repository, base.commit)
    ours = stores[earlier] if earlier else CommittedStore()
    try:
        ledger = _ledger(record_files, folder)
    except UsageError as error:
        _name_filter(error, repository)
        raise
    return History(
        baseline,
        ledger,
        _base_baseline(ours.baseline, baseline_files, baseline, folder, repository),
        frozenset(name.removesuffix(".json") for name in ours.changes),
        has_records,
        tuple(rewritten),
        relative_path(earlier or folder, folder),
    )


def read_ledger(folder: Path) -> Ledger:
    return _ledger(store.read_folder(folder / store.CHANGES), folder)


def with_commits(
    records: Collection[Record], repository: Repository | None, since: str | None = None
) -> dict[str, Record]:
    """Return the records by id, each with the commit that added it or the reason for none."""
    try:
        added = repository.adding_commits(store.CHANGES, since) if repository and records else None
    except UnavailableError:
        added = None

    def with_commit(record: Record) -> Record:
        if added is None:
            return replace(record, no_commit="no-git")
        if commit := added.get(name := f"{record.id}.json"):
            return replace(record, commit=commit.id, author=commit.author)
        return replace(record, no_commit="shallow" if name in added else "uncommitted")

    return {record.id: with_commit(record) for record in records}


def records_at(repository: Repository, commit: str) -> set[str]:
    """Return the ids of the records that a commit has, for any config."""
    stores = stores_at(repository, commit).values()
    return {name.removesuffix(".json") for stored in stores for name in stored.changes}


def _ledger(contents: Mapping[str, bytes], folder: Path) -> Ledger:
    shown = files.place_of(folder / store.CHANGES).file
    return Ledger(
        parse_record(name, content, Place(f"{shown}/{name}")) for name, content in contents.items()
    )


def _name_filter(error: UsageError, repository: Repository) -> None:
    """A file that looks damaged may only be waiting for a filter, such as git-crypt's."""
    names = [repository.name_of(Path(error.place.file))] if error.place else []
    for attribute in filters_of(repository, names).values():
        error.message += f"; .gitattributes gives it `{attribute}`, which may not have run here"
        error.fix = f"Check that the filter is set up on this machine. If it is: {error.fix}"


def _is_retired(old: Path, ours: Path, repository: Repository) -> bool:
    """Whether the folder `old` no longer has a config."""
    return old != ours and not repository.has_file(old / CONFIG_NAME)


def _home_now(
    old: Path, stores: Mapping[Path, CommittedStore], ours: Path, repository: Repository
) -> Path:
    """The folder to which a config has moved with its records, or else the one where it was."""
    names = stores[old].changes

    def holds_any(folder: Path) -> bool:
        return any(repository.has_file(folder / store.CHANGES / name) for name in names)

    if not _is_retired(old, ours, repository) or holds_any(old):
        return old
    paths = (repository.root / name for name in repository.files() if name.endswith(CONFIG_NAME))
    configs = [
        ours,
        *(one.parent for one in paths if not _is_retired(one.parent, ours, repository)),
    ]
    return next((new for new in configs if new not in stores and holds_any(new)), old)


def _predecessor(
    ours: Path, stores: Mapping[Path, CommittedStore], record_files: Mapping[str, bytes]
) -> Path | None:
    """The folder in which this config's records were at the base."""
    if ours in stores:
        return ours
    return next((old for old in stores if stores[old].changes.keys() & record_files.keys()), None)


def _left_behind(
    ours: Path,
    stores: Mapping[Path, CommittedStore],
    baseline_files: Collection[str],
    repository: Repository,
    commit: str,
) -> Path | None:
    """The folder whose config was removed since the base. Of several, the one most like ours."""
    at_base = {blob.path for blob in repository.tree(commit)} if stores else set()
    removed = [
        old
        for old in stores
        if repository.name_of(old / CONFIG_NAME) in at_base
        and _is_retired(old, ours, repository)
        and _home_now(old, stores, ours, repository) == old
    ]
    return max(
        removed, key=lambda old: len(stores[old].baseline.keys() & baseline_files), default=None
    )


def _compare(
    at_base: Mapping[str, Blob], on_disk: Mapping[str, bytes], home: Path, repository: Repository
) -> tuple[list[Rewritten], bool, set[str]]:
    """Return the base's records that were edited or deleted, whether a valid one is not on disk as
    it was, and the names of those that are."""
    in_index = repository.not_checked_out_in(home / store.CHANGES)
    same_on_disk = {n for n in at_base if n in on_disk and is_blob(on_disk[n], at_base[n].id)}
    same_in_index = {n for n in at_base if n in in_index and in_index[n].id == at_base[n].id}
    differing = sorted(at_base.keys() - same_on_disk - same_in_index)
    originals = read_committed(repository, {name: at_base[name] for name in differing})
    staged = read_committed(repository, {n: in_index[n] for n in differing if n in in_index})
    present = {**on_disk, **staged}
    valid = {name: said for name in differing if (said := _meaning(name, originals[name]))}
    lost = [
        Rewritten(home / store.CHANGES / name, originals[name], name not in present)
        for name, said in valid.items()
        if _meaning(name, present.get(name, b"")) != said
    ]
    return lost, bool(valid or same_in_index), same_on_disk


def _meaning(name: str, content: bytes) -> object:
    """A record's content without its formatting, or None if it is not a valid record."""
    try:
        parse_record(name, content, Place(name))
    except UsageError:
        return None
    return store.parse(content, Place(name), "")


def _base_baseline(
    blobs: Mapping[str, Blob],
    working_files: Mapping[str, bytes],
    working: Baseline,
    folder: Path,
    repository: Repository,
) -> Baseline:
    """The baseline at the base. Files that are the same in the working tree are not read again."""
    shared = {
        name: part
        for name, part in working.parts.items()
        if name in blobs and is_blob(working_files[name], blobs[name].id)
    }
    wanted = {name: blob for name, blob in blobs.items() if name not in shared}
    rest = parse_baseline(read_committed(repository, wanted), folder / store.BASELINE)
    readings = {name: working.readings[name] for name in shared} | {**rest.readings}
    return Baseline({**shared, **rest.parts}, rest.unreadable, readings)
