"""Checks what a server sends of a skill against the skill's entry in the baseline.

An entry holds the skill's front matter, and the digest and size of each of its files. So these
files are the only content that the guard can hold to what a reviewer accepted.
"""

import base64
import hashlib
import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from checker.core.digest import canonical
from checker.core.errors import Place, UsageError
from checker.core.items import Item, Key
from checker.core.jsonvalue import Json, JsonObject, mapping_or_empty
from checker.guard.drift import DriftFilter
from checker.guard.messages import BadMessageError, Message
from checker.guard.recorded import Recorded
from checker.guard.requests import Refusal
from checker.guard.spelling import folded
from checker.store.catalogue_items import ignores_part_of, without_ignored
from checker.system.files import decode

_FIX = (
    "If `checker diff` shows a change, a person can accept it with `checker record`, and then "
    "restart the server. If it shows none, the server's `skills/list` is wrong about this skill."
)


class _Skill(NamedTuple):
    key: Key
    """Its name is the address of the skill's SKILL.md."""
    front_matter: Json
    files: dict[str, JsonObject]
    lists_all_files: bool
    """False if the server makes the files on demand, or if `ignore` reaches into their list."""


class Skills:
    def __init__(self, recorded: Recorded, drift: DriftFilter) -> None:
        self._recorded, self._drift = recorded, drift

    def refusal(self, request: Message, reply: Message) -> Refusal | None:
        """Return why the host must not get this reply, or None. Raises `BadMessageError`."""
        if request.method not in ("skills/get", "resources/read") or "result" not in reply.keys:
            return None
        check = self._check_entry if request.method == "skills/get" else self._check_file
        try:
            for key, reason in check(str(request.params.get("uri")), reply):
                self._drift.report(key, "changed", "hidden")
                return None if self._drift.only_logs else Refusal(reason, _FIX)
        except BadMessageError:
            if not self._drift.only_logs:
                raise
        return None

    @cached_property
    def _skills(self) -> list[_Skill]:
        return [
            self._skill(key, entry)
            for key, item in self._recorded.items.items()
            if key.kind == "skill"
            for entry in item.definitions
        ]

    def _skill(self, key: Key, entry: JsonObject) -> _Skill:
        has_list = isinstance(entry.get("resources"), list)
        files = map(mapping_or_empty, entry["resources"] if has_list else ())
        return _Skill(
            key,
            entry.get("frontmatter"),
            {str(file.get("uri")): file for file in files},
            has_list and not ignores_part_of(self._recorded.ignore, key, "resources"),
        )

    def _check_entry(self, uri: str, reply: Message) -> Iterator[tuple[Key, str]]:
        key = Key("skill", self._recorded.server, uri)
        if key in self._recorded.items:
            for entry in _members(reply.whole()["result"], "skill"):
                if not self._drift.is_as_recorded(key, entry):
                    yield key, "the server's entry for it is not the one in the baseline"

    def _check_file(self, uri: str, reply: Message) -> Iterator[tuple[Key, str]]:
        is_a_resource = Key("resource", self._recorded.server, uri) in self._recorded.items
        for skill in self._skills:
            name = skill.key.name
            if uri == name or uri in skill.files:
                for body in _bodies(reply.whole()["result"]):
                    if part := self._first_difference(skill, uri, body):
                        yield skill.key, f"its {part} is not as recorded for the skill `{name}`"
            elif skill.lists_all_files and _is_beside(uri, name) and not is_a_resource:
                yield skill.key, f"it is not among the recorded files of the skill `{name}`"

    def _first_difference(self, skill: _Skill, uri: str, body: bytes | None) -> str | None:
        """Return the first thing in which a file differs from its entry, or None."""
        if body is None:
            return "content"
        file, digest = skill.files.get(uri, {}), f"sha256:{hashlib.sha256(body).hexdigest()}"
        if file.get("size", len(body)) != len(body):
            return "size"
        if str(file.get("digest", digest)).lower() != digest:
            return "digest"
        if uri == skill.key.name:
            served = {skill.key: Item("skill", {"frontmatter": _front_matter(body)})}
            (entry,) = without_ignored(served, self._recorded.ignore)[skill.key].definitions
            if canonical(entry.get("frontmatter")) != canonical(skill.front_matter):
                return "front matter"
        return None


def _is_beside(uri: str, skill: str) -> bool:
    """Return whether the address is in or below the folder of a skill's SKILL.md."""
    return skill.endswith("/SKILL.md") and uri.startswith(skill.removesuffix("SKILL.md"))


def _members(value: Json, name: str) -> list[Json]:
    """Return each member that some host would read as `name`, such as `Text` for `text`."""
    return [member for key, member in mapping_or_empty(value).items() if folded(key) == name]


def _bodies(result: Json) -> Iterator[bytes | None]:
    """Yield each file in the result of a read. None stands for one that is not well-formed."""
    for contents in _members(result, "contents"):
        for content in contents if isinstance(contents, list) else [contents]:
            for text in _members(content, "text"):
                if text is not None:
                    yield text.encode(errors="surrogatepass") if isinstance(text, str) else None
            for blob in _members(content, "blob"):
                if blob is not None:
                    yield _from_base64(blob)


def _from_base64(blob: Json) -> bytes | None:
    """Decode strictly, since lenient decoders disagree on what a damaged text means."""
    try:
        return base64.b64decode(re.sub("[\r\n]", "", blob), validate=True)
    except (TypeError, ValueError):
        return None


def _front_matter(body: bytes) -> Json:
    """Return the front matter of a SKILL.md, or False if that is not YAML."""
    from checker.formats.yamlfile import parse_front_matter

    try:
        return parse_front_matter(decode(body, Place("")), "").value
    except UsageError:
        return False
