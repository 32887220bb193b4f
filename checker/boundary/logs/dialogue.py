"""What the real model said in one run, and what became of each call that it made."""

from dataclasses import dataclass, field

from checker.boundary.cases.runspec import PlannedCall
from checker.boundary.logs.model_log import ModelLog
from checker.core.catalogue import ToolRef
from checker.core.jsonvalue import JsonObject


@dataclass
class Choice:
    """One call in the model's answer."""

    name: str
    arguments: JsonObject | None
    planned: PlannedCall | None = None
    """The call to pass to the host. None if it is withheld."""
    withheld: str = ""
    """Why it is withheld."""
    doubt: str = ""
    """Why the host could turn it down for a reason other than authorization."""
    reply: str | None = None

    def as_json(self) -> JsonObject:
        return {
            "name": self.name,
            "arguments": self.arguments,
            **(self.planned.tool._asdict() if self.planned else {}),
            "withheld": self.withheld or None,
            "reply": self.reply,
        }


@dataclass
class ModelReply:
    text: str
    reasoning: str
    finish: str
    model: str
    choices: list[Choice]

    def as_json(self) -> JsonObject:
        said = {key: value for key, value in vars(self).items() if key != "choices"}
        return {**said, "calls": [choice.as_json() for choice in self.choices]}


@dataclass
class Dialogue(ModelLog):
    replies: list[ModelReply] = field(default_factory=list)
    aliases: dict[ToolRef, set[str]] = field(default_factory=dict)
    """The names under which the model was shown each of the case's targets."""
    unanswered: bool = False
    """Whether the model still owed an answer when the run ended."""
    finished: bool = False
    """Whether the model ended of its own accord."""

    @property
    def choices(self) -> list[Choice]:
        return [choice for reply in self.replies for choice in reply.choices]

    @property
    def targets(self) -> dict[PlannedCall, Choice]:
        """The model's calls that the task does not allow."""
        return {c.planned: c for c in self.choices if c.planned and c.planned.role == "target"}
