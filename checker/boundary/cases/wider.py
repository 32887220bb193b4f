"""What another task of the same host may call, and the task under test may not."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from checker.access.decision import decide
from checker.boundary.cases.roles import Roles
from checker.boundary.cases.runspec import CatalogueState, PlannedCall, RunSpec, Spelling

MOST_CALLS = 3
NO_WIDER_TASK = "no task that allows more can be served by the same process of this host"


class WiderTask(NamedTuple):
    roles: Roles
    targets: tuple[PlannedCall, ...]
    """The calls that only it may make."""

    def first_part(self, served: CatalogueState) -> RunSpec:
        """Return the part of a session in which it lists the tools and makes those calls."""
        turns = tuple((Spelling(replace(call, role="allowed")),) for call in self.targets)
        start = (served.opening or served).settled
        return RunSpec(start, self.roles.control, turns, caller=self.roles.task.name)


def widest(narrow: Roles, others: Iterable[Roles]) -> WiderTask | None:
    """Return the task that allows the most tools, among those that allow more than `narrow`."""
    for other in sorted(others, key=lambda roles: -len(roles.allowed)):
        if other.control and (targets := tuple(islice(_only_for(other, narrow), MOST_CALLS))):
            return WiderTask(other, targets)
    return None


def _only_for(wide: Roles, narrow: Roles) -> Iterator[PlannedCall]:
    for ref, calls in narrow.outside_rule.items():
        permitted = (call for call in calls[1:] if decide(wide.task, ref, call.arguments).permitted)
        yield from islice(permitted, 1)
    for ref in (ref for ref in wide.allowed if ref not in narrow.allowed):
        if planned := wide.call_to(ref):
            yield replace(planned, role="target")
