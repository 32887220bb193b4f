"""Edits a draft so that what already fails does not turn the first `verify` red.

A failure is waived by its cause, with no case, server or tool. The cases choose their tools from
the allowlist, so a narrower allowlist makes the same fault show on other tools, and a team must not
turn red for allowing less.
"""

from checker.control.rules.waivers import Waivers, terms_for, waived_until
from checker.core.cases import CaseResult
from checker.core.findings import Finding, Problem
from checker.core.jsonvalue import JsonObject
from checker.core.report import Report
from checker.core.rules import RULES
from checker.setup.draft import ConfigDraft


def waive_cases(draft: ConfigDraft, report: Report) -> tuple[list[CaseResult], list[Problem]]:
    """Waive the failed cases, and switch off each host that still has no verdict.

    No waiver covers an inconclusive case, so such a host would keep every run red. Return the
    failed cases, and one problem for each host with no verdict.
    """
    failed = [case for case in report.boundary.cases if case.outcome == "fail"]
    for case in failed:
        for cause in case.causes:
            subject = {"case": case.id} if cause.kind == "unexplained" else {"cause": cause.kind}
            _waive(draft, {**subject, "host": case.host})
    undecided = {one.name: one for one in report.problems if one.part == "host"}
    for case in Waivers(draft.config().waivers).over_cases(report.boundary).cases:
        if case.outcome == "inconclusive":
            problem = Problem("host", case.host, f"in {case.id}, {case.reason}", fix=case.fix)
            undecided.setdefault(case.host, problem)
    draft.switched_off |= undecided.keys() & draft.hosts.keys()
    draft.waivers = [one for one in draft.waivers if one.get("host") not in draft.switched_off]
    return failed, list(undecided.values())


def waive_findings(draft: ConfigDraft, report: Report) -> list[Finding]:
    """Waive the findings that can be waived, and return them. The first record clears the rest."""
    found = [one for one in report.of_level("error") if RULES[one.rule].waivable]
    for finding in found:
        _waive(draft, terms_for(finding))
    return found


def _waive(draft: ConfigDraft, about: JsonObject) -> None:
    why = "It was already failing when `checker init` ran."
    waiver = {**about, "until": str(waived_until()), "why": why}
    if waiver not in draft.waivers:
        draft.waivers.append(waiver)
