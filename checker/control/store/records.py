"""Read and write a record: who declared which changes, when and why.

The fields are checked by hand. Every run reads every record, and with thousands of them a
pydantic model is much slower.
"""

import os
import re

from checker import store
from checker.core import digest
from checker.core.changes import Record, Step
from checker.core.errors import Place, UsageError
from checker.core.items import KINDS, Key
from checker.core.jsonvalue import Json, JsonObject
from checker.formats import jsontext

_FIX = 'Restore the file from git. Or delete it and run `checker record --why "..."`.'
_DIGEST = re.compile("sha256:[0-9a-f]{64}")


def new_id(when: str, why: str) -> str:
    """The date, the first words of the reason, and a random part so that branches do not clash."""
    words = "-".join(re.findall("[a-z0-9]+", why.lower()))[:40].strip("-")
    return "-".join(part for part in (when[:10], words, os.urandom(4).hex()) if part)


def render_record(record: Record) -> str:
    document = {
        "format": store.FORMAT,
        "by": record.by,
        "why": record.why,
        "when": record.when,
        "ticket": record.ticket,
        "grants": record.grants,
        "adopts": record.adopts,
        **({"note": "Adopted as found. Nobody reviewed this state."} if record.adopts else {}),
        "follows": list(record.follows),
        **({"versions": dict(record.versions)} if record.versions else {}),
        "digest_formula": digest.FORMULA,
        "changes": [
            key.as_json() | {side: value for side, value in step._asdict().items() if value}
            for key, step in sorted(record.steps.items())
        ],
    }
    return jsontext.pretty(document, sort_keys=False)


def parse_record(name: str, content: bytes, place: Place) -> Record:
    document = store.parse(content, place, _FIX)
    try:
        formula = _get(document, "digest_formula", int)
        if formula != digest.FORMULA:
            raise store.newer(f"digest formula {formula}", place)
        follows = _get(document, "follows", list)
        if not all(isinstance(one, str) for one in follows):
            raise TypeError("`follows` must be a list of records' names")
        versions = _get(document, "versions", dict) if "versions" in document else {}
        if not all(isinstance(one, str) for one in versions.values()):
            raise TypeError("`versions` must give each server's version as text")
        changes = _get(document, "changes", list)
        steps = {parse_key(change): _step(change) for change in changes}
        if len(steps) != len(changes):
            raise TypeError("`changes` names an item twice")
        return Record(
            id=name.removesuffix(".json"),
            by=_words(document, "by"),
            why=_words(document, "why"),
            when=_words(document, "when"),
            steps=steps,
            follows=tuple(follows),
            ticket=None if document.get("ticket") is None else _get(document, "ticket", str),
            grants=_get(document, "grants", bool),
            adopts=_get(document, "adopts", bool),
            versions=versions,
        )
    except TypeError as error:
        raise UsageError(f"this is not a valid record: {error}", place=place, fix=_FIX) from None


def parse_key(entry: Json) -> Key:
    """The reverse of `Key.as_json`. Raises `TypeError`."""
    if not isinstance(entry, dict) or entry.get("kind") not in KINDS:
        raise TypeError("each change needs a known `kind`")
    key = Key._make([entry.get(field, "") for field in Key._fields])
    if {*map(type, key)} != {str}:
        raise TypeError("a change's `server`, `name`, `task`, `agent` and `part` must be text")
    return key


def _step(change: JsonObject) -> Step:
    step = Step(change.get("before"), change.get("after"))
    for value in step:
        if value is not None and not (isinstance(value, str) and _DIGEST.fullmatch(value)):
            raise TypeError("a change's `before` and `after` must be digests")
    return step


def _get(document: JsonObject, key: str, expected: type) -> Json:
    if type(document.get(key)) is not expected:
        raise TypeError(f"`{key}` is missing or of the wrong type")
    return document[key]


def _words(document: JsonObject, key: str) -> str:
    text: str = _get(document, key, str)
    if not text.strip():
        raise TypeError(f"`{key}` is empty")
    return text
