"""Reads a catalogue from a file.

The file may hold a whole catalogue, a `tools/list` result, the JSON-RPC reply around such a result,
or a bare list of tools.
"""

import os
from pathlib import Path

from checker.core.catalogue import LISTS, Catalogue
from checker.core.errors import UsageError
from checker.core.jsonvalue import Json, JsonObject
from checker.formats.jsonc import read_jsonc
from checker.protocol.pages import fault_in
from checker.system.files import place_of

_SHAPES = 'Save a tools/list result, such as {"tools": [{"name": "lookup", "inputSchema": {}}]}.'
_FIELDS = frozenset(which.field for which in LISTS)


def read_catalogue(path: Path) -> Catalogue:
    if not os.path.lexists(path):
        raise UsageError(
            "this saved catalogue does not exist",
            place=place_of(path),
            fix="Fix the path under `catalogue`. If the server was deleted on purpose, remove its "
            "entry from the config, then run `checker record`.",
        )
    body = _unwrap(read_jsonc(path), path)
    if body.get("nextCursor") is not None:
        raise UsageError(
            "this is one page of a longer list: it has a `nextCursor`",
            place=place_of(path),
            fix="Join every page into one list and drop `nextCursor`, or read the server live.",
        )
    lists = {}
    for which in LISTS:
        entries = body.get(which.field, [])
        if fault := fault_in(entries, which):
            raise _not_a_catalogue(path, fault)
        lists[which.attribute] = entries
    protocol = body.get("protocolVersion")
    if not isinstance(protocol, str | None):
        raise _not_a_catalogue(path, "`protocolVersion` is not a string")
    return Catalogue(
        **lists,
        instructions=body.get("instructions"),
        protocol=protocol,
        capabilities=body.get("capabilities"),
        server_info=body.get("serverInfo"),
    )


def _unwrap(value: Json, path: Path) -> JsonObject:
    if isinstance(value, list):
        return {"tools": value}
    if not isinstance(value, dict):
        raise _not_a_catalogue(path, "it is neither an object nor a list")
    if value.get("error") is not None:
        raise _not_a_catalogue(path, "it is an error reply")
    if isinstance(value.get("result"), dict):
        if not _FIELDS.isdisjoint(value):
            raise _not_a_catalogue(path, "it has a list beside its `result`")
        value = value["result"]
    if _FIELDS.isdisjoint(value):
        raise _not_a_catalogue(path, "it has no `tools`")
    body: JsonObject = value
    return body


def _not_a_catalogue(path: Path, cause: str) -> UsageError:
    return UsageError(
        f"cannot read the file as a catalogue: {cause}", place=place_of(path), fix=_SHAPES
    )
