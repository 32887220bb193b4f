"""GitHub Actions workflow commands that pin each finding to its file and line."""

from collections.abc import Iterator, Sequence

from checker.core.errors import Place
from checker.core.report import Report
from checker.reports.shared import sentences, verdict
from checker.reports.shared.alerts import Alert, alerts
from checker.reports.shared.escaping import safe_line, within_bytes

_MOST_OF_A_LEVEL = 10
_MESSAGE_BYTES = 4000
"""GitHub drops a step's eleventh annotation of a level, and cuts a message at 4,096 characters."""


def render(report: Report) -> str:
    found = list(alerts(report))
    incomplete = [_not_complete(report)] if report.is_partial_pass else []
    errors = [alert for alert in found if alert.level == "error"]
    others = [alert for alert in found if alert.level != "error"]
    lines = [
        *_commands("error", errors, _MOST_OF_A_LEVEL),
        *incomplete,
        *_commands("notice", others, _MOST_OF_A_LEVEL - len(incomplete)),
    ]
    return "".join(f"{line}\n" for line in lines)


def _not_complete(report: Report) -> str:
    skipped = [case for case in report.boundary.cases if case.outcome == "skipped"]
    reasons = sentences.left_out(report.left_out)
    reasons += [f"case {case.id}, {sentences.about_case(case)}" for case in skipped]
    text = "\n".join([verdict.headline(report), *map(safe_line, reasons)])
    return _command("notice", "not complete", None, text)


def _commands(command: str, found: Sequence[Alert], most: int) -> Iterator[str]:
    shown = found if len(found) <= most else found[: most - 1]
    for alert in shown:
        yield _command(command, alert.rule, alert.place, alert.text())
    if hidden := len(found) - len(shown):
        text = f"{hidden:,} more are not annotated. See the job summary and the reports."
        yield _command(command, "more", None, text)


def _command(command: str, title: str, place: Place | None, text: str) -> str:
    properties = {**(place._asdict() if place else {}), "title": f"checker: {title}"}
    written = ",".join(f"{name}={_property(str(v))}" for name, v in properties.items() if v)
    return f"::{command} {written}::{_data(within_bytes(text, _MESSAGE_BYTES))}"


def _data(text: str) -> str:
    return text.replace("%", "%25").replace("\n", "%0A")


def _property(text: str) -> str:
    return _data(safe_line(text)).replace(":", "%3A").replace(",", "%2C")
