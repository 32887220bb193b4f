"""Reads text files in the encodings that people save them in, and writes files atomically."""

import contextlib
import json
import os
from collections.abc import Mapping
from pathlib import Path

from checker.core import limits
from checker.core.errors import Place, UsageError
from checker.system.native import folders
from checker.system.paths import relative_path

_DESCRIPTORS = (Path("/dev"), Path("/dev/fd"))
_OWN_STREAMS = {
    Path("/dev/stdout"): 1,
    Path("/dev/stderr"): 2,
    **{Path(f"/dev/fd/{number}"): number for number in range(1, 10)},
}
STDOUT = Path("-")

_inputs: set[Path] = set()
"""Every file that this process has read, so that `write_output` never overwrites one."""


def place_of(path: Path, line: int | None = None) -> Place:
    return Place(relative_path(path), line)


def note_input(path: Path) -> None:
    _inputs.add(path)


def read_bytes(path: Path, *, is_input: bool = True) -> bytes:
    """Read a file of limited size. If it `is_input`, no report may later be written over it."""
    if is_input:
        note_input(path)
    try:
        with path.open("rb") as file:
            data = file.read(limits.MESSAGE_BYTES + 1)
    except OSError as error:
        raise UsageError(
            f"cannot read the file: {error.strerror}",
            place=place_of(path),
            fix="Check the path and the file's permissions.",
        ) from None
    if len(data) > limits.MESSAGE_BYTES:
        raise UsageError(
            f"the file is over the {limits.SIZE_LIMIT}",
            place=place_of(path),
            fix="Check that it is the right file. If the checker wrote it, restore or delete it.",
        )
    return data


def read_text(path: Path) -> str:
    return decode(read_bytes(path), place_of(path))


def decode(data: bytes, place: Place) -> str:
    """Decode UTF-8, UTF-16 or UTF-32. Byte-order marks are dropped, and line ends become LF."""
    try:
        text = data.decode(json.detect_encoding(data)).lstrip("\ufeff")
    except UnicodeDecodeError as error:
        raise UsageError(
            f"byte 0x{error.object[error.start]:02X} is not valid {error.encoding.upper()}",
            place=Place(place.file, error.object.count(b"\n", 0, error.start) + 1),
            fix="Save the file as UTF-8.",
        ) from None
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def require_inside(path: Path, root: Path) -> None:
    """Refuse a path that a symbolic link takes out of `root`."""
    target = Path(os.path.realpath(path))
    if not target.is_relative_to(os.path.realpath(root)):
        raise UsageError(
            "this path leads out of the repository, by a symbolic link or by `..`",
            place=place_of(path),
            fix="Put the file itself in the repository.",
        )


def write_file(path: Path, content: str | bytes) -> None:
    write_files({path: content})


def write_files(contents: Mapping[Path, str | bytes], *, in_place: bool = False) -> None:
    """Write each file to a draft in the same folder, then rename the drafts, in order.

    A full disk therefore changes nothing, and no reader sees half a file. A symbolic link at one of
    the paths is replaced, not followed. Files that root writes are given to the folder's owner.
    With `in_place`, a file that exists keeps its owner and its permissions.
    """
    staged: dict[Path, Path] = {}
    path = Path()
    try:
        for path, content in contents.items():
            make_folder(path.parent)
            staged[path] = draft = path.with_name(f".{path.name[:100]}.{os.urandom(4).hex()}.tmp")
            is_kept = in_place and path.exists()
            with draft.open("xb") as file:
                if is_kept:
                    draft.chmod(path.stat().st_mode)
                file.write(content.encode() if isinstance(content, str) else content)
            folders.give_to_owner_of(path if is_kept else path.parent, draft)
        for path, draft in staged.items():
            folders.replace(draft, path)
    except OSError as error:
        raise _unwritable(path, error) from None
    finally:
        for draft in staged.values():
            with contextlib.suppress(OSError):
                draft.unlink()


def make_folder(folder: Path) -> None:
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        folders.give_to_owner_of(folder.parent, folder)


def remove_drafts(*written_to: Path) -> None:
    """Delete the drafts of a `write_files` that was killed. No other writer may be running."""
    for folder in written_to:
        for draft in folder.glob(".*.tmp"):
            draft.unlink()


def write_output(path: Path, text: str) -> None:
    """Write a report to a file, a device, a pipe or `-` (standard output), never over an input."""
    inputs = (os.path.realpath(one) for one in _inputs if one.name == path.name)
    if path.is_dir() or os.path.realpath(path) in inputs:
        what = "a folder" if path.is_dir() else "a file that this run reads"
        message = f"cannot write the report: this is {what}"
        raise UsageError(
            message, place=place_of(path), fix="Choose another file name for the report."
        )
    path = Path("/dev/stdout") if path == STDOUT else path
    if not (path.is_char_device() or path.is_fifo() or path.parent in _DESCRIPTORS):
        write_file(path, text)
        return
    try:
        # Reopening a file that the shell also writes to would lose its offset.
        own = _OWN_STREAMS.get(path)
        with os.fdopen(os.dup(own), "wb") if own else path.open("ab") as stream:
            stream.write(text.encode())
    except OSError as error:
        raise _unwritable(path, error) from None


def _unwritable(path: Path, error: OSError) -> UsageError:
    in_the_way = isinstance(error, FileExistsError)
    cause = "a part of its path is a file, not a folder" if in_the_way else error.strerror
    return UsageError(
        f"cannot write the file: {cause}",
        place=place_of(path),
        fix="Check the path, its permissions and the free space, then try again.",
    )
