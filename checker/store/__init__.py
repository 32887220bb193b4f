"""The files under `.checker/`: the baseline, and one file for each record.

Each is a JSON object with a `format` number. A file in a newer format is never overwritten.
"""

from pathlib import Path

from checker.core.errors import NewerFormatError, Place, UsageError
from checker.core.jsonvalue import JsonObject, value_at
from checker.formats import jsontext
from checker.system import files

FORMAT = 2
FOLDER = ".checker"
BASELINE = f"{FOLDER}/baseline"
CHANGES = f"{FOLDER}/changes"


def is_stored(name: str) -> bool:
    """Whether a file is a baseline file or a record, and not a temporary file or a back-up."""
    return name.endswith(".json") and not name.startswith(".")


def read_folder(folder: Path) -> dict[str, bytes]:
    """The content of each stored file in a baseline or changes folder, by name."""
    try:
        paths = sorted(path for path in folder.iterdir() if is_stored(path.name))
    except FileNotFoundError:
        paths = []
    except OSError as error:
        raise UsageError(
            f"cannot read the folder: {error.strerror}",
            place=files.place_of(folder),
            fix="It must be a folder that you can read.",
        ) from None
    # Git stores a link and not its target, so the base commit would not have the content.
    for path in (folder.parent, folder, *paths):
        if path.is_symlink():
            raise UsageError(
                f"a symbolic link cannot be part of {FOLDER}/",
                place=files.place_of(path),
                fix="Put the file or folder itself here.",
            )
    return {path.name: files.read_bytes(path) for path in paths}


def parse(content: bytes, place: Place, fix: str) -> JsonObject:
    document = jsontext.parse_file(files.decode(content, place), place, fix)
    number = value_at(document, "format")
    if type(number) is not int or number < 1:
        raise UsageError("the file has no `format` number", place=place, fix=fix)
    if number > FORMAT:
        raise newer(f"format {number}", place)
    return dict(document)


def newer(what: str, place: Place) -> NewerFormatError:
    return NewerFormatError(
        f"the file has {what}, which is newer than this release reads",
        place=place,
        fix="Upgrade the checker to the release that wrote it.",
    )
