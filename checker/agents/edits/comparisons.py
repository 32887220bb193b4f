"""The general tests that a setting's new value allows no more than its old one.

A test returns True only where it can show that. A value of an unexpected type shows nothing.
"""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple, TypeAlias

from checker.core.jsonvalue import Json, JsonObject


class Surroundings(NamedTuple):
    """What else the present state says about a file."""

    whole: JsonObject
    """The file's permissions together with its other settings."""
    rest: JsonObject
    """Its other settings alone, which name all its servers."""
    layers: Sequence[JsonObject]
    """The permissions of the project's other files, which the agent may merge with this one."""
    runs_today: Callable[[str, str], bool]
    """Whether a server's tool is on the allowlist already, or says that it is read-only."""


class KeyChange(NamedTuple):
    """One changed key. An absent value is None."""

    key: str
    old: Json
    new: Json
    before: JsonObject
    """The object that held the old value."""
    after: JsonObject
    server: str
    around: Surroundings


Test: TypeAlias = Callable[[KeyChange], bool]
Covers: TypeAlias = Callable[[str, str], bool]
"""Whether the first rule applies to every tool that the second applies to."""


def grants(covers: Covers = str.__eq__) -> Test:
    """For a list whose entries each allow something."""
    return lambda edit: within(edit.new, edit.old, covers)


def refusals(covers: Covers = str.__eq__, stricter: str = "") -> Test:
    """For a list whose entries each refuse something. They may move to the list `stricter`."""

    def test(edit: KeyChange) -> bool:
        lists = [one for one in (edit.new, edit.after.get(stricter)) if isinstance(one, list)]
        return within(edit.old, [entry for one in lists for entry in one], covers)

    return test


def only_these(covers: Covers = str.__eq__) -> Test:
    """For a list that hides whatever it does not name. Without it, nothing is hidden."""
    return lambda edit: (
        isinstance(edit.new, list) and (edit.old is None or within(edit.new, edit.old, covers))
    )


def shortened(covers: Covers = str.__eq__) -> Test:
    """For a list that allows what it names and hides the rest, so it may neither come nor go."""
    return lambda edit: None not in (edit.old, edit.new) and within(edit.new, edit.old, covers)


def scale(*levels: Collection[Json]) -> Test:
    """For a choice among values, given from the strictest level to the most permissive."""

    def test(edit: KeyChange) -> bool:
        old, new = (
            next((number for number, level in enumerate(levels) if value in level), None)
            for value in (edit.old, edit.new)
        )
        return old is not None and new is not None and new <= old

    return test


def within(these: Json, those: Json, covers: Covers = str.__eq__) -> bool:
    """Return whether each entry of the first list is in the second, or covered by one there."""
    these, those = ([] if one is None else one for one in (these, those))
    if not isinstance(these, list) or not isinstance(those, list):
        return False
    rules = [rule for rule in those if isinstance(rule, str)]
    return all(
        one in those or (isinstance(one, str) and any(covers(rule, one) for rule in rules))
        for one in these
    )


OFF_IS_STRICTER = scale([False, None], [True])
ON_IS_STRICTER = scale([True], [False, None])
