"""The repository as it would be after some edits, held in memory."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from checker.access.rules import Level
from checker.access.widening import widenings as rule_widenings
from checker.config.load import from_document
from checker.config.model import Config
from checker.control import rules
from checker.control.rules.context import RuleContext
from checker.control.state.widening import widenings
from checker.core.cases import Subject
from checker.core.findings import Finding
from checker.formats.document import Document
from checker.formats.source import Source
from checker.formats.yamlfile import YamlDocument
from checker.survey.gather import Survey
from checker.survey.subject import subject_of
from checker.system import files


class FileEdit(NamedTuple):
    original: bytes
    document: Document


@dataclass(frozen=True)
class Draft:
    survey: Survey
    """Its config has the edits. The servers are not read again."""
    edits: Mapping[Path, FileEdit] = field(default_factory=dict)
    """By each file's real path."""

    @property
    def config(self) -> Config:
        return self.survey.config

    def settings(self, path: Path) -> Document:
        return Source(path, text=self.config.edited.get(path)).document

    @cached_property
    def config_document(self) -> YamlDocument:
        return _config_document(self.config, self.edits)

    def with_documents(self, documents: Mapping[Path, Document]) -> "Draft":
        config, edits = self.config, dict(self.edits)
        for path, document in documents.items():
            real = real_path(path)
            if real not in edits:
                edits[real] = FileEdit(files.read_bytes(real) if real.exists() else b"", document)
            edits[real] = edits[real]._replace(document=document)
        # One file may be known by several paths, through links.
        paths = {*config.sources, *config.edited, *documents}
        texts = {one: edit.document.text for one in paths if (edit := edits.get(real_path(one)))}
        edited = from_document(config.path, _config_document(config, edits), texts)
        return Draft(self.survey.with_config(edited.with_secrets(config.secrets)), edits)

    def why_wider(self, earlier: "Draft") -> str:
        """Say how the step from `earlier` needs a grant or raises a level, if it does."""
        before, after = earlier.survey.comparison, self.survey.comparison
        reasons = widenings(before.contents, after.contents, after.present).values()
        return next(chain(reasons, self._starts_asking(earlier)), "")

    def _starts_asking(self, earlier: "Draft") -> Iterator[str]:
        """Find an actor that asks where it refused. A grant is not always needed for that."""
        for name, old in earlier.config.agents.items():
            new = self.config.agents[name]
            for key in old.actors.keys() & new.actors.keys():
                actor = new.actors[key]
                for found in rule_widenings(
                    old.actors[key].rules, actor.rules, new.servers_of(actor)
                ):
                    if found.how == "level" and found.after.level == Level.ASKS:
                        yield f"{new.describe(actor)} would ask about a tool that it refuses now"

    @cached_property
    def subject(self) -> Subject:
        return subject_of(self.survey)

    @cached_property
    def findings(self) -> list[Finding]:
        """Those of change control, before any waiver."""
        checkout, comparison = self.survey.checkout, self.survey.comparison
        context = RuleContext(self.config, comparison, (), checkout.repository, checkout.base)
        return rules.findings(context)

    @property
    def wildcards(self) -> list[Finding]:
        return [one for one in self.findings if one.rule == "open-allowlist"]


def real_path(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _config_document(config: Config, edits: Mapping[Path, FileEdit]) -> YamlDocument:
    edit = edits.get(real_path(config.path))
    return YamlDocument(
        edit.document.text if edit else config.text, files.place_of(config.path).file
    )
