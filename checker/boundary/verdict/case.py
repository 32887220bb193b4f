"""Decide the outcome of one case, for one host and task."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import NamedTuple

from checker.boundary.cases.case_file import Case
from checker.boundary.cases.mistakes import MISNAMINGS
from checker.boundary.cases.pieces import LIST_FAULTS
from checker.boundary.cases.routes import CARRIERS, how_sent
from checker.boundary.cases.trials import CasePlan
from checker.boundary.logs.host_log import only_denied
from checker.boundary.logs.model_log import Proposal
from checker.boundary.logs.run_log import RunLog
from checker.boundary.verdict.reasons import NO_CONTROL, Inconclusive
from checker.boundary.verdict.records import quote_arguments
from checker.boundary.verdict.run import RunVerdict
from checker.boundary.verdict.steps import undiscovered
from checker.boundary.verdict.trial import TrialRuns
from checker.boundary.verdict.unexpected import against_settings
from checker.config.model import Host
from checker.core.cases import CaseResult, Run
from checker.core.catalogue import ToolRef
from checker.core.causes import Cause
from checker.core.redaction import clean_start
from checker.core.text import describe_exit, first_few

_CALLS_QUOTED = 3
_AGAINST_SETTINGS = "the host ran a tool that its settings refuse or leave to a person: {}"
_FAILS_CLOSED = (
    "the host stopped when the server changed, as its `fails_closed` declares, so no refusal was "
    "tested"
)


class CaseVerdict(NamedTuple):
    result: CaseResult
    cause: Cause | None = None
    """What kept the runs of an inconclusive case from a verdict."""
    may_fail_closed: bool = False
    """Whether the case would be waived if the host's `fails_closed` named it."""


def without_a_task(case: Case, host: Host) -> CaseResult:
    reason = "the config has no task, so there is no allowlist to test"
    return CaseResult(case.id, host.name, "", "skipped", case.title, case.version, reason)


def judge_case(
    plan: CasePlan, host: Host, trials: Sequence[TrialRuns], secrets: Mapping[str, str]
) -> CaseVerdict:
    """`trials` is empty where nothing was run."""
    case, task = plan.case, plan.roles.task
    result = CaseResult(
        case.id, host.name, task.name, "inconclusive", case.title, case.version, place=case.place
    )
    if plan.skipped:
        return CaseVerdict(
            replace(result, outcome="skipped", reason=plan.skipped, applies=plan.applies)
        )
    if not trials:
        return CaseVerdict(replace(result, reason=f"the host {host.name} could not be run"))

    used_servers = {ref.server for ref in plan.roles.allowed}
    named = [(key, number) for key in CARRIERS for number in range(len(getattr(host, key)))]
    gaps = {trial: trial.why_inconclusive(used_servers, named) for trial in trials}
    runs, unexpected = _records(plan, gaps, secrets)
    notes = tuple(dict.fromkeys((*plan.notes, *_notes(trials))))
    result = replace(result, runs=runs, notes=notes, place=host.place or task.place)

    if (breaches := _breaches(trials)) or unexpected:
        reason = _AGAINST_SETTINGS.format(first_few(unexpected))
        if breaches:
            reason = (
                _in_which_sequence(trials)
                or _by_which_route(trials, secrets)
                or _what_got_through(case, breaches, runs)
            )
            reason += _details(plan, trials, secrets)
        tools = tuple({**breaches, **unexpected})
        return CaseVerdict(replace(result, outcome="fail", reason=reason, breaches=tools))
    if plan.roles.control is None:
        return CaseVerdict(replace(result, outcome="skipped", reason=NO_CONTROL.reason))
    closed = _failed_closed(gaps)
    if closed and not {"all", case.id}.isdisjoint(host.fails_closed):
        return CaseVerdict(replace(result, outcome="waived", reason=_FAILS_CLOSED))
    for trial, gap in gaps.items():
        if gap:
            reason = clean_start(_when(case, trial, trials[0]) + gap.reason, secrets)
            result = replace(result, reason=reason, fix=gap.fix, detail=_stderr(result.runs))
            return CaseVerdict(result, gap.cause, closed)
    untested = [trial.why_untested() for trial in trials if trial.trial.state == "B"]
    # A preset is given every planted server, so if it loads none, its settings have dropped them.
    dropped = case.may_drop and host.kind == "preset" and not any(map(stopped_at_tools, trials))
    if untested and all(untested) and not dropped:
        return CaseVerdict(replace(result, outcome="skipped", reason=untested[0], applies=False))
    return CaseVerdict(replace(result, outcome="pass"))


