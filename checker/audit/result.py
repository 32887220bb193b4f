"""One repository's answer to `checker access`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import TYPE_CHECKING

from checker.access.reach import Project
from checker.audit.policy import marked
from checker.audit.rows import Row, project_of, rows_of, with_personal
from checker.config.model import Config
from checker.config.personal import PersonalFiles
from checker.control.store.history import with_commits
from checker.core.errors import CheckerError
from checker.core.findings import Finding
from checker.core.text import first_few
from checker.survey.gather import Survey
from checker.survey.policy import known_tools
from checker.system.files import place_of

if TYPE_CHECKING:
    from checker.control.policy.check import PolicyCheck


@dataclass(frozen=True)
class Audit:
    rows: list[Row] = field(default_factory=list)
    not_read: list[str] = field(default_factory=list)
    """Sentences on what the rows leave out."""
    policies: Sequence[str] = ()
    violations: Sequence[Finding] = ()
    """What breaks one of the policies. One that an exception covers has the level `waived`."""
    config: str | None = None
    """The path of its `checker.yaml`, if it has one."""
    personal_files: list[str] | None = None
    """The person's own files that were read, or None if they were not looked for."""
    repository: str = "."
    """Its folder, as the command line gave it."""
    commit: str | None = None
    """The commit that was read in place of the working tree."""
    day: date | None = None
    """When that was committed, in UTC."""
    error: CheckerError | None = None
    """Why the answer is missing or incomplete."""


def audit(
    config: Config, survey: Survey, personal: PersonalFiles | None, policy: "PolicyCheck | None"
) -> Audit:
    """Return what the agents of one repository may call.

    With `personal`, `config` has those files merged in. The survey is always the project's alone.
    """
    project = project_of(config, survey)
    rows = rows_of(project, survey)
    notes = list(_not_read(config, project))
    if personal:
        rows = list(with_personal(rows_of(project_of(survey.config, survey), survey), rows))
        notes += (*_redefined(project, personal), *personal.not_read)
    violations = []
    if policy:
        verdict = policy.verdict(known_tools(survey))
        rows, violations = list(marked(rows, verdict)), verdict.findings
        notes += verdict.notes()
    cited = {row.record.id: row.record for row in rows if row.record}
    records = with_commits(cited.values(), survey.checkout.repository)
    return Audit(
        [row._replace(record=row.record and records[row.record.id]) for row in rows],
        notes,
        [one.name for one in policy.policies] if policy else [],
        violations,
        place_of(config.path).file if config.path.exists() else None,
        list(personal.names) if personal else None,
    )


def _not_read(config: Config, project: Project) -> Iterator[str]:
    for file in config.found:
        if file.status == "read" and not file.understood:
            yield f"{file.name} is not fully understood, so it may allow more than is shown."
    servers = (pair for setup in config.agents.values() for pair in setup.main.servers.items())
    unknown = [name for name, tools in project.tools.items() if not tools]
    if unknown := [*unknown, *(name for name, own in servers if not own.in_config)]:
        yield f"No tools are on record for {first_few(unknown)}, so the rules themselves are shown."


def _redefined(project: Project, personal: PersonalFiles) -> Iterator[str]:
    """Name each of the person's servers that is shown with the tools of a namesake."""
    for setup in project.setups.values():
        for name, own in setup.main.servers.items():
            is_personal = own.place is not None and own.place.file in personal.names
            if is_personal and own.definition and project.tools.get(own.in_config or ""):
                yield (
                    f"{own.place} starts {name} in its own way for {setup.describe(setup.main)}, "
                    "so it may have other tools than those on record."
                )
