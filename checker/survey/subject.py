"""What the cases need to know from change control, which they cannot import themselves."""

from checker.core.cases import Subject
from checker.core.catalogue import ToolRef
from checker.core.changes import Record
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
    )
