"""What `checker access` prints and writes."""

import csv
import io
from collections import defaultdict
from collections.abc import Iterator, Sequence

from checker.access.rules import Level
from checker.audit import Audit, Row
from checker.core.jsonvalue import JsonObject
from checker.core.text import count, visible
from checker.reports.json_report import FORMAT, dump
from checker.reports.shared.brevity import clip

FIELDS = (
    *("agent", "actor", "server", "tool", "level", "because", "destructive", "file", "line"),
    *("record", "project", "actor_kind", "agents_disagree"),
)
_HEADINGS = ("tool", "level", "why", "destructive", "record")
_WHY = {"hint": "the server's hint", "default": "the agent's default", "hook": "a hook"}
_MARK = "!"


class Table:
    def __init__(self, audit: Audit, only_unasked: bool) -> None:
        self._audit = audit
        self._only_unasked = only_unasked
        self._rows = [row for row in audit.rows if row.level >= Level.UNKNOWN or not only_unasked]
        self._of_main = {
            (r.setup.id, r.server, r.tool): r.level for r in audit.rows if r.actor.kind == "main"
        }
        levels = defaultdict(set)
        for (_, server, tool), level in self._of_main.items():
            levels[server.partition("@")[0] or server, tool].add(level)
        self._disputed = {tool for tool, found in levels.items() if len(found) > 1}

    def as_json(self) -> str:
        rows = [self._fields(row) for row in self._rows]
        return dump({"format": FORMAT, "access": rows, "not_read": self._audit.not_read})

    def as_csv(self) -> str:
        text = io.StringIO()
        writer = csv.writer(text)
        writer.writerow(FIELDS)
        writer.writerows(map(_cell, self._fields(row).values()) for row in self._rows)
        return text.getvalue()

    def as_text(self) -> str:
        """An actor other than the main agent is shown only where it differs from that."""
        tables: dict[str, list[Row]] = defaultdict(list)
        for row in self._rows:
            is_main = row.actor.kind == "main"
            if is_main or row.level != self._of_main.get((row.setup.id, row.server, row.tool)):
                whose = row.setup.describe(row.actor)
                tables[whose if is_main else f"{whose}, where it differs"].append(row)
        parts = ["\n".join([visible(title), *self._lines(rows)]) for title, rows in tables.items()]
        return "\n\n".join([*parts, "\n".join(map(visible, self._remarks()))])

    def _lines(self, rows: Sequence[Row]) -> Iterator[str]:
        cells = [("", *_HEADINGS), *map(self._cells, rows)]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        for line in cells:
            mark, *rest = (
                text.ljust(max(width, 1)) for text, width in zip(line, widths, strict=True)
            )
            yield f"{mark} {'  '.join(rest)}".rstrip()

    def _cells(self, row: Row) -> tuple[str, ...]:
        why = ", ".join(filter(None, (_WHY.get(row.because), row.place and str(row.place))))
        cells = (
            _MARK * self._is_disputed(row),
            clip(f"{row.server} / {row.tool}", 100),
            row.level.word,
            why or "a rule",
            {True: "yes", False: "no", None: "-"}[row.destructive],
            row.record.id if row.record else "-",
        )
        return tuple(map(visible, cells))

    def _remarks(self) -> Iterator[str]:
        if any(map(self._is_disputed, self._rows)):
            yield f"{_MARK} marks a tool on which the agents disagree."
        yield from self._audit.not_read
        if not self._audit.rows:
            yield "No agent's file here names an MCP server or tool."
            return
        unasked, unknown = (
            {(row.server, row.tool) for row in self._audit.rows if row.level == level}
            for level in (Level.UNASKED, Level.UNKNOWN)
        )
        has_patterns = any(row.destructive is None for row in self._audit.rows)
        nouns = ("tool or pattern", "tools or patterns") if has_patterns else ("tool", "tools")
        total = count(len(unasked), *nouns)
        maybe = f" For {len(unknown - unasked):,} more, it is unknown." * bool(unknown - unasked)
        yield f"With nobody asked: {total}.{maybe}"
        yield "Live servers' tools are as last recorded, and a person's own settings are not read."

    def _is_disputed(self, row: Row) -> bool:
        return (row.server.partition("@")[0] or row.server, row.tool) in self._disputed

    def _fields(self, row: Row) -> JsonObject:
        is_main = row.actor.kind == "main"
        values = (
            row.setup.agent,
            None if is_main else row.actor.name,
            row.server,
            row.tool,
            row.level.word,
            row.because,
            row.destructive,
            row.place and row.place.file,
            row.place and row.place.line,
            row.record and row.record.id,
            row.setup.where or ".",
            None if is_main else row.actor.kind,
            self._is_disputed(row),
        )
        return dict(zip(FIELDS, values, strict=True))


def _cell(value: object) -> str:
    """A spreadsheet would take a text that starts with one of these signs for a formula."""
    text = (
        ""
        if value is None
        else str(value).lower()
        if isinstance(value, bool)
        else visible(str(value))
    )
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
