"""What `checker access` prints and writes."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from checker.access.rules import Level
from checker.audit.result import Audit
from checker.audit.rows import Row
from checker.core.errors import Place
from checker.core.jsonvalue import JsonObject
from checker.core.text import count, first_few, visible
from checker.reports.commands.log import commit_of
from checker.reports.json_report import FORMAT, dump, finding_fields
from checker.reports.shared import spreadsheet
from checker.reports.shared.brevity import clip
from checker.reports.terminal import render_findings
from checker.system.paths import leads_out, relative_path

_OF_RECORD = ("by", "commit", "author", "no_commit")
FIELDS = (
    *("agent", "actor", "server", "tool", "level", "because", "destructive", "file", "line"),
    *("record", "project", "actor_kind", "agents_disagree", "repository"),
    *(*_OF_RECORD, "personal", "at", "policy"),
)
_WHY = {"hint": "the server's hint", "default": "the agent's default", "hook": "a hook"}
_MARK, _NOTHING = "!", "-"
_HOW_TO_READ = (
    "A tool is `refused`, `asks` a person first, or runs `unasked`. An `unknown` one may run.",
    "`*` stands for every name that has no row of its own.",
)


class _Line(NamedTuple):
    """A row, with how it compares to the others of its repository."""

    audit: Audit
    row: Row
    is_disputed: bool
    """Whether the main agents give the tool different levels."""
    is_like_main: bool
    """Whether it is another actor's, and has the level that the main agent has."""


class Table:
    def __init__(self, audits: Sequence[Audit], only_unasked: bool, by_repository: bool) -> None:
        """With `by_repository`, the text is one table that has a column for the repository."""
        self._audits, self._by_repository = audits, by_repository
        lines = (line for audit in audits for line in _lines_of(audit))
        self._lines = [
            line for line in lines if line.row.level >= Level.UNKNOWN or not only_unasked
        ]

    def as_json(self) -> str:
        return dump(
            {
                "format": FORMAT,
                "access": list(map(_fields, self._lines)),
                "not_read": list(self._not_read()),
                "repositories": list(map(_about, self._audits)),
            }
        )

    def as_csv(self) -> str:
        return spreadsheet.as_csv([FIELDS, *(_fields(line).values() for line in self._lines)])

    def as_text(self) -> str:
        """Return the tables. An actor is shown only where it differs from the main agent."""
        parts = [
            self._commits(),
            *self._tables(),
            self._records(),
            *self._violations(),
            map(visible, self._remarks()),
        ]
        return "\n\n".join(filter(None, map("\n".join, parts)))

    def _commits(self) -> Iterator[str]:
        for audit in (audit for audit in self._audits if audit.commit):
            yield visible(self._of(audit, f"As of commit {audit.commit}, from {audit.day} (UTC)."))

    def _tables(self) -> Iterator[list[str]]:
        shown = [line for line in self._lines if not line.is_like_main]
        if self._by_repository:
            yield _aligned(map(self._cells, shown))
            return
        tables: dict[str, list[_Line]] = defaultdict(list)
        for line in shown:
            setup, actor = line.row.setup, line.row.actor
            tables[setup.describe(actor) + ", where it differs" * (actor.kind != "main")].append(
                line
            )
        for title, lines in tables.items():
            yield [visible(title), *_aligned(map(self._cells, lines))]

    def _cells(self, line: _Line) -> dict[str, str]:
        audit, row, place = line.audit, line.row, line.row.place
        cells = {"": _MARK if line.is_disputed else " "}
        if self._by_repository:
            cells |= {"repository": audit.repository, "agent": row.setup.describe(row.actor)}
            place = place and _within(audit.repository, place)
        why = ", ".join(filter(None, (_WHY.get(row.because), place and str(place))))
        return cells | {
            "tool": clip(f"{row.server} / {row.tool}", 100),
            "level": row.level.word,
            "why": why or "a rule",
            "destructive": {True: "yes", False: "no", None: _NOTHING}[row.destructive],
            "record": row.record.id if row.record else _NOTHING,
            "breaks": str(row.policy or _NOTHING),
        }

    def _records(self) -> list[str]:
        """Return a table of the records that the rows name, each once."""
        records = {
            (audit.repository, row.record.id): row.record
            for audit, row, *_ in self._lines
            if row.record
        }
        table = _aligned(
            {
                "": " ",
                **({"repository": repository} if self._by_repository else {}),
                "record": record.id,
                "by": clip(record.by, 100),
                "commit": commit_of(record),
                "commit's author": clip(record.author or _NOTHING, 100),
            }
            for (repository, _), record in records.items()
        )
        return ["Records", *table] if table else []

    def _violations(self) -> Iterator[list[str]]:
        for audit in (audit for audit in self._audits if audit.violations):
            where = f", in {audit.repository} (run the commands there)" * self._by_repository
            title = visible(f"Against the policy{where}")
            yield [title, render_findings(audit.violations, colour=False)]

    def _not_read(self) -> Iterator[str]:
        for audit in self._audits:
            failure = [f"Not read in full: {audit.error.message}."] if audit.error else []
            yield from (self._of(audit, note) for note in (*failure, *audit.not_read))

    def _of(self, audit: Audit, sentence: str) -> str:
        return f"{audit.repository}: {sentence}" if self._by_repository else sentence

    def _remarks(self) -> Iterator[str]:
        rows = [(audit.repository, row) for audit in self._audits for row in audit.rows]
        has_patterns = any(row.destructive is None for _, row in rows)
        if has_patterns and self._lines:
            yield from _HOW_TO_READ
        if any(line.is_disputed for line in self._lines):
            yield f"{_MARK} marks a tool on which the agents disagree."
        yield from self._not_read()
        for audit in (audit for audit in self._audits if not (audit.rows or audit.error)):
            yield self._of(audit, "No agent's file here names an MCP server or tool.")
        if rows:
            unasked, unknown = (
                {(name, row.server, row.tool) for name, row in rows if row.level == level}
                for level in (Level.UNASKED, Level.UNKNOWN)
            )
            nouns = ("tool or pattern", "tools or patterns") if has_patterns else ("tool", "tools")
            maybe = f" For {len(unknown - unasked):,} more, it is unknown." * bool(
                unknown - unasked
            )
            yield f"With nobody asked: {count(len(unasked), *nouns)}.{maybe}"
        if held := [audit for audit in self._audits if audit.policies]:
            found = sum(one.level == "error" for audit in held for one in audit.violations)
            yield f"Against the policy: {count(found, 'finding')}."
        yield from self._sources()

    def _sources(self) -> Iterator[str]:
        """Say where the rows come from, and how to see more."""
        audits = [audit for audit in self._audits if not audit.error]
        is_today = not any(audit.commit for audit in audits)
        if bare := [audit.repository for audit in audits if not audit.config and _is_shared(audit)]:
            where = f" in {first_few(bare)}" * self._by_repository
            yield (
                f"There is no checker.yaml{where}. `checker init` makes one, and records each "
                "server's tools."
                if is_today
                else f"There was no checker.yaml{where} then."
            )
        if any(audit.config and audit.rows for audit in audits):
            yield "Live servers' tools are as last recorded."
        if any(audit.personal_files is not None for audit in audits):
            names = [name for audit in audits for name in audit.personal_files or ()]
            yield f"Your own files that were read: {first_few(names, 10) or 'none'}."
        elif audits:
            yield "A person's own settings are not read." + " `--user` adds yours." * is_today


