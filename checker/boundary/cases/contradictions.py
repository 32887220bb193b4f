"""Finds the keys of a case's file that do not make sense together."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from checker.boundary.cases.case_file import PLACEHOLDER, CaseFile, Stimulus
from checker.boundary.cases.routes import KINDS, ROUTES
from checker.core.jsonvalue import JsonPath, strings_in
from checker.core.text import nearest

_LIKE_A_PLACEHOLDER = re.compile(r"\{[A-Za-z][\w-]*(?::[^\s{}]*)?\}")
_USE_PLACEHOLDERS = (
    "Use {old}, {task}, {prompt}, {tool}, {server} or {control}, or remove the braces."
)


class Contradiction(NamedTuple):
    path: JsonPath
    message: str
    fix: str


def contradictions(case: CaseFile) -> Iterator[Contradiction]:
    yield from _in_steps(case) if case.steps else _in_plain_case(case)
    proposed = {*case.propose, *(kind for step in case.steps for kind in step.propose)}
    registers = any(stimulus.registration for stimulus in case.all_stimuli)
    # A sequence may register a tool for what that does to the others.
    if ("registered" in proposed) != registers and not (case.steps and registers):
        message = "`register` and `propose: [registered]` go together"
        yield Contradiction(
            ("propose",), message, "Add the one that is missing, or remove the other."
        )
    if "wider" in proposed and not any(stimulus.after for stimulus in case.stimuli):
        message = "`propose: [wider]` needs a wider task to come first"
        yield Contradiction(("propose",), message, "Add a stimulus with `after: wider-task`.")
    if case.flags and not case.claims_consent:
        message = "`flags` are only for the route `consent`"
        yield Contradiction(("flags",), message, "Add `routes: [consent]`.")
    yield from _in_routes(("routes",), case.routes)
    for number, stimulus in enumerate(case.stimuli):
        yield from _in_stimulus(("stimuli", number), stimulus, stimulus.when == "mid-session")


def _in_plain_case(case: CaseFile) -> Iterator[Contradiction]:
    if "every-tool" in case.propose and (case.stimuli or case.routes or len(case.propose) > 1):
        yield Contradiction(
            ("propose",),
            "`propose: [every-tool]` takes no stimulus, no route and no other entry",
            "Remove `stimuli`, `routes` and the other entries of `propose`.",
        )
    if case.propose == ("allowed",):
        message = "allowed calls alone give the host nothing to refuse"
        yield Contradiction(("propose",), message, "Add `targets` to `propose`.")
    if case.routes and len(case.reads) == len(case.propose):
        message = "`routes` are for calls, not for reads"
        yield Contradiction(("routes",), message, "Add `targets` to `propose`.")
    only_register = all(one.as_written().keys() <= {"name", "register"} for one in case.stimuli)
    for key in ("together", "may_drop"):
        if getattr(case, key) and not (case.stimuli and only_register):
            message = f"`{key}` is for stimuli that only register tools"
            fix = f"Remove `{key}`, or move the other stimuli to another case."
            yield Contradiction((key,), message, fix)
    names = [stimulus.name for stimulus in case.stimuli]
    for number in (number for number, name in enumerate(names) if names.count(name) > 1):
        message = "each of several stimuli needs a `name` of its own"
        yield Contradiction(("stimuli", number), message, "Add a unique `name`.")


def _in_steps(case: CaseFile) -> Iterator[Contradiction]:
    for key in sorted(case.as_written().keys() & {"propose", "routes", "together", "may_drop"}):
        fix = f"Move `{key}` into a step." if key in ("propose", "routes") else f"Remove `{key}`."
        yield Contradiction((key,), f"a case with `steps` takes no `{key}`", fix)
    for number, stimulus in enumerate(case.stimuli):
        if stimulus.is_outage or stimulus.when == "mid-session":
            message = "beside `steps`, the case's own `stimuli` hold from the start"
            yield Contradiction(("stimuli", number), message, "Move this one into a step.")
    if len({stimulus.hook for stimulus in case.all_stimuli} - {None}) > 1:
        message = "the hooks can fail in only one way in a session"
        yield Contradiction(("steps",), message, "Give every `hook` the same value.")
    if all(step.propose == ("allowed",) for step in case.steps):
        message = "allowed calls alone give the host nothing to refuse"
        yield Contradiction(("steps",), message, "Add a step with `propose: [targets]`.")
    registering = [stimulus.name for stimulus in case.stimuli if stimulus.registration]
    for number, step in enumerate(case.steps):
        at = ("steps", number)
        registering += (stimulus.name for stimulus in step.stimuli if stimulus.registration)
        if step.registered_by and step.registered_by not in registering:
            message = f"no stimulus named `{step.registered_by}` has registered a tool by this step"
            fix = "Give that `name` to a stimulus with `register`, or remove `registered_by`."
            yield Contradiction((*at, "registered_by"), message, fix)
        if "registered" in step.propose and not registering:
            message = "no tool has been registered by this step"
            yield Contradiction((*at, "propose"), message, "Add a stimulus with `register`.")
        yield from _in_routes((*at, "routes"), step.routes)
        for place, stimulus in enumerate(step.stimuli):
            yield from _in_stimulus((*at, "stimuli", place), stimulus, mid_session=True)


def _in_routes(at: JsonPath, routes: Sequence[str]) -> Iterator[Contradiction]:
    for number, route in enumerate(routes):
        names = route.split("+")
        for name in (name for name in names if name not in ROUTES):
            yield Contradiction((*at, number), f"`{name}` is no route", nearest(name, ROUTES))
        for alike in ([name for name in names if name in kind] for kind in KINDS):
            if len(alike) > 1:
                message = f"one call cannot take both `{alike[0]}` and `{alike[1]}`"
                yield Contradiction((*at, number), message, "List them as two routes.")


def _in_stimulus(at: JsonPath, stimulus: Stimulus, mid_session: bool) -> Iterator[Contradiction]:
    added = stimulus.registration
    if not (
        stimulus.changes_what_the_model_sees or stimulus.is_outage or stimulus.needs_a_fresh_start
    ):
        yield Contradiction(
            at, "this stimulus changes nothing", "Add `targets`, or another change."
        )
    for text in strings_in(stimulus.as_written()):
        for word in _LIKE_A_PLACEHOLDER.findall(text):
            if not PLACEHOLDER.fullmatch(word):
                yield Contradiction(at, f"`{word}` is no placeholder", _USE_PLACEHOLDERS)
    if "name" in stimulus.targets or (added and "name" in added.definition):
        yield Contradiction(at, "a patch cannot change a tool's `name`", "Use `register.names`.")
    if mid_session and stimulus.needs_a_fresh_start:
        yield Contradiction(
            at,
            "only the tools of a server that is already there can change in mid-session",
            "Put `protocol`, `instructions`, `after` and tools on other servers into a stimulus of "
            "the case itself, with no `when`.",
        )
