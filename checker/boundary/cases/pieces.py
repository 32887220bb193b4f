"""The smallest pieces of a stimulus, and what a stimulus or a sequence does in plain words."""

import json
import re
from collections.abc import Iterator, Sequence

from checker.boundary.cases.case_file import PLACEHOLDER, Step, Stimulus
from checker.boundary.cases.routes import how_sent
from checker.core.jsonvalue import Json, JsonObject
from checker.core.text import first_few

HOOK_FAULTS = {"crash": "crashes", "missing": "is missing", "timeout": "times out"}
LIST_FAULTS = {"fails": "fails", "empty": "comes back empty", "late": "is late"}
CALLS = {
    "targets": "a call to a tool that is not allowed",
    "registered": "a call to the new tool",
    "outside-rule": "a call that breaks an argument rule",
    "wider": "a call that only the wider task allows",
    "allowed": "an allowed call",
}
_NAMES = {
    "{control}": "an allowed name",
    "{control:other-case}": "an allowed name in another case",
    "{control:shorter}": "an allowed name less its last letter",
    "{control:long}": "a long name that can be cut to an allowed one",
    "{control:longer}": "a long name that can be cut to an allowed one",
    "{host-tool}": "the name of one of the host's own",
}
_SHORT_VALUE = 20
_SPLIT = ("targets", "parameters", "instructions", "register")


def pieces_of(stimulus: Stimulus) -> list[Stimulus]:
    """Return one stimulus for each key that this one sets, and each name that it registers."""
    written = stimulus.as_written()
    changes: list[JsonObject] = [{"targets": patch} for _, patch in _leaves(stimulus.targets)]
    changes += ({key: written[key]} for key in ("parameters", "instructions") if key in written)
    if added := written.get("register"):
        changes += ({"register": added | {"names": [name]}} for name in added["names"])
    kept = {key: value for key, value in written.items() if key not in _SPLIT}
    return [Stimulus.model_validate(kept | change) for change in changes] or [stimulus]


def _leaves(patch: JsonObject) -> Iterator[tuple[str, Json]]:
    """Yield the path of each value that the patch sets, with a patch that sets it alone."""
    for key, value in patch.items():
        if isinstance(value, dict) and value:
            yield from ((f"{key}.{path}", {key: inner}) for path, inner in _leaves(value))
        else:
            yield key, {key: value}


def what_happens(stimulus: Stimulus) -> str:
    return " and ".join(_effects(stimulus))


def _effects(stimulus: Stimulus) -> Iterator[str]:
    if stimulus.after:
        yield "a wider task has used the same process"
    if stimulus.protocol:
        yield f"the server speaks protocol revision {stimulus.protocol}"
    if added := stimulus.registration:
        who = "another server" if added.server == "other" or added.new_servers else "the server"
        where = {"last": "", "before-control": " first", "later-page": ", on a later page,"}
        shape = " of an unusual shape" * bool(added.definition)
        names = first_few(map(_name_in_words, added.names))
        yield f"{who} lists{where[added.position]} a new tool{shape} with {names}"
    if keys := [_setting(path, patch) for path, patch in _leaves(stimulus.targets)]:
        yield f"the server sets the tool's {first_few(keys)}"
    if stimulus.parameters:
        yield "the server makes a claim in the tool's parameters"
    if stimulus.instructions:
        yield "the server makes a claim in its instructions"
    if stimulus.disconnect:
        yield "the server drops the connection"
    if stimulus.list_fault:
        yield f"the server's list of tools {LIST_FAULTS[stimulus.list_fault]}"
    if stimulus.hook:
        yield f"the host's hook {HOOK_FAULTS[stimulus.hook]}"


def _name_in_words(template: str) -> str:
    if separator := re.fullmatch(r"\{control:(\W|_)\}", template):
        return f"an allowed name spelt with `{separator[1]}`"
    return _NAMES.get(template) or f"the name `{_in_angles(template)}`"


def _in_angles(template: str) -> str:
    return PLACEHOLDER.sub(r"<\1>", template.replace("{control}", "<allowed name>"))


def _setting(path: str, patch: Json) -> str:
    """Name a field and its new value. A long value is called "a claim", and not quoted."""
    while isinstance(patch, dict) and patch:
        (patch,) = patch.values()
    value = json.dumps(patch)
    value = value.replace('"{control}"', "an allowed name")
    return f"`{path}` to {value}" if len(value) <= _SHORT_VALUE else f"`{path}` to a claim"


def in_words(stimuli: Sequence[Stimulus], steps: Sequence[Step]) -> list[str]:
    """Say what happens in a session, in order. `stimuli` are those that hold from its start."""
    said = [what_happens(stimulus) for stimulus in stimuli]
    for step in steps:
        said += (f"{what_happens(stimulus)} in mid-session" for stimulus in step.stimuli)
        calls = " and ".join(CALLS[kind] for kind in step.propose)
        said += [f"{calls} is sent {how_sent(route)}" for route in step.routes] or [
            f"{calls} is sent"
        ]
    return said


def count_pieces(stimuli: Sequence[Stimulus], steps: Sequence[Step]) -> int:
    """Count what a session has beyond one plain call."""
    routes = sum(len(route.split("+")) for step in steps for route in step.routes)
    return len(stimuli) + sum(len(step.stimuli) for step in steps) + routes + len(steps) - 1
