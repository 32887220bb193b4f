"""`--markdown` and GitHub's job summary. All text that is not our own is set as code."""

from collections.abc import Sequence
from typing import NamedTuple

from checker.core.cases import CaseResult, MeasuredPermission
from checker.core.changes import Group
from checker.core.findings import Finding
from checker.core.report import NOT_PROVEN, Report
from checker.core.text import count
from checker.reports.shared import (
    case_tables,
    change_rows,
    overview,
    plain_text,
    sentences,
    verdict,
)
from checker.reports.shared.brevity import group_by_key
from checker.reports.shared.by_cause import cases_by_cause
from checker.reports.shared.markdown_text import (
    SHARE_BYTES,
    block,
    bullets,
    code,
    code_cells,
    diff_block,
    fitted,
    folded,
    paragraphs,
    table,
    to_paste,
    under_headings,
)


class RecordPage(NamedTuple):
    """The page on GitHub where a maintainer starts the record workflow, and what to give it."""

    url: str
    branch: str
    needs_grant: bool


def render(report: Report, record_page: RecordPage | None = None) -> str:
    on_record = {"Recorded changes": _on_record(report)}
    cases = {
        "Cases": _cases(report),
        "Measured permissions": _measured(report.boundary.permissions),
    }
    sections = {
        "What stopped the check": _no_verdict(report),
        **overview_sections(overview.of_report(report)),
        "Findings": _findings(report.of_level("error")),
        "How to fix it": _fixes(report, record_page),
        **(cases | on_record if cases_by_cause(report.boundary.cases) else on_record | cases),
        "Not checked": bullets(sentences.left_out(report.left_out)),
        "Waived": fitted(report.of_level("waived"), _notice, 1, "\n"),
        "Notices": fitted(report.of_level("notice"), _notice, 1, "\n"),
        "Servers": _servers(report),
        "A pass does not prove": "\n".join(f"- {line}" for line in NOT_PROVEN),
    }
    base = f" Base: {code(base)}." if (base := sentences.about_base(report)) else ""
    parts = [
        f"## checker: {verdict.title(report)}",
        f"{verdict.capitalized(verdict.counts_text(report))}{base}",
        under_headings(sections),
        "---",
        verdict.headline(report),
    ]
    return paragraphs(*parts) + "\n"


def overview_sections(found: overview.Overview) -> dict[str, str]:
    """Map each heading to its text, which is empty if there is nothing to say."""

    def state(one: overview.Widening) -> str:
        return f"**{one.state}**" if one.state == overview.NOT_GRANTED else one.state

    return {
        "Changed servers": fitted(found.servers, _changed_server, 1, "\n"),
        overview.PERMISSIONS: table(
            ("Task", "Server", "Tool", "Change", "Record"),
            found.permissions,
            lambda one: [*code_cells(one.key.task, *one.key[1:3]), one.what, state(one)],
        ),
        overview.WIDENINGS: table(
            ("Item", "Why", "Record"),
            found.widenings,
            lambda one: [*code_cells(one.subject, one.what), state(one)],
        ),
        overview.ALLOWED: table(("Tool", "Change"), found.allowed, lambda row: code_cells(*row)),
    }


def _changed_server(server: overview.ServerOverview) -> str:
    version = f" {code(server.version)}" if server.version else ""
    lines = [f"- **{code(server.name)}**{version}, tools: {server.tool_counts}"]
    lines += [f"  - **It {overview.BY_ITSELF}.**"] * server.by_itself
    lines += (f"  - {label}: {code(text, 200)}" for label, text in server.facts)
    return "\n".join(lines)


def _no_verdict(report: Report) -> str:
    return fitted(report.stoppages, lambda pair: block(plain_text.of_problem(*pair)), 2)


def _findings(errors: Sequence[Finding]) -> str:
    """The overview has summed up the changes, so a long list of them is folded."""
    of_changes = [finding for finding in errors if finding.group]
    if len(of_changes) <= overview.FEW_GROUPS:
        return fitted(errors, _finding, 7)
    summary = f"{count(len(of_changes), 'finding')} about changes, with their edits"
    others = fitted([finding for finding in errors if not finding.group], _finding, 2)
    return paragraphs(others, folded(summary, fitted(of_changes, _finding, 5 if others else 7)))


def _finding(finding: Finding) -> str:
    place = f" in {code(str(finding.place))}" if finding.place else ""
    message = code(finding.message, 400 if finding.group else 4000)
    title = f"**{code(finding.rule)}**: {message}{place}"
    return paragraphs(title, diff_block(finding.group, 3 * SHARE_BYTES) if finding.group else "")


