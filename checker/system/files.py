"""Reading text as people save it, and writing files whole or not at all."""

import codecs
import contextlib
import os
from collections.abc import Mapping
from pathlib import Path

from checker.core import limits
from checker.core.errors import Place, UsageError
from checker.system import posix

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_DESCRIPTORS = (Path("/dev"), Path("/dev/fd"))
_OWN_STREAMS = {
    Path("/dev/stdout"): 1,
    Path("/dev/stderr"): 2,
    **{Path(f"/dev/fd/{number}"): number for number in range(1, 10)},
}
STDOUT = Path("-")

_inputs: set[Path] = set()
"""Every file that this process has read, so that no report takes the place of one."""


def place_of(path: Path, line: int | None = None) -> Place:
    return Place(os.path.relpath(path), line)


def read_bytes(path: Path) -> bytes:
    _inputs.add(path)
    try:
        with path.open("rb") as file:
            data = file.read(limits.MESSAGE_BYTES + 1)
    except OSError as error:
        raise UsageError(
            f"cannot read the file: {error.strerror}",
            place=place_of(path),
            mend="Check the path and the file's permissions.",
        ) from None
    if len(data) > limits.MESSAGE_BYTES:
        raise UsageError(
            f"the file is over the size limit of {limits.MESSAGE_BYTES // 2**20} MiB",
            place=place_of(path),
            mend="Check that it is the right file. Restore or delete one that the checker wrote.",
        )
    return data


def read_text(path: Path) -> str:
    return decode(read_bytes(path), place_of(path))


def decode(data: bytes, place: Place) -> str:
    """UTF-8, -16 or -32, less any byte-order mark, with every line end as LF."""
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), "utf-8")
    if encoding == "utf-8" and len(data) > 1 and data[:2].count(0) == 1:
        encoding = "utf-16-be" if data[0] == 0 else "utf-16-le"
    try:
        text = data.decode(encoding).lstrip("\ufeff")
    except UnicodeDecodeError as error:
        raise UsageError(
            f"byte 0x{data[error.start]:02X} is not valid {encoding.upper()}",
            place=Place(place.file, data.count(b"\n", 0, error.start) + 1),
            mend="Save the file as UTF-8.",
        ) from None
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def require_inside(path: Path, root: Path) -> None:
    """Refuse a path that a symbolic link takes out of `root`."""
    target = Path(os.path.realpath(path))
    if not target.is_relative_to(os.path.realpath(root)):
        raise UsageError(
            "this path leads out of the repository, by a symbolic link or by `..`",
            place=place_of(path),
            mend="Put the file itself in the repository.",
        )


def write_file(path: Path, content: str | bytes) -> None:
    write_files({path: content})


def write_files(contents: Mapping[Path, str | bytes]) -> None:
    """Write every file beside its place, then move them in, in order.

    A full disk therefore changes nothing, and no reader sees half a file. A link in a file's place
    is replaced, not followed. What root writes goes to the owner of the folder that it is in.
    """
    staged: dict[Path, Path] = {}
    path = Path()
    try:
        for path, content in contents.items():
            make_folder(path.parent)
            staged[path] = draft = path.with_name(f".{path.name[:100]}.{os.urandom(4).hex()}.tmp")
            with draft.open("xb") as file:
                file.write(content.encode() if isinstance(content, str) else content)
            posix.give_to_owner_of(path.parent, draft)
        for path, draft in staged.items():
            draft.replace(path)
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
        posix.give_to_owner_of(folder.parent, folder)


def remove_drafts(*folders: Path) -> None:
    """Clear up after a `write_files` that was killed. No other writer may be at work."""
    for folder in folders:
        for draft in folder.glob(".*.tmp"):
            draft.unlink()


def write_output(path: Path, text: str) -> None:
    """As `write_file`, except that `-`, a device or a pipe is written to."""
    namesakes = (os.path.realpath(one) for one in _inputs if one.name == path.name)
    if path.is_dir() or os.path.realpath(path) in namesakes:
        what = "a folder" if path.is_dir() else "a file that this run reads"
        message = f"cannot write the report: this is {what}"
        raise UsageError(message, place=place_of(path), mend="Name a file for the report alone.")
    path = Path("/dev/stdout") if path == STDOUT else path
    if not (path.is_char_device() or path.is_fifo() or path.parent in _DESCRIPTORS):
        write_file(path, text)
        return
    try:
        # Opened again, a file that the shell shares would be written at an offset of our own.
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
        mend="Check the path, its permissions and the free space, then try again.",
    )
