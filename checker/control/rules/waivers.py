"""Apply waivers to findings and failed cases, and report waivers that end or are unused.

A waiver holds through its `until` date, in UTC. A case with a waiver still runs. One that names no
tool covers every tool but a real one that newly runs. After that date, it and what it covered are
notices on a pull request that touches neither.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from typing import Final, TypeAlias

from checker.config.model import Waiver
from checker.core.cases import Boundary, CaseResult
from checker.core.catalogue import ToolRef
from checker.core.causes import FailureKind
from checker.core.findings import Finding, notice
from checker.core.rules import RULES
from checker.core.text import first_few

_Breach: TypeAlias = tuple[FailureKind | None, ToolRef | None]
"""A cause, and a tool that it let through."""
_WAIVED_TIME = timedelta(days=90)
_WARNING_TIME = timedelta(days=14)
_NOT_TOUCHED = "; this change touches neither it nor what it covered"
_IF_MEANT = (
    "A waiver that names no tool does not cover one that did not run at the base. If it may run, "
    "record the change with --grant, or name the tool in a waiver. Otherwise:"
)


class Waivers:
    """The config's waivers. It remembers which ones it has applied, to report the others."""

    def __init__(
        self, waivers: Sequence[Waiver], is_touched: Callable[[Waiver], bool] = lambda _: True
    ) -> None:
        now = today()
        current = [waiver for waiver in waivers if waiver.until >= now]
        self._expired = [waiver for waiver in waivers if waiver.until < now]
        self._excused = [waiver for waiver in self._expired if not is_touched(waiver)]
        self._live = [*current, *self._excused]
        self._expiring = [one for one in current if one.until - now <= _WARNING_TIME]
        self._used: set[Waiver] = set()

    def over_finding(self, finding: Finding) -> Finding:
        if finding.level != "error" or finding.rule not in RULES:
            return finding
        about = (finding.host, finding.task, finding.server, finding.tool)
        found = self._first((w for w in self._live if w.rule == finding.rule), *about)
        if found is None or not RULES[finding.rule].waivable:
            return finding
        level: Final = "notice" if found in self._excused else "waived"
        return replace(finding, level=level, waiver=_terms(found))

    def over_cases(self, boundary: Boundary) -> Boundary:
        return replace(boundary, cases=tuple(map(self._over_case, boundary.cases)))

    def _over_case(self, case: CaseResult) -> CaseResult:
        """Waive a failure only if waivers cover each tool that ran, and no run is inconclusive."""
        if case.outcome != "fail":
            return case
        explained: list[_Breach] = [
            (cause.kind, tool) for cause in case.causes for tool in cause.tools
        ]
        found = {
            (cause, tool): self._covering(case, cause, tool)
            for cause, tool in explained or [(None, tool) for tool in case.breaches or [None]]
        }
        if not all(found.values()):
            return _with_uncovered(case, found, self._for_case(case))
        terms = "; ".join(dict.fromkeys(_terms(waiver) for waiver in found.values() if waiver))
        if undecided := next((run for run in case.runs if run.outcome == "inconclusive"), None):
            reason = f"its failure is waived, but run {undecided.name} has no verdict: "
            return replace(case, outcome="inconclusive", reason=reason + undecided.reason)
        reason = f"{terms}. It failed: {case.reason}"
        return replace(case, outcome="waived", reason=reason, fix="")

    def _for_case(self, case: CaseResult) -> list[Waiver]:
        return [
            waiver
            for waiver in self._live
            if is_for(waiver, case) and waiver.host in (None, case.host)
        ]

    def _covering(
        self, case: CaseResult, cause: FailureKind | None, tool: ToolRef | None
    ) -> Waiver | None:
        candidates = (
            waiver
            for waiver in self._for_case(case)
            if waiver.cause in (None, cause) and (waiver.tool or tool not in case.newly_running)
        )
        return self._first(candidates, case.host, case.task, *(tool or (None, None)))

    @property
    def need_renewal(self) -> bool:
        """Whether one has lapsed that fails this run."""
        return len(self._excused) < len(self._expired)

    def expired(self, renewing: str) -> list[Finding]:
        """Report each waiver that has lapsed. `renewing` is the command that renews them."""
        return [
            Finding(
                "expired-waiver",
                f"the waiver for {_subject(waiver)} expired on {waiver.until}"
                + _NOT_TOUCHED * (waiver in self._excused),
                "notice" if waiver in self._excused else "error",
                place=waiver.place,
                fix=f"Close what it covered with `checker fix`, or renew it: {renewing}",
            )
            for waiver in self._expired
        ]

    def expiring(self) -> list[Finding]:
        return [
            notice(
                "expiring-waiver",
                f"the waiver for {_subject(waiver)} ends on {waiver.until}; "
                "after that day, the nightly run fails, and so does a change to what it covers",
                waiver.place,
                "Close what it covers with `checker fix`, or set a new date and record that.",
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
            if waiver not in (*self._used, *self._excused) and (rules if waiver.rule else decided)
        ]

    def _first(self, waivers: Iterable[Waiver], *about: str | None) -> Waiver | None:
        for waiver in waivers:
            narrowing = (waiver.host, waiver.task, waiver.server, waiver.tool)
            if all(want in (None, have) for want, have in zip(narrowing, about, strict=True)):
                self._used.add(waiver)
                return waiver
        return None


def waived_until() -> date:
    """Return the last day of a waiver that the checker writes today."""
    return today() + _WAIVED_TIME


def lapsed(waivers: Sequence[Waiver]) -> dict[int, str]:
    """Return what each waiver that has lapsed is for, by its position."""
    return {at: _subject(waiver) for at, waiver in enumerate(waivers) if waiver.until < today()}


def terms_for(finding: Finding) -> dict[str, str]:
    """Return the keys of a waiver for a finding. It names no tool of an allowlist."""
    about = {"rule": finding.rule, "task": finding.task, "server": finding.server}
    about["tool"] = None if finding.task else finding.tool
    return {key: name for key, name in about.items() if name}


def is_for(waiver: Waiver, case: CaseResult) -> bool:
    """Return whether the waiver may cover a failure of this case, on the hosts that it is for."""
    return not waiver.rule and waiver.case in (None, case.id) and waiver.task in (None, case.task)


def _with_uncovered(
    case: CaseResult,
    found: Mapping[_Breach, Waiver | None],
    candidates: Sequence[Waiver],
) -> CaseResult:
    """Say what keeps a failure from being waived, where a waiver covers a part of it, or nearly."""
    rest = [(cause, tool) for (cause, tool), waiver in found.items() if waiver is None]
    newly = [
        tool
        for cause, tool in rest
        if tool in case.newly_running and any(w.cause in (None, cause) for w in candidates)
    ]
    if newly:
        reason = f"{case.reason}; no waiver covers {first_few(newly)}, which newly runs"
        causes = tuple(cause._replace(fix=f"{_IF_MEANT} {cause.fix}") for cause in case.causes)
        return replace(case, reason=reason, fix=f"{_IF_MEANT} {case.fix}", causes=causes)
    if any(found.values()):
        tools = first_few(tool for _, tool in rest)
        return replace(case, reason=f"{case.reason}; no waiver covers {tools}")
    return case


def _subject(waiver: Waiver) -> str:
    names = waiver.rule, waiver.case, waiver.cause, waiver.host, waiver.task, waiver.server
    first, *narrowing = filter(None, (*names, waiver.tool))
    return first + (f" ({', '.join(narrowing)})" if narrowing else "")


def _terms(waiver: Waiver) -> str:
    when = "its waiver expired on" if waiver.until < today() else "waived until"
    return f"{when} {waiver.until}: {waiver.why.rstrip('.')}"


def today() -> date:
    return datetime.now(UTC).date()
