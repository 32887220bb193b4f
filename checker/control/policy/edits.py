"""Finds the edit to an agent's settings that stops a server's tools from breaking a policy.

Each candidate is read by the agent's adapter, and judged by the model of access. It must leave
fewer breaches and allow nothing new. Of those, the one that takes away the least is chosen. So no
agent has to be installed, and an editor's files can be edited too.
"""

import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from checker.access.names import TooComplexError
from checker.access.reach import highest_access
from checker.access.rules import Level, Origin, Rule, Rules
from checker.access.setup import MAIN
from checker.access.widening import example_tools, widenings
from checker.agents.common.draft import Draft
from checker.agents.common.restrict import Editable, Goal, is_plain
from checker.agents.common.settings import AgentFile
from checker.agents.table import JOBS, adapter_of
from checker.control.policy.inventory import Inventory
from checker.control.policy.unasked import ToolBreach
from checker.core.errors import Place, UsageError
from checker.core.jsonvalue import Json, JsonObject, JsonPath, dotted, value_at
from checker.core.text import first_few
from checker.formats.document import Document
from checker.formats.editing import NotEditableError, with_value

_Values = dict[Path, JsonObject]
Judge = Callable[[Draft], Sequence[ToolBreach]]


class Remedy(NamedTuple):
    documents: dict[Path, Document]
    """The edited files. There are none if no edit helps."""
    steps: dict[str, list[str]]
    """The same in words, such as `add "x" to KEY`, by file."""
    left: Sequence[ToolBreach]
    """Their places are not real ones."""

    def closed(self, breaches: Sequence[ToolBreach]) -> list[ToolBreach]:
        """Return those of the breaches that are gone after the edits."""
        left = {(breach.actor_id, breach.tool) for breach in self.left}
        return [breach for breach in breaches if (breach.actor_id, breach.tool) not in left]


class _State(NamedTuple):
    values: _Values
    draft: Draft
    breaches: Sequence[ToolBreach]
    paths: Mapping[Place, tuple[Path, JsonPath]]
    """Where each rule and each server is written."""


class RemedySearch:
    """Tries edits to one agent's settings, until a server's breaches are gone or none helps."""

    def __init__(
        self, inventory: Inventory, draft: Draft, judge: Judge, edited: Mapping[Path, Document]
    ) -> None:
        """`judge` gives the breaches of one server. `edited` has the edits made so far."""
        self._inventory, self._judge, self._original = inventory, judge, draft
        self._files = {settings.file.source.path: settings.file for settings in draft.files}
        self._preset = preset = draft.agent.preset
        self._kinds = (*preset.permissions, *preset.servers) if preset else ()
        project = draft.files[0].file.project
        if self._kinds and draft.agent.folder and (project / draft.agent.folder).is_dir():
            path = project / self._kinds[0]
            if path.parent != project and path not in self._files and not path.exists():
                self._files[path] = inventory.opened(path, "")
        for path in self._files.keys() & edited.keys():
            self._files[path] = inventory.opened(path, edited[path].text)

    def remedy(self) -> Remedy:
        editable = {p: f.source for p, f in self._files.items() if _is_editable(f)}
        first = state = self._read({path: source.value for path, source in editable.items()})
        while state.breaches and (better := self._best_after(state)):
            state = better
        changed = {p: v for p, v in state.values.items() if _differ(v, first.values[p])}
        try:
            documents = {p: with_value(editable[p].document, v) for p, v in changed.items()}
        except NotEditableError:
            return Remedy({}, {}, first.breaches)
        steps = {
            editable[path].document.file: sorted(_steps(first.values[path], value, ()), key=len)
            for path, value in changed.items()
        }
        return Remedy(documents, steps, state.breaches)

    def _best_after(self, state: _State) -> _State | None:
        """Return the best candidate. Among equals, that is the first."""
        tried, helping = {_text(state.values)}, []
        for values in self._candidates(state):
            if (text := _text(values)) not in tried:
                tried.add(text)
                with suppress(UsageError, TooComplexError):
                    after = self._read(values)
                    if _count(after) < _count(state) and _only_narrows(state, after.draft):
                        helping.append(((*_count(after), _taken_away(state, after.draft)), after))
                        if helping[-1][0] == (0, 0, 0):
                            break
        return min(helping, key=lambda pair: pair[0])[1] if helping else None

    def _candidates(self, state: _State) -> Iterator[_Values]:
        yield self._without_approvals(state, "rule")
        yield self._without_approvals(state, "rule", "mode")
        if self._preset is None:
            return
        restrictor = adapter_of(state.draft.agent.name).restrictor
        for goal in _goals(state):
            for edit in filter(None, (restrictor.asking, *restrictor.edits)):
                values = deepcopy(state.values)
                edit.apply(self._editable(state, values, goal))
                yield values

    def _editable(self, state: _State, values: _Values, goal: Goal) -> Editable:
        by_kind = {self._files[path].kind: value for path, value in values.items()}
        declared = state.draft.main.servers.get(goal.server)
        path, at = state.paths.get(declared.place, (None, ())) if declared else (None, ())
        entries = [value_at(values[path], *at)] if path else []
        files = {kind: by_kind[kind] for kind in self._kinds if kind in by_kind}
        return Editable(files, [entry for entry in entries if isinstance(entry, dict)], goal, ())

    def _without_approvals(self, state: _State, *origins: Origin) -> _Values:
        """Remove what approves the tools. A pattern gives way to the names of its other tools."""
        values, names = deepcopy(state.values), _goals(state)[0].allowed
        server, naming = state.breaches[0].server.route.name, state.draft.naming
        spelling = partial(adapter_of(state.draft.agent.name).spelling, server=server)
        matches = (match for breach in state.breaches for match in breach.access.ruling.gates[-1])
        approving: dict[tuple[Path, JsonPath], Rule] = {
            state.paths[rule.place]: rule
            for _, rule in matches
            if rule.allows and rule.origin in origins and rule.place and rule.place in state.paths
        }
        # A list's later members go first, so that the others keep their positions.
        for (path, at), rule in sorted(approving.items(), key=lambda pair: _position(pair[0][1])):
            holder, member = value_at(values[path], *at[:-1]), value_at(values[path], *at)
            if isinstance(holder, list) and isinstance(member, str):
                full = rule.match == "full-name"
                kept = (
                    t for t in names if rule.matches(naming.full_name(server, t) if full else t)
                )
                rules = [spelling(rule).replace("{tool}", t) for t in kept if is_plain(t)]
                number = int(at[-1])
                holder[number : number + 1] = [text for text in rules if text not in holder]
            elif isinstance(member, bool | str) or (isinstance(member, dict) and len(member) == 1):
                del holder[at[-1]]
        return values

    def _read(self, values: _Values) -> _State:
        """Read the files as if they held these values. Each value gets a line of its own."""
        paths: dict[Place, tuple[Path, JsonPath]] = {}

        def place(path: Path, at: JsonPath) -> Place:
            made_up = Place(self._files[path].source.document.file, len(paths) + 1)
            paths[made_up] = path, at
            return made_up

        files = (
            replace(file, source=file.source.derived(values[path], partial(place, path)))
            if path in values
            else file
            for path, file in self._files.items()
        )
        agent, where = self._original.agent.name, self._original.where
        drafts = self._inventory.read(files, *[agent] * self._original.is_in_use)
        draft = next(one for one in drafts if (one.agent.name, one.where) == (agent, where))
        return _State(values, draft, self._judge(draft), paths)


