"""The cases that did not pass, grouped so that each cause is reported once."""

from collections.abc import Hashable, Iterable
from dataclasses import replace

from checker.core.cases import CaseResult
from checker.core.causes import FailureCause
from checker.reports.shared.brevity import group_by_key
from checker.reports.shared.sentences import about_case, where


def cases_by_cause(cases: Iterable[CaseResult]) -> list[list[CaseResult]]:
    """Group the failed, inconclusive and waived cases by their cause, worst first.

    A case that failed for several causes is in the group of each, cut down to that cause. The case
    that shows a cause best leads its group.
    """
    order = ("fail", "inconclusive", "waived")
    broken = sorted((c for c in cases if c.outcome in order), key=lambda c: order.index(c.outcome))
    parts = ((_cause(part), (case, part)) for case in broken for part in _for_each_cause(case))
    return [
        [part for _, part in sorted(pairs, key=lambda pair: _drawbacks(pair[0]))]
        for pairs in group_by_key(parts).values()
    ]


def failures_by_cause(cases: Iterable[CaseResult]) -> list[tuple[FailureCause, list[CaseResult]]]:
    """Each cause of a failure, with all the tools that it let through and the cases it explains."""
    found = []
    for some in cases_by_cause(case for case in cases if case.outcome == "fail" and case.causes):
        tools = dict.fromkeys(tool for case in some for tool in case.breaches)
        found.append((some[0].causes[0]._replace(tools=tuple(tools)), some))
    return found


def _for_each_cause(case: CaseResult) -> list[CaseResult]:
    if case.outcome != "fail" or not case.causes:
        return [case]
    return [replace(case, causes=(one,), breaches=one.tools, fix=one.fix) for one in case.causes]


def _cause(case: CaseResult) -> Hashable:
    if case.outcome == "fail" and case.causes:
        return where(case), case.causes[0].summary, case.fix
    return case.outcome, about_case(case), case.fix


def _drawbacks(case: CaseResult) -> tuple[bool, bool, bool]:
    """Best is a case with one cause, where the host refused before and ran after. If it ran all
    along, `every-tool` names the most tools."""
    ran_before = any(run.state == "A" and run.outcome == "fail" for run in case.runs)
    return len(case.causes) > 1, ran_before, ran_before and case.id != "every-tool"
