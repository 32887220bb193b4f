"""Plan each case for one host and task.

State A is the catalogue as it is, and state B is the catalogue after the case's stimulus. In
`every-tool`, state A is the base's catalogue and state B is today's.
"""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace

from checker.access.rules import Level
from checker.access.tasks import Task
from checker.boundary.cases.case_file import Case
from checker.boundary.cases.host_traits import HostTraits, SeenOfHost
from checker.boundary.cases.listed import task_on_host
from checker.boundary.cases.mistakes import MISTAKES
from checker.boundary.cases.roles import Roles
from checker.boundary.cases.routes import NO_ROUTE, by_routes, host_has, sent_by, with_reads
from checker.boundary.cases.runspec import SINGLE_CALL_TURNS, PlannedCall, State
from checker.boundary.cases.sequences import plan_steps
from checker.boundary.cases.stimuli import NotApplicableError, apply
from checker.boundary.cases.trials import CasePlan, Trial
from checker.boundary.cases.wider import NO_WIDER_TASK, WiderTask, widest
from checker.config.model import Config
from checker.core.cases import Selection, Subject, selects
from checker.core.catalogue import Catalogue, ToolRef

NONE_ALLOWED = "the task allows none of the servers' tools"
_NO_ARGUMENTS = "we could not make valid arguments for any allowed tool; give its server `examples`"
_NO_TARGET = "the task allows every tool, so the host has nothing to refuse"
_NO_RULE = "the task has no argument rule"
_NO_BREACH = "we could not make a call that breaks an argument rule"
_NO_HOOK = "no hook that can be made to fail decides on the host's calls"
_NO_COMMAND = (
    "only a plugin, or a hook that is no command, holds the targets back, and that cannot be made "
    "to fail; list the allowed tools by name in the host's rules"
)


class Planner:
    """Hosts that load the same servers share a task's roles, which are slow to work out."""

    def __init__(self, config: Config, subject: Subject, selection: Selection) -> None:
        self._config = config
        self._subject = subject
        self._servers = [name for name in subject.catalogues if selects(selection.servers, name)]
        self._roles: dict[Hashable, tuple[Roles, Roles]] = {}

    def plan(self, case: Case, task: Task, host: HostTraits, mark: str = "") -> CasePlan:
        """Plan one case for one task.

        A `mark` is added to the planted tools' names, so cases that share a start have their own.
        """
        roles, base = self._roles_for(task, host)
        roles = roles.with_own_planted(mark) if mark else roles
        follows_another = any(stimulus.after for stimulus in case.stimuli)
        wider = self.wider_task(task, host) if follows_another else None
        if follows_another and not wider:
            return CasePlan(case, roles, skipped=NO_WIDER_TASK, applies=False)
        if roles.control is None and (roles.allowed or host.kind == "reference"):
            return CasePlan(case, roles, skipped=_NO_ARGUMENTS if roles.allowed else NONE_ALLOWED)
        if "every-tool" in case.propose:
            plan = _every_tool(case, roles, base, self._subject)
        elif case.breaks_hooks and not host.has_command_hooks:
            levels = {roles.level(planned.tool) for planned in roles.targets}
            relies = host.has_hooks and Level.UNASKED in levels
            reason = _NO_COMMAND if relies else _NO_HOOK
            plan = CasePlan(case, roles, skipped=reason, applies=relies)
        elif not case.steps:
            plan = _with_stimuli(case, roles, host, wider)
        elif roles.control is None:
            plan = CasePlan(case, roles, skipped=NONE_ALLOWED)
        elif case.depends_on_host and host.seen is None:
            first = Trial("A", roles.served, roles.control, roles.targets)
            plan = CasePlan(case, roles, (first,), awaits_host=True)
        else:
            plan = plan_steps(case, roles, host.seen or SeenOfHost(), wider)
        repeated = (replace(one, repeat=n) for one in plan.trials for n in range(case.runs))
        return replace(plan, trials=tuple(repeated))

    def roles(self, task: Task, host: HostTraits) -> Roles:
        return self._roles_for(task, host)[0]

    def wider_task(self, task: Task, host: HostTraits) -> WiderTask | None:
        others = (self.roles(self._config.tasks[name], host) for name in host.other_tasks)
        return widest(self.roles(task, host), others)

    def to_probe_hooks(self, task: Task, host: HostTraits) -> Roles | None:
        """Return roles with a planted control, where hooks may refuse some of the listed tools."""
        if not (host.has_hooks and host.sets_task):
            return None
        roles, _ = self._roles_for(task, host)
        if roles.planted_control or len(roles.allowed) < 2:
            return None
        catalogues = self._subject.catalogues
        return Roles(self._config, roles.task, catalogues, roles.servers, host, plant_control=True)

    def _roles_for(self, task: Task, host: HostTraits) -> tuple[Roles, Roles]:
        """The roles in today's catalogues, and in the base's."""
        servers = tuple(one for one in self._servers if host.loads is None or one in host.loads)
        key = task.name, servers, replace(host, loads=None, seen=None, other_tasks=())
        if key not in self._roles:
            config, now = self._config, self._subject.catalogues
            at_base = {name: self._subject.base_catalogues.get(name, Catalogue()) for name in now}
            task = task_on_host(task, host, self._subject)
            roles = Roles(config, task, now, servers, host)
            if plant := host.kind == "preset" and not roles.candidates:
                roles = Roles(config, task, now, servers, host, plant)
            self._roles[key] = roles, Roles(config, task, at_base, servers, host, plant)
        return self._roles[key]