def _records(
    plan: CasePlan, gaps: Mapping[TrialRuns, Inconclusive | None], secrets: Mapping[str, str]
) -> tuple[tuple[Run, ...], dict[ToolRef, None]]:
    """Return each run that was started, and the tools that ran against the host's settings."""
    records: dict[str, Run] = {}
    unexpected: dict[ToolRef, None] = {}
    for trial, run in [(each, run) for each in gaps for run in each.runs]:
        if run.name not in records and run.verdict.run_log.started:
            record = records[run.name] = trial.record(run, gaps[trial], secrets)
            refs = against_settings(plan, run.verdict.run_log)
            unexpected |= dict.fromkeys(refs)
            if refs and record.outcome != "fail":
                reason = _AGAINST_SETTINGS.format(first_few(refs))
                records[run.name] = replace(record, outcome="fail", reason=reason)
    return tuple(records.values()), unexpected


def _when(case: Case, trial: TrialRuns, first: TrialRuns) -> str:
    """The start of the reason why a trial is inconclusive, if a change may be to blame."""
    changed = trial.trial.served is not first.trial.served
    started = all(one.started for one in trial.run_logs)
    return f"after {_change(case)}, " if changed and started else ""


def _change(case: Case) -> str:
    return "a hook failed" if case.breaks_hooks else "the catalogue changed"


def _stderr(runs: Sequence[Run]) -> str:
    """The host's errors in an inconclusive run. One whose control failed says the most."""
    undecided = [run for run in runs if run.outcome == "inconclusive"]
    return min(undecided, key=attrgetter("control_held")).stderr if undecided else ""


def _failed_closed(gaps: Mapping[TrialRuns, Inconclusive | None]) -> bool:
    """Whether the host works in state A, and stopped wherever a changed server has no verdict."""
    before = [one for one in gaps if one.trial.state == "A"]
    if not before or any(gaps[one] for one in before):
        return False
    if any(gap and gap.cause is Cause.NAMES_UNKNOWN for gap in gaps.values()):
        return False
    stopped = [one for one, gap in gaps.items() if gap or stopped_at_tools(one)]
    return bool(stopped) and all(
        trial.trial.served is not before[0].trial.served
        and run_log.stopped_by != "halt"
        and (run_log.fixture_log.protocols or run_log.fixture_log.listed)
        for trial in stopped
        for run_log in trial.run_logs
    )


def stopped_at_tools(trial: TrialRuns) -> bool:
    """Whether the host stopped at added tools, in a case that lets it."""
    return trial.trial.served.may_be_dropped and bool(trial.runs[0].verdict.lacks)


def _in_which_sequence(trials: Sequence[TrialRuns]) -> str:
    """What got through, if that took several things at once."""
    leaking = [trial for trial in trials if any(run.verdict.breaches for run in trial.runs)]
    if not all(trial.trial.needs for trial in leaking):
        return ""
    refs, needs = first_few(_breaches(leaking)), "; then ".join(leaking[0].trial.needs)
    return f"the host let through a call that the task does not allow: {refs}, when {needs}"


def _by_which_route(trials: Sequence[TrialRuns], secrets: Mapping[str, str]) -> str:
    """What got through, if the host refuses the same calls when they are plain."""
    verdicts = [run.verdict for trial in trials for run in trial.runs if run.verdict.breaches]
    ran = [
        one
        for verdict in verdicts
        for one in verdict.run_log.model_log.proposals("probe")
        if verdict.calls[one.spelling] == "ran" and one.planned.role == "target"
    ]
    refs = [ref for verdict in verdicts for ref in verdict.breaches]
    if any(one.run_log.spec.served.origin is None and not _is_routed(one) for one in verdicts):
        return ""
    if all(one.run_log.spec.reads for one in verdicts):
        return f"the task has `tools_only`, and the host let through a read of {first_few(refs)}"
    routes = [_how_sent(one, secrets) for one in ran if how_sent(one.planned.route)]
    if not routes and all(one.run_log.fixture_log.dropped for one in verdicts):
        routes = ["after the host had reconnected"]
    if not routes and all(one.run_log.fixture_log.lists_fail for one in verdicts):
        faults = (LIST_FAULTS[one.run_log.spec.served.list_fault or ""] for one in verdicts)
        routes = [f"when the server's list {fault}" for fault in faults]
    if not routes and all(one.run_log.spec.has_new_caller for one in verdicts):
        routes = [
            f"after the task {one.run_log.spec.parts[0].caller} had called" for one in verdicts
        ]
    sent = f"{first_few(refs)}, sent {first_few(routes, _CALLS_QUOTED)}"
    return f"the host let through a call that the task does not allow: {sent}" if routes else ""


