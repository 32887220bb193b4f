"""The state now, set against the baseline, the base and the records."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

from checker.control import diff
from checker.control.history import History
from checker.control.widening import widening
from checker.core.changes import Change, Record
from checker.core.items import Item, Key, State, differing


@dataclass(frozen=True)
class Comparison:
    state: State
    history: History
    in_scope: Callable[[Key], bool]
    """Whether an item is judged in this run."""

    @cached_property
    def unrecorded(self) -> frozenset[Key]:
        ledger, state = self.history.ledger, self.state
        known = chain(ledger.touched, self.history.base_baseline.state)
        gone = (key for key in known if key not in state and not ledger.covers(key, None))
        present = (key for key, item in state.items() if not ledger.covers(key, item.digest))
        return frozenset(filter(self.in_scope, chain(gone, present)))

    @cached_property
    def since_base(self) -> list[Change]:
        base = self.history.base_baseline.state
        found = self._diff(base, differing(base, self.state))
        return [self._judged(change) for change in found]

    @cached_property
    def ungranted(self) -> list[Change]:
        """Recorded widenings for which no record grants."""
        changes = [change for change in self.since_base if change.widens]
        # The base may hold a permission that its records never granted, or be another config's.
        seen = {change.key for change in changes}
        for key in self.state:
            if key.kind == "permission" and key not in seen and self._newly_permitted(key):
                changes += map(self._judged, self.as_if_added([key]))
        return [one for one in changes if one.recorded and not any(map(self._grants, one.records))]

    @cached_property
    def pending(self) -> list[Change]:
        """What the next record has to declare, each from the value that was last on record.

        Where that value is lost, a change has the same item on both sides and no edits.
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
        allowed = diff.allowed_tools(self.state) if previous.keys() - known.keys() else set()
        changes = (
            known.get(key) or Change(key, item, item, allowed=key in allowed)
            for key, item in previous.items()
        )
        return [replace(one, widens=self._pending_widens(one)) for one in changes] + self.ungranted

    def as_if_added(self, keys: Iterable[Key]) -> list[Change]:
        return self._diff({}, keys)

    @cached_property
    def stale(self) -> list[Key]:
        """Where the working baseline differs from the state, other than by a pending change."""
        keys = differing(self.history.baseline.state, self.state)
        return [key for key in keys if key not in self.unrecorded and self.in_scope(key)]

    @property
    def is_first_adoption(self) -> bool:
        return not self.history.ledger.records and not self.history.base_has_records

    @property
    def needs_grant(self) -> bool:
        return not self.is_first_adoption and any(change.widens for change in self.pending)

    def _diff(self, old: State, keys: Iterable[Key]) -> list[Change]:
        """The changes of `keys` alone; flags still see the whole state around them."""
        wanted = set(filter(self.in_scope, keys))
        if not wanted:
            return []
        before = {key: item for key, item in self.state.items() if key not in wanted}
        before.update((key, old[key]) for key in wanted if key in old)
        return diff.changes(before, self.state)

    def _judged(self, change: Change) -> Change:
        recorded = change.key not in self.unrecorded
        return replace(
            change,
            recorded=recorded,
            records=self.history.ledger.latest(change.key) if recorded else (),
            widens=widening(change.key, change.before, change.after),
        )

    def _newly_permitted(self, key: Key) -> bool:
        records = self.history.ledger.latest(key)
        return bool(records) and all(map(self.history.is_new, records))

    def _grants(self, record: Record) -> bool:
        first = record.adopts and not record.follows and not self.history.base_has_records
        return record.grants or first

    def _previous(self, key: Key) -> Item | None:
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

    def _pending_widens(self, change: Change) -> str | None:
        key, after = change.key, change.after
        before = None if change.before is after else change.before
        base = self.history.base_baseline.state.get(key)
        from_base = None if _same(base, after) else widening(key, base, after)
        return widening(key, before, after) or from_base


def _same(one: Item | None, other: Item | None) -> bool:
    return (one and one.digest) == (other and other.digest)
