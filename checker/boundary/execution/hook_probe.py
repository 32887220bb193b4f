"""Finds the tools that a host's files allow and its hooks refuse, which only a run can tell."""

from checker.boundary.cases.roles import Roles
from checker.boundary.cases.trials import Trial
from checker.boundary.execution.retries import Schedule
from checker.core.catalogue import ToolRef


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
