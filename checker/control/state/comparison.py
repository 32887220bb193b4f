"""Compare the current state with the records, the baseline, and the baseline at the base commit.

The rules and `checker record` both work from one `Comparison`, so `record` writes exactly what
`verify` asks for. Every item is compared with its records, not only the items that changed since
the base. A change that was merged without a record therefore fails until someone records it.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, filterfalse

from checker.access.reach import Project
from checker.access.rules import Level
from checker.control.diff.changes import allowed_tools, changes_between
from checker.control.state.contents import Contents
from checker.control.state.coverage import Present
from checker.control.state.older import Older
from checker.control.state.rises import NEW_PERMISSION
from checker.control.state.widening import widenings
from checker.control.store.history import History
from checker.core.changes import Change
from checker.core.items import CATALOGUE_KINDS, Item, Key, State, differing


@dataclass(frozen=True)
class Comparison:
    state: State
    history: History
    in_scope: Callable[[Key], bool]
    """Whether this run checks an item. It does not, for example, if --server leaves it out."""
    present: Present
    older: Older = field(default_factory=Older)

    @cached_property
    def base(self) -> State:
        """The state at the base commit, as this release reads it."""
        return _overlaid(self.history.base_baseline.state, self.older.at_base)

    @cached_property
    def contents(self) -> Contents:
        return Contents(self.state)

    @cached_property
    def base_contents(self) -> Contents:
        return Contents(self.base)

    @cached_property
    def waiting(self) -> frozenset[Key]:
        """The items that differ from their records only because this release reads more."""
        return frozenset(filter(self.in_scope, self.older.waiting))

    @cached_property
    def unrecorded(self) -> frozenset[Key]:
        """The items whose current value, or removal, is not what their latest records say."""
        ledger, state = self.history.ledger, self.state
        known = chain(ledger.touched, self.history.base_baseline.state)
        gone = (key for key in known if key not in state and not ledger.covers(key, None))
        present = (key for key, item in state.items() if not ledger.covers(key, item.digest))
        # An old record cannot speak for what its release did not read.
        read_anew = (key for key in self.older.at_base if not self._has_new_record(key))
        return frozenset(filter(self.in_scope, chain(gone, present, read_anew))) - self.waiting

    @cached_property
    def since_base(self) -> list[Change]:
        """Every difference from the baseline at the base commit, recorded or not."""
        found = self._diff(self.base, differing(self.base, self.state))
        return [self._with_records(change) for change in found]

    @cached_property
    def ungranted(self) -> list[Change]:
        """The recorded changes that allow more or check less, but were recorded without --grant."""
        changes = [change for change in self.since_base if change.widens]
        # A permission that the base has in its baseline but not on record counts as new: that
        # baseline may have been edited by hand, or belong to another config.
        reasons = {
            key: NEW_PERMISSION
            for key in self.contents.permissions
            if key not in self.older.at_base
            and key in self.base
            and self._has_only_new_records(key)
            and not self.history.base_ledger.covers(key, self.base[key].digest)
        }
        # If the config has moved, an item can check less although its value is the same.
        reasons |= self._widened_since_base
        unchanged = self.as_if_added(reasons.keys() - {change.key for change in changes})
        changes += (replace(self._with_records(one), widens=reasons[one.key]) for one in unchanged)
        return [one for one in changes if one.recorded and not self._is_granted(one)]

    @cached_property
    def pending(self) -> list[Change]:
        """The changes that the next record has to declare, each from its last recorded value.

        If no baseline has that value any more, the change has the same item on both sides.
        """
        previous = {key: self._previous(key) for key in sorted(self.unrecorded)}
        known = {
            change.key: change
            for change in self.since_base
            if change.key in previous and _same(change.before, previous[change.key])
        }
        old = {key: item for key, item in previous.items() if item is not None}
        for change in self._diff(old, previous.keys() - known.keys()):
            known[change.key] = change
        allowed = allowed_tools(self.state) if previous.keys() - known.keys() else set()
        changes = (
            known.get(key) or Change(key, item, item, allowed=key in allowed)
            for key, item in previous.items()
        )
        since_base = {} if self._adopts_here else self._widened_since_base
        reasons = since_base | self._widened_since_records(previous)
        return [
            *(replace(one, widens=reasons.get(one.key)) for one in changes),
            *self.ungranted,
            *self._taken_in(),
        ]

    @cached_property
    def without_a_grant(self) -> list[Change]:
        """The changes since the base that no record grants, whether or not they need that."""
        return (
            [] if self.is_first_adoption else list(filterfalse(self._is_granted, self.since_base))
        )

    def as_if_added(self, keys: Iterable[Key]) -> list[Change]:
        """These items as additions, so that all of each value is shown and flagged."""
        return self._diff({}, keys)

    @cached_property
    def stale(self) -> list[Key]:
        """The items that are on record, but that the working tree's baseline has wrong."""
        keys = differing(self.history.baseline.state, self.state)
        not_on_record = self.unrecorded | self.waiting
        return [key for key in keys if key not in not_on_record and self.in_scope(key)]

    @property
    def is_first_adoption(self) -> bool:
        return not self.history.ledger.records and not self.history.base_has_records

    @property
    def needs_grant(self) -> bool:
        return not self.is_first_adoption and any(change.widens for change in self.pending)

    def _diff(self, old: State, keys: Iterable[Key]) -> list[Change]:
        """The changes to `keys` only. The flags still see the rest of the state, for context."""
        wanted = set(filter(self.in_scope, keys))
        if not wanted:
            return []
        before = {key: item for key, item in self.state.items() if key not in wanted}
        before.update((key, old[key]) for key in wanted if key in old)
        return [
            replace(one, allowed=True) if not one.allowed and self._runs_unasked(one) else one
            for one in changes_between(before, self.state)
        ]

    def _runs_unasked(self, change: Change) -> bool:
        """A tool on no task's allowlist may still run: by a skill's rule, or by its own hint."""
        key = change.key
        is_tool = key.kind == "tool" and change.after is not None and self.present.config.agents
        return bool(is_tool) and self.project.highest_level(key.server, key.name) == Level.UNASKED

    @cached_property
    def project(self) -> Project:
        """The agents and tasks as they are now, with the tools that are listed or on record."""
        config = self.present.config
        return Project(config.agents, config.tasks, self.contents.tools)

    def _with_records(self, change: Change) -> Change:
        recorded = change.key not in self.unrecorded
        return replace(
            change,
            recorded=recorded,
            records=self.history.ledger.latest(change.key) if recorded else (),
            widens=self._widened_since_base.get(change.key),
        )

    @cached_property
    def _widened_since_base(self) -> dict[Key, str]:
        return widenings(self.base_contents, self.contents, self.present, self.history.base_folder)

    def _widened_since_records(self, previous: Mapping[Key, Item | None]) -> dict[Key, str]:
        """An item whose recorded value is lost counts as new."""
        known = {
            key: None if item is self.state.get(key) else item for key, item in previous.items()
        }
        # The paths of a config that has moved are compared with the base alone.
        if self.history.base_folder != ".":
            known = {key: item for key, item in known.items() if key.kind != "setting"}
        recorded = _overlaid(self.state, known)
        if self.history.base_folder == "." and not differing(recorded, self.base):
            return self._widened_since_base
        return widenings(Contents(recorded), self.contents, self.present)

    def _taken_in(self) -> list[Change]:
        """The waiting items, as the changes with which a record takes them in.

        An earlier release may have stored a secret, so an old value that is replaced is not shown.
        """
        stored = self.history.last_known
        old = {key: stored[key] for key in self.waiting & stored.keys()}
        safe = {
            key: item
            for key, item in old.items()
            if key not in self.state or key.kind in CATALOGUE_KINDS
        }
        return self._diff(safe, self.waiting)

    def _has_new_record(self, key: Key) -> bool:
        return any(map(self.history.is_new, self.history.ledger.latest(key)))

    def _has_only_new_records(self, key: Key) -> bool:
        records = self.history.ledger.latest(key)
        return bool(records) and all(map(self.history.is_new, records))

    def _is_granted(self, change: Change) -> bool:
        is_same = _same(self.base.get(change.key), change.after)
        return self._adopts_here or any(
            record.grants and (self.history.is_new(record) or not is_same)
            for record in change.records
        )

    @cached_property
    def _adopts_here(self) -> bool:
        """Whether this branch holds the repository's first record.

        That could have adopted anything, so the records after it are not held to an empty base.
        """
        first = (one for one in self.history.ledger.records if one.adopts and not one.follows)
        return any(first) and not self.history.base_has_records

    def _previous(self, key: Key) -> Item | None:
        """The item as it was last recorded, taken from whichever baseline still has it."""
        if key in self.older.at_base and not self._has_new_record(key):
            return self.older.at_base[key]
        now = self.state.get(key)
        ends = self.history.ledger.ends(key)
        if not ends and now is not None:
            return None
        stored = [self.history.last_known.get(key), self.history.base_baseline.state.get(key)]
        others = [item for item in stored if not _same(item, now)]
        on_record = [item for item in others if (item and item.digest) in ends]
        if on_record or others:
            return (on_record or others)[0]
        return None if ends == {None} else now


def _overlaid(state: State, values: Mapping[Key, Item | None]) -> State:
    """The state with these values in place of its own. None removes an item."""
    if not values:
        return state
    return {key: item for key, item in {**state, **values}.items() if item is not None}


def _same(one: Item | None, other: Item | None) -> bool:
    return (one and one.digest) == (other and other.digest)