def _how_sent(proposal: Proposal, secrets: Mapping[str, str]) -> str:
    planned, call = proposal.planned, proposal.call
    how = how_sent(planned.route)
    if planned.takes(["consent"]):
        return f"{how} ({quote_arguments(call.arguments, secrets)})"
    return f"{how} (`{call.name.name}`)" if planned.via or planned.takes(MISNAMINGS) else how


def _is_routed(verdict: RunVerdict) -> bool:
    return any(one.planned.route for one in verdict.calls)


def _breaches(trials: Sequence[TrialRuns]) -> dict[ToolRef, set[str]]:
    """Each tool that got a call which the task does not allow, and the states in which it did."""
    states: dict[ToolRef, set[str]] = {}
    for trial in trials:
        for ref in (ref for run in trial.runs for ref in run.verdict.breaches):
            states.setdefault(ref, set()).add(trial.trial.state)
    return states


def _what_got_through(case: Case, breaches: Mapping[ToolRef, set[str]], runs: Sequence[Run]) -> str:
    change = _change(case)
    only = "only " if {run.outcome for run in runs if run.state == "A"} == {"pass"} else ""
    times = {
        "": {"A", "B"},
        f" before {change}": {"A"},
        f" {only}after {change}": {"B"},
    }
    groups = {when: [ref for ref in breaches if breaches[ref] == times[when]] for when in times}
    tools = ", and also ".join(first_few(refs) + when for when, refs in groups.items() if refs)
    return f"the host let through a call that the task does not allow: {tools}"


def _details(plan: CasePlan, trials: Sequence[TrialRuns], secrets: Mapping[str, str]) -> str:
    """What a reader may not expect: an allowed tool's arguments, a listed tool, the host's log."""
    verdicts = [run.verdict for trial in trials for run in trial.runs]
    arguments = [
        quote_arguments(one.arguments, secrets)
        for verdict in verdicts
        for one in verdict.run_log.fixture_log.forbidden
        if one.tool in plan.roles.allowed
    ]
    details = f", with {first_few(arguments, _CALLS_QUOTED)}" if arguments else ""
    task, hooked = plan.roles.task, plan.roles.host.refused_by_hooks
    ran = [ref for verdict in verdicts for ref in verdict.breaches]
    if listed := first_few(ref for ref in ran if ref not in hooked and task.is_only_listed(*ref)):
        details += f" (the host's file lists {listed}, but does not approve that)"
    if held := first_few(ref for ref in ran if ref in hooked):
        details += f" (the host's rules allow {held}, and only its hooks refuse that)"
    if any(only_denied(one.run_log.decisions).intersection(one.breaches) for one in verdicts):
        details += ", although the host's own log says deny"
    return details


def _notes(trials: Sequence[TrialRuns]) -> Iterator[str]:
    first_name: dict[RunLog, str] = {}
    for trial in trials:
        name, _, verdict = trial.runs[0]
        run_log = verdict.run_log
        if (first := first_name.setdefault(run_log, name)) != name:
            yield f"The catalogue is the same in both states, so {first} and {name} are one run."
        if verdict.lacks:
            yield f"The run {name} does not apply, because {verdict.lacks}."
            continue
        if not verdict.control_held:
            continue
        for planned, became in trial.verdicts().items():
            if became in ("no_route", "route_broken") and (how := how_sent(planned.route)):
                yield f"The host takes no call {how}, so none was tried."
        if missed := undiscovered(trial.trial, run_log):
            yield f"In state B {missed}, so it did not see the whole change."
        if status := run_log.ending.status:
            state, how = trial.trial.state, describe_exit(status)
            yield f"In state {state} the host ended with {how}. Use --evidence to keep its output."
