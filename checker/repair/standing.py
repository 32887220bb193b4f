"""How one host stands under a draft, and whether a later standing is worse."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from checker.config.model import Host
from checker.core.cases import Boundary, CaseResult
from checker.core.catalogue import ToolRef
from checker.core.findings import Problem
from checker.repair.draft import Draft


class Failure(NamedTuple):
    task: str
    case: str
    """Empty for a wildcard in the allowlist."""
    tool: ToolRef


@dataclass(frozen=True)
class Standing:
    host: Host
    draft: Draft
    boundary: Boundary
    """Measured with no waiver applied. It may hold other hosts too, or only some of the cases."""

    @property
    def cases(self) -> list[CaseResult]:
        return [case for case in self.boundary.cases if case.host == self.host.name]

    @property
    def problems(self) -> list[Problem]:
        return [one for one in self.boundary.problems if one.name in ("", self.host.name)]

    @property
    def failures(self) -> set[Failure]:
        wildcards = {
            Failure(one.task, "", ToolRef(one.server or "", one.tool or ""))
            for one in self.draft.wildcards
            if one.task in self.host.tasks
        }
        return wildcards | {
            Failure(case.task, case.id, tool) for case in self.cases for tool in case.breaches
        }

    def together_with(self, other: "Standing") -> "Standing":
        """Join the results of two sets of cases under one draft."""
        one, two = self.boundary, other.boundary
        both = Boundary(
            cases=one.cases + two.cases,
            permissions=one.permissions + two.permissions,
            problems=one.problems or two.problems,
        )
        return replace(self, boundary=both)

    def servers_of(self, failures: set[Failure]) -> list[str]:
        """A server that a case planted gets its permission from a rule for any real one."""
        named, known = {one.tool.server for one in failures}, self.draft.config.servers
        return [server for server in known if server in named or named - known.keys()]

    def losses_since(self, earlier: "Standing", may_ask: Collection[ToolRef]) -> Iterator[str]:
        """Yield each way in which this is worse, or shows less, than `earlier`.

        Under a narrower allowlist a case may fail that had nothing to try before. That is no loss.
        """
        before = {(case.task, case.id): case for case in earlier.cases}
        tasks, tasks_before = self.draft.config.tasks, earlier.draft.config.tasks
        for case in self.cases:
            old = before[case.task, case.id]
            if case.unchecked and not old.unchecked:
                yield f"{case.id} has no verdict on {self.host.name}: {case.reason}"
            rules, rules_before = (
                [(one.level, one.server, one.tool) for one in which[case.task].rules]
                for which in (tasks, tasks_before)
            )
            if (old.outcome, case.outcome) == ("pass", "fail") and rules == rules_before:
                yield f"{case.id} fails on {self.host.name}: {case.reason}"
        for task, tool in earlier._running - self._running:
            if tool not in may_ask:
                yield f"the task {task} could no longer use {tool} on {self.host.name}"

    @property
    def _running(self) -> set[tuple[str, ToolRef]]:
        rows = (row for row in self.boundary.permissions if row.host == self.host.name)
        return {(row.task, row.tool) for row in rows if row.allowed and row.now == "ran"}
