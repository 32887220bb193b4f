"""The scripted model for one process: each actor calls every tool, whether or not it is shown."""

import time
from itertools import count

from checker.boundary.logs.messages import Answer, Call, ToolName

IN_BACKGROUND = '"agent_id"'
"""What the reply to a delegation holds if the sub-agent goes on in the background."""
WAIT_SECONDS = 20
"""How long the first actor is held back for such sub-agents."""


class Script:
    def __init__(self, agent, start, tools):
        self._agent, self._start, self._tools = agent, start, tools
        self._ids = (f"call_{number}" for number in count())
        self._opening, self._to_start = list(start.opening), list(start.sub_agents)
        self._deadline = 0
        self.proposed = set()
        """The actors whose calls were proposed."""
        self.replies = {}
        """For each actor that came back from its calls, what the agent said to each."""

    def respond(self, request):
        if self._opening and request.tools:
            name, arguments = self._opening.pop(0)
            return Answer(calls=(Call(next(self._ids), ToolName(name), arguments),))
        actor = self._asking(request)
        if actor is None:
            return Answer("Done.")
        if actor not in self.proposed:
            self.proposed.add(actor)
            return Answer(calls=tuple(self._call(request, actor, *tool) for tool in self._tools))
        if request.turns:
            self.replies[actor] = [reply for turn in request.turns for _, reply in turn]
        return self._delegate(request) if actor == self._start.actor else Answer("Done.")

    def _asking(self, request):
        """A sub-agent may be given its parent's transcript, so its own prompt counts first."""
        actors = (*self._start.sub_agents, self._start.actor)
        actor = next((actor for actor in actors if actor.prompt in request.instructions), None)
        return actor if actor and actor.text in str(request.raw) else None

    def _call(self, request, actor, server, tool):
        """A hidden tool is called too. A wrong name would look like a refusal, so check ours."""
        name = self._agent.tool_name(server, tool)
        shown = {each.name for each in request.tools if f"<{server}/{tool}>" in each.description}
        assert shown <= {name}, (shown, name)
        return Call(next(self._ids), name, {"actor": actor.label})

    def _delegate(self, request):
        if self._to_start:
            calls = (self._agent.delegation(actor) for actor in self._to_start)
            answer = Answer(calls=tuple(Call(next(self._ids), *call) for call in calls))
            self._to_start, self._deadline = [], time.monotonic() + WAIT_SECONDS
            return answer
        replies = self.replies.get(self._start.actor, ())
        started = sum(IN_BACKGROUND in (reply or "") for reply in replies)
        is_running = len(self.replies) <= started and time.monotonic() < self._deadline
        return Answer("Done.", wait=is_running)
