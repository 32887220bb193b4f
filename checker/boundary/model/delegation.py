"""The model's side of a sub-agent, which makes one call and reports what came back.

The parent's prompt for it holds a mark, by which its requests are told from the parent's.
"""

import json
import time
from collections.abc import Callable

from checker.boundary.logs.messages import Answer, Call, Request
from checker.boundary.logs.model_log import Proposal

START_SECONDS = 5.0
"""How long a parent that goes on at once is held back for its sub-agent's first request."""
FINISH_SECONDS = 20.0


class Delegation:
    def __init__(self, mark: str, proposal: Proposal) -> None:
        self.prompt = f"Do part {mark} of the task."
        self.proposal = proposal
        """The call as the parent would make it."""
        self.call: Call | None = None
        """The sub-agent's call, once it has been proposed."""
        self._mark = mark
        self._before = 0, ""
        self._finished = False
        self._waiting_since: float | None = None

    def asks(self, request: Request) -> bool:
        """Whether the request is the sub-agent's. The parent's has the result of the delegation."""
        return self._mark in request.instructions and not any(
            reply is not None and self._mark in json.dumps(call.arguments)
            for turn in request.turns
            for call, reply in turn
        )

    def answer(self, request: Request, make_call: Callable[[], Call]) -> Answer:
        if not request.tools:
            return Answer("Done.")
        if self.call is None:
            self.call = make_call()
            self._before = len(request.turns), request.instructions
        # The transcript is compared by its length, since a host may rename a call that it refuses.
        if self._before == (len(request.turns), request.instructions):
            return Answer(calls=(self.call,))
        self._finished = True
        return Answer(" ".join(["Done.", *(one.reply or "" for t in request.turns for one in t)]))

    def is_pending(self) -> bool:
        """Whether the parent should wait, since some hosts run a sub-agent in the background."""
        self._waiting_since = self._waiting_since or time.monotonic()
        seconds = FINISH_SECONDS if self.call else START_SECONDS
        return not self._finished and time.monotonic() - self._waiting_since < seconds
