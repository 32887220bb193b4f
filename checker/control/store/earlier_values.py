"""Finds the values behind a record's digests, in the baseline as git has it through history."""

from collections.abc import Collection, Iterator
from pathlib import Path

from checker import store
from checker.config.concealment import concealed
from checker.control.store.committed import read_committed
from checker.core.items import Item, Key
from checker.core.jsonvalue import mapping_or_empty
from checker.store.baseline import file_of, parse_baseline
from checker.system.git.repository import Blob, Repository

_AT_ONCE = 20


def values_of(
    wanted: Collection[tuple[Key, str]], folder: Path, repository: Repository | None
) -> dict[tuple[Key, str], Item]:
    """Return the item for each key and digest, unless no commit and no working file has it."""
    found = {}
    for name in {file_of(key) for key, _ in wanted}:
        missing = {(key, digest) for key, digest in wanted if file_of(key) == name}
        for content in _versions(name, folder, repository):
            state = parse_baseline({name: content}, folder / store.BASELINE).state
            here = {
                (k, digest) for k, digest in missing if k in state and state[k].digest == digest
            }
            found.update({(key, digest): _safe(state[key]) for key, digest in here})
            if not (missing := missing - here):
                break
    return found


def _safe(item: Item) -> Item:
    """An earlier release may have stored a secret in a server's definition."""
    if item.kind != "server":
        return item
    return Item(item.kind, concealed(mapping_or_empty(item.value), lambda path: False))


def _versions(name: str, folder: Path, repository: Repository | None) -> Iterator[bytes]:
    """Yield a baseline file's contents, latest first. The config may have been in any folder."""
    if working := store.read_folder(folder / store.BASELINE).get(name):
        yield working
    if repository is None or repository.commit("HEAD") is None:
        return
    flags = ("--no-show-signature", "--format=", "--raw", "--no-abbrev", "--no-renames", "-z")
    where = f":(glob)**/{store.BASELINE}/{name}"
    fields = repository.fields("log", *flags, "--full-history", "-m", "--root", "HEAD", "--", where)
    entries = zip((head.split() for head in fields[::2]), fields[1::2], strict=True)
    blobs = list(
        {head[3]: Blob(path, *head[1:4:2]) for head, path in entries if head[4] != "D"}.values()
    )
    for start in range(0, len(blobs), _AT_ONCE):
        some = {blob.id: blob for blob in blobs[start : start + _AT_ONCE]}
        yield from read_committed(repository, some).values()
