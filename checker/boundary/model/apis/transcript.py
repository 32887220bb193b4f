"""Reading a request whose parts may be of any JSON type."""

import json
from collections import defaultdict, deque

from checker.boundary.logs.messages import Call, Exchange, Request, ShownTool, ToolName
from checker.core.jsonvalue import Json, JsonObject, mapping_or_empty
from checker.formats import jsontext

_Slot = tuple[list[Exchange], int]


def string(value: Json) -> str:
    return value if isinstance(value, str) else ""


def objects(value: Json) -> list[JsonObject]:
    """The objects of a list. One object alone counts as a list of it."""
    return [one for one in (value if isinstance(value, list) else [value]) if isinstance(one, dict)]


def prose(content: Json) -> str:
    """A message's text, given as a string or in parts."""
    if isinstance(content, str):
        return content
    return "\n".join(filter(None, (string(part.get("text")) for part in objects(content))))


def reply_text(content: Json) -> str:
    """A tool's reply as text. What is not text is kept as JSON, since the nonce may be in it."""
    if isinstance(content, list):
        return "\n".join(map(reply_text, content))
    if isinstance(content, dict) and string(content.get("type")).endswith("text"):
        content = content.get("text", content)
    if content is None or isinstance(content, str):
        return content or ""
    return json.dumps(content, ensure_ascii=False)


def arguments_of(value: Json) -> JsonObject:
    """Arguments given as an object, or as its JSON text."""
    try:
        return mapping_or_empty(jsontext.parse(value) if isinstance(value, str) else value)
    except ValueError:
        return {}


class RequestBuilder:
    """Collects what a request holds, in order, and pairs each reply with its call."""

    def __init__(self) -> None:
        self.tools: list[ShownTool] = []
        self.can_search = False
        self.searches = 0
        self._instructions: list[str] = []
        self._turns: list[list[Exchange]] = [[]]
        self._by_id: dict[str, _Slot] = {}
        self._by_name: defaultdict[str, deque[_Slot]] = defaultdict(deque)
        """The calls of the latest turn, for replies that carry no id of ours."""

    def instruct(self, content: Json) -> None:
        if text := prose(content):
            self._instructions.append(text)

    def show(self, name: ToolName, description: Json, schema: Json, raw: Json) -> None:
        if name.name:
            self.tools.append(ShownTool(name, string(description), schema, raw))

    def call(self, call_id: Json, name: ToolName, arguments: Json) -> None:
        turn = self._turns[-1]
        call = Call(string(call_id), name, arguments_of(arguments))
        if not turn:
            self._by_name.clear()
        if call.id:
            self._by_id[call.id] = turn, len(turn)
        self._by_name[name.name].append((turn, len(turn)))
        turn.append(Exchange(call, None))

    def end_turn(self) -> None:
        if self._turns[-1]:
            self._turns.append([])

    def reply(self, call_id: Json, content: Json, name: str = "") -> None:
        """Goes to the call with that id; failing that, to the next unanswered one of that name."""
        self.end_turn()
        if slot := self._by_id.get(string(call_id)) or self._unanswered(name):
            turn, index = slot
            call, earlier = turn[index]
            text = reply_text(content)
            turn[index] = Exchange(call, text if earlier is None else f"{earlier}\n{text}")

    def _unanswered(self, name: str) -> _Slot | None:
        waiting = self._by_name[name]
        while waiting:
            turn, index = waiting.popleft()
            if turn[index].reply is None:
                return turn, index
        return None

    def request(self, api: str, model: Json, body: JsonObject) -> Request:
        return Request(
            api=api,
            model=string(model),
            instructions="\n\n".join(self._instructions),
            tools=tuple(self.tools),
            turns=tuple(tuple(turn) for turn in self._turns if turn),
            raw=body,
            can_search=self.can_search,
            searches=self.searches,
        )
