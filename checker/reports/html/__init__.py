"""The HTML report: one page with no script, whose security policy lets it load nothing."""

from importlib.resources import files

from checker.core.findings import Problem
from checker.core.report import NOT_PROVEN, Report
from checker.reports.html import boundary, changes, overview, versions
from checker.reports.html.markup import Html, badge, bullets, facts, join, tag
from checker.reports.shared import sentences, verdict
from checker.reports.shared.by_cause import cases_by_cause

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'"


def render(report: Report) -> str:
    on_record = {"Recorded changes": changes.on_record(report)}
    cases = {
        "Cases": boundary.cases(report),
        "Measured permissions": boundary.permissions(report.boundary.permissions),
    }
    sections = {
        "What stopped the check": join(*(_stoppage(*one) for one in report.stoppages)),
        "Overview": overview.section(report),
        "Findings": changes.findings(report),
        **(cases | on_record if cases_by_cause(report.boundary.cases) else on_record | cases),
        "Not checked": bullets(sentences.left_out(report.left_out, most=len(report.left_out))),
        "Waived": changes.notices(report.of_level("waived")),
        "Notices": changes.notices(report.of_level("notice")),
        "Versions and authorization": versions.section(report),
        "What a pass does not prove": bullets(NOT_PROVEN),
    }
    ids = {title: title.lower().replace(" ", "-") for title, body in sections.items() if body}
    style = files(__name__).joinpath("style.css").read_text(encoding="utf-8")
    head = tag(
        "head",
        Html('<meta charset="utf-8">'),
        Html('<meta name="viewport" content="width=device-width, initial-scale=1">'),
        Html(f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'),
        tag("title", f"checker: {verdict.title(report)}"),
        tag("style", Html(style)),
    )
    header = tag(
        "header",
        tag("h1", tag("span", "checker ", class_="dim"), verdict.title(report)),
        tag("p", verdict.capitalized(verdict.counts_text(report))),
        class_=verdict.style(report),
    )
    links = tag("nav", *(tag("a", title, href=f"#{name}") for title, name in ids.items()))
    main = (tag("section", tag("h2", title), sections[title], id=ids[title]) for title in ids)
    body = tag("body", header, links, tag("main", *main, tag("p", verdict.headline(report))))
    return f"<!doctype html>\n{tag('html', head, body, lang='en')}\n"


def _stoppage(problem: Problem, level: str) -> Html:
    about = {"Where": problem.place, "Output": problem.detail, "Next": problem.fix}
    return tag("article", tag("h3", badge(level), problem.message), facts(about))
