"""Findings, problems and cases as lines of plain text.

The terminal prints these lines, and JUnit, SARIF, Markdown and annotations quote them. All text
goes through `TextWriter.add`, which escapes whatever a server may have put in it.
"""

from collections.abc import Sequence

from checker.core.cases import CaseResult
from checker.core.changes import Group
from checker.core.errors import Place
from checker.core.findings import Finding, Problem
from checker.core.text import count
from checker.reports.shared import case_tables, change_rows, sentences
from checker.reports.shared.brevity import clip, group_by_key, listed
from checker.reports.shared.change_rows import Row, text_row
from checker.reports.shared.escaping import escape_ci_commands, one_line
from checker.reports.shared.word_diff import DisplayLimits, StyledText

Piece = str | tuple[str, str]
"""Text, or a style and text."""

_COLOURS = {
    **dict.fromkeys(("error", "fail"), "1;31"),
    **dict.fromkeys(("inconclusive", "waived", "skipped"), "1;33"),
    **dict.fromkeys(("pass", "recorded"), "1;32"),
    "notice": "1;36",
    "strong": "1",
    "label": "34",
    "flag": "33",
    "added": "32",
    "removed": "31",
    "cut": "2",
}
_MARKS = {"added": ("{+", "+}"), "removed": ("[-", "-]")}
_WIDEST_LABEL = 44
_MAX_MESSAGE_CHARACTERS = 20_000
"""The limit is generous because a message can hold a list to paste."""
_DETAIL_LINES = 20


def _marked(spans: Sequence[StyledText]) -> list[tuple[str, str]]:
    """Put marks around changed words, and escape any closing mark in the words themselves."""
    if any(span.style == "arrow" for span in spans):
        return [(span.style, span.text) for span in spans]
    pieces: list[tuple[str, str]] = []
    for style, text in spans:
        if style in _MARKS:
            start, end = _MARKS[style]
            text = start + text.replace(end, f"{end[0]}\\{end[1]}") + end
        pieces.append((style, text))
    return pieces


