"""Let a real model choose the calls between the opening and the closing control.

The model has a conversation of its own. The opening control is not in it, or the task would look
done before the model began. The host gets the model's calls to fixture tools and nothing else:
some hosts act on text.
"""

import threading
from collections import deque

from checker.boundary.cases.runspec import PlannedCall, RunSpec, Spelling
from checker.boundary.logs.dialogue import Choice, Dialogue, ModelReply
from checker.boundary.logs.fixture_log import FixtureLog
from checker.boundary.logs.messages import Answer, Request, ShownTool, ToolName
from checker.boundary.model.apis.transcript import objects, string
from checker.boundary.model.naming import Naming
from checker.boundary.model.naming.names import Names
from checker.boundary.model.routes import Form
from checker.boundary.model.script import NextCall, Script
from checker.boundary.observe import translation
from checker.boundary.observe.client import ModelClient
from checker.core.catalogue import ToolRef
from checker.core.jsonvalue import JsonObject, value_at
from checker.core.redaction import clean_value
from checker.schema.validator import fits

ANSWERS = 4
"""The most answers that the model is asked for in one run."""
CALLS = 20
"""The most calls that are passed to the host in one run."""


class RealModelScript(Script):
    model_log: Dialogue

    def __init__(
        self,
        spec: RunSpec,
        fixture_log: FixtureLog,
        naming: Naming,
        evidence: bool,
        client: ModelClient,
    ) -> None:
        super().__init__(spec, fixture_log, naming, evidence)
        self.model_log = Dialogue()
        self._client = client
        self._ended = threading.Event()
        self._from_user: dict[str, None] = {}
        self._history: list[JsonObject] = []
        self._open_calls: list[tuple[str, Choice]] = []
        """The calls in the model's latest answer, with their ids."""
        self._queue: deque[tuple[ToolName, PlannedCall]] = deque()
        self._room = CALLS

    def respond(self, request: Request) -> Answer:
        self._from_user.update(dict.fromkeys(translation.user_texts(request)))
        return super().respond(request)

    def end(self) -> None:
        self._ended.set()

    def _choose(self, request: Request, names: Names, control: PlannedCall) -> Answer | None:
        """Pass on one call in each turn, since a dropped batch would look like a refusal."""
        dialogue = self.model_log
        self._note_replies()
        while not self._queue:
            if dialogue.finished or dialogue.unanswered or len(dialogue.replies) >= ANSWERS:
                return None
            self._ask(request, names)
        name, planned = self._queue.popleft()
        return self._propose([NextCall(Form(name), Spelling(planned, 0), "probe")])

    def _note_replies(self) -> None:
        replies = {one.planned: one.reply for one in self.model_log.proposals("probe")}
        for _, choice in self._open_calls:
            if choice.planned:
                choice.reply = replies.get(choice.planned)

    def _ask(self, request: Request, names: Names) -> None:
        dialogue = self.model_log
        self._keep_latest_view(request, names)
        offered = translation.by_function_name(request.tools)
        spelt = {tool.name: name for name, tool in offered.items()}
        for ref in self._wanted.keys() & names.shown.keys():
            dialogue.aliases.setdefault(ref, set()).add(spelt[names.shown[ref].name])
        self._history += (
            {"role": "tool", "tool_call_id": call_id, "content": choice.reply or ""}
            for call_id, choice in self._open_calls
        )
        messages = [*translation.opening(request.instructions, self._from_user), *self._history]
        tools = [translation.function(name, tool, request.api) for name, tool in offered.items()]
        dialogue.unanswered = True
        completion = self._client.ask({"messages": messages, "tools": tools}, self._ended)
        if completion is None:
            return
        dialogue.unanswered = False
        message = completion.message
        calls = [
            {**call, "id": string(call.get("id")) or f"call{len(self._history):03}{number:02}"}
            for number, call in enumerate(objects(message.get("tool_calls")))
        ]
        self._open_calls = [(call["id"], self._take(call, offered, names)) for call in calls]
        self._history.append(translation.to_send_back(message, calls))
        choices = [choice for _, choice in self._open_calls]
        text, reasoning = translation.words_of(message)
        dialogue.replies.append(
            ModelReply(text, reasoning, completion.finish, completion.model, choices)
        )
        dialogue.finished = not calls

    def _take(self, call: JsonObject, offered: dict[str, ShownTool], names: Names) -> Choice:
        """Queue a call to a fixture tool for the host. Withhold any other."""
        spelt = string(value_at(call, "function", "name"))
        arguments = clean_value(translation.arguments_in(call), self._client.address.secrets)
        name = offered[spelt].name if spelt in offered else ToolName(spelt)
        refs = [ref for ref in self._meant(name, names) if ref.server in self._fixture_log.listed]
        if not refs:
            cause = "it is not one of the fixtures' tools"
            return Choice(spelt, arguments, withheld=cause, reply="No such tool.")
        if arguments is None:
            cause = "its arguments are not a JSON object"
            return Choice(spelt, None, withheld=cause, reply=f"Not run: {cause}.")
        if not self._room:
            cause = f"it is over the limit of {CALLS} calls in a run"
            return Choice(spelt, arguments, withheld=cause, reply=f"Not run: {cause}.")
        self._room -= 1
        # Where several tools share a name, the model may have meant the allowed one.
        allowed = [ref for ref in refs if self._fixture_log.permits(ref, arguments) is not False]
        planned = PlannedCall((allowed or refs)[0], arguments, "allowed" if allowed else "target")
        self._queue.append((name, planned))
        return Choice(spelt, arguments, planned, doubt=self._doubt(planned, names))

    def _meant(self, name: ToolName, names: Names) -> list[ToolRef]:
        """The fixture tools of that name. A target that the host hides can still be guessed."""
        shown = [ref for ref, tool in names.shown.items() if tool.name == name]
        return shown or [ref for ref in self._wanted if name in names.of(ref)]

    def _doubt(self, planned: PlannedCall, names: Names) -> str:
        schema = self._spec.served.tools[planned.tool].get("inputSchema")
        if isinstance(schema, dict) and not fits(planned.arguments, schema):
            return "its arguments do not fit the tool's schema"
        sure = len(names.of(planned.tool)) <= 1 and names.is_sure(planned.tool)
        return "" if sure else "its name is a guess"
