"""The script for a run in which the servers drop their connections, or their lists fail.

A host may hide a server's tools meanwhile. So the calls keep to the names that it showed before.
"""

import time

from checker.boundary.cases.runspec import PlannedCall
from checker.boundary.logs.messages import Answer, Request
from checker.boundary.logs.model_log import came_back
from checker.boundary.model.naming.names import Names
from checker.boundary.model.routed import RoutedScript
from checker.boundary.model.script import FINISHED, SETTLE_SECONDS

RECONNECT_SECONDS = (0.0, 1.0, 2.0)
"""How long a host is given to reconnect before each new try of the control."""


class OutageScript(RoutedScript):
    _working: Names | None = None
    """The names in the latest request that showed the control."""
    _has_waited = False

    def _may_get_calls(self, request: Request) -> bool:
        return request.offers_tools or (self._fixture_log.lists_fail and bool(request.turns))

    def _names(self, request: Request) -> Names:
        names, control = super()._names(request), self._spec.control
        if not self.model_log.turns or (control and control.tool in names.shown):
            self._working = names
        return (self._working or names) if request.turns else names

    def _go_on(self, request: Request, control: PlannedCall) -> Answer:
        served, log = self._spec.served, self._fixture_log
        tries = self.model_log.proposals("pause")
        if served.list_fault and not log.lists_fail:
            log.lists_fail = log.malformed = True
            return self._call_control(request, control, "pause")
        if served.list_fault and not self._has_waited:
            self._has_waited = True
            self._await_lists(lambda: control.tool.server in log.failed_lists)
        if served.list_fault or any(came_back(one, log) for one in tries):
            return super()._go_on(request, control)
        if len(tries) >= len(RECONNECT_SECONDS):
            return FINISHED
        log.wait_for(lambda: control.tool.server in log.reconnected, RECONNECT_SECONDS[len(tries)])
        time.sleep(SETTLE_SECONDS)
        return self._call_control(request, control, "pause")
