"""How an agent's settings can be made to allow less: by `checker fix`, or by hand.

An edit is only a proposal. `checker fix` keeps it if the model of access finds no rise in it, and
if it closes a failure. Servers are named as the agent's own files name them.
"""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import ClassVar, NamedTuple

from checker.agents.common.guard_form import GuardForm
from checker.agents.common.hooks import BLOCK_ON_FAILURE, HookEvents, handlers_of
from checker.core.catalogue import ToolRef
from checker.core.jsonvalue import Json, JsonObject
from checker.core.text import glob_matches


class Goal(NamedTuple):
    """What should run on one server."""

    server: str
    tools: Sequence[str]
    """All that it lists today."""
    allowed: Sequence[str]
    """Those that are to keep running as they do now."""
    by_hint: Sequence[str]
    """Those of them that run unasked only because of a hint that is on record."""
    must_ask: Sequence[str]
    """Those that some actor runs with nobody asked, and that are to ask from now on."""
    must_ask_like: Sequence[str] = ()
    """Our own patterns for more such tools, which the server may add."""

    @property
    def refused(self) -> list[str]:
        allowed = set(self.allowed)
        return [tool for tool in self.tools if tool not in allowed]


class Editable(NamedTuple):
    """A copy of the agent's settings in the project, which an edit changes in place."""

    files: Mapping[str, JsonObject]
    entries: Sequence[JsonObject]
    """The server's entries in those files."""
    goal: Goal
    others: Sequence[Goal]
    """The goals for the agent's other servers."""


class SettingsEdit(NamedTuple):
    apply: Callable[[Editable], None]
    effect: str
    """What changes for the team, as the end of a sentence that starts with the server's name."""


class Restrictor(ABC):
    """What the module `restrict` of an agent with a preset exports, as `RESTRICTOR`."""

    edits: ClassVar[tuple[SettingsEdit, ...]] = ()
    """In the order in which to try them: those that keep other tools usable come first.

    With none, the program's files are never edited.
    """
    asking: ClassVar[SettingsEdit | None] = None
    """The edit that makes the tools of a goal's `must_ask` ask, if a setting can do that."""
    guard_form: ClassVar[GuardForm] = GuardForm()
    """How its entry for a remote server is put behind the guard."""
    on_arguments: ClassVar[str]
    """How to make the program check a call's arguments."""
    on_hook_failure: ClassVar[str] = ""
    """How to make it refuse a call when a hook fails, if it has a setting for that."""

    @abstractmethod
    def to_allow_only(self, server: str, tools: Sequence[str]) -> str:
        """Say how to let these tools of a server run, and no others, whatever the server says."""

    def beyond_edits(self, goal: Goal) -> str:
        """Say what to change in a place that `edits` do not reach."""
        return "" if self.edits else self.to_allow_only(goal.server, goal.allowed)

    @abstractmethod
    def to_allow(self, control: ToolRef) -> str:
        """Say how to let one tool run without a person's approval."""

    def confuses(self, one: str, other: str) -> bool:
        """Return whether no setting can tell these two tool names apart."""
        return False


ASKS = "has its tools approved by name, so a new tool asks a person"
ASKS_IF_DESTRUCTIVE = "asks before a tool that says that it is destructive today"
HIDES = "shows only the tools that are listed, so a new tool is hidden"


def is_plain(tool: str) -> bool:
    """Whether a name can be written into a rule. A server must not get to write a wildcard."""
    return not re.search(r"[*?(),\s]", tool)


def show_only(settings: Editable, key: str, tools: Sequence[str]) -> None:
    """Set a server's filter to those of `tools` that it lets through now, unless none is left."""
    for entry in settings.entries:
        listed = entry.get(key)
        if isinstance(listed, list) and "*" not in listed:
            kept = [one for one in listed if one in tools or one not in settings.goal.tools]
        else:
            kept = [*filter(is_plain, tools)]
        if kept:
            entry[key] = kept


def showing_only(key: str) -> tuple[SettingsEdit, SettingsEdit]:
    """Return the edits that set a server's filter to today's tools, and to the allowed ones."""
    return (
        SettingsEdit(lambda settings: show_only(settings, key, settings.goal.tools), HIDES),
        SettingsEdit(lambda settings: show_only(settings, key, settings.goal.allowed), HIDES),
    )


def add_rules(holder: JsonObject, key: str, rules: Iterable[str]) -> None:
    """Add the rules that a list lacks. Create the list if there is none."""
    listed = holder.get(key) or []
    if new := [rule for rule in dict.fromkeys(rules) if rule not in listed]:
        holder[key] = [*listed, *new]


def blocking_hooks(events: HookEvents) -> SettingsEdit:
    """Return the edit for an agent that has a setting by which a failed hook refuses the call."""

    def block(settings: Editable) -> None:
        for file in settings.files.values():
            for at, group in events.deciding(file.get("hooks")):
                for handler in handlers_of(group) if at[1] == events.before_a_tool[0] else ():
                    if "command" in handler or "url" in handler:
                        handler |= BLOCK_ON_FAILURE

    return SettingsEdit(block, "refuses every call on which a hook crashes or times out")


TO_BLOCK = f"Give each hook that decides on a call {json.dumps(BLOCK_ON_FAILURE)[1:-1]}."


def by_name(
    rules: list[Json], goal: Goal, spell: Callable[[str], str], patterns: Callable[[str], list[str]]
) -> None:
    """Make a list of allow rules name the server's allowed tools, and none of its other tools.

    `spell` gives a tool's rule. `patterns` gives the globs for this server's tools that a rule
    holds, and none if it names one tool.
    """
    allowed = {tool: spell(tool) for tool in goal.allowed if is_plain(tool)}
    refused = {*map(spell, goal.refused)} - {*allowed.values()}
    edited: list[Json] = []
    for rule in rules:
        if globs := isinstance(rule, str) and patterns(rule):
            names = (allowed[one] for one in allowed if any(glob_matches(g, one) for g in globs))
            edited += [name for name in dict.fromkeys(names) if name not in (*rules, *edited)]
        elif not (isinstance(rule, str) and rule in refused):
            edited.append(rule)
    rules[:] = edited
