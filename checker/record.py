"""The job of `checker record`: work out what is pending, then write a record and the baseline."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from checker import store
from checker.config.model import Config
from checker.control.state.amendment import Amendment
from checker.control.state.comparison import Comparison
from checker.control.store.history import History
from checker.control.store.records import new_id, render_record
from checker.core.changes import Change, Record, Step
from checker.core.findings import Problem
from checker.core.items import Key, State, digest_of
from checker.core.progress import Progress, silent
from checker.store.baseline import READING, file_of, render_baseline
from checker.store.migrations import file_of_setting
from checker.survey import recordable
from checker.system import files


@dataclass(frozen=True)
class PendingRecord:
    """What `record` would write, so that it can be shown and confirmed first."""

    config: Config
    comparison: Comparison
    problems: tuple[Problem, ...] = ()
    """If there are any, nothing may be written."""
    unread: frozenset[str] = frozenset()
    """The servers that were not read. Their catalogues stay as they were recorded."""
    reading: int = READING
    """The `reading` number of the release that read the state."""
    versions: Mapping[str, str] = field(default_factory=dict)
    """The version that each server reported."""
    amendment: Amendment | None = None
    drifted: frozenset[str] = frozenset()
    """The servers whose changes the branch did not make."""

    @property
    def config_edits(self) -> tuple[str, ...]:
        return self.amendment.edits if self.amendment else ()

    @property
    def is_empty(self) -> bool:
        comparison, history = self.comparison, self.comparison.history
        to_fix = comparison.stale or history.rewritten or history.baseline.unreadable
        to_record = any(
            change.key not in comparison.older.restated for change in comparison.pending
        )
        is_harmed = history.downgraded or history.base_is_damaged
        is_first = comparison.is_first_adoption  # Even of nothing, so that what follows is new.
        return not (to_record or to_fix or is_harmed or is_first or self.config_edits)

    def is_news(self, change: Change) -> bool:
        """Whether a change does more than put what is on record into today's form."""
        key, comparison = change.key, self.comparison
        is_old_form = change.after is None and file_of_setting(key)
        return key not in comparison.waiting or not (
            is_old_form or key in comparison.older.restated
        )

    @property
    def older_files(self) -> dict[str, int]:
        """The `reading` of each baseline file that stays as an earlier release read it."""
        history, in_scope = self.comparison.history, self.comparison.in_scope
        owners = [Key("setting"), *(Key("server", name) for name in self.config.servers)]
        readings = {
            n: r for n, r in history.baseline.readings.items() if n not in history.downgraded
        }
        return readings | {file_of(key): self.reading for key in owners if in_scope(key)}

    @cached_property
    def baseline(self) -> State:
        """The new baseline. Unchanged items keep their stored text, to keep git's diff small."""
        comparison = self.comparison
        old = comparison.history.last_known
        state = {key: item for key, item in old.items() if not comparison.in_scope(key)}
        for key, item in comparison.state.items():
            if comparison.in_scope(key):
                state[key] = old[key] if digest_of(old, key) == item.digest else item
        return state


def prepare(
    config: Config,
    progress: Progress = silent,
    *,
    base: str | None = None,
    servers: Collection[str] = (),
    offline: bool = False,
) -> PendingRecord:
    """Read the servers, and return all that is pending for the config as it is."""
    checkout = recordable.checkout_for(config, base)
    found = recordable.from_servers(config, checkout, progress, servers, offline)
    return pending_of(found.only(servers) if servers else found)


def pending_of(found: recordable.Recordable) -> PendingRecord:
    comparison = found.comparison
    unread = frozenset(name for name in found.unread if comparison.in_scope(Key("server", name)))
    problems = tuple(filter(None, map(found.problem_with, sorted(unread))))
    return PendingRecord(found.config, comparison, problems, unread, found.reading, found.versions)


def write(
    pending: PendingRecord, *, by: str, why: str, ticket: str | None, grants: bool
) -> Record | None:
    """Write the config, the record and the baseline. Return None if no new record was needed.

    They are written in that order. If the process is killed on the way, `verify` stays red and the
    same command finishes the work. The caller must hold `processes.locked` on the config's folder
    from before it calls `prepare`.
    """
    history, folder = pending.comparison.history, pending.config.folder
    changes = pending.comparison.pending
    # With no readable baseline at the base commit, a grant declares the whole state again.
    adopts_again = grants and history.base_is_damaged
    if adopts_again:
        changes = [*(Change(key, None, item) for key, item in pending.baseline.items()), *changes]
    contents: dict[Path, str | bytes] = {one.path: one.content for one in history.rewritten}
    record = None
    if changes or pending.comparison.is_first_adoption:
        when = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        servers = {change.key.server for change in changes if change.key.kind != "permission"}
        record = Record(
            id=new_id(when, why),
            by=by,
            why=why,
            when=when,
            steps={change.key: _step(change, history) for change in changes},
            follows=history.ledger.heads,
            ticket=ticket,
            grants=grants,
            adopts=not history.ledger.records or adopts_again,
            versions={name: one for name, one in pending.versions.items() if name in servers},
        )
        contents[folder / store.CHANGES / f"{record.id}.json"] = render_record(record)

    baseline_folder = folder / store.BASELINE
    present = store.read_folder(baseline_folder)
    wanted = render_baseline(pending.baseline, baseline_folder, pending.older_files)
    contents |= {baseline_folder / n: text for n, text in wanted.items() if present.get(n) != text}
    if pending.amendment and pending.config_edits:
        pending.amendment.write()
    files.remove_drafts(baseline_folder, folder / store.CHANGES)
    files.write_files(contents)
    for name in present.keys() - wanted.keys():
        (baseline_folder / name).unlink()
    return record


def _step(change: Change, history: History) -> Step:
    """A change starts from the item's last recorded digest, where the records agree on one."""
    before, after = change.step
    ends = history.ledger.ends(change.key)
    return Step(ends.pop() if len(ends) == 1 and not change.recorded else before, after)
