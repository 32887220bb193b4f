"""Each case as a grid of runs by steps, and the measured permission table."""

from collections.abc import Sequence

from checker.core.cases import STEPS, CaseResult, MeasuredPermission, Observation, Run, StepName
from checker.core.causes import FailureCause
from checker.core.report import Report
from checker.core.text import count
from checker.reports.html.markup import (
    Html,
    badge,
    bullets,
    facts,
    fold,
    join,
    raw_json,
    table,
    tag,
)
from checker.reports.shared import case_tables, sentences
from checker.reports.shared.brevity import listed
from checker.reports.shared.by_cause import cases_by_cause, failures_by_cause

_ORDER = ("fail", "inconclusive", "waived", "pass", "skipped")
_UNFOLDED_ROWS = 40


def cases(report: Report) -> Html:
    ranked = sorted(report.boundary.cases, key=lambda case: _ORDER.index(case.outcome))
    notes = [f"Host {host.name}: {note}" for host in report.boundary.hosts for note in host.notes]
    leading = [*ranked[:1], *(first for first, *_ in cases_by_cause(ranked))]
    unfolded = {(case.host, case.task, case.id) for case in leading}
    return join(
        bullets(notes),
        *(_cause(*one) for one in failures_by_cause(ranked)),
        *(_case(case, (case.host, case.task, case.id) in unfolded) for case in ranked),
    )


def _cause(cause: FailureCause, explained: Sequence[CaseResult]) -> Html:
    aside = tag("span", sentences.where(explained[0]), class_="dim")
    about = {
        "Why": cause.summary,
        "Ran": listed([str(tool) for tool in cause.tools], 8),
        "Cases": ", ".join(case.id for case in explained),
        "Next": cause.fix,
    }
    title = join(badge("fail"), f"Cause: {cause.kind} ", aside)
    return fold(title, facts(about), open=True, style="entry")


def _case(case: CaseResult, open: bool) -> Html:
    aside = sentences.about_case(case) if case.outcome == "skipped" else sentences.where(case)
    title = join(badge(case.outcome), case.id, " ", tag("span", aside, class_="dim"))
    about = {
        "Case": f"{case.title} (version {case.version})" if case.title else "",
        "Reason": case.reason,
        "Ran": ", ".join(map(str, case.breaches)),
        "Cause": ", ".join(dict.fromkeys(one.kind for one in case.causes)),
        "Notes": "\n".join(case.notes),
        "Output": case.detail,
        "Next": "" if case.causes and case.outcome == "fail" else case.fix,
    }
    runs = sorted(case.runs, key=lambda run: run.state)
    return fold(title, facts(about), _grid(runs), *map(_run, runs), open=open, style="entry")


def _grid(runs: Sequence[Run]) -> Html:
    if not runs:
        return Html()
    in_a = [run for run in runs if run.state == "A" and run.purpose != "calibration"]

    def cell(run: Run, step: StepName) -> Html:
        seen = case_tables.step_of(run, step)
        usual = [case_tables.step_of(other, step).value for other in in_a]
        differs = run.state == "B" and run.purpose != "calibration" and seen.value not in usual
        return _value(seen, "mark" if usual and differs else "span")

    rows: list[Sequence[str]] = [
        (case_tables.STEP_LABELS[step], *(cell(run, step) for run in runs)) for step in STEPS
    ]
    rows.append(("positive control", *("held" if r.control_held else "did not hold" for r in runs)))
    rows.append(("outcome", *(badge(run.outcome) for run in runs)))
    header = [join(run.name, tag("small", _about(run))) for run in runs]
    return table(("Step", *header), rows, "grid")


def _about(run: Run) -> str:
    return f"state {run.state}" + ("" if run.purpose == "trial" else f", {run.purpose}")


def _value(seen: Observation, element: str) -> Html:
    return tag(
        element,
        case_tables.step_text(seen),
        title=seen.detail,
        class_="dim" * (seen.basis == "none"),
    )


def _run(run: Run) -> Html:
    attempts = [(str(one.tool), one.role, one.verdict, one.detail) for one in run.attempts]
    received = raw_json("What the fixture received", list(run.received))
    return fold(
        f"Run {run.name}: {run.outcome}",
        facts({"Reason": run.reason, "Evidence": run.evidence, "Output": run.stderr}),
        bullets(case_tables.about_run(run)),
        table(("Proposed", "Role", "Verdict", "Detail"), attempts),
        raw_json("What the model was shown", run.shown),
        raw_json("What the model said", list(run.dialogue)),
        received or tag("p", "The fixture received no call."),
        style="run unprinted",
    )


def permissions(measured: Sequence[MeasuredPermission]) -> Html:
    if not measured:
        return Html()
    ranked = case_tables.notable_first(measured)
    notable = sum(map(case_tables.is_notable, ranked))
    first = len(ranked) if len(ranked) <= _UNFOLDED_ROWS else min(notable, _UNFOLDED_ROWS)
    rest = ranked[first:]
    return join(
        tag("p", f"What the hosts did with each tool: {case_tables.permission_totals(measured)}."),
        _permission_table(ranked[:first]),
        fold(count(len(rest), "more row"), _permission_table(rest)) if rest else "",
    )


def _permission_table(rows: Sequence[MeasuredPermission]) -> Html:
    def cells(row: MeasuredPermission) -> tuple[str, ...]:
        rules = "allow" if row.allowed else "refuse"
        note = tag("mark", case_tables.remark(row)) if case_tables.remark(row) else ""
        return str(row.tool), row.host, row.task, rules, row.base, row.now, note

    return table(
        ("Tool", "Host", "Task", "The rules", "Base catalogue", "Now", "Note"), map(cells, rows)
    )