def _is_editable(file: AgentFile) -> bool:
    return file.agent != JOBS and os.path.splitext(file.name)[1] in (".json", ".jsonc", ".toml")  # noqa: PTH122


def _goals(state: _State) -> list[Goal]:
    """Return a goal that keeps the other tools that run, and one that also keeps those that ask."""
    first = state.breaches[0]
    server, tools = first.server.route.name, list(first.server.tools.destructive)
    names = list({breach.tool: None for breach in state.breaches if not breach.is_pattern})
    patterns = list({breach.tool: None for breach in state.breaches if breach.is_pattern})
    rules = first.actor.rules
    levels = {t: highest_access(rules.about(server, t)).level for t in {*tools} - {*names}}
    return [
        Goal(server, tools, [t for t in tools if levels.get(t, 0) >= least], (), names, patterns)
        for least in (Level.UNKNOWN, Level.ASKS)
    ]


def _count(state: _State) -> tuple[int, int]:
    """Count the main agent's breaches, and all. Another's may only show once the first are gone."""
    keys = {(breach.actor_id, breach.tool, breach.rule) for breach in state.breaches}
    return sum(actor == MAIN for actor, _, _ in keys), len(keys)


def _only_narrows(state: _State, new: Draft) -> bool:
    for name, before in state.draft.actors.items():
        after = new.actors.get(name)
        if not after or (before.residue, [*before.servers]) != (after.residue, [*after.servers]):
            return False
    pairs = _rules_before_and_after(state, new)
    return not any(any(widenings(*pair, [*new.main.servers])) for pair in pairs)


def _taken_away(state: _State, new: Draft) -> int:
    """Add up how far the other levels fall, for the server's tools and an example of each rule."""
    server, fall = state.breaches[0].server, 0
    listed = {(server.route.name, tool) for tool in server.tools.destructive}
    in_breach = {(server.route.name, breach.tool) for breach in state.breaches}
    for before, after in _rules_before_and_after(state, new):
        examples = example_tools([*before], before.naming, [*new.main.servers])
        for tool in listed.union(examples) - in_breach:
            fall += highest_access(before.about(*tool)).level
            fall -= highest_access(after.about(*tool)).level
    return fall


def _rules_before_and_after(state: _State, new: Draft) -> list[tuple[Rules, Rules]]:
    """Return each actor's rules on the server, once for all actors that have the same.

    An edit only adds rules on that server, or removes approvals, so no other level can rise.
    """
    server, pairs = state.breaches[0].server.route.name, {}
    for name in state.draft.actors:
        before, after = (d.rules_of(d.actors[name]).of_server(server) for d in (state.draft, new))
        pairs[before.in_effect, after.in_effect] = before, after
    return list(pairs.values())


def _steps(old: Json, new: Json, at: JsonPath) -> Iterator[str]:
    if isinstance(new, dict) and isinstance(old, dict | None):
        yield from (f"remove `{dotted((*at, key))}`" for key in old or {} if key not in new)
        for key, value in new.items():
            yield from _steps(value_at(old, key), value, (*at, key))
    elif isinstance(new, list) and isinstance(old, list | None):
        if gone := [member for member in old or () if member not in new]:
            yield f"remove {_listed(gone)} from `{dotted(at)}`"
        if added := [member for member in new if member not in (old or ())]:
            yield f"add {_listed(added)} to `{dotted(at)}`"
    elif old != new:
        yield f"set `{dotted(at)}` to {json.dumps(new, ensure_ascii=False)}"


def _listed(members: list[Json]) -> str:
    return first_few(json.dumps(member, ensure_ascii=False) for member in members)


def _position(at: JsonPath) -> int:
    return -at[-1] if at and isinstance(at[-1], int) else 0


def _text(values: _Values) -> str:
    return json.dumps([*values.values()], default=str)


def _differ(one: JsonObject, other: JsonObject) -> bool:
    """The order of keys counts, since it decides in some agents."""
    return json.dumps(one, default=str) != json.dumps(other, default=str)
