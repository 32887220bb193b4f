"""Differences between two states, and the records that declare them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import Literal, NamedTuple, TypeAlias

from checker.core.errors import Place
from checker.core.items import Item, Key
from checker.core.jsonvalue import Json, JsonPath


class Absent(Enum):
    """Stands for the side of an edit that has no value; `None` is JSON's null."""

    ABSENT = "absent"


ABSENT = Absent.ABSENT


class Step(NamedTuple):
    """An item's digest before and after a record. None means that the item does not exist."""

    before: str | None
    after: str | None

    @property
    def change(self) -> Literal["added", "removed", "changed"]:
        return "removed" if self.after is None else "changed" if self.before else "added"


NoCommit: TypeAlias = Literal["uncommitted", "shallow", "no-git"]
"""Why git cannot name the commit that added a record."""


@dataclass(frozen=True)
class Record:
    """A stored statement of who changed which items, and why."""

    id: str
    """The name of the record's file, without `.json`."""
    by: str
    why: str
    when: str
    steps: Mapping[Key, Step]
    follows: tuple[str, ...] = ()
    ticket: str | None = None
    grants: bool = False
    adopts: bool = False
    commit: str | None = None
    """The commit that added the record. None if git does not have it, or was not asked."""
    author: str | None = None
    """That commit's author. It need not be the person under `by`."""
    no_commit: NoCommit | None = None
    versions: Mapping[str, str] = field(default_factory=dict)
    """The version that each changed server reported. It is only ever shown."""

    @property
    def gives_access(self) -> bool:
        """Whether it grants, or adopts and so accepts all that could run at the time."""
        return self.grants or self.adopts


class Flag(NamedTuple):
    """A pointer for the reviewer. A change needs its record whatever its flags say."""

    id: str
    note: str
    """A few words to show beside the edit. They may quote a server's text."""
    path: JsonPath = ()
    """The path of the flagged edit. It is empty if the flag is about the whole item."""


class Edit(NamedTuple):
    """One place in an item's value that differs. The empty path is the whole value."""

    path: JsonPath
    old: Json | Absent
    new: Json | Absent


@dataclass(frozen=True)
class Change:
    """One item that was added, removed or changed."""

    key: Key
    before: Item | None
    after: Item | None
    fields: tuple[str, ...] = ()
    """The top-level keys that differ, sorted. Empty for an added or removed item."""
    edits: tuple[Edit, ...] = ()
    """Empty for an added or removed item."""
    flags: tuple[Flag, ...] = ()
    allowed: bool = False
    """Whether it is a tool that some task may call."""
    widens: str | None = None
    """Why the change needs a record made with `--grant`, or None if it does not."""
    recorded: bool = False
    records: tuple[Record, ...] = ()
    """The latest records that cover it."""
    place: Place | None = None

    @property
    def change(self) -> Literal["added", "removed", "changed"]:
        if self.after is None:
            return "removed"
        return "added" if self.before is None else "changed"

    @property
    def step(self) -> Step:
        return Step(*(item.digest if item else None for item in (self.before, self.after)))

    @property
    def old_value_is_lost(self) -> bool:
        """Whether only the digest of the recorded value is known, so there is no edit to show.

        Such a change has the present item on both sides.
        """
        return self.before is self.after


@dataclass(frozen=True)
class Group:
    """What a reviewer is shown together: one item, or one edit that was made to many items.

    A change is in several groups if it has both an edit of its own and a shared one.
    """

    title: str
    """Such as `records / label_record changed` or `112 tools of github changed`."""
    changes: tuple[Change, ...]
    edits: tuple[Edit, ...] = ()
    flags: tuple[Flag, ...] = ()
    rank: int = 0
    """Groups with a lower rank are more important, and are shown first."""
    renamed: tuple[str, str] | None = None
    """A server's old and new name, if the group holds what only moved from one to the other."""
