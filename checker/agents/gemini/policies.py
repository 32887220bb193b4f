"""Reads Gemini CLI's policy files. The matching rule with the highest priority decides."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from checker.access.hints import HINTS, condition
from checker.access.rules import ANY_SERVER, Level, Rule
from checker.agents.common.draft import ActorDraft
from checker.agents.common.settings import Settings
from checker.core.digest import digest
from checker.core.jsonvalue import JsonPath, mapping_or_empty

_LEVELS = {"allow": Level.UNASKED, "ask_user": Level.ASKS, "deny": Level.REFUSED}
_CONDITIONS = ("toolAnnotations", "argsPattern", "subagent")
_UNDERSTOOD = ("toolName", "mcpName", "decision", "priority", "name", "denyMessage", "deny_message")


def full_name_rules(file: Settings, level: Level, text: str, at: JsonPath) -> Iterator[Rule]:
    """Parse `mcp_SERVER_TOOL`. A `*` can stand for a whole tool name, or for both names."""
    if text in ("*", "mcp_*"):
        yield Rule(level, ANY_SERVER, "*", place=file.place(at))
    elif text.startswith("mcp_") and "*" in text.removesuffix("_*"):
        message = f"Gemini CLI does not support wildcards here, so `{text}` matches no tool"
        file.ignored(at, message, "List each tool by its full name.")
    elif text.startswith("mcp_"):
        yield Rule(level, ANY_SERVER, text, match="full-name", place=file.place(at))


def policy_rules(actor: ActorDraft, files: Sequence[Settings]) -> list[Rule]:
    """Return the rules that can match an MCP tool. At equal priority, the first one wins."""
    found = [(file, at) for file in files for at in file.listed(("rule",)) if file.keys(at)]
    found.sort(key=lambda rule: -(rule[0].file.source.get((*rule[1], "priority"), int) or 0))
    for file in files:
        file.take(("rule",))
        actor.account_for(file, {})
    return [rule for file, at in found for rule in _parse(file, at)]


def _parse(file: Settings, at: JsonPath) -> Iterator[Rule]:
    server, name = file.text((*at, "mcpName")), (*at, "toolName")
    tools = (
        file.texts(name) if isinstance(file.peek(*name), list) else [(name, file.text(name) or "*")]
    )
    tools = [(p, tool) for p, tool in tools if server or tool == "*" or tool.startswith("mcp_")]
    if not tools:
        return
    level = _LEVELS[file.file.source.choice((*at, "decision"), tuple(_LEVELS))]
    when = _conditions(file, at)
    for place, tool in tools:
        if not server:
            yield from (replace(r, when=when) for r in full_name_rules(file, level, tool, place))
        elif "*" in tool and tool != "*":
            message = f"Gemini CLI does not support wildcards here, so `{tool}` matches no tool"
            file.ignored(place, message, "List each tool by its full name.")
        else:
            owner = ANY_SERVER if server == "*" else server
            rule = Rule(level, owner, tool, when=when, place=file.place(place))
            yield rule if tool == "*" else replace(rule, match="exact")


def _conditions(file: Settings, at: JsonPath) -> tuple[str, ...]:
    """Whatever else a rule says is a condition that only shows at run time, known by its digest."""
    rule = {key: value for key, value in file.peek(*at).items() if key not in _UNDERSTOOD}
    modes = [mode for _, mode in file.texts((*at, "modes"))]
    if rule.get("interactive") is True or (modes and "default" not in modes):
        file.not_covered(
            at, "this rule is not read, as it does not apply to the default headless mode"
        )
    elif key := next((key for key in _CONDITIONS if key in rule), None):
        message = f"this rule depends on `{key}`, so it is not part of the allowlist"
        file.not_covered(
            at, message, "List the tools that it is meant for under the task's `allow` or `deny`."
        )
    else:
        rule = {key: value for key, value in rule.items() if key not in ("modes", "interactive")}
    hints = mapping_or_empty(rule.get("toolAnnotations"))
    when = []
    if all(name in HINTS and isinstance(value, bool) for name, value in hints.items()):
        when = [condition(name, value) for name, value in sorted(hints.items())]
        rule.pop("toolAnnotations", None)
    return (*when, *[f"{'+'.join(sorted(rule))} {digest(rule)[:39]}"] * bool(rule))