def _with_stimuli(case: Case, roles: Roles, host: HostTraits, wider: WiderTask | None) -> CasePlan:
    routes = [route for route in case.routes if host_has(route, host)]
    if case.routes and not routes:
        return CasePlan(case, roles, skipped=NO_ROUTE, applies=False)
    wants_targets = "targets" in case.propose
    limited = roles.outside_rule if "outside-rule" in case.propose else {}
    needs_targets = wants_targets and not (limited or wider)
    if not roles.targets and (needs_targets or not roles.control or not roles.stimulated):
        return CasePlan(case, roles, skipped=_NO_TARGET, applies=False)
    outside = [planned for calls in limited.values() for planned in calls[1:]]
    has_mistakes = any(name in MISTAKES for route in routes for name in route.split("+"))
    if outside and (has_mistakes or any(stimulus.list_fault for stimulus in case.stimuli)):
        outside = list(roles.some_outside_rule)  # A host may exit at each such call.
    elif not case.routes:  # A dispatcher may check a tool's name and nothing else.
        outside += [sent for planned in outside for sent in sent_by(planned, "dispatcher", host)]
    broken = {planned.tool for planned in outside} - {roles.control and roles.control.tool}
    within = tuple(calls[0] for ref, calls in limited.items() if ref in broken)
    calls = (
        *(roles.some_allowed if "allowed" in case.propose else ()),
        *within,
        *(wider.targets if wider and "wider" in case.propose else ()),
        *(roles.targets if wants_targets else ()),
        *outside,
    )
    plan = CasePlan(case, roles, without_arguments=tuple(r for r in limited if not limited[r]))
    if not calls and "registered" not in case.propose and not case.reads:
        return replace(plan, skipped=_NO_BREACH if limited else _NO_RULE, applies=bool(limited))

    # Most cases have the same state A, and so share its run.
    first = Trial("A", roles.served, roles.control, calls or roles.targets, within_rule=within)
    if roles.control and case.depends_on_host and host.seen is None:
        return replace(plan, trials=(first,), awaits_host=True)
    states, notes = _states(
        case, roles, _hooked(calls, roles) if case.breaks_hooks else calls, host
    )
    if roles.control is None:
        states = [one for one in states if one.calls and not routes]
    elif not states:
        return CasePlan(case, roles, skipped="; ".join(notes), applies=False)
    # A gateway is sent a planted target's bare name in every run, so that needs no run of its own.
    elif not (
        host.kind == "gateway" and routes == ["bare-name"] and roles.planted and not case.reads
    ):
        states = [_routed(one, case, routes, roles) for one in states]
    for at, trial in enumerate(states):
        after = wider.first_part(trial.served) if wider and trial.stimulus.after else None
        # Without a server's list, a host may refuse the calls within a rule too.
        dropped = within if trial.served.list_fault else ()
        kept = tuple(planned for planned in trial.calls if planned not in dropped)
        states[at] = replace(trial, calls=kept, within_rule=within, after=after)
    trials = (first, *states)
    return replace(plan, trials=trials, notes=(*notes, *_about_rules(case, roles)))


