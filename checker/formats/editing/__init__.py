"""Change the value of a file's text, and leave the rest as its author wrote it.

Comments, order and indentation stay. Each result is parsed again, and is used only if it holds the
value that was asked for.
"""

import json
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from typing import TypeVar

from checker.core.errors import Place, UsageError
from checker.core.jsonvalue import JsonObject, JsonPath, value_at
from checker.formats.document import Document
from checker.formats.editing.json_edits import edited_json
from checker.formats.editing.toml_edits import edited_toml
from checker.formats.editing.yaml_edits import with_text_entry, without_entries
from checker.formats.jsonc import JsonDocument
from checker.formats.tomlfile import TomlDocument
from checker.formats.yamlfile import YamlDocument

_Edited = TypeVar("_Edited", bound=Document)


class NotEditableError(UsageError):
    """The file is written in a way that would not survive the edit."""


def with_value(document: Document, value: JsonObject) -> Document:
    """Return a JSON or TOML document, changed so that it holds `value`."""
    file = document.file
    if isinstance(document, TomlDocument):
        return _checked(lambda: TomlDocument(edited_toml(document, value), file), value, file)
    return _checked(lambda: JsonDocument(edited_json(document, value), file), value, file)


def with_item(document: YamlDocument, path: JsonPath, item: str) -> YamlDocument:
    """Return the document with `item` first in the list at `path`, which may be new."""
    file = document.file
    value = deepcopy(document.value)
    holder = value_at(value, *path[:-1])
    holder[path[-1]] = [item, *(holder.get(path[-1]) or ())]
    return _checked(lambda: YamlDocument(with_text_entry(document, path, item), file), value, file)


def without_items(document: YamlDocument, key: str, numbers: set[int]) -> YamlDocument:
    """Return the document without these entries of a top-level list, or without the whole list."""
    file, value = document.file, dict(document.value)
    if kept := [one for number, one in enumerate(value.pop(key)) if number not in numbers]:
        value[key] = kept
    return _checked(
        lambda: YamlDocument(without_entries(document, key, numbers), file), value, file
    )


def _checked(edit: Callable[[], _Edited], value: JsonObject, file: str) -> _Edited:
    with suppress(UsageError):
        edited = edit()
        unordered = not isinstance(edited, JsonDocument)
        if len({json.dumps(one, sort_keys=unordered) for one in (edited.value, value)}) == 1:
            return edited
    raise NotEditableError(
        "the checker cannot edit this file without changing something else in it",
        place=Place(file),
        fix="Make the edit by hand.",
    )
