"""The words for a report's parts. Every format shares them, so that no two can disagree."""

from collections import Counter
from collections.abc import Iterable, Sequence

from checker.core.cases import CaseResult, HostSummary
from checker.core.causes import FailureCause
from checker.core.changes import Flag, Group, Record
from checker.core.findings import Finding, LeftOut
from checker.core.report import NOT_PROVEN, Report, ServerSummary
from checker.core.rules import RULES
from checker.core.text import count
from checker.reports.shared.brevity import group_by_key, listed
from checker.reports.shared.change_rows import records_of

SINGULAR_PARTS = ("base", "config", "model")
NOT_PROVEN_SENTENCE = f"A pass does not prove {'; '.join(NOT_PROVEN)}."


def all_of(part: str) -> str:
    """Such as `the base` or `the servers`."""
    return f"the {part}" if part in SINGULAR_PARTS else f"the {part}s"


def why(rule: str) -> str:
    return RULES[rule].why if rule in RULES else ""


def fix(finding: Finding) -> str:
    if finding.level == "waived":
        return ""
    return finding.fix or (RULES[finding.rule].fix if finding.rule in RULES else "")


def adoption(report: Report) -> Group | None:
    """Sum up the recorded changes as one group, if they all come from the first record."""
    changes = {c.key: c for group in report.recorded for c in group.changes}.values()
    kinds = Counter(change.key.kind for change in changes)
    records = records_of(changes)
    all_new = all(change.before is None for change in changes)
    if not (all_new and kinds["server"] and records and all(one.adopts for one in records)):
        return None
    parts = [count(kinds[kind], kind) for kind in ("server", "tool", "permission") if kinds[kind]]
    title = f"{', '.join(parts)} accepted as found by {about_record(records[0])}"
    flags = [Flag(flag.id, f"{one.key}: {flag.note}") for one in changes for flag in one.flags]
    return Group(title, (), flags=tuple(flags))


def recorded(report: Report) -> Sequence[Group]:
    return [whole] if (whole := adoption(report)) else report.recorded


def about_host(host: HostSummary) -> str:
    kind = "" if host.kind == host.name else host.kind
    about = ", ".join(filter(None, (kind, host.version and f"version {host.version}")))
    return f"{host.name} ({about})" if about else host.name


def about_record(record: Record) -> str:
    facts = [record.when[:10], record.ticket or ""]
    facts.append(f"commit {record.commit[:10]}" if record.commit else "")
    facts.append("grants" if record.grants else "")
    facts.append("adopted, nobody reviewed it" if record.adopts else "")
    return f"{record.by}: {record.why} ({', '.join(filter(None, facts))})"


def about_server(server: ServerSummary) -> str:
    if server.status != "read":
        return "could not be read" if server.status == "failed" else "not checked"
    parts = [count(number, kind) for kind, number in server.counts.items() if number]
    protocol = [f"protocol {server.protocol}"] if server.protocol else []
    return ", ".join([*(parts or ["no tools"]), *protocol])


def about_base(report: Report, digits: int = 10) -> str:
    commit = (report.base or "")[:digits]
    if commit and report.base_source:
        return f"{commit} ({report.base_source})"
    return commit or report.base_source


def where(case: CaseResult) -> str:
    return f"host {case.host}, task {case.task}" if case.task else f"host {case.host}"


def about_case(case: CaseResult) -> str:
    return f"{where(case)}: {case.reason or case.title or case.outcome}"


def about_cause(cause: FailureCause) -> str:
    return f"{cause.summary} [{cause.kind}]"


def left_out(parts: Iterable[LeftOut], most: int = 8) -> list[str]:
    """Say what was not checked, in one line for each reason."""
    return [
        f"{_named(part, [one.name for one in alike if one.name], most)}: {reason}"
        for (part, reason), alike in group_by_key(
            ((one.part, one.reason), one) for one in parts
        ).items()
    ]


def _named(part: str, names: Sequence[str], most: int) -> str:
    if not names:
        return all_of(part)
    return f"{part}{'s' * (len(names) > 1)} {listed(names, most)}"