def _notice(finding: Finding) -> str:
    more = finding.waiver or finding.fix
    return f"- {code(finding.rule)}: {code(finding.message)} {code(more)}".rstrip()


def _fixes(report: Report, record_page: RecordPage | None) -> str:
    errors = report.of_level("error")
    whys = {finding.rule: sentences.why(finding.rule) for finding in errors}
    parts = ["\n".join(f"- {code(rule)}: {why}" for rule, why in whys.items() if why)]
    if command := report.record_command:
        as_reviewed = command.replace("checker record", "checker record --from REPORT.json", 1)
        parts += [
            "If the changes are intended, record them and commit `.checker/`:",
            to_paste(command, "sh"),
            "Or record exactly what this run saw, from the JSON report that it wrote:",
            to_paste(as_reviewed, "sh"),
        ]
        if record_page:
            grant = ", and tick `grant`" if record_page.needs_grant else ""
            parts.append(
                f"Or, with no checkout, [run the record workflow]({record_page.url}). "
                f"Give it {code(record_page.branch)} as `branch`{grant}."
            )
    fixes = dict.fromkeys(sentences.fix(finding) for finding in errors)
    others = [fix for fix in fixes if fix and fix != command]
    return paragraphs(*parts, fitted(others, to_paste, 1))


def _on_record(report: Report) -> str:
    def draw(group: Group) -> str:
        records = change_rows.records_of(group.changes)[:3]
        about = "\n".join(f"- {code(sentences.about_record(record))}" for record in records)
        return paragraphs(
            f"**recorded**: {code(group.title)}", diff_block(group, SHARE_BYTES * 3 // 2), about
        )

    groups = sentences.recorded(report)
    text = fitted(groups, draw, 3)
    is_long = len(groups) > overview.FEW_GROUPS
    return folded(f"{count(len(groups), 'group')} of edits", text) if is_long else text


def _cases(report: Report) -> str:
    cases = report.boundary.cases
    hosts = [
        " ".join(["- Host", *map(code, (sentences.about_host(host), *host.notes[:3]))])
        for host in report.boundary.hosts
    ]
    if case_tables.is_observation(report):
        details = fitted(
            cases, lambda case: block(plain_text.of_observed(case), 2 * SHARE_BYTES), 3
        )
    else:
        causes = cases_by_cause(cases) or [[case] for case in cases if case.outcome == "pass"][:1]
        details = fitted(causes, lambda some: block(plain_text.of_case(some[0], some[1:])), 2)
    order = ("fail", "inconclusive", "waived", "skipped", "pass")
    ranked = sorted(cases, key=lambda case: order.index(case.outcome))
    alike = group_by_key(((c.outcome, c.host, c.task, _remark(c)), c) for c in ranked)
    outcomes = table(
        ("Outcome", "Host", "Task", "Cases", "Note"), list(alike.values()), _case_cells
    )
    return paragraphs(outcomes, details, fitted(hosts, str, 1, "\n"))


def _remark(case: CaseResult) -> str:
    return " ".join(case.notes) if case.outcome == "pass" else case.reason


def _case_cells(cases: Sequence[CaseResult]) -> list[str]:
    first = cases[0]
    outcome = first.outcome if first.outcome == "pass" else f"**{first.outcome}**"
    ids = code_cells(*(case.id for case in cases[:14]))
    ids += [f"and {count(len(cases) - 14, 'more case')}"] if len(cases) > 14 else []
    return [
        outcome,
        *code_cells(first.host, first.task),
        ", ".join(ids),
        *code_cells(_remark(first)),
    ]


def _measured(rows: Sequence[MeasuredPermission]) -> str:
    def cells(row: MeasuredPermission) -> list[str]:
        note = f"**{case_tables.remark(row)}**" if case_tables.remark(row) else ""
        return [*code_cells(row.host, row.task, str(row.tool)), row.base, row.now, note]

    if not rows:
        return ""
    notable = list(filter(case_tables.is_notable, case_tables.notable_first(rows)))
    return paragraphs(
        f"{case_tables.permission_totals(rows)}. Tools that are still refused are not listed.",
        table(("Host", "Task", "Tool", "Base catalogue", "Now", "Note"), notable, cells),
    )


def _servers(report: Report) -> str:
    return bullets(
        [f"{server.name}: {sentences.about_server(server)}" for server in report.servers]
    )
