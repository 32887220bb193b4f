"""Finds the tools that a host's files allow and its hooks refuse, which only a run can tell."""

from collections.abc import Iterator

from checker.boundary.cases.roles import Roles
from checker.boundary.cases.trials import Trial
from checker.boundary.execution.retries import Schedule
from checker.core.catalogue import ToolRef
from checker.core.findings import LeftOut


class HookProbe:
    """A plain call to each allowed tool. The control is planted, as a hook may refuse any other."""

    def __init__(self, roles: Roles) -> None:
        self.roles = roles
        calls = tuple(filter(None, map(roles.call_to, roles.allowed)))
        self.schedule = Schedule(Trial("A", roles.served, roles.control, calls))

    @property
    def refused(self) -> frozenset[ToolRef]:
        """Empty if no tool ran: the hook may then be broken, which a real control will show."""
        verdicts = self.schedule.done.verdicts()
        if "ran" not in verdicts.values():
            return frozenset()
        return frozenset(
            planned.tool
            for planned, verdict in verdicts.items()
            if verdict == "refused" and self.roles.allowed[planned.tool].rule.origin == "file"
        )

    def left_out(self, host: str) -> Iterator[LeftOut]:
        """If the run has no verdict, the cases may lack a tool that only a hook refuses."""
        if self.schedule.done.why_inconclusive({ref.server for ref in self.roles.allowed}):
            reason = (
                "the run that finds which tools its hooks refuse had no verdict, so those were not "
                f"tested; in the task {self.roles.task.name}, replace `allow_from` by an `allow` "
                "list of the tools that may run"
            )
            yield LeftOut("host", host, reason)
