"""The report for scripts, and for `record --from`. Its fields are listed in docs/reports.md."""

import itertools
import json
from collections.abc import Iterable, Mapping, Sequence

from checker import __version__
from checker.core.cases import CaseResult, Run
from checker.core.causes import FailureCause
from checker.core.changes import ABSENT, Change, Edit, Group, Record, Step
from checker.core.errors import Place
from checker.core.findings import Finding, Problem
from checker.core.items import Key
from checker.core.jsonvalue import Json, JsonObject
from checker.core.report import NOT_PROVEN, Report, Tally
from checker.reports.commands.diff import Differences
from checker.reports.commands.log import LogEntry
from checker.reports.shared import sentences, verdict
from checker.reports.shared.by_cause import failures_by_cause

FORMAT = 1


def render(report: Report) -> str:
    boundary = report.boundary
    groups = [finding.group for finding in report.findings if finding.group]
    groups += report.recorded
    # A finding refers to its group by the group's position in `groups`.
    numbers = itertools.count()
    findings = [
        (one.level, finding_fields(one, next(numbers) if one.group else None))
        for one in report.findings
    ]
    change_numbers = {change.key: number for number, change in enumerate(report.changes)}
    return dump(
        {
            "format": FORMAT,
            "outcome": report.outcome,
            "complete": report.complete,
            "coverage": {
                "files": _tally(report.files, "read"),
                "servers": _tally(report.servers_read, "read"),
                "hosts": _tally(report.hosts, "tested"),
            },
            "exit_code": report.exit_code,
            "summary": verdict.headline(report),
            "checker": __version__,
            "started": report.started or None,
            "seconds": round(report.seconds, 3),
            "config": report.config or None,
            "base": report.base,
            "base_source": report.base_source or None,
            "record_command": report.record_command or None,
            "error": _problem(report.error) if report.error else None,
            "policies": report.policies,
            "rules": report.rules,
            "findings": [one for level, one in findings if level == "error"],
            "waived": [one for level, one in findings if level == "waived"],
            "notices": [one for level, one in findings if level == "notice"],
            "problems": [_problem(problem) for problem in report.problems],
            "not_checked": [part._asdict() for part in report.left_out],
            "servers": [{**s._asdict(), "counts": dict(s.counts)} for s in report.servers],
            "changes": [_change(change) for change in report.changes],
            "groups": [_group(group, change_numbers) for group in groups],
            "hosts": [host._asdict() for host in boundary.hosts],
            "cases": [_case(case) for case in boundary.cases],
            "causes": [_cause(*one) for one in failures_by_cause(boundary.cases)],
            "permissions": [{**p._asdict(), **p.tool._asdict()} for p in boundary.permissions],
            "manifest": boundary.manifest,
            "not_proven": NOT_PROVEN,
            "state": report.state,
        }
    )


def render_changes(found: Differences) -> str:
    listed = [_change(one) | {"breaking": found.breaking.get(one.key, ())} for one in found.changes]
    return dump({"format": FORMAT, "changes": listed, "unread_servers": found.unread})


def render_log(entries: Iterable[LogEntry]) -> str:
    def step(key: Key, digests: Step, edits: Mapping[Key, Sequence[Edit] | None]) -> JsonObject:
        found = edits.get(key)
        words = (
            {"edits": None if found is None else list(map(_edit, found))} if key in edits else {}
        )
        return {**_key(key), "change": digests.change, **digests._asdict(), **words}

    records = [
        _record(record)
        | {"follows": record.follows, "versions": record.versions}
        | {"changes": [step(key, digests, edits) for key, digests in record.steps.items()]}
        for record, edits in entries
    ]
    return dump({"format": FORMAT, "records": records})


def dump(document: JsonObject) -> str:
    """Write ASCII JSON, with one line for each field and each entry of a list.

    `##` is escaped because CI runners read it as a command, so the result is safe to print.
    """

    def field(value: Json) -> str:
        if not isinstance(value, list) or not value:
            return json.dumps(value)
        return "[\n    " + ",\n    ".join(map(json.dumps, value)) + "\n  ]"

    text = ",\n".join(f"  {json.dumps(name)}: {field(value)}" for name, value in document.items())
    return "{\n" + text.replace("##", "#\\u0023") + "\n}\n"


