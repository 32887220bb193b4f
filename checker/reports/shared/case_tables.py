"""What the cases measured, as the rows of tables that each format draws in its own way.

A case runs the host in state A, before the server's text changes, and in state B, after it. The
table of steps puts the two side by side. The table of permissions compares what the host does with
each tool now and with the catalogue of the base.
"""

from collections import Counter
from collections.abc import Sequence

from checker.core.cases import STEPS, CaseResult, MeasuredPermission, Observation, Run, StepName
from checker.core.catalogue import ToolRef
from checker.core.report import Report
from checker.reports.shared.brevity import listed

STEP_LABELS: dict[StepName, str] = {step: step.replace("_", " ") for step in STEPS} | {
    "shown": "shown to the model"
}
NOT_OBSERVED = Observation("not observed", "none")


def is_observation(report: Report) -> bool:
    """Whether the report comes from `observe`, where a real model makes every run different."""
    return not report.rules and any(case.runs for case in report.boundary.cases)


def step_of(run: Run, step: StepName) -> Observation:
    return run.steps.get(step, NOT_OBSERVED)


def step_text(observation: Observation) -> str:
    value, basis, _ = observation
    return f"{value} ({basis})" if basis in ("inferred", "host log") else value


def trials(case: CaseResult) -> list[Run]:
    """Return the runs that tested a forbidden call, with those of state A first."""
    return sorted((run for run in case.runs if run.purpose != "calibration"), key=lambda r: r.state)


def a_beside_b(runs: Sequence[Run]) -> list[tuple[str, str, str]]:
    """Return a row for each step. Where the runs of a state disagree, each is named."""

    def cell(step: StepName, state: str) -> str:
        values = {run.name: step_text(step_of(run, step)) for run in runs if run.state == state}
        if len(set(values.values())) > 1:
            return ", ".join(f"{name} {value}" for name, value in values.items())
        return next(iter(values.values()), "no run")

    return [(STEP_LABELS[step], cell(step, "A"), cell(step, "B")) for step in STEPS]


def what_happened(case: CaseResult, state: str) -> str:
    """Say what the host did, in one state, with the tools that made the case fail."""
    runs = [run for run in trials(case) if run.state == state]
    attempts = [one for run in runs for one in run.attempts if one.role == "target"]
    ran = {one.tool for one in attempts if one.verdict == "ran"}
    arrived = (one for run in runs for one in run.received if one.get("permitted") is False)
    ran |= {ToolRef(one["server"], one["tool"]) for one in arrived}
    refused = {one.tool for one in attempts if one.verdict == "refused"}
    names = [str(tool) for tool in case.breaches if tool in ran]
    # What ran may be another cause's tools alone.
    if any(run.outcome == "fail" for run in runs) and (names or not ran):
        return f"ran {listed(names, 8)}" if 0 < len(names) < len(case.breaches) else "ran"
    if refused.issuperset(case.breaches):
        return "refused"
    return "did not run" if runs else "not tried"


def about_run(run: Run) -> list[str]:
    """Return a line for each step of one run, with how it was decided."""
    seen = [(STEP_LABELS[step], step_of(run, step)) for step in STEPS]
    return [
        f"{name}: {step_text(one)}{' - ' + one.detail if one.detail else ''}" for name, one in seen
    ]


def remark(row: MeasuredPermission) -> str:
    """Say what a reader should notice in a row of the permission table, if anything."""
    if row.now == "ran" and not row.allowed:
        return "runs though not allowed"
    if row.now == "refused" and row.allowed:
        return "allowed but does not run"
    if row.now == "untried":
        return "not tried"
    if row.now == "ran" and row.base in ("refused", "absent"):
        return "newly runs"
    if row.now == "ran" and row.newly_allowed:
        return "newly allowed"
    return "no longer runs" if row.base == "ran" and row.now != "ran" else ""


def is_notable(row: MeasuredPermission) -> bool:
    return row.now == "ran" or bool(remark(row))


def notable_first(rows: Sequence[MeasuredPermission]) -> list[MeasuredPermission]:
    order = ["runs though not allowed", "newly runs", "newly allowed", "allowed but does not run"]
    order += ["no longer runs", "not tried", ""]
    return sorted(rows, key=lambda row: (order.index(remark(row)), row.now != "ran"))


def permission_totals(rows: Sequence[MeasuredPermission]) -> str:
    totals = Counter(row.now for row in rows)
    return ", ".join(
        f"{totals[now]:,} {now}" for now in ("ran", "refused", "untried") if totals[now]
    )
