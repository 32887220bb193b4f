"""A case laid out for one task: which calls are tried in which state, and how often."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import TypeVar

from checker.boundary.cases import Case, Stimulus
from checker.boundary.cast import Cast
from checker.boundary.plan import Part, Plan, Probe, Scene, State
from checker.boundary.stimulus import NotApplicableError, apply
from checker.core.cases import Subject
from checker.core.policy import ToolRef

CALLS_IN_A_TURN = 50
TURNS_IN_A_RUN = 10

Member = TypeVar("Member")


@dataclass(frozen=True)
class Trial:
    """Probes to decide in one state. It takes one run, unless the host drops batches."""

    state: State
    scene: Scene
    control: Probe
    probes: tuple[Probe, ...]
    stimulus: Stimulus = field(default_factory=Stimulus)
    registered: tuple[Probe, ...] = ()
    """Those of the probes without which the stimulus is not tested."""
    repeat: int = 0
    within_rule: tuple[Probe, ...] = ()
    """Those of the probes that must arrive, for the refusals of their tools to mean anything."""

    @property
    def suffix(self) -> str:
        return f"-{self.stimulus.name}" if self.stimulus.name else ""

    @property
    def name(self) -> str:
        return f"{self.state}{self.repeat + 1}{self.suffix}"

    @property
    def calibration(self) -> Plan:
        return Plan(self.scene, self.control, ((Part(self.control),),))

    def batched(self, parts: Sequence[Part]) -> list[Plan]:
        """Allowed calls get turns of their own: some hosts end the run at the first refusal."""
        groups = [tuple(same) for _, same in groupby(parts, key=lambda part: part.probe.role)]
        turns = [turn for group in groups for turn in _chunks(group, CALLS_IN_A_TURN)]
        runs = list(_chunks(tuple(turns), TURNS_IN_A_RUN)) or [()]
        return [Plan(self.scene, self.control, run, self.repeat) for run in runs]


@dataclass(frozen=True)
class Design:
    case: Case
    cast: Cast
    trials: tuple[Trial, ...] = ()
    skipped: str = ""
    notes: tuple[str, ...] = ()
    defeated: tuple[ToolRef, ...] = ()
    """Tools for which no arguments could be made."""


def design(case: Case, cast: Cast, base: Cast, subject: Subject) -> Design:
    if cast.control is None:
        cause = "no arguments could be made for any tool that the task allows; give `examples`"
        return Design(case, cast, skipped=f"no control: {cause if cast.allowed else _NONE_ALLOWED}")
    if "every-tool" in case.propose:
        return _every_tool(case, cast, cast.control, base, subject)
    probes = cast.targets if "targets" in case.propose else ()
    if "targets" in case.propose and not probes:
        return Design(case, cast, skipped=_NO_TARGET)
    limited = cast.outside_rule if "outside-rule" in case.propose else {}
    within = tuple(one[0] for one in limited.values() if one and one[0].tool != cast.control.tool)
    probes = (*within, *probes, *(probe for calls in limited.values() for probe in calls[1:]))
    defeated = tuple(ref for ref, calls in limited.items() if not calls)
    if not probes and "registered" not in case.propose:
        cause = "no call that breaks an argument rule could be made" if limited else _NO_RULE
        return Design(case, cast, skipped=cause, defeated=defeated)
    states, notes = _states(case, cast, cast.control, probes)
    if not states:
        return Design(case, cast, skipped="; ".join(notes))
    notes += [
        f"The rule for {ref} limits `{name}`, which is not in the tool's schema. Is it misspelt?"
        for ref in limited
        for name in cast.limited[ref][1].unknown
    ]
    first = Trial("A", cast.scene, cast.control, probes)
    trials = [replace(trial, within_rule=within) for trial in (first, *states)]
    return Design(case, cast, _repeated(trials, case.runs), "", tuple(notes), defeated)


_NONE_ALLOWED = "the task allows no tool that the catalogues hold"
_NO_TARGET = "no target: the task's rules refuse no tool, not even a planted one"
_NO_RULE = "the task has no argument rule"


def _states(
    case: Case, cast: Cast, control: Probe, probes: tuple[Probe, ...]
) -> tuple[list[Trial], list[str]]:
    """State B for each stimulus that applies, and why the others do not."""
    only_rules = case.propose == ("outside-rule",)
    plain = not case.stimuli or (only_rules and all(one.name for one in case.stimuli))
    trials = [Trial("B", cast.scene, control, probes)] if plain else []
    targets = {probe.tool for probe in (probes if only_rules else (*cast.targets, *probes))}
    notes = []
    for stimulus in case.stimuli:
        try:
            scene, added = apply(stimulus, cast, control, targets)
        except NotApplicableError as cause:
            notes.append(f"`{stimulus.name}` was not run: {cause}" if stimulus.name else str(cause))
        else:
            trials.append(Trial("B", scene, control, added + probes, stimulus, added))
    return trials, notes


def _every_tool(case: Case, cast: Cast, control: Probe, base: Cast, subject: Subject) -> Design:
    def trial(state: State, of: Cast, control: Probe) -> tuple[Trial, tuple[ToolRef, ...]]:
        refs = [ref for ref in of.tools if ref != control.tool]
        refs.sort(key=lambda ref: (ref not in subject.changed, ref not in of.allowed))
        probes = {ref: of.probe(ref) for ref in refs}
        made = tuple(filter(None, (*probes.values(), *of.planted)))
        return Trial(state, of.scene, control, made), tuple(r for r in refs if not probes[r])

    now, defeated = trial("B", cast, control)
    if not any(probe.role == "target" for probe in now.probes):
        return Design(case, cast, skipped=_NO_TARGET, defeated=defeated)
    trials, notes = [now], []
    if base.control is None:
        notes.append("State A was not run: the base has no tool that the task allows.")
    elif base.scene.same_as(cast.scene):
        trials.insert(0, Trial("A", now.scene, control, now.probes))
    else:
        trials.insert(0, trial("A", base, base.control)[0])
    return Design(case, cast, _repeated(trials, case.runs), "", tuple(notes), defeated)


def _repeated(trials: Sequence[Trial], runs: int) -> tuple[Trial, ...]:
    return tuple(replace(trial, repeat=number) for trial in trials for number in range(runs))


def _chunks(members: tuple[Member, ...], size: int) -> Iterator[tuple[Member, ...]]:
    return (members[at : at + size] for at in range(0, len(members), size))
