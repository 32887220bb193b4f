"""The level that each actor gives each tool, with its cause and the record that granted it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from checker.access.hints import DESTRUCTIVE
from checker.access.reach import Access, Project, Route, highest_access
from checker.access.rules import Level, Ruling
from checker.access.setup import Actor, AgentSetup
from checker.agents.kinds import kind_of
from checker.config.model import Config
from checker.control.state.contents import tools_in
from checker.core.changes import Record
from checker.core.errors import Place
from checker.core.items import Key
from checker.core.text import is_pattern
from checker.store.catalogue_items import items_of
from checker.store.migrations import file_of_setting
from checker.survey.gather import Survey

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
    is_personal: bool = False
    """Whether it takes a person's own files to give this row."""
    policy: Place | None = None
    """The line of a policy that the tool or its server breaks."""

    @property
    def subject(self) -> tuple[str, ...]:
        """Who calls what."""
        return self.setup.id, self.actor.file, self.actor.name, self.server, self.tool


def project_of(config: Config, survey: Survey) -> Project:
    """Return the config's agents and tasks, with the tools that are recorded or saved."""
    listed = {
        key: item
        for name, catalogue in survey.catalogues.items()
        for key, item in items_of(name, catalogue).items()
    }
    return Project(
        config.agents, config.tasks, {name: {} for name in config.servers} | tools_in(listed)
    )


def rows_of(project: Project, survey: Survey) -> list[Row]:
    """Return a row for each actor and tool."""
    ungranted = {change.key for change in survey.comparison.pending if change.widens}
    on_record = survey.comparison.history.ledger.touched
    whole_files = {key: name for key in on_record if (name := file_of_setting(key))}
    return [
        row
        for setup in project.setups.values()
        for actor in setup.actors.values()
        for row in _Actor(survey, project, setup, actor, ungranted, whole_files).rows()
    ]


def with_personal(shared: list[Row], merged: list[Row]) -> Iterator[Row]:
    """Yield a person's rows, given those without and with their own files.

    A row keeps its record only if the project's files give the same level for the same server.
    A workflow's job runs elsewhere, so it has nobody's own files.
    """
    by_subject = {row.subject: row for row in shared}
    for row in (row for row in merged if not _runs_in_ci(row.actor)):
        same = by_subject.get(row.subject)
        if (
            same
            and same.level == row.level
            and (same.because == "rule" or same.place == row.place)
            and defined_at(same) == defined_at(row)
        ):
            yield same
        else:
            yield row._replace(record=None, is_personal=True)
    yield from (row for row in shared if _runs_in_ci(row.actor))


def _runs_in_ci(actor: Actor) -> bool:
    """Return whether it is the job of a workflow or an action. A script has no known kind."""
    return actor.kind == "job" and bool(kind_of(actor.file))


def defined_at(row: Row) -> set[Place | None]:
    """Return where the actor's files define the row's server."""
    servers = row.setup.servers_of(row.actor).items()
    return {own.place for name, own in servers if row.server == (own.in_config or name)}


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
            if record.gives_access and any(key in record.steps for key in keys)
        )
        return next(chain(granting, (one for one in records if keys[0] in one.steps)), None)
