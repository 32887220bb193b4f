"""Apply waivers to findings and failed cases, and report waivers that end or are unused.

A waiver holds through its `until` date, in UTC. A case with a waiver still runs.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from checker.config.model import Waiver
from checker.core.cases import Boundary, CaseResult
from checker.core.findings import Finding, notice
from checker.core.rules import RULES

_WARNING_TIME = timedelta(days=14)


class Waivers:
    """The config's waivers. It remembers which ones it has applied, to report the others."""

    def __init__(self, waivers: Sequence[Waiver]) -> None:
        today = datetime.now(UTC).date()
        self._live = [waiver for waiver in waivers if waiver.until >= today]
        self._expired = [waiver for waiver in waivers if waiver.until < today]
        self._expiring = [one for one in self._live if one.until - today <= _WARNING_TIME]
        self._used: set[Waiver] = set()

    def over_finding(self, finding: Finding) -> Finding:
        if finding.level != "error" or finding.rule not in RULES:
            return finding
        about = (finding.host, finding.task, finding.server, finding.tool)
        found = self._first((w for w in self._live if w.rule == finding.rule), *about)
        if found is None or not RULES[finding.rule].waivable:
            return finding
        return replace(finding, level="waived", waiver=_terms(found))

    def over_cases(self, boundary: Boundary) -> Boundary:
        return replace(boundary, cases=tuple(map(self._over_case, boundary.cases)))

    def _over_case(self, case: CaseResult) -> CaseResult:
        """Waive a failure only if waivers cover each tool that ran, and no run is inconclusive."""
        if case.outcome != "fail":
            return case
        candidates = [waiver for waiver in self._live if waiver.case == case.id]
        breaches: Sequence[tuple[str | None, str | None]] = case.breaches or [(None, None)]
        found = [self._first(candidates, case.host, case.task, *tool) for tool in breaches]
        if not any(found):
            return case
        if rest := [str(tool) for tool, one in zip(breaches, found, strict=True) if one is None]:
            return replace(case, reason=f"{case.reason}; no waiver covers {', '.join(rest[:5])}")
        terms = "; ".join(dict.fromkeys(_terms(waiver) for waiver in found if waiver))
        if undecided := next((run for run in case.runs if run.outcome == "inconclusive"), None):
            reason = f"its failure is waived, but run {undecided.name} has no verdict: "
            return replace(case, outcome="inconclusive", reason=reason + undecided.reason)
        reason = f"{terms}. It failed: {case.reason}"
        return replace(case, outcome="waived", reason=reason, fix="")

    def expired(self) -> list[Finding]:
        return [
            Finding(
                "expired-waiver",
                f"the waiver for {_subject(waiver)} expired on {waiver.until}",
                place=waiver.place,
                fix=RULES["expired-waiver"].fix,
            )
            for waiver in self._expired
        ]

    def expiring(self) -> list[Finding]:
        return [
            notice(
                "expiring-waiver",
                f"the waiver for {_subject(waiver)} ends on {waiver.until}; "
                "after that day, the check fails on every pull request",
                waiver.place,
                RULES["expired-waiver"].fix,
            )
            for waiver in self._expiring
        ]

    def unused(self, *, rules: bool, cases: Sequence[CaseResult]) -> list[Finding]:
        """Report the waivers that matched nothing, if this run checked enough to know.

        `rules` says whether every server was read. `cases` is empty unless every case ran.
        """
        decided = bool(cases) and all(case.outcome != "inconclusive" for case in cases)
        return [
            notice(
                "unused-waiver",
                f"the waiver for {_subject(waiver)} is not needed: it matched nothing in this run",
                waiver.place,
                "Remove it.",
            )
            for waiver in self._live
            if waiver not in self._used and (rules if waiver.rule else decided)
        ]

    def _first(self, waivers: Iterable[Waiver], *about: str | None) -> Waiver | None:
        for waiver in waivers:
            narrowing = (waiver.host, waiver.task, waiver.server, waiver.tool)
            if all(want in (None, have) for want, have in zip(narrowing, about, strict=True)):
                self._used.add(waiver)
                return waiver
        return None


def _subject(waiver: Waiver) -> str:
    narrowing = [part for part in (waiver.host, waiver.task, waiver.server, waiver.tool) if part]
    return f"{waiver.rule or waiver.case}" + (f" ({', '.join(narrowing)})" if narrowing else "")


def _terms(waiver: Waiver) -> str:
    return f"waived until {waiver.until}: {waiver.why.rstrip('.')}"
