"""How to make opencode's settings allow less. The last match wins, so order is part of the edit."""

import json
import re
from collections.abc import Iterator, Sequence

from checker.access.names import after_prefix, cleaned, cleaned_pattern, covers
from checker.agents.common.editing import table
from checker.agents.common.guard_form import UnfilledForm
from checker.agents.common.restrict import (
    ASKS,
    ASKS_IF_DESTRUCTIVE,
    Editable,
    Goal,
    Restrictor,
    SettingsEdit,
    is_plain,
)
from checker.agents.guarding import Guard
from checker.agents.opencode import START_CLOSED, joined_name
from checker.core.catalogue import ToolRef
from checker.core.jsonvalue import Json, JsonObject, mapping_or_empty, value_at
from checker.core.text import glob_matches, is_pattern

_OUTRANKS = "These rules outrank those for the server in a person's own opencode.json"


def _ask_then_allow(settings: Editable) -> None:
    files, prefix = _files(settings), f"{cleaned(settings.goal.server)}_"
    # opencode allows what no rule matches, as if its first file began with such a rule.
    is_open = not any(covers(name, f"{prefix}*") for name, _ in _rules_of(files))
    for file in files:
        _narrow(file, settings)
        if isinstance(agent := value_at(file, "agent", file.get("default_agent") or "build"), dict):
            _narrow(agent, settings)
    if is_open and files:
        _keep_closed(files, f"{prefix}*")
        old = _rules(files[0], "permission")
        first = {name: action for name, action in _closing("*", settings) if name not in old}
        files[0]["permission"] = first | old


def _ask(settings: Editable) -> None:
    files, goal = _files(settings), settings.goal
    patterns = (joined_name(goal.server, "") + cleaned_pattern(p) for p in goal.must_ask_like)
    for name in (*_joined(goal, goal.must_ask), *patterns) if files else ():
        if not any(glob_matches(pattern, name) for pattern, _ in _rules_of(files)):
            _keep_closed(files, name)
        agents = (a for file in files for a in mapping_or_empty(file.get("agent")).values())
        for holder in (files[-1], *(agent for agent in agents if _allows(agent, name))):
            rules = _rules(holder, "permission")
            rules.pop(name, None)
            holder["permission"] = rules | {name: "ask"}


def _keep_closed(files: Sequence[JsonObject], pattern: str) -> None:
    """Keep a new top-level rule from reaching the agents whose defaults refuse every tool.

    The top-level rules come after those defaults. So each agent gets its refusal back as a rule of
    its own, followed by the top-level rules that have lifted it until now.
    """
    start = pattern.removesuffix("*")
    rules = {pattern: "deny"}
    for name, action in _rules_of(files) if start != pattern else ():
        rules |= {start + rest: action for rest in after_prefix(name, start)}
    for agent in START_CLOSED:
        own = table(files[0], "agent", agent)
        old = _rules(own, "permission")
        own["permission"] = {name: rules[name] for name in rules if name not in old} | old


def _files(settings: Editable) -> list[JsonObject]:
    return [file for file in settings.files.values() if file]


def _rules_of(files: Sequence[JsonObject]) -> Iterator[tuple[str, Json]]:
    for file in files:
        yield from ((name, "allow" if on else "deny") for name, on in _rules(file, "tools").items())
        yield from _rules(file, "permission").items()


def _allows(agent: Json, name: str) -> bool:
    """Whether the last of an agent's own rules that matches the name allows it."""
    rules = _rules_of([mapping_or_empty(agent)])
    return [action for pattern, action in rules if glob_matches(pattern, name)][-1:] == ["allow"]


def _narrow(holder: JsonObject, settings: Editable) -> None:
    """Follow each pattern that allows by rules that take it back, but for the allowed names."""
    old, goal = _rules(holder, "permission"), settings.goal
    refused = {*_joined(goal, goal.refused)} - {*_joined(goal, goal.allowed)}
    switched_on = [name for name, on in _rules(holder, "tools").items() if on and name not in old]
    first = (rule for name in filter(is_pattern, switched_on) for rule in _closing(name, settings))
    rules = {name: action for name, action in first if name not in old}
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


class _GuardForm(UnfilledForm):
    env_key = "environment"

    def starting(self, guard: Guard) -> JsonObject:
        return {"type": "local", "command": guard.before()}

    def in_env(self, text: str) -> str:
        text = re.sub(r"(?<!\$)\$\{(\w+)\}", r"{env:\1}", text)
        return super().in_env(text.replace("${file:", "{file:"))

    def needs_agent(self, header: str) -> bool:
        return "${file:" in header

    def finish(self, entry: JsonObject, variables: Sequence[str]) -> None:
        """opencode passes on all of its variables."""


class OpencodeRestrictor(Restrictor):
    guard_form = _GuardForm()
    edits = (SettingsEdit(_ask_then_allow, f"{ASKS}. {_OUTRANKS}"),)
    asking = SettingsEdit(_ask, ASKS_IF_DESTRUCTIVE)
    on_arguments = (
        "opencode's permissions cannot limit an MCP tool's arguments. Check them in a plugin's "
        "`tool.execute.before`."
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
