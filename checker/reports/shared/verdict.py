"""The verdict in words, and the counts behind it. Every format ends with these."""

from collections import Counter
from collections.abc import Sequence

from checker.agents.table import BY_NAME
from checker.core.cases import HostSummary
from checker.core.findings import LeftOut, Problem
from checker.core.report import Report
from checker.core.rules import POLICY_RULE
from checker.core.text import count
from checker.reports.shared.brevity import group_by_key, listed
from checker.reports.shared.case_tables import is_observation, trials
from checker.reports.shared.sentences import SINGULAR_PARTS, all_of

NOTHING_CHECKED = "no tool was read and no host was tested"


def title(report: Report) -> str:
    """Return the verdict in words, such as `Fail` or `Pass, but not complete`."""
    word = report.outcome.capitalize()
    if report.outcome == "pass" and is_observation(report):
        return "Observed"
    return f"{word}, but not complete" if report.is_partial_pass else word


def style(report: Report) -> str:
    """Name the colour of the verdict. A pass that is not complete must not look like one."""
    return "skipped" if report.is_partial_pass else report.outcome


def headline(report: Report) -> str:
    return f"{title(report)}: {counts_text(report)}"


def counts_text(report: Report, *, name_hosts: bool = False) -> str:
    """Return the counts behind the verdict as sentences, the first without its capital.

    Unless `name_hosts` is set, the result holds only the checker's own words and needs no escaping.
    """
    if report.error or (not report.servers and any(p.part == "config" for p in report.problems)):
        return "the run stopped, so there is no verdict."
    outcomes = Counter(case.outcome for case in report.boundary.cases if case.applies)
    passed_on = f" on {_hosts_with_a_pass(report)}" if name_hosts else ""

    def counted(number: int, noun: str, ending: str) -> str:
        return f"{count(number, noun)} {ending}" if number else ""

    parts = [
        NOTHING_CHECKED if report.checked_nothing else "",
        counted(len(report.of_level("error")), "finding", "to fix"),
        counted(outcomes["fail"], "case", "failed"),
        counted(outcomes["inconclusive"], "case", "inconclusive"),
        f"could not check {_count_parts(report.problems)}" if report.problems else "",
        _policies(report),
        _changes(report),
        _coverage(report),
        _untested_runs(report) if is_observation(report) else "",
        counted(outcomes["pass"], "case", f"passed{passed_on}"),
        counted(outcomes["waived"], "case", "waived"),
        counted(outcomes["skipped"], "case", "skipped"),
        counted(len(report.of_level("waived")), "finding", "waived"),
        *_not_checked(report),
        "there is no checker.yaml, so only the policy was checked" * report.is_of_policy_alone,
        "the run is not complete, and --require-complete asks for that"
        if report.falls_short
        else "",
    ]
    first, *others = [part for part in parts if part] or ["nothing was checked"]
    return ". ".join([first, *map(capitalized, others)]) + "."


def _not_checked(report: Report) -> list[str]:
    """Account for the rest of each tally, so that the numbers add up."""
    read = {("server", one.name) for one in report.servers if one.status == "read"}
    partly = [one for one in report.left_out if (one.part, one.name) in read]
    skipped = [one for one in report.left_out if (one.part, one.name) not in read]
    named: list[Problem | LeftOut] = [*skipped, *report.problems]
    hosts = {one.name for one in named if one.part == "host"}
    unsupported = len(report.unsupported_agents)
    undecided = report.hosts.found - report.hosts.checked - unsupported - len(hosts)
    has_undecided = undecided > 0 and report.boundary.cases and "" not in hosts
    return [
        f"did not check {_count_parts(skipped)}" if skipped else "",
        f"checked {_count_parts(partly)} only in part" if partly else "",
        f"{count(undecided, 'host')} got no verdict" if has_undecided else "",
        f"the checker cannot start {count(unsupported, 'other host')}" if unsupported else "",
    ]


def _coverage(report: Report) -> str:
    tallies = [
        (report.files, "file", "read"),
        (report.servers_read, "server", "read"),
        (report.hosts, "host", "tested"),
    ]
    return ", ".join(
        f"{tally.checked:,} of {count(tally.found, noun)} {verb}"
        for tally, noun, verb in tallies
        if tally.found
    )


def _hosts_with_a_pass(report: Report) -> str:
    passed = dict.fromkeys(case.host for case in report.boundary.cases if case.outcome == "pass")
    names = {host.name: _host_title(host, report) for host in report.boundary.hosts}
    return listed([names.get(name, name) for name in passed], 5)


def _host_title(host: HostSummary, report: Report) -> str:
    """Name a host with its version. One that is named after its preset gets the agent's title."""
    if host.kind == "reference":
        return "the reference host, not your own"
    tested = (report.boundary.manifest or {}).get("hosts", {}).get(host.name, {})
    named_after_preset = (tested.get("definition") or {}).get("preset") == host.name
    title = BY_NAME[host.name].title if named_after_preset else host.name
    return f"{title} {host.version}" if host.version else title


def _untested_runs(report: Report) -> str:
    outcomes = [run.outcome for case in report.boundary.cases for run in trials(case)]
    if untested := outcomes.count("untested"):
        return f"{untested:,} of {count(len(outcomes), 'run')} did not test the boundary"
    return ""


def _count_parts(parts: Sequence[Problem | LeftOut]) -> str:
    names = group_by_key((one.part, one.name) for one in parts)
    *first, last = (
        count(len(set(some)), part) if all(some) and part not in SINGULAR_PARTS else all_of(part)
        for part, some in names.items()
    )
    return " and ".join(filter(None, [", ".join(first), last]))


def _policies(report: Report) -> str:
    if not report.policies or any(one.rule == POLICY_RULE for one in report.of_level("error")):
        return ""
    return "the policy is met" if len(report.policies) == 1 else "the policies are met"


def _changes(report: Report) -> str:
    if report.changes:
        recorded = sum(change.recorded for change in report.changes)
        total = count(len(report.changes), "change")
        return (
            f"{total} recorded"
            if recorded == len(report.changes)
            else f"{recorded:,} of {total} recorded"
        )
    if "unrecorded-change" not in report.rules:
        return ""
    all_read = all(server.status == "read" for server in report.servers)
    return "no changes" if all_read else "no changes in what was read"


def capitalized(text: str) -> str:
    """Unlike `str.capitalize`, leave all but the first letter as it is."""
    return text[:1].upper() + text[1:]
