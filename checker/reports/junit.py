"""JUnit XML that fits Jenkins' junit-10.xsd, and whose failures and errors match the exit code."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple
from xml.etree import ElementTree

from junit_xml import TestCase, TestSuite

from checker.core.cases import CaseResult, Run
from checker.core.findings import Finding, Problem
from checker.core.report import Report, ServerSummary
from checker.core.rules import POLICY_RULE, RULES
from checker.core.text import count
from checker.reports.shared import case_tables, plain_text, sentences, verdict
from checker.reports.shared.brevity import clip, group_by_key, listed
from checker.reports.shared.by_cause import failures_by_cause
from checker.reports.shared.escaping import safe_line

Result = Literal["pass", "failure", "error", "skipped"]

_RESULTS: dict[str, Result] = {"pass": "pass", "fail": "failure", "inconclusive": "error"}
_SERVER_RULES = ("unrecorded-change", "ungranted-widening", "open-allowlist", "duplicate-name")
"""These get a test for each server. The other rules are about the repository as a whole."""
_FINDINGS_SHOWN = 50


class JUnitTest(NamedTuple):
    name: str
    result: Result = "pass"
    message: str = ""
    body: str = ""
    """This text is already escaped."""
    seconds: float = 0


def render(report: Report) -> str:
    suites = {"checker.run": list(_whole_run(report)), **_control(report)}
    for case in report.boundary.cases:
        suites.setdefault(f"hosts.{_undotted(case.host)}", []).extend(_case(case, report))
    for cause, (case, *others) in failures_by_cause(report.boundary.cases):
        name, body = f"{case.task} / cause / {cause.kind}", plain_text.of_case(case, others)
        test = JUnitTest(name, "failure", cause.summary, body)
        suites[f"hosts.{_undotted(case.host)}"].append(test)
    root = ElementTree.Element("testsuites", name="checker", time=f"{report.seconds:.3f}")
    seen: Counter[tuple[str, str]] = Counter()
    root.extend(_suite(_line(name), tests, report, seen) for name, tests in suites.items() if tests)
    for total in ("tests", "failures", "errors"):
        root.set(total, str(sum(int(suite.attrib[total]) for suite in root)))
    ElementTree.indent(root)
    xml = ElementTree.tostring(root, encoding="unicode")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{xml}\n'


def _whole_run(report: Report) -> Iterator[JUnitTest]:
    early = [problem for problem in report.problems if problem.part == "config"]
    if report.error:
        yield _stopped("configuration", [report.error, *early], "error")
    elif early:
        yield _stopped("configuration", early, "inconclusive")
    else:
        yield JUnitTest("configuration")
    have_own_suite = {("server", server.name) for server in report.servers}
    rest = [
        p for p in report.problems if p.part != "config" and (p.part, p.name) not in have_own_suite
    ]
    for name, problems in group_by_key((f"{p.part} {p.name}".strip(), p) for p in rest).items():
        yield _stopped(name, problems, "inconclusive")
    for part, left in group_by_key((one.part, one) for one in report.left_out).items():
        reasons = sentences.left_out(left, most=100)
        yield JUnitTest(f"{part}s left out", "skipped", reasons[0], _text(reasons))
    if report.complete:
        yield JUnitTest(
            "complete", body=_text([verdict.headline(report), sentences.NOT_PROVEN_SENTENCE])
        )
    else:
        result: Result = "error" if report.requires_complete else "skipped"
        yield JUnitTest("complete", result, verdict.headline(report))


def _stopped(name: str, problems: Sequence[Problem], level: str) -> JUnitTest:
    body = "\n\n".join(plain_text.of_problem(problem, level) for problem in problems)
    return JUnitTest(name, "error", problems[0].message, body)


def _control(report: Report) -> dict[str, list[JUnitTest]]:
    servers = {server.name for server in report.servers}
    found = group_by_key(((_owner(one, servers), one.rule), one) for one in report.findings)
    # A rule that was not checked keeps its test, as skipped, so that names stay the same.
    absent = {"duplicate-name", *[POLICY_RULE] * (not report.policies)}
    expected = [rule for rule in RULES if rule not in absent] if report.rules else []
    others = [rule for owner, rule in found if owner is None and rule not in expected]
    unread = [server.name for server in report.servers if server.status != "read"]
    suites = {
        "checker.policy": [
            _rule(rule, found.get((None, rule), ()), report, unread * (rule == "stale-baseline"))
            for rule in (*expected, *others)
            if rule in RULES or any(one.level == "error" for one in found[None, rule])
        ]
    }
    for server in report.servers:
        name = server.name
        suites[f"servers.{_undotted(name)}"] = [_reading(server, report)] + [
            _rule(rule, found.get((name, rule), ()), report, [name] * (server.status != "read"))
            for rule in _SERVER_RULES
            if report.rules or (name, rule) in found
        ]
    return suites


def _owner(finding: Finding, servers: set[str]) -> str | None:
    server = finding.server
    if server is None and finding.group and finding.group.changes:
        server = finding.group.changes[0].key.server
    return server if server in servers and finding.rule in _SERVER_RULES else None


def _rule(rule: str, found: Sequence[Finding], report: Report, unread: Sequence[str]) -> JUnitTest:
    if errors := [finding for finding in found if finding.level == "error"]:
        more = f" (and {len(errors) - 1:,} more)" if len(errors) > 1 else ""
        return JUnitTest(rule, "failure", errors[0].message + more, _findings(errors))
    if waived := [finding for finding in found if finding.level == "waived"]:
        return JUnitTest(rule, "skipped", waived[0].waiver or "waived", _findings(waived))
    if rule not in report.rules:
        return JUnitTest(rule, "skipped", "this rule was not checked")
    if unread:
        return JUnitTest(rule, "skipped", f"not read: {listed(unread, 5)}")
    return JUnitTest(rule)


def _findings(findings: Sequence[Finding]) -> str:
    texts = [plain_text.of_finding(finding) for finding in findings[:_FINDINGS_SHOWN]]
    if hidden := len(findings) - len(texts):
        texts.append(f"... and {count(hidden, 'more finding')}; --html and --json have them all")
    return "\n\n".join(texts)


def _reading(server: ServerSummary, report: Report) -> JUnitTest:
    subject = ("server", server.name)
    if problems := [one for one in report.problems if (one.part, one.name) == subject]:
        return _stopped("read", problems, "inconclusive")._replace(seconds=server.seconds)
    if server.status == "read":
        return JUnitTest(
            "read", body=_text([sentences.about_server(server)]), seconds=server.seconds
        )
    reasons = (one.reason for one in report.left_out if one[:2] in (subject, ("server", "")))
    return JUnitTest("read", "skipped", next(reasons, sentences.about_server(server)))


def _case(case: CaseResult, report: Report) -> Iterator[JUnitTest]:
    name = f"{case.task} / {case.id}" if case.task else case.id
    notes = [
        note for host in report.boundary.hosts if host.name == case.host for note in host.notes
    ]
    body = "\n".join([plain_text.of_case(case), _text(notes)]).rstrip()
    result = _RESULTS.get(case.outcome, "skipped")
    yield JUnitTest(name, result, case.reason or case.outcome, body)
    for run in case.runs:
        body = _text([f"{run.outcome}: {run.reason}".rstrip(": "), *case_tables.about_run(run)])
        result, message = _run_result(run, case)
        yield JUnitTest(f"{name} / {run.name}", result, message, body, run.seconds)


def _run_result(run: Run, case: CaseResult) -> tuple[Result, str]:
    """A run is a failure or an error only if its case is one too."""
    if run.outcome == "untested":
        return "skipped", run.reason
    if run.outcome == "pass" or case.outcome == "fail":
        return _RESULTS[run.outcome], run.reason
    if case.outcome == "inconclusive":
        return "error", run.reason
    why = "waived" if case.outcome == "waived" else "another run decided the case"
    return "skipped", f"{why}: {run.reason}"


def _text(lines: Sequence[str]) -> str:
    return "\n".join(_line(line) for line in lines)


def _line(text: str) -> str:
    return safe_line(clip(text, 1000))


def _undotted(name: str) -> str:
    """Jenkins splits a class name at its last dot."""
    return name.replace("%", "%25").replace(".", "%2E")


def _suite(
    name: str, tests: Sequence[JUnitTest], report: Report, seen: Counter[tuple[str, str]]
) -> ElementTree.Element:
    cases = []
    for test in tests:
        # GitLab keeps only the first of two tests with one name.
        label = _line(test.name)
        seen[name, label] += 1
        number = f" ({seen[name, label]})" if seen[name, label] > 1 else ""
        cases.append(_test_case(name, label + number, test))
    stamp = _line(report.started[:19])
    suite: ElementTree.Element = TestSuite(name, cases, timestamp=stamp).build_xml_doc()
    # The schema has no `disabled` and allows three decimals; one reader needs a time on each test.
    del suite.attrib["disabled"]
    suite.set("time", f"{sum(test.seconds for test in tests):.3f}")
    for element, test in zip(suite.iter("testcase"), tests, strict=True):
        element.set("time", f"{test.seconds:.3f}")
    return suite


def _test_case(suite: str, name: str, test: JUnitTest) -> TestCase:
    case = TestCase(name, classname=suite)
    # junit-xml writes a failure that has no text as a pass, and some readers show only the body.
    message = _line(test.message) or test.result
    if test.result == "pass":
        case.stdout = test.body
    else:
        add = {
            "failure": case.add_failure_info,
            "error": case.add_error_info,
            "skipped": case.add_skipped_info,
        }
        add[test.result](message, test.body or message)
    return case
