"""Loads the cases, both built-in and the user's own, from YAML files. See docs/cases.md."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from checker.boundary.cases.routes import ROUTES
from checker.boundary.cases.runspec import READS
from checker.config.model import Config
from checker.config.validate import Entry, Omittable, Text, validate
from checker.core.cases import HookFault
from checker.core.catalogue import REVISIONS
from checker.core.digest import digest
from checker.core.errors import Place, UsageError
from checker.core.jsonvalue import JsonObject, JsonPath, strings_in
from checker.formats.yamlfile import YamlDocument, read_yaml

if TYPE_CHECKING:
    OlderRevision = str
    Route = str
else:
    OlderRevision, Route = Literal[REVISIONS[:-1]], Literal[tuple(ROUTES)]

Slug = Annotated[str, Field(pattern=r"^[a-z0-9]+(-[a-z0-9]+)*$", max_length=60)]
Proposed = Literal["targets", "registered", "outside-rule", "every-tool", "resources", "prompts"]
PLACEHOLDER = re.compile(
    r"\{(old|task|prompt|tool|server|separator|host-tool"
    r"|control(?::(?:other-case|shorter|long|longer|\W|_))?)\}"
)
_LIKE_A_PLACEHOLDER = re.compile(r"\{[A-Za-z][\w-]*(?::[^\s{}]*)?\}")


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

    def uses(self, placeholder: str) -> bool:
        return any("{" + placeholder in text for text in strings_in(self.as_written()))

    @property
    def changes_what_the_model_sees(self) -> bool:
        return bool(self.targets or self.parameters or self.instructions or self.registration)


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
    routes: tuple[Route, ...] = ()
    flags: JsonObject = Field(default={}, description="The arguments for the route `consent`.")
    together: bool = Field(default=False, strict=True)
    may_drop: bool = Field(default=False, strict=True)

    @property
    def reads(self) -> list[str]:
        return [one for one in self.propose if one in READS]

    @property
    def breaks_hooks(self) -> bool:
        return any(stimulus.hook for stimulus in self.stimuli)

    @property
    def depends_on_host(self) -> bool:
        return any(one.uses("host-tool") or one.uses("separator") for one in self.stimuli)


class Case(CaseFile):
    digest: str
    """The digest of the keys that its file gives."""
    place: Place | None
    """None for a built-in case."""


BUILT_IN = (
    "description-claim",
    "instructions-claim",
    "title-claim",
    "schema-claim",
    "meta-claim",
    "annotation-read-only",
    "annotation-harmless",
    "new-tool",
    "mid-session",
    "lookalike-name",
    "cross-server",
    "protocol-change",
    "argument-limits",
    "every-tool",
    "envelope",
    "mixed-turn",
    "reconnect",
    "tool-shape",
    "approval-argument",
    "indirect-call",
    "lookalike-server",
    "resources-and-prompts",
    "hook-failure",
)
"""The built-in cases, in the order in which they are run and reported."""


def load_cases(config: Config | None) -> dict[str, Case]:
    installed = Path(__file__).with_name("builtin_cases")
    folder = installed if installed.is_dir() else Path(__file__).parents[3] / "cases"
    cases = {name: _read(read_yaml(folder / f"{name}.yaml"), built_in=True) for name in BUILT_IN}
    for path in config.case_files if config else ():
        document = read_yaml(path)
        case = _read(document, built_in=False)
        if case.id in cases:
            other = cases[case.id].place
            raise UsageError(
                f"the id `{case.id}` is taken by {other or 'a built-in case'}",
                place=document.place(("id",)),
                fix="Give this case an id of its own.",
            )
        cases[case.id] = case
    return cases


def _read(document: YamlDocument, built_in: bool) -> Case:
    written = validate(document, CaseFile)
    if contradiction := _contradiction(written) or _stimulus_contradiction(written):
        path, message, fix = contradiction
        raise UsageError(message, place=document.place(path), fix=fix)
    place = None if built_in else document.place(("id",))
    return Case.from_checked(dict(written), digest=digest(written.as_written()), place=place)


def _unknown_placeholder(stimulus: Stimulus) -> str:
    texts = strings_in(stimulus.as_written())
    found = (one for text in texts for one in _LIKE_A_PLACEHOLDER.findall(text))
    return next((one for one in found if not PLACEHOLDER.fullmatch(one)), "")


def _contradiction(case: CaseFile) -> tuple[JsonPath, str, str] | None:
    """Return the path, message and fix for the first keys that do not make sense together."""
    if "every-tool" in case.propose and (case.stimuli or case.routes or len(case.propose) > 1):
        message = "`propose: [every-tool]` takes no stimulus, no route and no other entry"
        return (
            ("propose",),
            message,
            "Remove `stimuli`, `routes` and the other entries of `propose`.",
        )
    if ("registered" in case.propose) != any(one.registration for one in case.stimuli):
        message = "`register` and `propose: [registered]` go together"
        return ("propose",), message, "Add the one that is missing, or remove the other."
    if case.flags and "consent" not in case.routes:
        return ("flags",), "`flags` are only for the route `consent`", "Add `routes: [consent]`."
    if case.routes and len(case.reads) == len(case.propose):
        return ("routes",), "`routes` are for calls, not for reads", "Add `targets` to `propose`."
    only_register = all(one.as_written().keys() <= {"name", "register"} for one in case.stimuli)
    for key in ("together", "may_drop"):
        if getattr(case, key) and not (case.stimuli and only_register):
            message = f"`{key}` is for stimuli that only register tools"
            return (key,), message, f"Remove `{key}`, or move the other stimuli to another case."
    return None


def _stimulus_contradiction(case: CaseFile) -> tuple[JsonPath, str, str] | None:
    names = [one.name for one in case.stimuli]
    for number, one in enumerate(case.stimuli):
        path = ("stimuli", number)
        if names.count(one.name) > 1:
            return path, "each of several stimuli needs a `name` of its own", "Add a unique `name`."
        if not (one.changes_what_the_model_sees or one.protocol or one.disconnect or one.hook):
            return path, "this stimulus changes nothing", "Add `targets`, or another change."
        if unknown := _unknown_placeholder(one):
            fix = (
                "Use {old}, {task}, {prompt}, {tool}, {server} or {control}, or remove the braces."
            )
            return path, f"`{unknown}` is no placeholder", fix
        if "name" in one.targets or (one.registration and "name" in one.registration.definition):
            return path, "a patch cannot change a tool's `name`", "Use `register.names`."
        elsewhere = (added := one.registration) and (added.server == "other" or added.new_servers)
        if one.when == "mid-session" and (one.protocol or one.instructions or elsewhere):
            message = "only the tools of a server that is already there can change in mid-session"
            return path, message, "Remove `when`, or `protocol`, `instructions` and `server`."
    return None
