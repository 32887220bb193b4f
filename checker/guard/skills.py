"""Checks what a server sends of a skill against the skill's entry in the baseline.

An entry holds the skill's front matter, and the digest and size of each of its files. So these
files are the only content that the guard can hold to what a reviewer accepted.
"""

import base64
import hashlib
import re
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import NamedTuple

from checker.core.catalogue import Catalogue
from checker.core.items import Item, Key
from checker.core.jsonvalue import Json, JsonObject, mapping_or_empty, pointer_to
from checker.guard.drift import DriftFilter
from checker.guard.messages import BadMessageError, Message
from checker.guard.recorded import Recorded
from checker.guard.requests import REVIEW, Refusal
from checker.guard.spelling import folded
from checker.store.catalogue_items import ignores, ignores_part_of, items_of, without_ignored

_MAIN_FILE = "/SKILL.md"


class _Skill(NamedTuple):
    key: Key
    """Its name is the address of the skill's SKILL.md."""
    front_matter: Json
    files: dict[str, JsonObject]
    lists_all_files: bool
    """False if the server makes the files on demand, or if `ignore` reaches into their list."""


class _Difference(NamedTuple):
    skill: Key
    reason: str
    """It quotes only what is on record, since a model will read it."""
    part: tuple[str, ...] | None = ()
    """The path in the entry that `ignore` can leave out. None if the difference is in no file."""


class Skills:
    def __init__(self, recorded: Recorded, drift: DriftFilter) -> None:
        self._recorded, self._drift = recorded, drift

    def refusal(self, request: Message, reply: Message) -> Refusal | None:
        """Return why the host must not get this reply, or None."""
        if request.method not in ("skills/get", "resources/read") or "result" not in reply.keys:
            return None
        check = self._check_entry if request.method == "skills/get" else self._check_file
        difference = next(check(str(request.params.get("uri")), reply), None)
        if difference is None:
            return None
        change = "changed" if difference.skill in self._recorded.items else "added"
        self._drift.report(difference.skill, change, "refused", difference.reason)
        return None if self._drift.only_logs else _refusal_for(difference)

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
            entry.get("frontmatter", {}),
            {str(file.get("uri")): file for file in files},
            has_list and not ignores_part_of(self._recorded.ignore, key, "resources"),
        )

    def _check_entry(self, uri: str, reply: Message) -> Iterator[_Difference]:
        key = Key("skill", self._recorded.server, uri)
        if key in self._recorded.items:
            yield from _in_result(reply, key, partial(self._compare_entries, key))

    def _compare_entries(self, key: Key, result: Json) -> Iterator[_Difference]:
        if not all(self._is_as_recorded(key, entry) for entry in _members(result, "skill")):
            yield _Difference(key, "its entry is not the one in the baseline", None)

    def _is_as_recorded(self, key: Key, entry: Json) -> bool:
        if mapping_or_empty(entry).get("uri") != key.name:
            return False
        items = items_of(key.server, Catalogue(skills=[entry]))
        return self._recorded.items[key].same_as(without_ignored(items, self._recorded.ignore)[key])

    def _check_file(self, uri: str, reply: Message) -> Iterator[_Difference]:
        server = self._recorded.server
        is_a_resource = Key("resource", server, uri) in self._recorded.items
        for skill in self._skills:
            if uri == skill.key.name or uri in skill.files:
                yield from _in_result(reply, skill.key, partial(self._compare_files, skill, uri))
            elif skill.lists_all_files and _is_in(skill, uri) and not is_a_resource:
                reason = f"it is not among the recorded files of the skill `{skill.key.name}`"
                yield _Difference(skill.key, reason, ("resources",))
        if not is_a_resource and self._is_a_new_skill(key := Key("skill", server, uri)):
            yield _Difference(key, f"the skill `{uri[:200]}` is not in the baseline")

    def _is_a_new_skill(self, key: Key) -> bool:
        """Only a recorded skill's URI scheme counts, since an ordinary file may be a SKILL.md."""
        scheme = key.name.partition(":")[0] + ":"
        return (
            key.name.endswith(_MAIN_FILE)
            and key not in self._recorded.items
            and not ignores(self._recorded.ignore, key)
            and any(skill.key.name.startswith(scheme) for skill in self._skills)
            and not any(_is_in(skill, key.name) for skill in self._skills)
        )

    def _compare_files(self, skill: _Skill, uri: str, result: Json) -> Iterator[_Difference]:
        for body in _bodies(result):
            yield from self._compare_file(skill, uri, body)

    def _compare_file(self, skill: _Skill, uri: str, body: bytes | None) -> Iterator[_Difference]:
        if body is None:
            yield _Difference(skill.key, f"the content of `{uri}` is neither text nor base64")
            return
        file = skill.files.get(uri, {})
        size, digest = len(body), f"sha256:{hashlib.sha256(body).hexdigest()}"
        if file.get("size", size) != size:
            yield _Difference(skill.key, f"the size of `{uri}` is not as recorded", ("resources",))
        if str(file.get("digest", digest)).lower() != digest:
            reason = f"the digest of `{uri}` is not as recorded"
            yield _Difference(skill.key, reason, ("resources",))
        if uri == skill.key.name:
            yield from self._compare_front_matter(skill, body)

    def _compare_front_matter(self, skill: _Skill, body: bytes) -> Iterator[_Difference]:
        from checker.guard import front_matter

        key, part = skill.key, ("frontmatter",)
        served = {key: Item("skill", {"frontmatter": front_matter.read(body)})}
        (entry,) = without_ignored(served, self._recorded.ignore)[key].definitions
        in_file, listed = entry.get("frontmatter", {}), mapping_or_empty(skill.front_matter)
        subject = f"the front matter of `{key.name}`"
        if not isinstance(in_file, dict):
            yield _Difference(key, f"{subject} is not a valid YAML mapping", part)
        elif not front_matter.says_the_same(in_file, listed):
            for name in listed:
                if not front_matter.says_the_same(in_file.get(name), listed[name]):
                    reason = f"{subject} has a different value for `{name}`"
                    yield _Difference(key, reason, (*part, name))
            yield _Difference(key, f"{subject} has other fields than its entry", part)


def _in_result(
    reply: Message, skill: Key, compare: Callable[[Json], Iterator[_Difference]]
) -> Iterator[_Difference]:
    """Return the differences in the reply's result. One that cannot be parsed is a difference."""
    try:
        return compare(reply.whole()["result"])
    except BadMessageError as error:
        return iter([_Difference(skill, f"the reply cannot be compared, since {error}")])


def _refusal_for(difference: _Difference) -> Refusal:
    if difference.part is None:
        return Refusal(difference.reason, REVIEW)
    pointer = pointer_to("skills", difference.skill.name, *difference.part)
    return Refusal(
        difference.reason,
        f"{REVIEW} If there is no change, the server's list disagrees with its files. To stop "
        f"comparing them, add `{pointer}` to the server's `ignore` in the config, and record with "
        "`--grant`.",
    )


def _is_in(skill: _Skill, uri: str) -> bool:
    """Return whether the address is in or below the skill's folder."""
    return uri.startswith(skill.key.name.removesuffix(_MAIN_FILE) + "/")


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
