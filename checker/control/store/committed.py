"""Read the baseline files and records that git holds, as opposed to those in the working tree."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from checker import store
from checker.core.errors import NewerFormatError, Place, UsageError
from checker.system.git import filters
from checker.system.git.repository import Blob, Repository

_STORED_PATH = re.compile(r"(?:(.*)/)?\.checker/(baseline|changes)/([^/]+)", re.DOTALL)


@dataclass
class CommittedStore:
    """The files of one `.checker/` folder in a commit, by file name."""

    baseline: dict[str, Blob] = field(default_factory=dict)
    changes: dict[str, Blob] = field(default_factory=dict)


def stores_at(repository: Repository, commit: str) -> dict[Path, CommittedStore]:
    """Every `.checker/` folder of that commit, by the folder of its config."""
    by_prefix: dict[str, CommittedStore] = {}
    for blob in repository.tree(commit):
        if (match := _STORED_PATH.fullmatch(blob.path)) and store.is_stored(match[3]):
            found = by_prefix.setdefault(match[1] or "", CommittedStore())
            (found.baseline if match[2] == "baseline" else found.changes)[match[3]] = blob
    return {repository.root / prefix: found for prefix, found in by_prefix.items()}


def read_committed(repository: Repository, blobs: Mapping[str, Blob]) -> dict[str, bytes]:
    """The content of each file, after any filter that `.gitattributes` gives it.

    The filter may be newer than the commit, so a file that is readable only without it is read
    without it. A filter that fails or does nothing must not make a record look damaged, since a
    damaged record may be deleted. That stops the run instead.
    """
    contents = repository.read(blobs.values())
    attributes = filters.filters_of(repository, [blob.path for blob in contents])
    for blob in [blob for blob in contents if blob.path in attributes]:
        filtered = filters.read_filtered(repository, blob)
        if filtered is not None and _is_readable(filtered):
            contents[blob] = filtered
        elif filtered in (None, contents[blob]) and not _is_readable(contents[blob]):
            error = filters.filter_failure(repository, blob, attributes[blob.path])
            error.fix += " If the file itself is damaged, turn the filter off for it (`-filter`)."
            raise error
    return {name: contents[blob] for name, blob in blobs.items()}


def _is_readable(content: bytes) -> bool:
    try:
        store.parse(content, Place(""), "")
    except UsageError as error:
        return isinstance(error, NewerFormatError)
    return True
