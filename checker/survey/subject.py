"""What the cases need to know from change control, which they cannot import themselves."""

from collections.abc import Iterator
from contextlib import suppress

from checker.access.reach import Project
from checker.access.rules import Level
from checker.access.running import tools_from
from checker.control.state.comparison import Comparison
from checker.core.cases import Subject
from checker.core.catalogue import ToolRef
from checker.core.changes import Record
from checker.store.access_items import DamagedError, reading_stored
from checker.store.catalogue_items import before_changes
from checker.survey.gather import Survey


def subject_of(survey: Survey) -> Subject:
    changes = survey.comparison.since_base
    records: dict[str, dict[str, Record]] = {}
    for change in changes:
        records.setdefault(change.key.server, {}).update((one.id, one) for one in change.records)
    at_base = {key.server for key in survey.history.base_baseline.state if key.kind == "server"}
    return Subject(
        catalogues=survey.catalogues,
        base_catalogues={
            server: before_changes(server, catalogue, changes)
            for server, catalogue in survey.catalogues.items()
            if server in at_base
        },
        changed=frozenset(
            ToolRef(change.key.server, change.key.name)
            for change in changes
            if change.key.kind in ("tool", "permission")
        ),
        records={server: tuple(found.values()) for server, found in records.items() if server},
        base=survey.checkout.commit,
        newly_allowed=frozenset(
            (change.key.task, ToolRef(change.key.server, change.key.name))
            for change in changes
            if change.key.kind == "permission" and change.before is None
        ),
        not_granted=frozenset(_not_granted(survey)),
        risen=frozenset(_risen(survey.comparison)),
    )


def _not_granted(survey: Survey) -> Iterator[ToolRef]:
    for key in (change.key for change in survey.comparison.without_a_grant):
        if key.kind == "tool":
            yield ToolRef(key.server, key.name)
        elif key.kind in ("instructions", "protocol") and key.server in survey.catalogues:
            tools = survey.catalogues[key.server].tools
            yield from (ToolRef(key.server, tool["name"]) for tool in tools)


def _risen(comparison: Comparison) -> Iterator[tuple[str, ToolRef]]:
    """A run uses today's settings in both states, so only the model shows what those changed."""
    edited = {change.key.agent for change in comparison.without_a_grant if change.widens}
    after, base = comparison.project, comparison.base_contents
    with suppress(DamagedError), reading_stored():
        before = Project(base.setups(edited & after.setups.keys()), base.tasks, base.tools)
        for name, old in before.setups.items():
            new = after.setups[name]
            now, then = (tools_from(Level.UNKNOWN, *pair) for pair in ((after, new), (before, old)))
            yield from ((new.agent, ref) for ref in now - then)
