"""Gather the state that `record` may write down, from the servers or from a saved report."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from checker import store
from checker.config.model import Config
from checker.control.state.comparison import Comparison
from checker.control.state.coverage import Present
from checker.control.state.older import declared_earlier
from checker.control.store import report_state
from checker.control.store.history import History
from checker.core.errors import UnavailableError, UsageError
from checker.core.findings import Problem
from checker.core.items import CATALOGUE_KINDS, Key, digest_of
from checker.core.progress import Progress
from checker.store.baseline import READING
from checker.survey.checkout import Checkout
from checker.survey.gather import take_survey
from checker.survey.selection import require_known
from checker.survey.versions import as_version, reported_versions
from checker.system import files
from checker.system.git.repository import Repository


class Recordable(NamedTuple):
    comparison: Comparison
    unread: frozenset[str]
    """The servers that were not read."""
    failures: Mapping[str, Problem]
    versions: Mapping[str, str]
    """The version that each server reported."""
    reading: int = READING
    """The `reading` number of the release that read the state."""

    def only(self, servers: Collection[str], config: Config) -> "Recordable":
        """Narrow it to the servers that --server names, which may have left the config."""
        whole, ledger = self.comparison, self.comparison.history.ledger
        recorded = {key.server for key in ledger.touched if key.kind == "server"}
        require_known("--server", servers, sorted({*config.servers, *recorded}))
        if not ledger.records:
            raise UsageError("the first record must cover every server", fix="Drop --server.")
        part = replace(whole, in_scope=lambda key: key.server in servers and whole.in_scope(key))
        return self._replace(comparison=part)

    def problem_with(self, unread_server: str) -> Problem | None:
        history = self.comparison.history
        return self.failures.get(unread_server) or _edited_by_hand(unread_server, history)


def from_servers(
    config: Config, progress: Progress, base: str | None, servers: Collection[str], offline: bool
) -> Recordable:
    checkout, reason = _checkout(config, base), "--offline" if offline else ""
    take = partial(take_survey, config, checkout, progress, selected=servers, not_contacting=reason)
    survey = take()
    # A server whose catalogue is on record is listed again, with all that this release declares.
    changed = {key.server for key in survey.comparison.unrecorded if key.kind in CATALOGUE_KINDS}
    if (
        renewed := declared_earlier(config, survey.comparison.state).keys()
        - survey.unread
        - changed
    ):
        survey = take(renewed=renewed)
    return Recordable(survey.comparison, survey.unread, survey.failures, reported_versions(survey))


def from_report(config: Config, path: Path, base: str | None) -> Recordable:
    """Without --base, use the report's base commit if this clone has it."""
    saved, place = report_state.read_report(path), files.place_of(path)
    repository = Repository.around(config.folder)
    if not base and repository and isinstance(saved.get("base"), str):
        base = repository.commit(saved["base"])
    checkout = _checkout(config, base)
    history = checkout.history(config)
    seen = report_state.from_json(saved, place, history.baseline)
    fix = "Use the report of a run that read it, or leave it out with --server."
    failures = {
        name: Problem("server", name, f"the run in this report could not read {name}", place, fix)
        for name in seen.failed
    }
    present = Present(config, repository)
    comparison = Comparison(seen.state, history, lambda k: k.server not in seen.left_out, present)
    if seen.reading == READING:
        comparison = replace(comparison, older=checkout.older_items(config, history, seen.state))
    given = saved["versions"] if isinstance(saved.get("versions"), dict) else {}
    versions = {name: version for name, version in given.items() if as_version(version)}
    return Recordable(comparison, seen.unread, failures, versions, seen.reading)


def _checkout(config: Config, base: str | None) -> Checkout:
    checkout = Checkout.of(config, base)
    if problem := checkout.problem:
        raise UnavailableError(problem.message, fix=problem.fix, detail=problem.detail)
    return checkout


def _edited_by_hand(server: str, history: History) -> Problem | None:
    """Refuse to record a catalogue that only the baseline has: nobody saw the server send it."""
    keys = {key for key in (*history.last_known, *history.ledger.touched) if key.server == server}
    catalogue = {key for key in keys if key.kind in CATALOGUE_KINDS}
    if any(key in history.last_known for key in catalogue):
        catalogue.add(Key("server", server))
    if all(history.ledger.covers(key, digest_of(history.last_known, key)) for key in catalogue):
        return None
    return Problem(
        "server",
        server,
        f"{server} was not read, and its catalogue in the baseline does not match the records",
        fix="Record on a machine that can reach the server, use `checker record --from`, "
        f"or restore {store.BASELINE}/ from git.",
    )
