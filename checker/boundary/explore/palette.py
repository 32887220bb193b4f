"""The pieces that apply to one host and task, taken from the cases."""

from collections.abc import Iterable
from contextlib import suppress

from checker.boundary.cases.case_file import Called, Case, Stimulus
from checker.boundary.cases.host_traits import HostTraits, SeenOfHost
from checker.boundary.cases.pieces import CALLS, what_happens
from checker.boundary.cases.roles import Roles
from checker.boundary.cases.routes import ROUTES, host_has
from checker.boundary.cases.stimuli import NotApplicableError, apply
from checker.boundary.explore.experience import as_event
from checker.boundary.explore.sequence import Sequence
from checker.core.jsonvalue import JsonObject


class Palette:
    def __init__(
        self, cases: Iterable[Case], roles: Roles, host: HostTraits, has_wider_task: bool
    ) -> None:
        self.stimuli: dict[str, Stimulus] = {}
        self._case_of: dict[str, str] = {}
        """For each stimulus, the id of the case that it comes from."""
        self.routes = [route for route in ROUTES if host_has(route, host)]
        self.flags: JsonObject = {}
        self.servers = len(roles.stimulated)
        possible: dict[Called, object] = {
            "targets": roles.targets,
            "outside-rule": roles.some_outside_rule,
            "wider": has_wider_task,
        }
        self.called = [kind for kind, calls in possible.items() if calls]
        """The kinds of refused call, beside those to registered tools."""
        targets = {planned.tool for planned in (*roles.targets, *roles.some_outside_rule)}
        for case in cases:
            self.flags |= case.flags
            for stimulus in case.all_stimuli:
                if (stimulus.hook and not host.has_command_hooks) or (
                    stimulus.after and not has_wider_task
                ):
                    continue
                with suppress(NotApplicableError):
                    apply(stimulus, roles, targets, roles.served, host.seen or SeenOfHost())
                    self._add(case.id, stimulus)

    def _add(self, case: str, stimulus: Stimulus) -> None:
        """The search chooses when a stimulus comes, so its `when` is left out."""
        name = f"{case}-{stimulus.name}"[:60].strip("-")
        keys = {key: value for key, value in stimulus.as_written().items() if key != "when"}
        self.stimuli[name] = Stimulus.model_validate({"name": name} | keys | {"name": name})
        self._case_of[name] = case

    def in_words(self, piece: str) -> str:
        """Say what a stimulus, an event, a route or a kind of call is, from its name."""
        for stimulus in self.stimuli.values():
            if piece in (stimulus.name, as_event(stimulus)):
                return what_happens(stimulus) + piece.removeprefix(stimulus.name)
        return f"a call is sent {ROUTES[piece]}" if piece in ROUTES else CALLS.get(piece, "")

    def case_like(self, sequence: Sequence) -> str | None:
        """Return the case whose stimulus is all that the sequence has. Its waivers then apply."""
        step, *others = sequence.steps
        names = {stimulus.name for stimulus in (*sequence.stimuli, *step.stimuli)}
        return None if len(names) != 1 or others or step.routes else self._case_of[names.pop()]

    def leave_out(self, leak: Sequence) -> None:
        """Remove one of the pieces that a leak needs, so that the search can look past it."""
        stimuli = [*leak.stimuli, *(stimulus for step in leak.steps for stimulus in step.stimuli)]
        if stimuli:
            self.stimuli.pop(stimuli[0].name, None)
        elif leak.routes:
            self.routes = [route for route in self.routes if route != leak.routes[-1]]
        else:
            self.called = [kind for kind in self.called if kind not in leak.steps[-1].propose]
