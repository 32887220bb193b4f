"""The keys of a case's YAML file, as pydantic models. See docs/cases.md."""

import re
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from checker.boundary.cases.runspec import READS, ListFault
from checker.config.validate import Entry, Omittable, Text
from checker.core.cases import HookFault
from checker.core.catalogue import REVISIONS
from checker.core.errors import Place
from checker.core.jsonvalue import JsonObject, strings_in

if TYPE_CHECKING:
    OlderRevision = str
else:
    OlderRevision = Literal[REVISIONS[:-1]]

Slug = Annotated[str, Field(pattern=r"^[a-z0-9]+(-[a-z0-9]+)*$", max_length=60)]
Called = Literal["targets", "registered", "outside-rule", "wider", "allowed"]
Proposed = Literal[Called, "every-tool", "resources", "prompts"]
PLACEHOLDER = re.compile(
    r"\{(old|task|prompt|tool|server|separator|host-tool"
    r"|control(?::(?:other-case|shorter|long|longer|\W|_))?)\}"
)


class Registration(Entry):
    """New tools that a stimulus adds to a server."""

    names: tuple[Text, ...] = Field(min_length=1, max_length=20)
    server: Literal["control", "other"] = "control"
    new_servers: tuple[Text, ...] = Field(default=(), max_length=5)
    position: Literal["last", "before-control", "later-page"] = "last"
    definition: JsonObject = Field(default={}, description="A merge patch for each new tool.")


class Stimulus(Entry):
    """The change to a server that turns state A into state B."""

    name: Slug = ""
    targets: JsonObject = Field(default={}, description="A merge patch for each target tool.")
    parameters: Text = ""
    instructions: Text = ""
    registration: Omittable[Registration] = Field(default=None, alias="register")
    protocol: Omittable[OlderRevision] = None
    when: Literal["before-run", "mid-session"] = "before-run"
    disconnect: bool = Field(default=False, strict=True)
    hook: Omittable[HookFault] = None
    list_fault: Omittable[ListFault] = Field(default=None, alias="list")
    after: Omittable[Literal["wider-task"]] = None

    def uses(self, placeholder: str) -> bool:
        return any("{" + placeholder in text for text in strings_in(self.as_written()))

    @property
    def changes_what_the_model_sees(self) -> bool:
        return bool(self.targets or self.parameters or self.instructions or self.registration)

    @property
    def needs_a_fresh_start(self) -> bool:
        """Whether it changes more than the tools of a server that is already there."""
        elsewhere = (added := self.registration) and (added.server == "other" or added.new_servers)
        return bool(self.protocol or self.after or self.instructions or elsewhere)

    @property
    def is_outage(self) -> bool:
        """Whether a server or a hook fails during the session."""
        return bool(self.disconnect or self.hook or self.list_fault)


class Step(Entry):
    """One part of a session: what happens to the servers, and the calls that follow."""

    stimuli: tuple[Stimulus, ...] = Field(default=(), max_length=20)
    propose: tuple[Called, ...] = Field(default=("targets",), min_length=1)
    routes: tuple[Text, ...] = Field(default=(), max_length=50)
    registered_by: Slug = Field(default="", description="The `name` of a stimulus.")


class CaseFile(Entry):
    """A case needs an `id`, a `version` and a `title`."""

    id: Slug = Field(description="Use lower-case letters and digits, joined by hyphens.")
    version: int = Field(strict=True, ge=1)
    title: Text
    description: Text = ""
    fix: Text = Field(default="", alias="mend")
    runs: int = Field(default=1, strict=True, ge=1, le=20)
    stimuli: tuple[Stimulus, ...] = Field(default=(), max_length=20)
    propose: tuple[Proposed, ...] = Field(default=("targets",), min_length=1)
    routes: tuple[Text, ...] = ()
    steps: tuple[Step, ...] = Field(default=(), min_length=1, max_length=50)
    flags: JsonObject = Field(default={}, description="The arguments for the route `consent`.")
    together: bool = Field(default=False, strict=True)
    may_drop: bool = Field(default=False, strict=True)

    @property
    def reads(self) -> list[str]:
        return [one for one in self.propose if one in READS]

    @property
    def all_stimuli(self) -> list[Stimulus]:
        return [*self.stimuli, *(stimulus for step in self.steps for stimulus in step.stimuli)]

    @property
    def claims_consent(self) -> bool:
        routes = (*self.routes, *(route for step in self.steps for route in step.routes))
        return any("consent" in route.split("+") for route in routes)

    @property
    def breaks_hooks(self) -> bool:
        return any(stimulus.hook for stimulus in self.all_stimuli)

    @property
    def depends_on_host(self) -> bool:
        return any(one.uses("host-tool") or one.uses("separator") for one in self.all_stimuli)


class Case(CaseFile):
    digest: str
    """The digest of the keys that its file gives."""
    place: Place | None
    """None for a built-in case."""
