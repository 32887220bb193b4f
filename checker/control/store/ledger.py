"""Put one config's records in order, and find the latest records of each item.

Clocks play no part in the order. Each record has `follows`: the records that no other record
followed when it was written. That makes a graph like git's history. A name in `follows` that
matches no record is ignored, and so are links that form a circle.

A record is *latest* for an item if it touches the item, and no other record that touches the item
follows it, directly or through others. After two branches merge, an item can have several latest
records. The item is on record only if all of them end at its current digest. So two branches may
record the same change, but an old record cannot be used again, and a merge that gives a
definition that neither branch recorded needs a new record.
"""

from collections.abc import Iterable, KeysView
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from checker.core.changes import Record
from checker.core.items import Key


class Ledger:
    def __init__(self, records: Iterable[Record]) -> None:
        by_id = {record.id: record for record in sorted(records, key=lambda r: (r.when, r.id))}
        follows = {
            name: [earlier for earlier in record.follows if earlier in by_id]
            for name, record in by_id.items()
        }
        self.records = [by_id[name] for name in _in_order(follows)]
        """Each record comes after all the records that it follows."""

        followed = {name for earlier in follows.values() for name in earlier}
        self.heads = tuple(sorted(by_id.keys() - followed))
        """The ids of the records that no other record follows."""

        # A set of records is an integer with one bit for each, so that thousands stay cheap.
        position = {record.id: number for number, record in enumerate(self.records)}
        ancestors: list[int] = []
        self._latest: dict[Key, tuple[Record, ...]] = {}
        for record in self.records:
            mine = 0
            for earlier in follows[record.id]:
                mine |= ancestors[position[earlier]] | 1 << position[earlier]
            ancestors.append(mine)
            for key in record.steps:
                rivals = self._latest.get(key, ())
                standing = rivals and [r for r in rivals if not mine >> position[r.id] & 1]
                self._latest[key] = (*standing, record)

    @property
    def touched(self) -> KeysView[Key]:
        return self._latest.keys()

    def latest(self, key: Key) -> tuple[Record, ...]:
        """The records that touch the item and that no other record touching it follows."""
        return self._latest.get(key, ())

    def ends(self, key: Key) -> set[str | None]:
        """The item's digest after each of its latest records. None means that it was removed."""
        return {record.steps[key].after for record in self.latest(key)}

    def covers(self, key: Key, digest: str | None) -> bool:
        """Whether the item is on record with this digest."""
        return self.ends(key) == {digest}


def _in_order(follows: dict[str, list[str]]) -> list[str]:
    """Sort the records, and drop the links of any circle, since none of its records is later."""
    while True:
        try:
            return list(TopologicalSorter(follows).static_order())
        except CycleError as error:
            for earlier, later in pairwise(error.args[1]):
                follows[later] = [name for name in follows[later] if name != earlier]
