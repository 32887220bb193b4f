"""Turn a survey, the findings and the cases' results into a `Report`."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from checker.control import rules
from checker.control.diff import ranking
from checker.control.rules import older_baseline
from checker.control.rules.context import RuleContext
from checker.control.store import report_state
from checker.control.store.history import with_commits
from checker.core.cases import Boundary
from checker.core.catalogue import LISTS
from checker.core.changes import Change
from checker.core.findings import Finding, LeftOut, Problem
from checker.core.items import Key
from checker.core.jsonvalue import JsonObject
from checker.core.report import Report, ServerSummary
from checker.survey import counts, versions
from checker.survey.gather import Survey
from checker.survey.touched import drift
from checker.system import files


def report_of(survey: Survey, boundary: Boundary, findings: Iterable[Finding]) -> Report:
    """The report on the servers and the cases. `with_change_control` adds the rest."""
    checkout, listings = survey.checkout, survey.listings.values()
    notices = [*survey.config.notices, *(one for listing in listings for one in listing.notices)]
    not_checked = [
        LeftOut("server", s.server, s.reason) for s in listings if s.status == "not-checked"
    ]
    stand_in = "" if checkout.problem else "the working baseline, outside git"
    return Report(
        config=files.place_of(survey.config.path).file,
        base=checkout.commit,
        base_source=checkout.base.source if checkout.base else stand_in,
        root=checkout.root,
        servers=tuple(_servers(survey)),
        files=counts.files(survey.config),
        hosts=counts.hosts(survey.config, boundary),
        unsupported_agents=counts.unsupported_agents(survey.config),
        findings=(*findings, *notices),
        problems=(*filter(None, [checkout.problem]), *survey.failures.values(), *boundary.problems),
        left_out=(*not_checked, *boundary.left_out),
        boundary=boundary,
    )


def with_change_control(report: Report, survey: Survey, context: RuleContext) -> Report:
    comparison = survey.comparison
    changes = context.placed(_with_commits(survey, comparison.since_base))
    ungranted = {change.key for change in comparison.ungranted}
    recorded = [change for change in changes if change.recorded and change.key not in ungranted]
    unchecked = rules.NEED_A_BASE if survey.checkout.base is None else frozenset()
    if not survey.history.baseline.exists and not survey.history.ledger.records:
        unchecked |= {"unrecorded-change", "ungranted-widening"}
    is_pending = any(finding.rule in rules.FIXED_BY_RECORD for finding in report.findings)
    is_pending |= bool(context.new_files or context.new_and_absent or context.needs_renewal)
    reported = versions.reported_versions(survey)
    drifted = drift.changed_by_themselves(comparison, survey.checkout, survey.unread)
    servers = versions.with_versions(list(report.servers), comparison, reported)
    return replace(
        report,
        servers=tuple(one._replace(changed_by_itself=one.name in drifted) for one in servers),
        rules=tuple(rule for rule in (*rules.CHECKS, "expired-waiver") if rule not in unchecked),
        changes=tuple(changes),
        recorded=tuple(ranking.groups(recorded, comparison.state)),
        left_out=(*report.left_out, *counts.gaps(survey.config), *_not_yet_recorded(context)),
        problems=(
            *_damaged_base(survey, context.record_command),
            *(_with_way_out(problem, context) for problem in report.problems),
        ),
        record_command=context.record_command if is_pending else "",
    )


def state_for_record(survey: Survey) -> JsonObject:
    """The report's `state` field, which `checker record --from` reads."""
    comparison = survey.comparison
    seen = report_state.ReportState(
        comparison.state,
        survey.unread,
        frozenset(survey.failures),
        survey.unselected,
    )
    state = report_state.to_json(
        seen, survey.history.baseline, survey.checkout.base, comparison.in_scope
    )
    return state | {"versions": versions.reported_versions(survey)}


def _servers(survey: Survey) -> Iterator[ServerSummary]:
    for name, listing in survey.listings.items():
        catalogue = survey.catalogues[name]
        counts: dict[str, int] = {which.kind: len(catalogue.entries(which)) for which in LISTS}
        yield ServerSummary(
            name, listing.status, counts, catalogue.protocol, catalogue.server_info, listing.seconds
        )


def _not_yet_recorded(context: RuleContext) -> Iterator[LeftOut]:
    for key in older_baseline.unchecked(context):
        yield LeftOut("item", str(key), "not in the baseline, which an earlier release wrote")


def _with_commits(survey: Survey, changes: list[Change]) -> list[Change]:
    """Look up the commit that added each record of these changes."""
    records = {record.id: record for change in changes for record in change.records}
    if not records:
        return changes
    all_new = all(map(survey.history.is_new, records.values()))
    since = survey.checkout.commit if all_new else None
    records = with_commits(records.values(), survey.checkout.repository, since)
    return [replace(one, records=tuple(records[r.id] for r in one.records)) for one in changes]


def _with_way_out(problem: Problem, context: RuleContext) -> Problem:
    """Add the command that goes on without a server, if that is new, edited or lacks a variable.

    Any other server worked before, and should be mended.
    """
    if problem.part != "server" or problem.name not in context.absent:
        return problem
    edited = {change.key for change in context.comparison.since_base}
    if not (context.config.servers[problem.name].unset or Key("server", problem.name) in edited):
        return problem
    command = context.command_without([*context.new_and_absent, problem.name])
    way_out = f"If it cannot always be read here, mark it `discover: if-possible`: {command}"
    return replace(problem, fix=f"{problem.fix} {way_out}")


def _damaged_base(survey: Survey, command: str) -> Iterator[Problem]:
    if survey.history.base_is_damaged:
        error = next(iter(survey.history.base_baseline.unreadable.values()))
        message = f"the baseline at the base commit cannot be read: {error}"
        fix = f"To go on without it, review the current state and record all of it: {command}"
        yield Problem("base", "", message, error.place, fix)
