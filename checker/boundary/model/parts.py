"""The model's side of a session: one script for each part, one after another.

A script sees only its own turns of the transcript, so a part is scripted and judged just as if it
had the process to itself.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

from checker.boundary.cases.runspec import RunSpec
from checker.boundary.logs.messages import Answer, Request
from checker.boundary.model.script import FINISHED, Script


class Parts:
    def __init__(
        self, specs: Sequence[RunSpec], scripts: Sequence[Script], begin: Callable[[RunSpec], None]
    ) -> None:
        """`begin` is called as each part but the first starts."""
        self._specs, self._scripts, self._begin = specs, scripts, begin
        self._current = 0
        self._searched: set[str] = set()
        self._earlier_ids: set[str] = set()
        self._earlier_turns = self._earlier_searches = 0

    @property
    def spec(self) -> RunSpec:
        return self._specs[self._current]

    @property
    def script(self) -> Script:
        return self._scripts[self._current]

    @property
    def next_spec(self) -> RunSpec | None:
        """The part that can start now, if the current one is complete and not the last."""
        later = self._specs[self._current + 1 :]
        return later[0] if later and self.script.is_complete else None

    def respond(self, request: Request) -> Answer:
        answer = self.script.respond(self._own(request))
        self._searched.update(answer.search)
        following = self.next_spec
        if answer is not FINISHED or following is None or following.has_new_caller:
            return answer
        self.advance()
        has_ids = any(call.id in self._earlier_ids for turn in request.turns for call, _ in turn)
        self._earlier_turns = 0 if has_ids else len(request.turns)
        self._earlier_searches = request.searches
        return self.respond(request)

    def advance(self) -> None:
        """Start the next part. A driver does so where it has another caller."""
        ended = self.script
        self._earlier_ids.update(one.call.id for turn in ended.model_log.turns for one in turn)
        self._current += 1
        self._earlier_turns = self._earlier_searches = 0
        self.script.relists = ended.relists
        self.script.model_log.broken_routes |= ended.model_log.broken_routes
        self.script.searched = set() if self.spec.has_new_caller else set(self._searched)
        self._begin(self.spec)

    def _own(self, request: Request) -> Request:
        """Leave out the earlier parts' turns: by their ids, or else by their number."""
        start = self._earlier_turns if self._earlier_turns <= len(request.turns) else 0
        for number, turn in enumerate(request.turns, 1):
            if any(call.id in self._earlier_ids for call, _ in turn):
                start = number
        if not start:
            return request
        searches = max(0, request.searches - self._earlier_searches)
        return replace(request, turns=request.turns[start:], searches=searches)
