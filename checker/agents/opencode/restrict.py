"""How to make opencode's settings allow less. The last match wins, so order is part of the edit."""

import json
from collections.abc import Iterator, Sequence

from checker.access.names import after_prefix, cleaned, covers
from checker.agents.common.editing import table
from checker.agents.common.restrict import ASKS, Editable, Goal, Restrictor, SettingsEdit, is_plain
from checker.agents.opencode import STARTS_CLOSED, joined_name
from checker.core.catalogue import ToolRef
from checker.core.jsonvalue import Json, JsonObject, value_at
from checker.core.text import glob_matches, is_pattern


def _ask_then_allow(settings: Editable) -> None:
    files = [file for file in settings.files.values() if file]
    every = [
        name for file in files for key in ("tools", "permission") for name in _rules(file, key)
    ]
    # opencode allows what no rule matches, as if its first file began with such a rule.
    is_open = not any(covers(name, f"{cleaned(settings.goal.server)}_*") for name in every)
    for number, file in enumerate(files):
        first = dict(_closing("*", settings)) if is_open and not number else {}
        _narrow(file, first, settings)
        if isinstance(agent := value_at(file, "agent", file.get("default_agent") or "build"), dict):
            _narrow(agent, {}, settings)
    if is_open and files and _joined(settings.goal, settings.goal.allowed):
        # The top-level rules come after that agent's defaults, and would open the tools to it.
        own = table(files[0], "agent", STARTS_CLOSED)
        own["permission"] = {f"{cleaned(settings.goal.server)}_*": "deny"} | _rules(
            own, "permission"
        )


def _narrow(holder: JsonObject, first: JsonObject, settings: Editable) -> None:
    """Follow each pattern that allows by rules that take it back, but for the allowed names."""
    old, goal = _rules(holder, "permission"), settings.goal
    refused = {*_joined(goal, goal.refused)} - {*_joined(goal, goal.allowed)}
    switched_on = [name for name, on in _rules(holder, "tools").items() if on and name not in old]
    for name in filter(is_pattern, switched_on):
        first |= _closing(name, settings)
    rules = {name: action for name, action in first.items() if name not in old}
    for number, (name, action) in enumerate(old.items()):
        rules[name] = "ask" if action == "allow" and name in refused else action
        if action == "allow" and is_pattern(name):
            later = [*old][number + 1 :]
            for one, new in _closing(name, settings):
                if not any(covers(other, one) for other in later):
                    rules.pop(one, None)
                    rules[one] = new
    if [*rules.items()] != [*old.items()]:
        holder["permission"] = rules


def _closing(pattern: str, settings: Editable) -> Iterator[tuple[str, Json]]:
    """A pattern for one server can match another's tools, as `git_*` does those of `git_hub`."""
    prefix = f"{cleaned(settings.goal.server)}_"
    goals = (settings.goal, *settings.others)
    allowed = [name for goal in goals for name in _joined(goal, goal.allowed)]
    for own in (prefix + rest for rest in after_prefix(pattern, prefix)):
        yield own, "ask"
        yield from ((name, "allow") for name in allowed if glob_matches(own, name))


def _joined(goal: Goal, tools: Sequence[str]) -> list[str]:
    return [joined_name(goal.server, tool) for tool in tools if is_plain(tool)]


def _rules(holder: JsonObject, key: str) -> JsonObject:
    rules = holder.get(key) or {}
    return rules if isinstance(rules, dict) else {"*": rules}


class OpencodeRestrictor(Restrictor):
    edits = (SettingsEdit(_ask_then_allow, ASKS),)
    on_arguments = (
        "opencode's permissions cannot limit an MCP tool's arguments. Check them in a plugin's "
        "`tool.execute.before`, and set `hooks: true` on the host."
    )

    def to_allow(self, control: ToolRef) -> str:
        return (
            f'In opencode.json, add "{joined_name(*control)}": "allow" at the end of `permission`.'
        )

    def to_allow_only(self, server: str, tools: Sequence[str]) -> str:
        rules = {
            f"{cleaned(server)}_*": "deny",
            **{joined_name(server, one): "allow" for one in tools},
        }
        return (
            "In opencode.json, add these rules at the end of `permission`. Keep their order, "
            f"because the last match wins:\n{json.dumps(rules)[1:-1]}"
        )

    def confuses(self, one: str, other: str) -> bool:
        return cleaned(one) == cleaned(other)


RESTRICTOR = OpencodeRestrictor()
