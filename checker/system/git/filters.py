"""Read files from git as a checkout would write them.

With git-crypt, Git LFS or another filter in `.gitattributes`, git stores one thing (ciphertext,
a pointer) and puts another in the working tree. The attributes `ident` and
`working-tree-encoding` have the same effect, so they count as filters here.
"""

from collections.abc import Collection

from checker.core.errors import UnavailableError
from checker.system import files
from checker.system.git.repository import Blob, Repository

_ATTRIBUTES = ("ident", "working-tree-encoding", "filter")


def filters_of(repository: Repository, names: Collection[str]) -> dict[str, str]:
    """Map each of these paths that has a filter to its attribute, such as `filter=lfs`."""
    if not names:
        return {}
    feed = "".join(f"{name}\0" for name in names)
    fields = repository.fields("check-attr", "-z", "--stdin", *_ATTRIBUTES, feed=feed)
    return {
        name: attribute if value == "set" else f"{attribute}={value}"
        for name, attribute, value in zip(fields[::3], fields[1::3], fields[2::3], strict=True)
        if value not in ("unspecified", "unset")
    }


def read_filtered(repository: Repository, blob: Blob) -> bytes | None:
    """The content after its filter has run, or None if the filter failed."""
    # One call for each file: with --batch, git reports the size from before the filter.
    done = repository.run("cat-file", "--filters", f"--path={blob.path}", blob.id)
    return done.stdout if done.returncode == 0 else None


def read_as_checked_out(repository: Repository, blobs: Collection[Blob]) -> dict[Blob, bytes]:
    filters = filters_of(repository, [blob.path for blob in blobs])
    contents = repository.read([blob for blob in blobs if blob.path not in filters])
    for blob in set(blobs) - contents.keys():
        if (content := read_filtered(repository, blob)) is None:
            raise filter_failure(repository, blob, filters[blob.path])
        contents[blob] = content
    return contents


def filter_failure(repository: Repository, blob: Blob, attribute: str) -> UnavailableError:
    return UnavailableError(
        f"git stores this file through `{attribute}` in .gitattributes, "
        "and that filter did not give back its content",
        place=files.place_of(repository.root / blob.path),
        fix="Set up the filter on this machine, as with `git-crypt unlock` or `git lfs fetch`.",
    )
