"""The section that sums up the changes before their details."""

from collections.abc import Sequence

from checker.core.report import Report
from checker.reports.html.markup import Html, facts, fold, join, table, tag
from checker.reports.shared import overview, sentences
from checker.reports.shared.brevity import group_by_key

_UNFOLDED_ROWS = 12


def section(report: Report) -> Html:
    if sentences.adoption(report):
        return Html()
    found = overview.of_report(report)
    permissions, widenings = (
        [(one.subject, one.what, _state(one.state)) for one in some]
        for some in (found.permissions, found.widenings)
    )
    return join(
        *map(_server, found.servers),
        _part(overview.PERMISSIONS, ("Permission", "Change", "Record"), permissions),
        _part(overview.WIDENINGS, ("Item", "Why", "Record"), widenings),
        _part(overview.ALLOWED, ("Tool", "Change"), found.allowed),
    )


def _server(server: overview.ServerOverview) -> Html:
    version = server.version and f" {server.version}"
    return tag(
        "article",
        tag("h3", server.name, version),
        tag("p", tag("mark", f"It {overview.BY_ITSELF}.")) if server.by_itself else "",
        facts({"Tools": server.tool_counts} | _by_label(server.facts)),
    )


def _by_label(lines: Sequence[tuple[str, str]]) -> dict[str, str]:
    grouped = group_by_key(lines)
    return {label.capitalize(): "\n".join(texts) for label, texts in grouped.items()}


def _state(state: str) -> str:
    return tag("mark", state) if state == overview.NOT_GRANTED else state


def _part(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> Html:
    if not rows:
        return Html()
    rest = rows[_UNFOLDED_ROWS:]
    return join(
        tag("h3", title, class_="part"),
        table(header, rows[:_UNFOLDED_ROWS]),
        fold(f"{len(rest):,} more", table(header, rest)) if rest else "",
    )
