"""Turning a `Report` into text.

To add a file format, write a module with a function `render(report) -> str` and add a line to
`FORMATS`. That gives `verify` and `observe` the option of the same name. `terminal` and
`annotations` are printed and never written to a file, so they are not in the table.
"""

import re
from importlib import import_module
from typing import NamedTuple

from checker.core.report import Report


class ReportFormat(NamedTuple):
    title: str
    module: str
    """It is imported only when the format is asked for, which shortens every other run."""
    beginning: bytes
    """A regular expression for how every such report starts, and no other program's file does."""


FORMATS = {
    "junit": ReportFormat("JUnit XML", "junit", rb'<\?xml[^>]*>\s*<testsuites name="checker"'),
    "json": ReportFormat("JSON", "json_report", rb'{\s*"format": \d+,\s*"outcome": "'),
    "sarif": ReportFormat("SARIF", "sarif", rb'{\s*"\$schema":.*"driver": {\s*"name": "checker"'),
    "markdown": ReportFormat("Markdown", "markdown", rb"## checker: [A-Z][a-z, ]+\n\n"),
    "html": ReportFormat("HTML", "html", rb"<!doctype html>.*<title>checker: "),
}
BEGINNING_BYTES = 1024
"""How much of a file `is_report` needs."""


def render(format: str, report: Report) -> str:
    text: str = import_module(f"{__name__}.{FORMATS[format].module}").render(report)
    return text


def is_report(beginning: bytes) -> bool:
    """Whether a file that starts with these bytes is a report of ours, in any format."""
    return any(re.match(one.beginning, beginning, re.DOTALL) for one in FORMATS.values())
