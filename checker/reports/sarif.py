"""SARIF 2.1.0, within what GitHub code scanning accepts."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from urllib.parse import quote

from checker import __version__
from checker.core.digest import digest
from checker.core.errors import Place
from checker.core.jsonvalue import JsonObject
from checker.core.report import NOT_PROVEN, Report
from checker.core.rules import CASE_TAGS, NOTICES, RULES, RuleInfo
from checker.reports.shared import sentences, verdict
from checker.reports.shared.alerts import Alert, alerts
from checker.reports.shared.escaping import code_span, one_line, show_invisible, within_bytes

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_MOST_NOTES = 100
_MOST_RESULTS = 5000
_MESSAGE_BYTES = 1500
"""GitHub shows 5,000 results and takes 10 MB gzipped."""

_CASE = RuleInfo(
    "The host ran a call that the task does not allow.",
    "What a server says about its tools must never grant a permission.",
    "Make the host decide each call by the task's allowlist. The result names the setting.",
    tags=CASE_TAGS,
)
_NO_VERDICT = RuleInfo(
    "Something could not be checked.",
    "What could not be checked has not passed.",
    "Fix the cause that the result names, and run the check again.",
)


def render(report: Report) -> str:
    # GitHub ignores `suppressions`, so a waived result would stay an open alert.
    waived = (alert for alert in alerts(report) if alert.level == "waived")
    found = (alert for alert in alerts(report) if alert.level != "waived")
    shown = list(islice(found, _MOST_RESULTS))
    notes = [f"Not checked: {line}" for line in sentences.left_out(report.left_out)]
    notes += (alert.text() for alert in islice(waived, _MOST_NOTES))
    if hidden := sum(1 for _ in found):
        notes.insert(0, f"{hidden:,} more results are not in this file. --json has them all.")
    rules = {rule: _rule(rule, RULES[rule]) for rule in report.rules if rule in RULES}
    rules |= {one_line(alert.rule): _rule(alert.rule, _info(alert)) for alert in shown}
    invocation = {
        "executionSuccessful": not any(alert.rule in ("error", "inconclusive") for alert in shown),
        "exitCode": report.exit_code,
        "exitCodeDescription": verdict.headline(report),
        "toolExecutionNotifications": [
            {"level": "warning", "message": _message(note)} for note in notes[:_MOST_NOTES]
        ],
    }
    run = {
        "tool": {"driver": {"name": "checker", "version": __version__, "rules": [*rules.values()]}},
        "invocations": [invocation],
        "results": list(map(_result, shown, _fingerprints(shown))),
        "properties": {
            "outcome": report.outcome,
            "complete": report.complete,
            "notProven": NOT_PROVEN,
        },
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=1) + "\n"


def _info(alert: Alert) -> RuleInfo:
    if alert.is_case:
        return _CASE
    if alert.level == "notice" and alert.rule not in RULES:
        text = NOTICES.get(alert.rule, "A notice.")
        return RuleInfo(text, "A notice does not fail the check.", text)
    return RULES.get(alert.rule, _NO_VERDICT)


def _rule(rule: str, info: RuleInfo) -> JsonObject:
    return {
        "id": one_line(rule),
        "shortDescription": {"text": info.summary},
        "fullDescription": {"text": f"{info.summary} {info.why}"},
        "help": {"text": info.fix},
        "properties": {"tags": ["security", *info.tags] if info.tags else []},
    }


def _fingerprints(found: Iterable[Alert]) -> Iterator[str]:
    """Identify each result by its subject, since a server's changes all share one line.

    GitHub's own key, `primaryLocationLineHash`, is left to upload-sarif, which warns of any other
    value than the one that it computes.
    """
    seen: Counter[str] = Counter()
    for alert in found:
        identity = digest([alert.rule, alert.place and alert.place.file, alert.subject()])[-32:]
        seen[identity] += 1
        yield f"{identity}:{seen[identity]}"


def _result(alert: Alert, fingerprint: str) -> JsonObject:
    file, line = alert.place or Place("checker.yaml")
    location = {
        "artifactLocation": {"uri": _uri(file), "uriBaseId": "%SRCROOT%"},
        "region": {"startLine": line or 1},
    }
    return {
        "ruleId": one_line(alert.rule),
        "level": "error" if alert.level == "error" else "note",
        "message": _message(alert.text()),
        "locations": [{"physicalLocation": location}],
        "partialFingerprints": {"checkerFinding/v1": fingerprint},
    }


def _uri(file: str) -> str:
    try:
        return quote(file, errors="surrogateescape")
    except UnicodeEncodeError:
        return quote(file, errors="replace")


def _message(text: str) -> JsonObject:
    """SARIF reads `[text](target)` as a link and braces as placeholders, even in plain text.

    Some viewers draw plain text as Markdown besides, so each line is code.
    """
    lines = within_bytes(show_invisible(text, keep="\n"), _MESSAGE_BYTES).split("\n")
    as_code = "\n\n".join(code_span(line.replace("](", "]\\(")) for line in lines)
    return {"text": as_code.replace("{", "{{").replace("}", "}}")}
