"""Reads Gemini CLI's policy files. The matching rule with the highest priority decides."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from checker.access.hints import HINTS, condition
from checker.access.rules import ANY_SERVER, Level, Rule
from checker.agents.common.loading import if_loaded
from checker.agents.common.settings import Settings
from checker.core.digest import digest
from checker.core.jsonvalue import JsonPath, mapping_or_empty

_LEVELS = {"allow": Level.UNASKED, "ask_user": Level.ASKS, "deny": Level.REFUSED}
_CONDITIONS = ("toolAnnotations", "argsPattern", "subagent")
_UNDERSTOOD = ("toolName", "mcpName", "decision", "priority", "name", "denyMessage", "deny_message")
_PRIORITIES = range(1000)
_LONGEST_NAME = 63
_CUT = re.compile(r"^(.{30})\.\.\.(.{30})$")
"""What it makes of a longer name."""


class Ranked(NamedTuple):
    priority: int
    rule: Rule


def is_cut(name: str) -> bool:
    """Return whether it shortens this full name, so that a rule which spells it out is void."""
    return len(name) > _LONGEST_NAME


def full_name_rules(file: Settings, level: Level, text: str, at: JsonPath) -> Iterator[Rule]:
    """Parse `mcp_SERVER_TOOL`. A `*` can stand for a whole tool name, or for both names."""
    if text in ("*", "mcp_*"):
        yield Rule(level, ANY_SERVER, "*", place=file.place(at))
    elif whole_server := re.fullmatch(r"mcp_([^*]+)_\*", text):
        yield Rule(level, whole_server[1], "*", place=file.place(at))
    elif text.startswith("mcp_") and re.search(r"[*?(]", text):
        message = f"Gemini CLI does not support patterns here, so `{text}` matches no tool"
        file.ignored(at, message, "List each tool by its full name.")
    elif text.startswith("mcp_") and is_cut(text):
        fix = f"Name it as `{text[:30]}...{text[-30:]}`, with no `mcpName`."
        file.ignored(at, f"Gemini CLI shortens long names, so `{text}` matches no tool", fix)
    elif text.startswith("mcp_"):
        pattern = _CUT.sub(r"\1????*\2", text)
        yield Rule(level, ANY_SERVER, pattern, match="full-name", place=file.place(at))


def policy_rules(
    users: Sequence[Settings], admins: Sequence[Settings], modes: Collection[str]
) -> list[Ranked]:
    """Return the rules that can match an MCP tool, for an actor that can get into these modes."""
    found: list[Ranked] = []
    for lowest, files in ((0, users), (len(_PRIORITIES), admins)):
        for file in files:
            places = [at for at in file.listed(("rule",)) if file.keys(at)]
            is_loaded = _is_loaded(file, places)
            for at in places:
                priority = lowest + (file.file.source.get((*at, "priority"), int) or 0)
                rules = _parse(file, at, modes)
                found += (Ranked(priority, r) for r in (rules if is_loaded else if_loaded(rules)))
    return found


def _is_loaded(file: Settings, rules: Sequence[JsonPath]) -> bool:
    for at in rules:
        if file.peek(*at, "priority") not in _PRIORITIES or file.peek(*at, "toolName") is None:
            message = "Gemini CLI ignores this whole file, because this rule is incomplete"
            file.ignored(at, message, "Give it a `toolName`, and a `priority` from 0 to 999.")
            return False
    return True


def _parse(file: Settings, at: JsonPath, modes: Collection[str]) -> Iterator[Rule]:
    server, name = file.text((*at, "mcpName")), (*at, "toolName")
    tools = (
        file.texts(name) if isinstance(file.peek(*name), list) else [(name, file.text(name) or "*")]
    )
    tools = [(p, tool) for p, tool in tools if server or tool == "*" or tool.startswith("mcp_")]
    if not tools:
        return
    level = _LEVELS[file.file.source.choice((*at, "decision"), tuple(_LEVELS))]
    when = _conditions(file, at, modes)
    for place, tool in tools:
        joined = f"mcp_{server}_{tool}" if server and (server, tool) != ("*", "*") else tool
        for rule in full_name_rules(file, level, joined, place):
            if server and rule.match == "full-name" and not rule.is_pattern:
                yield replace(rule, server=server, tool=tool, match="exact", when=when)
            elif not server or rule.server in (server, ANY_SERVER):
                yield replace(rule, when=when)


def _conditions(file: Settings, at: JsonPath, modes: Collection[str]) -> tuple[str, ...]:
    """Whatever else a rule says is a condition that only shows at run time, known by its digest."""
    rule = {key: value for key, value in file.peek(*at).items() if key not in _UNDERSTOOD}
    own = {mode for _, mode in file.texts((*at, "modes"))}
    if rule.get("interactive") is True or (own and "default" not in own):
        file.not_covered(
            at, "this rule is not read, as it does not apply to the default headless mode"
        )
    elif key := next((key for key in _CONDITIONS if key in rule), None):
        message = f"this rule depends on `{key}`, so it is not part of the allowlist"
        file.not_covered(
            at, message, "List the tools that it is meant for under the task's `allow` or `deny`."
        )
    if not own or own.issuperset(modes):
        rule.pop("modes", None)
    if rule.get("interactive") is False:
        del rule["interactive"]
    hints = mapping_or_empty(rule.get("toolAnnotations"))
    when = []
    if all(name in HINTS and isinstance(value, bool) for name, value in hints.items()):
        when = [condition(name, value) for name, value in sorted(hints.items())]
        rule.pop("toolAnnotations", None)
    return (*when, *[f"{'+'.join(sorted(rule))} {digest(rule)[:39]}"] * bool(rule))
