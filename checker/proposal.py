"""What `checker record` proposes: its edits to the config, and the changes to record.

The branch's own changes are kept apart from those that a server made by itself, so that one reason
does not stand for both.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from checker.config.model import Config
from checker.config.named_files import project_files
from checker.config.origins import Origins
from checker.control import rules
from checker.control.rules.context import RuleContext
from checker.control.rules.waivers import lapsed, terms_for, waived_until
from checker.control.state.amendment import Amendment, amendment_of
from checker.core.findings import Finding
from checker.core.items import CATALOGUE_KINDS, Key
from checker.core.jsonvalue import JsonObject
from checker.core.progress import Progress
from checker.discovery.listing import OutdatedProblem
from checker.record import PendingRecord, pending_of
from checker.survey import recordable
from checker.survey.recordable import Recordable, SavedReport, edited_by_hand
from checker.survey.selection import require_known
from checker.survey.touched.drift import left_alone
from checker.survey.touched.files import may_be_code
from checker.survey.touched.servers import is_about


@dataclass(frozen=True)
class Request:
    why: str
    base: str | None = None
    servers: Collection[str] = ()
    report: Path | None = None
    unread: Collection[str] = ()
    """The servers to go on without."""
    waive: bool = False
    renew: bool = False


class Proposal(NamedTuple):
    needed: PendingRecord
    """What the branch has to record. If it has changed nothing, that is what the servers did."""
    whole: PendingRecord | None = None
    """The same with the changes of the other servers too, if there are any."""


def propose(config: Config, request: Request, progress: Progress) -> Proposal:
    report = SavedReport.at(request.report) if request.report else None
    checkout = recordable.checkout_for(config, request.base, report)
    amendment = amendment_of(config, None if request.servers else checkout.start_of_records(config))
    require_known("--unread", request.unread, amendment.config.servers)
    known = amendment.config.servers
    to_mark = [name for name in request.unread if known[name].discover == "always"]
    amendment = amendment.edited(partial(_marking, to_mark, "if-possible"))
    if request.renew:
        amendment = amendment.edited(partial(_renewing, lapsed(amendment.config.waivers)))
    if report:
        found = recordable.from_report(config, amendment.config, checkout, report)
    else:
        found = recordable.from_servers(
            amendment.config, checkout, progress, request.servers, False
        )
        # `if-possible` only excuses a server that is absent, and not one that answers badly.
        faulty = [name for name in request.unread if _answers_badly(name, found)]
        amendment = amendment.edited(partial(_marking, faulty, "never"))
        found = found.with_config(amendment.config) if faulty else found
    found = found.going_without(request.unread)
    if request.servers:
        return Proposal(_pending(found.only(request.servers), amendment, request))

    if _brings_own_code(found):
        amendment = amendment.edited(_triggering)
        found = found.with_config(amendment.config)
    whole = _pending(found, amendment, request)
    pending = whole.comparison.pending
    listed = {change.key.server for change in pending if change.key.kind in CATALOGUE_KINDS}
    alone = left_alone({*listed, *found.failures}, found.comparison, checkout, since_record=True)
    drifted = frozenset(alone - found.unread)
    whole = replace(whole, drifted=drifted)
    spared = {name for name in alone if not _is_needed(name, found)}
    own = _pending(found.leaving_out(spared).going_without(spared), amendment, request)
    if own.is_empty:
        return Proposal(whole)
    own = replace(own, drifted=drifted - spared)
    return Proposal(own, replace(whole, problems=own.problems) if drifted & spared else None)


def _pending(found: Recordable, amendment: Amendment, request: Request) -> PendingRecord:
    if request.waive:
        findings = rules.not_waived(RuleContext(found.config, found.comparison))
        amendment = amendment.edited(partial(_waiving, findings, request.why))
        found = found.with_config(amendment.config)
    return replace(pending_of(found), amendment=amendment)


def _is_needed(server: str, found: Recordable) -> bool:
    """Whether the change needs the catalogue of a server that it cannot have changed.

    It does if it has a rule on that server. If the server is out of reach, it does only if that
    rule allows more, so that a tool can be taken away during an outage.
    """
    comparison = found.comparison
    history = comparison.history
    is_on_record = any(k.server == server and k.kind in CATALOGUE_KINDS for k in history.last_known)
    if not is_on_record or edited_by_hand(server, history):
        return True
    return any(
        is_about(change, server, found.config) and (change.widens or server not in found.unread)
        for change in comparison.pending
        if not change.key.server
    )


def _brings_own_code(found: Recordable) -> bool:
    """Whether the first server with the project's code is new, and `triggers` names no code."""
    config, comparison = found.config, found.comparison
    if config.triggers is None or any(map(may_be_code, config.triggers)):
        return False
    origins = Origins(config.folder, project_files(config.folder, comparison.present.repository))
    live = (server for server in config.servers.values() if not server.catalogue)
    keys = {Key("server", server.name) for server in live if not origins.of(server).keeps_clear}
    return bool(keys) and keys <= comparison.unrecorded and not comparison.is_first_adoption


def _triggering(value: JsonObject) -> Iterator[str]:
    value["triggers"] = [*(value["triggers"] or ()), "**"]
    yield "add ** to `triggers`, since a server may now run this project's code"


def _answers_badly(server: str, found: Recordable) -> bool:
    return server in found.failures and not isinstance(found.failures[server], OutdatedProblem)


def _marking(servers: Collection[str], when: str, value: JsonObject) -> Iterator[str]:
    for name in servers:
        entries = value["servers"] = value.get("servers") or {}
        entries[name] = (entries.get(name) or {}) | {"discover": when}
        yield f"set `discover: {when}` for the server {name}"


def _renewing(subjects: Mapping[int, str], value: JsonObject) -> Iterator[str]:
    for at, subject in subjects.items():
        value["waivers"][at]["until"] = str(waived_until())
        yield f"renew the waiver for {subject} until {waived_until()}"


def _waiving(findings: Collection[Finding], why: str, value: JsonObject) -> Iterator[str]:
    for finding in findings:
        waiver = terms_for(finding) | {"until": str(waived_until()), "why": why}
        if waiver not in (waivers := value.get("waivers") or []):
            value["waivers"] = [*waivers, waiver]
            yield f"waive {finding.rule} until {waiver['until']}: {finding.message}"
