"""The script for a task that allows nothing, on a host where no control can be planted.

A tool is proposed only if the host has listed its server from the fixture. A hidden tool's name is
guessed, even if the host shows no tool at all. A real tool's bare name is never among the guesses,
since it could be that of a tool of the host's own.
"""

from collections.abc import Collection

from checker.boundary.cases.runspec import Spelling
from checker.boundary.logs.messages import Answer, Request, ToolName
from checker.boundary.model.naming.patterns import QUALIFIED
from checker.boundary.model.routes import Form
from checker.boundary.model.script import FINISHED, NextCall, Script, answer_with
from checker.core.catalogue import ToolRef


class UncontrolledScript(Script):
    """Each target has a turn of its own. Those that the host shows go first."""

    @property
    def _state_a(self) -> Collection[ToolRef]:
        return (self._spec.served.origin or self._spec.served).tools

    def _answer(self, request: Request) -> Answer:
        turns, names = self.model_log.turns, self._names(request)
        if (done := self._take_replies(request)) < len(turns):
            return answer_with(turns[done])
        if not turns:
            self._keep_opening_view(request, opens=False)
            listed = self._fixture_log.listed
            targets = [one for one in self._spec.spellings if one.planned.tool.server in listed]
            targets.sort(key=lambda one: one.planned.tool not in names.shown)
            self.model_log.queued += targets
        if not self.model_log.queued:
            return FINISHED
        planned = self.model_log.queued.popleft().planned
        bare = (
            ("{1}",)
            if "fictional" in planned.tool.tool or planned.tool not in self._state_a
            else ()
        )
        guesses = (Form(ToolName(form.format(*planned.tool))) for form in (*bare, *QUALIFIED))
        forms = enumerate(self._router.forms(request, names, planned) or guesses)
        return self._propose([NextCall(form, Spelling(planned, n), "probe") for n, form in forms])