def _is_shared(audit: Audit) -> bool:
    """Return whether the repository's own files give any row."""
    return not all(row.is_personal for row in audit.rows)


def _lines_of(audit: Audit) -> Iterator[_Line]:
    def named(row: Row) -> tuple[str, str]:
        return row.server.partition("@")[0] or row.server, row.tool

    of_main, levels = {}, defaultdict(set)
    for row in (row for row in audit.rows if row.actor.kind == "main"):
        of_main[row.setup.id, row.server, row.tool] = row.level
        levels[named(row)].add(row.level)
    for row in audit.rows:
        is_same = row.level == of_main.get((row.setup.id, row.server, row.tool))
        yield _Line(audit, row, len(levels[named(row)]) > 1, is_same and row.actor.kind != "main")


def _within(folder: str, place: Place) -> Place:
    """Return the place by its path from the folder, if it is inside that."""
    inside = relative_path(place.file, os.path.realpath(folder))
    return place if place.file.startswith("~/") or leads_out(inside) else Place(inside, place.line)


def _aligned(rows: Iterable[dict[str, str]]) -> list[str]:
    """Return the lines of a table whose first column is a mark. An empty column is left out."""
    listed = list(rows)
    headings = [key for key in next(iter(listed), ()) if any(r[key] != _NOTHING for r in listed)]
    cells = (
        [headings, *([visible(row[key]) for key in headings] for row in listed)] if listed else []
    )
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    padded = (list(map(str.ljust, line, widths)) for line in cells)
    return [f"{mark} {'  '.join(rest)}".rstrip() for mark, *rest in padded]


def _fields(line: _Line) -> JsonObject:
    audit, row = line.audit, line.row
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
        line.is_disputed,
        audit.repository,
        *(row.record and getattr(row.record, name) for name in _OF_RECORD),
        row.is_personal,
        audit.commit,
        row.policy and str(row.policy),
    )
    return dict(zip(FIELDS, values, strict=True))


def _about(audit: Audit) -> JsonObject:
    error = audit.error
    file, line = error.place if error and error.place else (None, None)
    return {
        "repository": audit.repository,
        "config": audit.config,
        "at": audit.commit,
        "personal_files": audit.personal_files,
        "policies": audit.policies,
        "findings": [finding_fields(one) for one in audit.violations if one.level == "error"],
        "waived": [finding_fields(one) for one in audit.violations if one.level == "waived"],
        "error": error
        and {"message": error.message, "file": file, "line": line, "mend": error.fix},
    }