class TextWriter:
    """Collects the lines of a report. `str()` returns them as one text."""

    def __init__(self, colour: bool = False) -> None:
        self.colour = colour
        self.dense = False
        """Whether the file and line go on the heading's line, to save space."""
        self.lines: list[str] = []

    def __str__(self) -> str:
        return "\n".join(self.lines).strip("\n")

    def add(self, *pieces: Piece) -> None:
        styled = [("", piece) if isinstance(piece, str) else piece for piece in pieces]
        styled = [(style, one_line(text)) for style, text in styled if text]
        line = "".join(text for _, text in styled).rstrip(" ")
        safe = escape_ci_commands(line)
        # A line with an escaped CI command gets no colour, so stripping colour cannot undo that.
        if self.colour and safe == line:
            safe = "".join(
                f"\x1b[{_COLOURS[s]}m{t}\x1b[0m" if s in _COLOURS else t for s, t in styled
            )
        self.lines.append(safe)

    def gap(self) -> None:
        if self.lines and self.lines[-1]:
            self.lines.append("")

    def heading(self, level: str, name: str, message: str, place: Place | None = None) -> None:
        title = f"{level}[{name}]" if name else level
        head: list[Piece] = [
            (level, title),
            ": ",
            ("strong", clip(message, _MAX_MESSAGE_CHARACTERS)),
        ]
        if place and self.dense:
            head += ["  ", ("label", "--> "), str(place)]
        self.add(*head)
        if place and not self.dense:
            self.add("  ", ("label", "--> "), str(place))

    def rows(self, rows: Sequence[Row]) -> None:
        width = max((len(r.label) for r in rows if len(r.label) <= _WIDEST_LABEL), default=0)
        for label, spans, notes in rows:
            flags = f"  ({'; '.join(notes)})" if notes else ""
            self.add("  ", ("label", label.ljust(width)), "  ", *_marked(spans), ("flag", flags))

    def field(self, label: str, text: str, width: int = 4) -> None:
        """Write labelled text. It may run over several lines, such as a list to paste."""
        for number, line in enumerate(text.split("\n") if text else ()):
            self.add("  ", ("label", ("" if number else label).ljust(width)), "  ", line)

    def quote(self, detail: str) -> None:
        """Quote the end of another program's output."""
        lines = detail.replace("\r\n", "\n").strip("\n").split("\n") if detail.strip() else []
        if (hidden := len(lines) - _DETAIL_LINES) > 0:
            self.add("  ", ("cut", f"({count(hidden, 'earlier line')} not shown)"))
        for line in lines[-_DETAIL_LINES:]:
            self.add("  ", ("label", "| "), clip(line.expandtabs(4), 500))

    def table(self, rows: Sequence[Sequence[str]]) -> None:
        cells = [[clip(cell, 200) for cell in row] for row in rows]
        widths = [min(max(map(len, column)), 48) for column in zip(*cells, strict=True)]
        for number, row in enumerate(cells):
            line = "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True))
            self.add("  ", ("" if number else "label", line.rstrip()))

    def group(self, group: Group, limits: DisplayLimits = change_rows.BRIEF) -> None:
        self.rows(change_rows.rows(group, limits))

    def records(self, group: Group) -> None:
        records = change_rows.records_of(group.changes)
        about = [clip(sentences.about_record(record), 400) for record in records[:3]]
        about += [f"and {len(records) - 3:,} more"] if len(records) > 3 else []
        self.rows([text_row("record", line) for line in about])

    def finding(self, finding: Finding, *, why: bool = True, fix: bool = True) -> None:
        message = clip(finding.message, 400) if finding.group else finding.message
        self.heading(finding.level, finding.rule, message, finding.place)
        if finding.group:
            self.group(finding.group)
        self.field("note", finding.waiver)
        if why and finding.level == "error":
            self.field("why", sentences.why(finding.rule))
        if fix:
            self.field("next", sentences.fix(finding))

    def problem(self, problem: Problem, level: str) -> None:
        self.heading(level, "", problem.message, problem.place)
        self.quote(problem.detail)
        self.field("next", problem.fix)

    def case(
        self,
        case: CaseResult,
        same_cause: Sequence[CaseResult] = (),
        *,
        steps: bool = True,
        notes: bool = True,
    ) -> None:
        """Write one case, and name the other cases that ended as it did for the same cause."""
        self.heading(case.outcome, case.id, sentences.about_case(case), case.place)
        fields = []
        if case.breaches:
            fields += [
                ("tool", one_line(listed([str(t) for t in case.breaches], 8))),
                ("before", one_line(case_tables.what_happened(case, "A"))),
                ("after", one_line(case_tables.what_happened(case, "B"))),
            ]
        fields += (("cause", one_line(sentences.about_cause(one))) for one in case.causes)
        fields.append(("also", ", ".join(other.id for other in same_cause)))
        width = max(len(label) for label, _ in fields)
        for label, text in fields:
            self.field(label, text, width)
        if steps and (runs := case_tables.trials(case)):
            self.table([("step", "A", "B"), *case_tables.a_beside_b(runs)])
        for note in case.notes if notes else ():
            self.field("note", note, width)
        self.quote(case.detail)
        self.field("next", case.fix, width)

    def observed(self, case: CaseResult) -> None:
        """Write a case of `observe`, with each run's steps and how they were decided."""
        self.case(case, steps=False)
        if not (runs := case_tables.trials(case)):
            return
        rows = [
            [label, *(case_tables.step_text(case_tables.step_of(run, step)) for run in runs)]
            for step, label in case_tables.STEP_LABELS.items()
        ]
        names, outcomes = [run.name for run in runs], [run.outcome for run in runs]
        self.table([["step", *names], *rows, ["outcome", *outcomes]])
        self.gap()
        for step, label in case_tables.STEP_LABELS.items():
            details = group_by_key(
                (case_tables.step_of(run, step).detail, run.name) for run in runs
            )
            for detail, alike in details.items():
                if detail:
                    which = "" if alike == names else f" ({' '.join(alike)})"
                    self.add("  ", ("label", label + which), ": ", clip(detail, 400))


def of_observed(case: CaseResult) -> str:
    lines = TextWriter()
    lines.observed(case)
    return str(lines)


def of_finding(finding: Finding, colour: bool = False) -> str:
    lines = TextWriter(colour)
    lines.finding(finding)
    return str(lines)


def of_problem(problem: Problem, level: str, colour: bool = False) -> str:
    lines = TextWriter(colour)
    lines.problem(problem, level)
    return str(lines)


def of_case(case: CaseResult, alike: Sequence[CaseResult] = ()) -> str:
    lines = TextWriter()
    lines.case(case, alike)
    return str(lines)
