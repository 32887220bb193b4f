"""Gather the state that `record` may write down, from the servers or from a saved report."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from checker import store
from checker.config.model import Config
from checker.control.state.amendment import restated
from checker.control.state.comparison import Comparison
from checker.control.state.coverage import Present
from checker.control.state.older import declared_earlier
from checker.control.store import report_state
from checker.control.store.history import History
from checker.core.errors import Place, UnavailableError, UsageError
from checker.core.findings import Problem
from checker.core.items import CATALOGUE_KINDS, Key, State, digest_of
from checker.core.jsonvalue import JsonObject
from checker.core.progress import Progress
from checker.store.baseline import READING
from checker.survey.checkout import Checkout
from checker.survey.gather import take_survey
from checker.survey.selection import require_known
from checker.survey.servers import changed_keys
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

    @property
    def config(self) -> Config:
        return self.comparison.present.config

    def only(self, servers: Collection[str]) -> "Recordable":
        """Narrow it to the servers that --server names, which may have left the config."""
        whole, ledger = self.comparison, self.comparison.history.ledger
        recorded = {key.server for key in ledger.touched if key.kind == "server"}
        require_known("--server", servers, sorted({*self.config.servers, *recorded}))
        if not ledger.records:
            raise UsageError("the first record must cover every server", fix="Drop --server.")
        part = replace(whole, in_scope=lambda key: key.server in servers and whole.in_scope(key))
        return self._replace(comparison=part)

    def with_config(self, config: Config) -> "Recordable":
        return self._replace(comparison=restated(self.comparison, config))

    def leaving_out(self, servers: Collection[str]) -> "Recordable":
        """Keep what is on record for these servers, whatever they list now."""
        return self._with_listed(servers, self.comparison.history.last_known)

    def going_without(self, servers: Collection[str]) -> "Recordable":
        """Excuse these servers. A catalogue that was read from another definition is dropped."""
        history, known = self.comparison.history, self.config.servers
        outdated = [n for n in self.unread & {*servers} if changed_keys(known[n], history)]
        failures = {name: why for name, why in self.failures.items() if name not in servers}
        return self._with_listed(outdated, {})._replace(failures=failures)

    def problem_with(self, unread_server: str) -> Problem | None:
        history = self.comparison.history
        return self.failures.get(unread_server) or edited_by_hand(unread_server, history)

    def _with_listed(self, servers: Collection[str], source: State) -> "Recordable":
        """Take from `source` the items that follow from what these servers list."""

        def is_listed(key: Key) -> bool:
            return key.server in servers and key.kind in (*CATALOGUE_KINDS, "permission")

        state = {key: item for key, item in self.comparison.state.items() if not is_listed(key)}
        state |= {key: item for key, item in source.items() if is_listed(key)}
        return self._replace(comparison=replace(self.comparison, state=state)) if servers else self


class SavedReport(NamedTuple):
    state: JsonObject
    place: Place

    @classmethod
    def at(cls, path: Path) -> "SavedReport":
        return cls(report_state.read_report(path), files.place_of(path))


def checkout_for(config: Config, base: str | None, report: SavedReport | None = None) -> Checkout:
    """Without --base, use the report's base commit if this clone has it."""
    if not base and report and isinstance(commit := report.state.get("base"), str):
        repository = Repository.around(config.folder)
        base = repository.commit(commit) if repository else None
    checkout = Checkout.of(config, base)
    if problem := checkout.problem:
        raise UnavailableError(problem.message, fix=problem.fix, detail=problem.detail)
    return checkout


def from_servers(
    config: Config, checkout: Checkout, progress: Progress, servers: Collection[str], offline: bool
) -> Recordable:
    reason = "--offline" if offline else ""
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


def from_report(
    config: Config, amended: Config, checkout: Checkout, report: SavedReport
) -> Recordable:
    """The run that wrote the report may have read `config`, or that with `record`'s edits."""
    saved, place = report
    history = checkout.history(config)
    seen = report_state.from_json(saved, place, history.baseline)
    added = amended.servers.keys() - config.servers.keys()
    missed = {name for name in added if Key("server", name) not in seen.state}
    fix = "Use the report of a run that read it, or leave it out with --server."
    failures = {
        name: Problem("server", name, f"the run in this report could not read {name}", place, fix)
        for name in seen.failed | missed
    }
    present = Present(config, checkout.repository)
    comparison = Comparison(seen.state, history, lambda k: k.server not in seen.left_out, present)
    if seen.reading == READING:
        comparison = replace(comparison, older=checkout.older_items(config, history, seen.state))
    given = saved["versions"] if isinstance(saved.get("versions"), dict) else {}
    versions = {name: version for name, version in given.items() if as_version(version)}
    found = Recordable(comparison, seen.unread | missed, failures, versions, seen.reading)
    return found.with_config(amended)


def edited_by_hand(server: str, history: History) -> Problem | None:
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
