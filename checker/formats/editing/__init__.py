"""Change the value of a file's text, and leave the rest as its author wrote it.

Comments, order and indentation stay. Each result is parsed again, and is used only if it holds the
value that was asked for.
"""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from checker.core.errors import Place, UsageError
from checker.core.jsonvalue import JsonObject
from checker.formats.document import Document
from checker.formats.editing.json_edits import edited_json
from checker.formats.editing.toml_edits import edited_toml
from checker.formats.editing.yaml_edits import edited_yaml
from checker.formats.jsonc import JsonDocument
from checker.formats.tomlfile import TomlDocument
from checker.formats.yamlfile import YamlDocument

_Edited = TypeVar("_Edited", bound=Document)


class NotEditableError(UsageError):
    """The file is written in a way that would not survive the edit."""


def with_value(document: Document, value: JsonObject) -> Document:
    """Return a JSON, TOML or YAML document, changed so that it holds `value`."""
    file = document.file
    if isinstance(document, TomlDocument):
        return _checked(lambda: TomlDocument(edited_toml(document, value), file), value, file)
    if isinstance(document, YamlDocument):
        return _checked(lambda: YamlDocument(edited_yaml(document, value), file), value, file)
    return _checked(lambda: JsonDocument(edited_json(document, value), file), value, file)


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