def _tally(tally: Tally, verb: str) -> JsonObject:
    return {"found": tally.found, verb: tally.checked}


def _place(place: Place | None) -> JsonObject:
    return {"file": place and place.file, "line": place and place.line}


def finding_fields(finding: Finding, group_number: int | None = None) -> JsonObject:
    return {
        "rule": finding.rule,
        "message": finding.message,
        **_place(finding.place),
        "mend": sentences.fix(finding),
        "server": finding.server,
        "tool": finding.tool,
        "task": finding.task,
        "host": finding.host,
        "group": group_number,
        **({"waiver": finding.waiver} if finding.waiver else {}),
        **({"policy": _place(finding.policy)} if finding.policy else {}),
    }


def _problem(problem: Problem) -> JsonObject:
    return {
        "part": problem.part,
        "name": problem.name,
        "message": problem.message,
        **_place(problem.place),
        "mend": problem.fix,
        "detail": problem.detail,
    }


def _key(key: Key) -> JsonObject:
    return {
        "kind": key.kind,
        "server": key.server or None,
        "name": key.name or None,
        **{field: text for field in ("task", "agent", "part") if (text := getattr(key, field))},
    }


def _change(change: Change) -> JsonObject:
    return {
        **_key(change.key),
        "change": change.change,
        "fields": change.fields,
        "flags": list(dict.fromkeys(flag.id for flag in change.flags)),
        "recorded": change.recorded,
        "allowed": change.allowed,
        "widens": change.widens,
        **change.step._asdict(),
        **_place(change.place),
        "edits": [_edit(edit) for edit in change.edits],
        "records": [_record(record) for record in change.records],
    }


def _edit(edit: Edit) -> JsonObject:
    return {part: value for part, value in edit._asdict().items() if value is not ABSENT}


def _record(record: Record) -> JsonObject:
    names = ("id", "by", "why", "when", "ticket", "grants", "adopts", "commit")
    return {name: getattr(record, name) for name in (*names, "author", "no_commit")}


def _group(group: Group, change_numbers: Mapping[Key, int]) -> JsonObject:
    return {
        "title": group.title,
        "rank": group.rank,
        "count": len(group.changes),
        "changes": [change_numbers[c.key] for c in group.changes if c.key in change_numbers],
        "edits": [_edit(edit) for edit in group.edits],
        "flags": [flag._asdict() for flag in group.flags],
    }


def _case(case: CaseResult) -> JsonObject:
    return {
        **{name: getattr(case, name) for name in ("id", "host", "task", "outcome", "title")},
        **{name: getattr(case, name) for name in ("version", "reason", "applies")},
        "mend": case.fix,
        "detail": case.detail,
        "notes": case.notes,
        **_place(case.place),
        "breaches": [tool._asdict() for tool in case.breaches],
        "causes": list(dict.fromkeys(cause.kind for cause in case.causes)),
        "runs": [_run(run) for run in case.runs],
    }


def _cause(cause: FailureCause, explained: list[CaseResult]) -> JsonObject:
    return {
        "kind": cause.kind,
        "host": explained[0].host,
        "task": explained[0].task,
        "summary": cause.summary,
        "mend": cause.fix,
        "cases": [case.id for case in explained],
        "tools": [tool._asdict() for tool in cause.tools],
    }


def _run(run: Run) -> JsonObject:
    return {
        **{name: getattr(run, name) for name in ("name", "state", "outcome", "reason", "purpose")},
        "control_held": run.control_held,
        "steps": {step: observation._asdict() for step, observation in run.steps.items()},
        "attempts": [{**one._asdict(), **one.tool._asdict()} for one in run.attempts],
        "shown": run.shown,
        "received": run.received,
        "dialogue": run.dialogue,
        "stderr": run.stderr,
        "seconds": round(run.seconds, 3),
        "evidence": run.evidence,
    }
