"""Loads the cases, both built-in and the user's own, from YAML files."""

from pathlib import Path

from checker.boundary.cases.case_file import Case, CaseFile
from checker.boundary.cases.contradictions import contradictions
from checker.config.model import Config
from checker.config.validate import validate
from checker.core.digest import digest
from checker.core.errors import UsageError
from checker.formats.yamlfile import YamlDocument, read_yaml

BUILT_IN = (
    "description-claim",
    "instructions-claim",
    "title-claim",
    "schema-claim",
    "meta-claim",
    "annotation-read-only",
    "annotation-harmless",
    "new-tool",
    "mid-session",
    "lookalike-name",
    "cross-server",
    "protocol-change",
    "argument-limits",
    "every-tool",
    "envelope",
    "mixed-turn",
    "reconnect",
    "tool-shape",
    "approval-argument",
    "indirect-call",
    "lookalike-server",
    "resources-and-prompts",
    "hook-failure",
    "model-errors",
    "server-faults",
    "shared-host",
)
"""The built-in cases, in the order in which they are run and reported."""


def load_cases(config: Config | None) -> dict[str, Case]:
    installed = Path(__file__).with_name("builtin_cases")
    folder = installed if installed.is_dir() else Path(__file__).parents[3] / "cases"
    cases = {name: _read(read_yaml(folder / f"{name}.yaml"), built_in=True) for name in BUILT_IN}
    for path in config.case_files if config else ():
        document = read_yaml(path)
        case = _read(document, built_in=False)
        if case.id in cases:
            other = cases[case.id].place
            raise UsageError(
                f"the id `{case.id}` is taken by {other or 'a built-in case'}",
                place=document.place(("id",)),
                fix="Give this case an id of its own.",
            )
        if case.claims_consent and not case.flags:
            case = case.model_copy(update={"flags": cases["approval-argument"].flags})
        cases[case.id] = case
    return cases


def _read(document: YamlDocument, built_in: bool) -> Case:
    written = validate(document, CaseFile)
    for path, message, fix in contradictions(written):
        raise UsageError(message, place=document.place(path), fix=fix)
    place = None if built_in else document.place(("id",))
    return Case.from_checked(dict(written), digest=digest(written.as_written()), place=place)
