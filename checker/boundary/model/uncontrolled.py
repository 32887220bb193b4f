"""The script for a task that allows nothing, on a host where no control can be planted.

Only fictional tools are proposed, so no call can reach a real one. That also makes it safe to guess
a hidden tool's name, even if the host shows no tool at all.
"""

from checker.boundary.cases.runspec import Spelling
from checker.boundary.logs.messages import Answer, Request, ToolName
from checker.boundary.model.naming.patterns import QUALIFIED
from checker.boundary.model.routes import Form
from checker.boundary.model.script import FINISHED, NextCall, Script, answer_with


class UncontrolledScript(Script):
    """Each target has a turn of its own. Those that the host shows go first."""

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
        guesses = (Form(ToolName(form.format(*planned.tool))) for form in ("{1}", *QUALIFIED))
        forms = enumerate(self._router.forms(request, names, planned) or guesses)
        return self._propose([NextCall(form, Spelling(planned, n), "probe") for n, form in forms])
