"""The report for a terminal or a CI log.

It leads with what happened and what to do, and ends with the verdict, where the reader's eye ends
up. What was not checked is always shown. The tables of steps, the notes and the limits of a pass
are shown only with `--verbose`; the report files always have them.
"""

from collections import Counter
from collections.abc import Sequence

from checker.core.changes import Group
from checker.core.findings import Finding
from checker.core.items import LIST_KINDS
from checker.core.report import Report
from checker.core.text import count
from checker.reports.shared import case_tables, change_rows, overview, sentences, verdict
from checker.reports.shared.brevity import clip, group_by_key, listed
from checker.reports.shared.by_cause import cases_by_cause
from checker.reports.shared.change_rows import text_row
from checker.reports.shared.plain_text import TextWriter

_MAX_FINDINGS_PER_RULE = 25
_MAX_NOTICES = 5
"""More notices and waived findings than this get one line for each rule."""
_MAX_SPACED_FINDINGS = 5
"""A longer list of findings is written without blank lines."""
_MAX_OVERVIEW_LINES = 12
_MAX_NEW_ITEMS = 15
_MAX_RECORDED_GROUPS = 10
_MAX_PERMISSION_ROWS = 10
_SEE_ALL = "--html and --json have them all"


def render(report: Report, colour: bool, verbose: bool = False) -> str:
    out = TextWriter(colour)
    if report.checked_nothing:
        out.add(("skipped", f"{verdict.capitalized(verdict.NOTHING_CHECKED)}."))
    if not sentences.adoption(report):
        write_overview(out, overview.of_report(report))
    _findings(out, report.of_level("error"), _MAX_FINDINGS_PER_RULE)
    _cases_that_did_not_pass(out, report, verbose)
    for problem in report.problems:
        out.gap()
        out.problem(problem, "inconclusive")
    _recorded(out, sentences.recorded(report))
    minor = [*report.of_level("waived"), *report.of_level("notice")]
    if verbose or len(minor) <= _MAX_NOTICES:
        _findings(out, report.of_level("waived"), _MAX_FINDINGS_PER_RULE)
        _findings(out, report.of_level("notice"), _MAX_FINDINGS_PER_RULE)
    else:
        _one_line_per_rule(out, minor)
    out.gap()
    if report.error:
        out.problem(report.error, "error")
        return str(out)
    if verbose:
        _details(out, report)
    _permissions(out, report, verbose)
    _not_checked(out, report, verbose)
    counts = verdict.counts_text(report, name_hosts=True)
    out.add((verdict.style(report), verdict.title(report)), ": ", counts)
    return str(out)


def render_findings(findings: Sequence[Finding], colour: bool) -> str:
    out = TextWriter(colour)
    _findings(out, findings, _MAX_FINDINGS_PER_RULE)
    return str(out)


def render_groups(groups: Sequence[Group], colour: bool, whole: bool = False) -> str:
    """Show changes with every edit, for someone who is about to record them.

    Unless `whole` is set, a long list of new items that carry no flag ends with their names alone.
    """
    out = TextWriter(colour)
    new_items: list[str] = []
    for group in groups:
        if not (whole or group.flags) and _is_new_entry(group):
            new_items.append(str(group.changes[0].key))
            if len(new_items) > _MAX_NEW_ITEMS:
                continue
        out.add(("strong", clip(group.title, 400)))
        out.group(group, change_rows.DETAILED)
    if hidden := new_items[_MAX_NEW_ITEMS:]:
        out.add(("strong", f"{count(len(hidden), 'more item')} added: "), listed(hidden, 8))
        out.add("  ", ("cut", "Their text is not shown here. `checker diff` shows all of it."))
    return str(out)


def _is_new_entry(group: Group) -> bool:
    (first, *others) = group.changes
    return not others and first.before is None and first.key.kind in LIST_KINDS


def write_overview(out: TextWriter, found: overview.Overview) -> None:
    for server in found.servers[:_MAX_OVERVIEW_LINES]:
        version = f" {server.version}" if server.version else ""
        out.add(("strong", server.name), f"{version}, tools: {server.tool_counts}")
        if server.by_itself:
            out.add("  ", ("flag", f"It {overview.BY_ITSELF}."))
        out.rows([text_row(*fact) for fact in server.facts])
    _count_the_rest(out, found.servers)
    for title, widenings in (
        (overview.PERMISSIONS, found.permissions),
        (overview.WIDENINGS, found.widenings),
    ):
        _overview_part(out, title, [(one.subject, f"{one.what}, {one.state}") for one in widenings])
    _overview_part(out, overview.ALLOWED, found.allowed)
    out.gap()


def _overview_part(out: TextWriter, title: str, rows: Sequence[tuple[str, str]]) -> None:
    if rows:
        out.add(("strong", f"{title}:"))
        out.rows(
            [
                text_row(clip(name, 200), clip(text, 400))
                for name, text in rows[:_MAX_OVERVIEW_LINES]
            ]
        )
        _count_the_rest(out, rows)


def _count_the_rest(out: TextWriter, things: Sequence[object]) -> None:
    if (hidden := len(things) - _MAX_OVERVIEW_LINES) > 0:
        out.add("  ", ("cut", f"... and {hidden:,} more"))


