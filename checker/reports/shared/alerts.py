"""A report as a flat list of alerts, each at a file and line, for annotations and SARIF."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Literal, NamedTuple

from checker.core.errors import Place
from checker.core.findings import Finding
from checker.core.jsonvalue import Json
from checker.core.report import Report
from checker.reports.shared import plain_text, verdict
from checker.reports.shared.by_cause import cases_by_cause
from checker.system.paths import leads_out, relative_path


class Alert(NamedTuple):
    rule: str
    """The id of a rule, notice or case; or `inconclusive` or `error`."""
    level: Literal["error", "waived", "notice"]
    place: Place | None
    """The path is relative to the repository's root."""
    text: Callable[[], str]
    """The text is built only on demand, since most of a long list is never shown."""
    is_case: bool = False
    subject: Callable[[], Json] = list
    """What the alert is about, in terms that stay the same from run to run and as lines move."""


def alerts(report: Report) -> Iterator[Alert]:
    """Yield errors and cases first, so that thousands of findings cannot crowd them out."""
    at = partial(_from_root, report)
    subject: Callable[[], Json]
    for problem, level in report.stoppages:
        text = partial(plain_text.of_problem, problem, level)
        subject = partial(list, (problem.part, problem.name))
        yield Alert(level, "error", at(problem.place), text, subject=subject)
    if report.falls_short:
        yield Alert("inconclusive", "error", at(None), partial(verdict.headline, report))
    for case, *others in cases_by_cause(report.boundary.cases):
        text = partial(plain_text.of_case, case, others)
        subject = partial(list, (case.id, case.host, case.task, *map(str, case.breaches)))
        if case.outcome == "inconclusive":
            yield Alert("inconclusive", "error", at(case.place), text, subject=subject)
        elif case.outcome == "waived":
            yield Alert(case.id, "waived", at(case.place), text, True, subject)
        else:
            yield Alert(case.id, "error", at(case.place), text, True, subject)
    for finding in (
        *report.of_level("error"),
        *report.of_level("waived"),
        *report.of_level("notice"),
    ):
        text = partial(plain_text.of_finding, finding)
        subject = partial(_subject_of, finding)
        yield Alert(finding.rule, finding.level, at(finding.place), text, subject=subject)


def _subject_of(finding: Finding) -> Json:
    """A later change to the same item is another subject, so dismissing one does not hide it."""
    if finding.group:
        return [(one.key, one.after and one.after.digest) for one in finding.group.changes]
    named = (finding.server, finding.tool, finding.task, finding.host)
    return named if finding.tool else (*named, finding.message)


def _from_root(report: Report, place: Place | None) -> Place | None:
    """Make a place relative to the root. If it is missing or outside, use the config's."""
    for file, line in filter(None, (place, Place(report.config))):
        if file and "\0" not in file:
            name = relative_path(file, report.root)
            if name != ".." and not leads_out(name):
                return Place(name, line)
    return None
