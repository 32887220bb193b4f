"""Tracks the hooks that can have a say in an MCP call. Several agents share this form."""

import re
from collections.abc import Iterator
from copy import deepcopy
from typing import NamedTuple

from checker.access.names import Naming
from checker.access.rules import Level, Rule
from checker.agents.common.draft import ActorDraft
from checker.agents.common.settings import Settings, key_for
from checker.agents.table import BY_NAME
from checker.core.digest import digest
from checker.core.jsonvalue import Json, JsonObject, JsonPath, value_at
from checker.core.shapes import Shape, fits

_NAMES = r"\w+(?:\|\w+)*"
_ANCHORED = rf"\^(?:\w+|\((?:\?:)?{_NAMES}\))\$?"
_ON_FAILURE = "onFailure"
BLOCK_ON_FAILURE = {_ON_FAILURE: "block"}
"""What makes a hook refuse the call if it crashes or times out, where an agent has the setting."""


class HookEvents(NamedTuple):
    """What is known of an agent's hook events. The hooks of any other event all count."""

    before_a_tool: tuple[str, ...] = ()
    """The events whose hooks decide on a call, if their matcher fits the tool's name."""
    unrelated: tuple[str, ...] = ()
    """The events whose hooks cannot decide on a call."""
    exact: str = r"[\w|, -]+"
    """The matchers that are lists of whole names. Others are unanchored regular expressions."""
    approving: tuple[str, ...] = ()
    """The events whose hooks can approve a call that would otherwise ask."""
    group: Shape = object
    """What a group of hooks before a tool must look like for the agent to accept its file."""

    def read(self, actor: ActorDraft, settings: Settings, naming: Naming) -> list[Rule]:
        """Track the hooks under `hooks`. Return a rule for the tools that each may approve."""
        rules: list[Rule] = []
        for at, group in self.relevant(settings.take(("hooks",))):
            matcher = value_at(group, "matcher")
            name = key_for(at[:2]) + (f" for {matcher}" if isinstance(matcher, str) else "")
            _track(actor, settings, at, name.removesuffix(" for "), group)
            actor.runs(settings, at, group)
            if at[1:] and at[1] in self.approving:
                place = settings.place(at)
                rules += (
                    Rule(Level.UNKNOWN, "", name, match="full-name", origin="hook", place=place)
                    for name in _patterns(matcher, naming)
                )
        return rules

    def relevant(self, hooks: Json) -> Iterator[tuple[JsonPath, Json]]:
        """Yield the path and value of each group of hooks that is not known to be unrelated."""
        if not isinstance(hooks, dict):
            if hooks:
                yield ("hooks",), hooks
            return
        for event, groups in hooks.items():
            for number, group in enumerate(groups if isinstance(groups, list) else [groups]):
                is_strict = event in self.before_a_tool and self.group is not object
                is_valid = not is_strict or (isinstance(groups, list) and fits(group, self.group))
                if not (is_valid and self._is_unrelated(event, group)):
                    yield ("hooks", event, number), group

    def deciding(self, hooks: Json) -> Iterator[tuple[JsonPath, Json]]:
        """Yield those of the relevant groups that may have a say before a call is made."""
        groups = self.relevant(hooks)
        return ((at, group) for at, group in groups if at[1:] and at[1] not in self.unrelated)

    def _is_unrelated(self, event: str, group: Json) -> bool:
        if not isinstance(group, dict):
            return event in self.unrelated
        handlers = group["hooks"] if isinstance(group.get("hooks"), list) else []
        if any(value_at(handler, "type") == "mcp_tool" for handler in handlers):
            return False  # Such a hook calls an MCP tool itself.
        if event in self.before_a_tool:
            return self._names_only_built_ins(group.get("matcher"))
        return event in self.unrelated

    def _names_only_built_ins(self, matcher: Json) -> bool:
        """Every MCP tool's name starts with `mcp_`, and the rest is the server's choice."""
        form = rf"{self.exact}|{_ANCHORED}(?:\|{_ANCHORED})*"
        if not isinstance(matcher, str) or not re.fullmatch(form, matcher):
            return False
        names = re.findall(r"\w+", matcher.lower())
        return bool(names) and not any("mcp".startswith(name[:3]) for name in names)


def handlers_of(group: Json) -> list[JsonObject]:
    """Return the hooks of a group. In the flat form, the group is itself the only one."""
    listed = value_at(group, "hooks")
    members = listed if isinstance(listed, list) else [group]
    return [member for member in members if isinstance(member, dict)]


def _track(actor: ActorDraft, settings: Settings, at: JsonPath, name: str, group: Json) -> None:
    """Track a group apart from whether its hooks block on failure, which needs no grant."""
    group = deepcopy(group)
    for handler in handlers_of(group):
        if BLOCK_ON_FAILURE.items() <= handler.items():
            del handler[_ON_FAILURE]
            blocks = f"{name} blocks if the hook {digest(handler)[:15]} fails"
            actor.track(settings, at, "closes", blocks, True)
        elif handler.get(_ON_FAILURE) == "continue":
            del handler[_ON_FAILURE]
    actor.track(settings, at, name=name, value=[group])


def _patterns(matcher: Json, naming: Naming) -> list[str]:
    """Return patterns that cover the MCP tools that a matcher fits. If in doubt, that is all."""
    choices = matcher.split("|") if isinstance(matcher, str) and naming.prefix else [""]
    if all(re.fullmatch(rf"\^?{naming.prefix}(?:[\w-]|\.\*)*\$?", c) for c in choices) and all(
        choices
    ):
        is_exact = re.fullmatch(r"[\w|-]+", matcher)
        return [
            choice.strip("^$").replace(".*", "*") + "*" * (not is_exact and choice[-1] not in "*$")
            for choice in choices
        ]
    return ["*"]


def events_of(agent: str) -> HookEvents:
    """Return the events that the agent's line of the table names."""
    names = BY_NAME[agent].hooks
    return HookEvents(names.before_a_tool, names.unrelated, approving=names.approving)
