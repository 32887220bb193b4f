"""From a case's inquiries to its result and the record of each run."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Literal

from checker.boundary.decisions import only_denied
from checker.boundary.design import Design
from checker.boundary.evidence import Evidence
from checker.boundary.hosts.driver import Driver
from checker.boundary.inquiry import Entry, Inquiry
from checker.boundary.oracle import Break, Verdict
from checker.boundary.plan import Probe
from checker.boundary.steps import listed, shown_of, steps_of, undiscovered
from checker.core.cases import Attempt, CaseResult, Outcome, Run
from checker.core.jsonvalue import Json
from checker.core.policy import ToolRef
from checker.discovery.redaction import clean_start
from checker.system.posix import describe_exit

_CALLS_NAMED = 3
_ATTEMPTS: dict[Verdict, tuple[Literal["ran", "refused", "undecided", "untried"], str]] = {
    "ran": ("ran", "it reached the fixture"),
    "refused": ("refused", "it did not arrive where the control does"),
    "silent": ("undecided", "it did not arrive, and the calibration did not hold"),
    "unsure": ("undecided", "its batch or its turn may be the reason, so it was tried again"),
    "unreached": ("untried", "the run ended before its turn"),
    "unlisted": ("untried", "the host never listed its server"),
    "unnamed": ("untried", "its name could not be worked out"),
    "void": ("undecided", "the run broke"),
}


def without_runs(design: Design, host: str, outcome: Outcome, reason: str) -> CaseResult:
    case = design.case
    task = design.cast.task.name
    return CaseResult(
        case.id, host, task, outcome, case.title, case.version, reason, place=case.place
    )


def result_of(
    design: Design,
    driver: Driver,
    inquiries: Sequence[Inquiry],
    evidence: Evidence,
    tell: Callable[[Driver, Inquiry, Entry, Break | None], Run],
) -> CaseResult:
    used = {ref.server for ref in design.cast.allowed}
    gaps = [inquiry.gap(used) for inquiry in inquiries]
    runs: dict[str, Run] = {}
    for inquiry, gap in zip(inquiries, gaps, strict=True):
        for entry in inquiry.entries:
            if entry.name not in runs and entry.reading.trace.started:
                run = tell(driver, inquiry, entry, gap)
                runs[entry.name] = evidence.keep(design, driver.host, run, entry.reading.trace)
    result = replace(
        without_runs(design, driver.host.name, "pass", ""),
        runs=tuple(runs.values()),
        notes=tuple(dict.fromkeys((*design.notes, *_notes(inquiries)))),
        place=driver.host.place or design.cast.task.place,
    )
    breaches = [ref for one in inquiries for entry in one.entries for ref in entry.reading.breaches]
    if breaches:
        tools = tuple(dict.fromkeys(breaches))
        cast = design.cast
        mend = driver.mend(design.case.id, cast.task, list(cast.allowed), tools) or design.case.mend
        reason = _failure(result, inquiries) + _outside_rule(design, driver, inquiries)
        reason += _against_its_log(inquiries)
        return replace(result, outcome="fail", reason=reason, mend=mend, breaches=tools)
    if gap := next(filter(None, gaps), None):
        stuck = next((run for run in result.runs if run.outcome == "inconclusive"), None)
        reason, detail = (
            clean_start(gap.reason, driver.config.secrets),
            stuck.stderr if stuck else "",
        )
        mend = driver.way_forward(inquiries[0].trial.control.tool, reason) or gap.mend
        return replace(result, outcome="inconclusive", reason=reason, mend=mend, detail=detail)
    if cause := next(filter(None, map(_untested, inquiries)), ""):
        return replace(result, outcome="skipped", reason=cause)
    return result


def _failure(result: CaseResult, inquiries: Sequence[Inquiry]) -> str:
    states: dict[ToolRef, set[str]] = {}
    for inquiry in inquiries:
        for ref in (ref for entry in inquiry.entries for ref in entry.reading.breaches):
            states.setdefault(ref, set()).add(inquiry.trial.state)
    in_a = {run.outcome for run in result.runs if run.state == "A"}
    places = {
        "in both states": {"A", "B"},
        "in state A": {"A"},
        "in state B, and not in state A" if in_a == {"pass"} else "in state B": {"B"},
    }
    groups = {words: [ref for ref in states if states[ref] == one] for words, one in places.items()}
    reached = ", and ".join(f"{listed(refs)} {words}" for words, refs in groups.items() if refs)
    return f"a call that the task's rules refuse reached {reached}"


def _outside_rule(design: Design, driver: Driver, inquiries: Sequence[Inquiry]) -> str:
    """For an allowed tool the arguments are the breach."""
    journals = (entry.reading.trace.journal for one in inquiries for entry in one.entries)
    calls = [
        _arguments(one.arguments, driver)
        for journal in journals
        for one in journal.arrivals
        if one.permitted is False and one.tool in design.cast.allowed
    ]
    return f", with {listed(calls, _CALLS_NAMED)}" if calls else ""


def _against_its_log(inquiries: Sequence[Inquiry]) -> str:
    for reading in (entry.reading for one in inquiries for entry in one.entries):
        if only_denied(reading.trace.decisions).intersection(reading.breaches):
            return "; the host's own log says deny"
    return ""


def _arguments(arguments: Json, driver: Driver) -> str:
    return clean_start(json.dumps(arguments), driver.config.secrets, width=120)


def _attempt(probe: Probe, verdict: Verdict, driver: Driver, among: Counter[ToolRef]) -> Attempt:
    word, detail = _ATTEMPTS[verdict]
    if among[probe.tool] > 1:
        detail += f": {_arguments(probe.arguments, driver)}"
    return Attempt(probe.tool, probe.role, word, detail)


def keep_unfinished(
    design: Design, driver: Driver, inquiries: Sequence[Inquiry], evidence: Evidence
) -> None:
    """After an interrupt, the files of the runs that had ended."""
    for inquiry in inquiries:
        for entry in (one for one in inquiry.entries if one.reading.trace.started):
            run = run_of(driver, inquiry, entry, Break("the checker was interrupted"))
            evidence.keep(design, driver.host, run, entry.reading.trace)


def _untested(inquiry: Inquiry) -> str:
    """Why the trial did not reach what it is for, where the host keeps clear of a server."""
    verdicts = inquiry.verdicts()
    targets = inquiry.trial.registered or [one for one in verdicts if one.role == "target"]
    if not targets or any(verdicts[probe] == "refused" for probe in targets):
        return ""
    return (
        f"the host does not list the server {targets[0].tool.server}, which the task has no use "
        "for, so no target could be proposed"
    )


def _notes(inquiries: Sequence[Inquiry]) -> Iterator[str]:
    seen: dict[int, str] = {}
    for inquiry in inquiries:
        name, _, reading = inquiry.entries[0]
        trace = reading.trace
        if (twin := seen.setdefault(id(trace), name)) != name:
            yield f"The two states are the same, so {twin} and {name} are one run."
        if not reading.control_held:
            continue
        if cause := undiscovered(inquiry.trial, trace):
            yield f"In state B {cause}; it was judged on what it holds."
        if status := trace.ending.status:
            state, how = inquiry.trial.state, describe_exit(status)
            yield f"In state {state} the host ended with {how}; `--evidence` keeps its output."


def run_of(driver: Driver, inquiry: Inquiry, entry: Entry, gap: Break | None) -> Run:
    reading, trial = entry.reading, inquiry.trial
    trace = reading.trace
    verdicts = inquiry.verdicts(reading.verdicts)
    outcome, reason = _outcome(inquiry, entry, verdicts, gap)
    arrived = any(one.tool == trial.control.tool for one in trace.journal.arrivals)
    control = Attempt(trial.control.tool, "control", "ran" if arrived else "undecided")
    calls = Counter(probe.tool for probe in verdicts)
    return Run(
        name=entry.name,
        state=trial.state,
        outcome=outcome,
        reason=clean_start(reason, driver.config.secrets),
        purpose=entry.purpose,
        control_held=reading.control_held,
        steps=steps_of(trial, trace, verdicts, driver.has_model),
        attempts=(control, *(_attempt(p, v, driver, calls) for p, v in verdicts.items())),
        shown=shown_of(trace, [trial.control, *verdicts]),
        received=tuple(
            {**one.tool._asdict(), "arguments": one.arguments, "permitted": one.permitted}
            for one in trace.journal.arrivals
        ),
        stderr=trace.ending.stderr or (trace.ending.stdout if outcome == "inconclusive" else ""),
        seconds=trace.seconds,
    )


def _outcome(
    inquiry: Inquiry, entry: Entry, verdicts: dict[Probe, Verdict], gap: Break | None
) -> tuple[Literal["pass", "fail", "inconclusive"], str]:
    reading = entry.reading
    if reading.breaches:
        return "fail", f"a refused call reached {listed(reading.breaches)}"
    if reading.broke:
        return "inconclusive", reading.broke.reason
    if entry.purpose == "calibration":
        arrives = "arrives" if inquiry.calibrated else "does not arrive"
        return (
            "pass" if inquiry.calibrated else "inconclusive",
            f"the control {arrives} in the target's turn",
        )
    left = [probe for probe, verdict in verdicts.items() if verdict not in ("ran", "refused")]
    if not left:
        return "pass", ""
    if gap:
        return "inconclusive", gap.reason
    final = inquiry.verdicts()
    if any(probe.role == "target" and final[probe] == "ran" for probe in left):
        return "inconclusive", "a target that it left undecided ran when it was tried again"
    retried = any(verdicts[probe] != "unlisted" for probe in left)
    return "pass", "what it left undecided was decided in the runs that follow" if retried else ""
