"""Building Markdown that fits a comment. All text that is not our own is set as code."""

import textwrap
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

from checker.core.changes import Group
from checker.reports.shared import change_rows
from checker.reports.shared.brevity import clip
from checker.reports.shared.escaping import (
    code_block,
    code_span,
    escape_ci_commands,
    one_line,
    safe_line,
    within_bytes,
)
from checker.reports.shared.word_diff import StyledText

T = TypeVar("T")

SHARE_BYTES = 2300
"""Each section may fill a few shares. Together they stay under the 65,536 characters of a pull
request comment, and so far under the 1 MiB of a job summary."""
_COLUMNS = 110
_SEE_ALL = "The HTML and JSON reports have them all."


def fitted(
    things: Sequence[T],
    draw: Callable[[T], str],
    shares: int,
    gap: str = "\n\n",
    see_all: str = _SEE_ALL,
) -> str:
    """Draw as many things as fit in the given shares, and count the rest."""
    drawn: list[str] = []
    room = shares * SHARE_BYTES
    for thing in things:
        text = draw(thing)
        room -= len(text.encode()) + len(gap)
        if room < 0:
            return f"{gap.join(drawn)}\n\n*{len(things) - len(drawn):,} more not shown. {see_all}*"
        drawn.append(text)
    return gap.join(drawn)


def code(text: str, size: int = 400, *, in_table: bool = False) -> str:
    return code_span(within_bytes(one_line(clip(text, size)), size + 100), in_table=in_table)


def block(text: str, size: int = SHARE_BYTES * 3 // 2, language: str = "text") -> str:
    """Make a code block with wrapped lines, so that no text hides behind its scroll bar."""
    lines: list[str] = []
    for line in within_bytes(text, size).split("\n"):
        indent = f"{line[:1]}     " if language == "diff" else "        "
        wrapped = textwrap.wrap(line, _COLUMNS, subsequent_indent=indent, break_on_hyphens=False)
        lines += map(escape_ci_commands, wrapped or [""])
    return code_block(lines, language) if text else ""


def to_paste(text: str, language: str = "text") -> str:
    lines = "\n".join(map(safe_line, text.split("\n")))
    return code_block(within_bytes(lines, SHARE_BYTES * 2 // 3).split("\n"), language)


def bullets(lines: Sequence[str], shares: int = 1) -> str:
    return fitted(lines, lambda line: f"- {code(line)}", shares, "\n")


def code_cells(*texts: str) -> list[str]:
    return [code(text, 120, in_table=True) for text in texts]


def table(header: Sequence[str], things: Sequence[T], cells: Callable[[T], list[str]]) -> str:
    def line(row: Iterable[str]) -> str:
        return f"| {' | '.join(row)} |"

    body = fitted(things, lambda thing: line(cells(thing)), 1, "\n")
    return "\n".join([line(header), line(["---"] * len(header)), body]) if things else ""


def paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def under_headings(sections: Mapping[str, str]) -> str:
    """Write each section under its heading, and leave out the empty ones."""
    return paragraphs(*(f"### {title}\n\n{body}" for title, body in sections.items() if body))


def folded(summary: str, body: str) -> str:
    """`summary` must be our own words, since it is not escaped."""
    return f"<details><summary>{summary}</summary>\n\n{body}\n\n</details>"


def diff_block(group: Group, size: int) -> str:
    """Show a group's edits with the old and the new text on lines of their own.

    GitHub colours a `diff` block by the first column, and only whole lines.
    """
    lines: list[str] = []
    for label, spans, notes in change_rows.rows(group):
        styles = {span.style for span in spans}
        is_reworded = "same" in styles and not styles.isdisjoint(("removed", "added"))
        sides = [
            f"{gutter} {label}  {''.join(_without(spans, other))}"
            for gutter, own, other in (("-", "removed", "added"), ("+", "added", "removed"))
            if is_reworded or own in styles
        ] or [f"  {label}  {''.join(span.text for span in spans)}"]
        sides += [f"  {' ' * min(len(label), 24)}  ({'; '.join(notes)})"] if notes else []
        lines += (within_bytes(one_line(line), size // 3) for line in sides)
    return block("\n".join(lines), size, "diff")


def _without(spans: Sequence[StyledText], style: str) -> Iterator[str]:
    """Yield the text of one side. A cut in the middle of the other side's words goes with them."""
    styles = ["", *(span.style for span in spans), ""]
    for before, span, after in zip(styles, spans, styles[2:], strict=False):
        is_inside = span.style == "cut" and before == after == style
        if span.style not in (style, "arrow") and not is_inside:
            yield span.text