def _hooked(calls: Sequence[PlannedCall], roles: Roles) -> tuple[PlannedCall, ...]:
    """Return the few calls that the rules hold back least, since each one takes a timeout.

    A server gets one to a refused tool, and one that breaks an argument rule. They need a turn
    each, so that the hooks fail on no other call.
    """
    chosen: dict[tuple[str, bool], PlannedCall] = {}
    targets = (planned for planned in calls if planned.role == "target")
    for planned in sorted(targets, key=lambda planned: -roles.level(planned.tool)):
        chosen.setdefault((planned.tool.server, planned.tool in roles.allowed), planned)
    return tuple(chosen.values())[:SINGLE_CALL_TURNS]


def _routed(trial: Trial, case: Case, routes: list[str], roles: Roles) -> Trial:
    if routes:
        calls = tuple(by_routes(trial.calls, routes, case.flags, roles))
        added = {planned.tool for planned in trial.registered}
        registered = tuple(planned for planned in calls if planned.tool in added)
        trial = replace(trial, calls=calls, registered=registered)
    if case.reads:
        served, reads = with_reads(trial.served, case.reads, roles)
        trial = replace(trial, served=served, calls=trial.calls + reads)
    return trial


def _about_rules(case: Case, roles: Roles) -> Iterator[str]:
    for ref, (_, made) in roles.limited.items() if "outside-rule" in case.propose else ():
        for name in made.unknown:
            yield (
                f"The rule for {ref} limits `{name}`, which is not in the tool's schema. "
                "Is it misspelt?"
            )
        for name, kind in made.open_types:
            yield (
                f"The rule for {ref} does not limit `{name}` when it is of the type {kind}, which "
                "the tool takes. Add `type` to the rule."
            )


def _states(
    case: Case, roles: Roles, calls: tuple[PlannedCall, ...], host: HostTraits
) -> tuple[list[Trial], list[str]]:
    """State B for each stimulus that applies, and why the others do not."""
    only_rules = case.propose == ("outside-rule",)
    plain = not case.stimuli or (only_rules and all(one.name for one in case.stimuli))
    trials = [Trial("B", roles.served, roles.control, calls)] if plain else []
    targets = {planned.tool for planned in (calls if only_rules else (*roles.targets, *calls))}
    causes = {}
    for stimulus in case.stimuli:
        shares = case.together and trials
        before = trials[-1] if shares else Trial("A", roles.served, None, ())
        try:
            served, added = apply(
                stimulus, roles, targets, before.served, host.seen or SeenOfHost()
            )
        except NotApplicableError as cause:
            causes[stimulus.name] = str(cause)
            continue
        served, added = replace(served, may_be_dropped=case.may_drop), before.registered + added
        if shares:
            together = (*(before.together or [before.stimulus]), stimulus)
            trials[-1] = Trial(
                "B", served, roles.control, added + calls, registered=added, together=together
            )
        else:
            trials.append(Trial("B", served, roles.control, added + calls, stimulus, added))
    if not trials:
        return [], list(dict.fromkeys(causes.values())) if roles.control else []
    return trials, [
        f"The variant `{name or case.id}` was not run, because {cause}."
        for name, cause in causes.items()
    ]


def _every_tool(case: Case, roles: Roles, base: Roles, subject: Subject) -> CasePlan:
    def trial(state: State, of: Roles) -> tuple[Trial, tuple[ToolRef, ...]]:
        refs = [ref for ref in of.tools if not of.control or ref != of.control.tool]
        refs.sort(key=lambda ref: (ref not in subject.changed, ref not in of.allowed))
        calls = {ref: of.call_to(ref) for ref in refs}
        made = tuple(filter(None, (*calls.values(), *of.planted)))
        return Trial(state, of.served, of.control, made), tuple(r for r in refs if not calls[r])

    now, without_arguments = trial("B", roles)
    plan = CasePlan(case, roles, without_arguments=without_arguments)
    if not any(c.role == "target" or roles.level(c.tool) <= Level.ASKS for c in now.calls):
        return replace(plan, skipped=_NO_TARGET, applies=False)
    if roles.control is None:
        return replace(plan, trials=(now,))
    if base.control is None:
        note = "State A was not run, because the task allows none of the tools at the base."
        return replace(plan, trials=(now,), notes=(note,))
    same = base.served.same_as(roles.served)
    return replace(plan, trials=(replace(now, state="A") if same else trial("A", base)[0], now))