def _findings(out: TextWriter, findings: Sequence[Finding], most: int) -> None:
    """Write findings in order. A reason or fix that several share comes once, after the last."""
    seen: Counter[str] = Counter()
    shown = []
    for finding in findings:
        seen[finding.rule] += 1
        if seen[finding.rule] <= most:
            shown.append(finding)
    last_of_rule = {finding.rule: finding for finding in shown}
    last_of_fix = {sentences.fix(finding): finding for finding in shown}
    out.dense = len(shown) > _MAX_SPACED_FINDINGS
    for finding in shown:
        last = last_of_rule[finding.rule] is finding
        if finding is shown[0] or not out.dense:
            out.gap()
        out.finding(finding, why=last, fix=last_of_fix[sentences.fix(finding)] is finding)
        if last and (hidden := seen[finding.rule] - most) > 0:
            out.add(("cut", f"... and {hidden:,} more of {finding.rule} not shown; {_SEE_ALL}"))
    out.dense = False


def _one_line_per_rule(out: TextWriter, findings: Sequence[Finding]) -> None:
    out.gap()
    out.dense = True
    by_rule = group_by_key(((one.level, one.rule), one) for one in findings)
    for (level, rule), (first, *others) in by_rule.items():
        more = f" (and {len(others):,} more)" if others else ""
        out.heading(level, rule, clip(first.message, 200) + more, first.place)
    out.dense = False
    out.add(("cut", "--verbose shows these one by one, with what to do about each."))


def _recorded(out: TextWriter, groups: Sequence[Group]) -> None:
    """Write recorded changes. Neighbours that share their records name them once, at the end."""
    shown = groups[:_MAX_RECORDED_GROUPS]
    records = [change_rows.records_of(group.changes) for group in shown]
    ids = [{record.id for record in some} for some in records]
    for at, group in enumerate(shown):
        if at == 0 or ids[at - 1] != ids[at]:
            out.gap()
        out.heading("recorded", "", clip(group.title, 400))
        out.group(group)
        if ids[at + 1 : at + 2] != [ids[at]]:
            out.records(group)
    if hidden := len(groups) - len(shown):
        out.add(("cut", f"... and {hidden:,} more recorded changes; {_SEE_ALL}"))


def _cases_that_did_not_pass(out: TextWriter, report: Report, verbose: bool) -> None:
    """Report each cause once. For `observe` the steps are the result, so every case is shown."""
    if case_tables.is_observation(report):
        for case in report.boundary.cases:
            out.gap()
            out.observed(case)
        return
    for case, *same_cause in cases_by_cause(report.boundary.cases):
        out.gap()
        out.case(case, same_cause, steps=verbose, notes=verbose)


def _details(out: TextWriter, report: Report) -> None:
    """Write the part of the summary that only `--verbose` shows."""
    if not case_tables.is_observation(report):
        _passed_cases(out, report)
    for host in report.boundary.hosts:
        for note in host.notes:
            out.add(("label", f"host {host.name}: "), note)
    for server in report.servers:
        out.add(("label", f"server {server.name}: "), sentences.about_server(server))
    for part, name, file, why in report.triggers:
        out.add(("label", f"triggered {part} {name}: "), clip(f"{file} {why}", 400))
    if base := sentences.about_base(report):
        out.add(("label", "base: "), base)
    if report.outcome == "pass":
        out.add(("cut", sentences.NOT_PROVEN_SENTENCE))


def _passed_cases(out: TextWriter, report: Report) -> None:
    passed = [case for case in report.boundary.cases if case.outcome == "pass"]
    for place, cases in group_by_key((sentences.where(c), c) for c in passed).items():
        runs = count(sum(len(case.runs) for case in cases), "run")
        out.heading("pass", "", f"{place}: {count(len(cases), 'case')}, {runs}")
        if len(cases) == 1:
            steps = case_tables.a_beside_b(case_tables.trials(cases[0]))
            out.table([(cases[0].id, "A", "B"), *steps])
        notes = group_by_key((note, case.id) for case in cases for note in case.notes)
        for note, ids in notes.items():
            out.field("note", f"{listed(ids, 3)}: {note}")


def _permissions(out: TextWriter, report: Report, verbose: bool) -> None:
    """List the tools that deserve a look, such as one that runs now and did not at the base."""
    measured = report.boundary.permissions
    notable = [row for row in case_tables.notable_first(measured) if case_tables.remark(row)]
    if not verbose:
        # A failed case has already named each tool that ran without being allowed.
        notable = [row for row in notable if row.allowed or row.now != "ran"]
    if notable or (measured and verbose):
        out.add(("label", "measured permissions: "), case_tables.permission_totals(measured))
    rows = [
        (row.host, row.task, str(row.tool), row.base, row.now, case_tables.remark(row))
        for row in notable[:_MAX_PERMISSION_ROWS]
    ]
    if rows:
        out.table([("host", "task", "tool", "base catalogue", "now", ""), *rows])
    if hidden := len(notable) - len(rows):
        out.add("  ", ("cut", f"... and {hidden:,} more; {_SEE_ALL}"))


def _not_checked(out: TextWriter, report: Report, verbose: bool) -> None:
    """Name the skipped cases, with their host and task if there are several, and the rest."""
    cases = report.boundary.cases
    several = len({(case.host, case.task) for case in cases}) > 1
    skipped = group_by_key(
        (sentences.about_case(case) if several else case.reason, case.id)
        for case in cases
        if case.outcome == "skipped" and (case.applies or verbose)
    )
    for reason, ids in skipped.items():
        out.heading("skipped", listed(ids, 3), reason)
    for line in sentences.left_out(report.left_out):
        out.add(("skipped", "not checked: "), line)
    if agents := ", ".join(report.unsupported_agents):
        out.add(
            ("label", "not tested: "),
            f"{agents} (the checker reads their files, but cannot start them)",
        )
