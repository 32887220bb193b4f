"""The job of `checker access`: list what each agent may call, from the files and the baseline."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from checker.access.hints import DESTRUCTIVE
from checker.access.reach import Access, Project, Route, highest_access
from checker.access.rules import Level, Ruling
from checker.access.setup import Actor, AgentSetup
from checker.config.context import repository_root
from checker.config.load import from_document, load, with_imported
from checker.config.model import Config
from checker.control.state.contents import tools_in
from checker.core.changes import Record
from checker.core.errors import Place
from checker.core.items import Key
from checker.core.progress import silent
from checker.core.text import first_few, is_pattern
from checker.formats.yamlfile import YamlDocument
from checker.store.catalogue_items import items_of
from checker.store.location import CONFIG_NAME
from checker.store.migrations import file_of_setting
from checker.survey.checkout import Checkout
from checker.survey.gather import Survey, take_survey
from checker.system.files import place_of

_EVERY_FILE = 'version: 1\nimport: ["**"]\n'
_STAND_IN = "Z"
"""Takes the place of a wildcard, in order to find the rules that cover the whole pattern."""


class Row(NamedTuple):
    """One tool for one actor. Without a catalogue, it is one rule."""

    setup: AgentSetup
    actor: Actor
    server: str
    tool: str
    level: Level
    because: str
    """`rule`, `hint`, `default` or `hook`."""
    place: Place | None
    destructive: bool | None
    """Whether the tool says that it is. None if that is not known."""
    record: Record | None


@dataclass(frozen=True)
class Audit:
    rows: list[Row]
    not_read: list[str]
    """Sentences on what the rows leave out."""


def config_for(path: Path | None) -> Config:
    """Read every agent's file that is not excluded, whether or not a config lists it."""
    if path is None:
        path = (repository_root(Path.cwd()) or Path.cwd()) / CONFIG_NAME
        return from_document(path, YamlDocument(_EVERY_FILE, place_of(path).file))
    config = load(path)
    unlisted = [
        file.name + "*" * bool(file.error) for file in config.found if file.status == "unlisted"
    ]
    return with_imported(config, unlisted) if unlisted else config


def audit(config: Config) -> Audit:
    checkout = Checkout(config.scanner.worktree.repository)
    survey = take_survey(config, checkout, silent, not_contacting="it is not started")
    for error in survey.history.baseline.unreadable.values():
        raise error  # The rows would lack that file's tools, or the records that granted them.
    listed = {
        key: item
        for name, catalogue in survey.catalogues.items()
        for key, item in items_of(name, catalogue).items()
    }
    project = Project(
        config.agents, config.tasks, {name: {} for name in config.servers} | tools_in(listed)
    )
    ungranted = {change.key for change in survey.comparison.pending if change.widens}
    on_record = survey.comparison.history.ledger.touched
    whole_files = {key: name for key in on_record if (name := file_of_setting(key))}
    rows = [
        row
        for setup in config.agents.values()
        for actor in setup.actors.values()
        for row in _Actor(survey, project, setup, actor, ungranted, whole_files).rows()
    ]
    return Audit(rows, list(_not_read(config, project)))


def _not_read(config: Config, project: Project) -> Iterator[str]:
    for file in config.found:
        if file.status == "read" and not file.understood:
            yield f"{file.name} is not fully understood, so it may allow more than is shown."
    if unknown := [name for name, tools in project.tools.items() if not tools]:
        yield f"No tools are on record for {first_few(unknown)}, so the rules themselves are shown."


@dataclass(frozen=True)
class _Actor:
    survey: Survey
    project: Project
    setup: AgentSetup
    actor: Actor
    ungranted: set[Key]
    """The items whose present value needs a grant, and has none."""
    whole_files: dict[Key, str]
    """The recorded items of format 1 that stand for all of a file's rules, with that file."""

    def rows(self) -> Iterator[Row]:
        routes = list(self.project.routes(self.setup, self.actor))
        listed = [route for route in routes if self.project.tools.get(route.server)]
        for route in listed:
            for tool in sorted(self.project.tools[route.server]):
                if access := self.project.access(self.actor, route, tool):
                    yield self._of_tool(route, tool, access)
        known = {*self.setup.servers_of(self.actor), *(route.name for route in routes)}
        for server, tool in self._patterns(known, {route.name for route in listed}):
            access = highest_access(self._about(server, tool))
            yield self._row(server, tool, access)

    def _of_tool(self, route: Route, tool: str, access: Access) -> Row:
        definitions = self.project.tools[route.server][tool]
        is_destructive = any(DESTRUCTIVE in facts for facts in definitions)
        return self._row(route.server, tool, access)._replace(destructive=is_destructive)

    def _patterns(self, known: set[str], listed: set[str]) -> list[tuple[str, str]]:
        """Return each server and tool that a rule names, except where a catalogue tells more."""
        rules, own = self.actor.rules, self.setup.servers_of(self.actor)
        pairs: set[tuple[str, str]] = set()
        for rule in rules:
            names_no_server = not rule.server and (
                rule.match != "full-name" or rule.tool[0] in "*?"
            )
            servers = [rule.server] if rule.server else own if names_no_server else known
            found = [(name, tool) for name in servers for tool in rule.tools_of(name, rules.naming)]
            if not found and rule.origin != "default":
                found = [("*", rule.tool)] if names_no_server else rules.naming.split(rule.tool, ())
            pairs.update(pair for pair in found if pair[0] not in listed)
        return sorted(pairs, key=lambda pair: (pair[0], is_pattern(pair[1]), pair[1]))

    def _about(self, server: str, tool: str) -> Ruling:
        """Return the rules that cover a whole pattern. Narrower ones have rows of their own."""
        return self.actor.rules.about(*(re.sub("[*?]", _STAND_IN, name) for name in (server, tool)))

    def _row(self, server: str, tool: str, access: Access) -> Row:
        level, (list_name, rule) = access.level, access.ruling.cause
        because = "rule" if rule.origin == "mode" else rule.origin
        keys = [
            Key("rule", name=rule.label, agent=self.setup.id, part=list_name),
            Key("tool", server, tool),
        ]
        if rule.origin == "default":
            keys.append(Key("agent_server", name=server.partition("@")[0], agent=self.setup.id))
        record = self._granting(keys, access) if level >= Level.UNKNOWN else None
        why = "hint" if access.ruling.is_by_hint else because
        return Row(self.setup, self.actor, server, tool, level, why, rule.place, None, record)

    def _granting(self, keys: list[Key], access: Access) -> Record | None:
        """Return the latest record that granted or adopted one of the items behind a level.

        A rule that took the place of a wider one needed no grant, so its own record counts.
        There is none while a change that raises the level is still to be granted.
        """
        comparison, rule = self.survey.comparison, access.ruling.cause.rule
        if not self.ungranted.isdisjoint(keys):
            return None
        # A tool's own record matters only where the tool came to fit a pattern or a hint.
        is_named = not (rule.is_pattern or access.ruling.is_by_hint)
        keys = [key for key in keys if key.kind != "tool" or not is_named]
        if rule.place:
            keys += (
                key for key, name in self.whole_files.items() if rule.place.file.endswith(name)
            )
        records = comparison.history.ledger.records[::-1]
        granting = (
            record
            for record in records
            if (record.grants or record.adopts) and any(key in record.steps for key in keys)
        )
        return next(chain(granting, (one for one in records if keys[0] in one.steps)), None)
