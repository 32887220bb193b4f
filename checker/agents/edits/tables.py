"""For each agent, the settings for which a narrower value can be recognised, and how.

The keys are globs for the keys of the stored values. One table serves all agents, since a stored
value does not say whose it is, and since they do not use one key in opposite ways.
"""

import re
from collections.abc import Mapping
from typing import TypeAlias

from checker.agents import guarding
from checker.agents.common.composite import LIMITS_TOOLS
from checker.agents.edits.comparisons import (
    OFF_IS_STRICTER,
    ON_IS_STRICTER,
    KeyChange,
    Test,
    grants,
    only_these,
    refusals,
    scale,
    shortened,
    within,
)
from checker.core.jsonvalue import Json, JsonObject
from checker.policy.inclusion import Grade, covers, raised

Table: TypeAlias = Mapping[str, Test]

_CODEX_MODES = ("prompt", "writes", "auto", "approve")
_CODEX_DEFAULT = "default_tools_approval_mode"
_OPENCODE_ACTIONS = ("deny", "ask", "allow")


def _star_covers(wide: str, narrow: str) -> bool:
    return wide in ("*", narrow)


def _whole_server_covers(wide: str, narrow: str) -> bool:
    """For rules of the form `SERVER/TOOL`."""
    return wide == narrow.rpartition("/")[0] + "/*"


def _allow_rule_covers(wide: str, narrow: str) -> bool:
    """Cursor's rules are stored as `SERVER / TOOL`. Claude Code needs the server's whole name."""
    anchored = re.fullmatch(r"mcp__[^*]+?(__.*)?", wide) and "*" not in wide.split("__")[1]
    return bool(anchored or " / " in wide) and _rule_covers(wide, narrow)


def _rule_covers(wide: str, narrow: str) -> bool:
    if re.search("[(:?]", wide):
        return False
    whole_server = re.fullmatch(r"mcp__(?:(?!__).)+", wide)
    return covers(wide, narrow) or bool(whole_server and covers(f"{wide}__*", narrow))


def _gemini_covers(wide: str, narrow: str) -> bool:
    return bool(re.fullmatch(r"(mcp_([^_*]+_)?)?\*", wide)) and covers(wide, narrow)


def _approvals(edit: KeyChange) -> bool:
    """`true` approves every tool."""
    old, new = (["*"] if one is True else one or None for one in (edit.old, edit.new))
    return within(new, old, _star_covers)


def _switches(edit: KeyChange) -> bool:
    """For an object that switches things on by name. A `false` may hide the user's own `true`."""
    old, new = edit.old or {}, edit.new or {}
    return (isinstance(old, dict) and isinstance(new, dict)) and all(
        new.get(name) in (old.get(name), False) or (old.get(name) is True and name not in new)
        for name in {*old, *new}
    )


def _codex_modes(edit: KeyChange) -> bool:
    """No enabled tool may get a more permissive mode.

    There is one exception. When the default becomes `prompt`, the tools that run today may be
    approved by name, since the server's annotations then stop deciding.
    """
    if not all(isinstance(one.get("tools", {}), dict) for one in (edit.before, edit.after)):
        return False
    enabled = edit.after.get("enabled_tools")
    named = [*edit.before.get("tools", {}), *edit.after.get("tools", {}), "*"]
    tightened = edit.after.get(_CODEX_DEFAULT) == "prompt" != edit.before.get(_CODEX_DEFAULT)
    for tool in map(str, enabled if isinstance(enabled, list) else named):
        old, new = (_codex_mode(entry, tool) for entry in (edit.before, edit.after))
        if old not in _CODEX_MODES or new not in _CODEX_MODES:
            return False
        kept = tightened and old != "prompt" and edit.around.runs_today(edit.server, tool)
        if _CODEX_MODES.index(new) > _CODEX_MODES.index(old) and not kept:
            return False
    return True


def _codex_mode(entry: JsonObject, tool: str) -> Json:
    """A tool's table with a key that is not known has no mode that can be compared."""
    own = entry.get("tools", {}).get(tool, {})
    if not isinstance(own, dict) or own.keys() - {"approval_mode", "output_token_limit"}:
        return None
    return own.get("approval_mode") or entry.get(_CODEX_DEFAULT, "auto")


def _server_tools(edit: KeyChange) -> bool:
    """`tools` is a filter for Copilot CLI, and holds each tool's mode for Codex."""
    is_table = isinstance(edit.old, dict) or isinstance(edit.new, dict)
    return _codex_modes(edit) if is_table else only_these(_star_covers)(edit)


def _litellm_allowed(edit: KeyChange) -> bool:
    """An empty list allows every tool. A tool on the list can be called even if it is denied."""
    if not (edit.new and only_these()(edit._replace(old=edit.old or None))):
        return False
    denied = str(edit.before.get("disallowed_tools") or "")
    return bool(edit.old) or not any(str(one).rpartition("-")[2] in denied for one in edit.new)


def _gemini_mcp(edit: KeyChange) -> bool:
    """`allowed` both admits and trusts the servers that it names, unless it is empty."""
    old, new = edit.old or {}, edit.new or {}
    if not isinstance(old, dict) or not isinstance(new, dict):
        return False
    tests: Table = {
        "allowed": lambda one: bool(one.new) and shortened(_star_covers)(one),
        "excluded": refusals(),
        "autoAllowInHeadless": OFF_IS_STRICTER,
    }
    return all(
        key in tests and tests[key](edit._replace(old=old.get(key), new=new.get(key)))
        for key in {*old, *new}
        if old.get(key) != new.get(key)
    )


def _gemini_policy(edit: KeyChange) -> bool:
    """Rules that allow may go, and rules that refuse may come. The rest must keep their order."""
    old, new = edit.old or [], edit.new or []
    if not isinstance(old, list) or not isinstance(new, list):
        return False
    dropped = [rule for rule in old if rule not in new]
    added = [rule for rule in new if rule not in old]
    denies = any(rule.get("decision") == "deny" for rule in old)
    refusing = ("deny",) if denies else ("deny", "ask_user")
    return (
        [rule for rule in old if rule in new] == [rule for rule in new if rule in old]
        and all(rule.get("decision") == "allow" for rule in dropped)
        and all(
            rule.get("decision") in refusing or any(_is_part(rule, one, old) for one in dropped)
            for rule in added
        )
    )


def _is_part(rule: JsonObject, whole: JsonObject, old: list[JsonObject]) -> bool:
    """Whether `rule` is `whole` for fewer tools, with no refusal that their order could undo."""
    names = (one.get("toolName", "*") for one in (rule, whole))
    narrow, wide = ([one] if isinstance(one, str) else one for one in names)
    rivals = (one for one in old if one.get("priority") == rule.get("priority"))
    return (
        rule | {"toolName": ""} == whole | {"toolName": ""}
        and within(narrow, wide, _gemini_covers)
        and all(one.get("decision") == "allow" for one in rivals)
    )


def _opencode_permissions(edit: KeyChange) -> bool:
    """The last match wins. An agent's rules follow the file's, which follow the other files'."""
    below = [*edit.around.layers, *([] if edit.key == "permission" else [edit.after])]
    inherited = [{"allow": ["*"]}, *(one for file in below for one in file.get("permission", ()))]
    if not all(isinstance(one or [], list) for one in (edit.old, edit.new)):
        return False
    # Which of two files comes first is not stored, so the edit must also hold with none below it.
    return not any(
        raised(_grades([*start, *(edit.old or ())]), _grades([*start, *(edit.new or ())]))
        for start in (inherited, inherited[:1])
    )


def _grades(groups: list[JsonObject]) -> list[Grade]:
    return [
        Grade(pattern, _OPENCODE_ACTIONS.index(action))
        for group in reversed(groups)
        for action, patterns in group.items()
        for pattern in patterns
    ]


_DISABLED = scale(["disable", True], [None, False])

_CLAUDE_CODE_AND_CURSOR: Table = {
    "permissions.allow": grants(_allow_rule_covers),
    "permissions.ask": refusals(_rule_covers, stricter="permissions.deny"),
    "permissions.deny": refusals(_rule_covers),
    "permissions.defaultMode": scale(
        ["dontAsk"], ["default"], ["plan"], [None], ["auto"], ["bypassPermissions"]
    ),
    "permissions.disableBypassPermissionsMode": _DISABLED,
    "*disableAutoMode": _DISABLED,
    "enableAllProjectMcpServers": OFF_IS_STRICTER,
    "enabledMcpjsonServers": grants(),
    "disabledMcpjsonServers": refusals(),
    "allowedMcpServers": only_these(),
    "deniedMcpServers": refusals(),
    "allowManagedMcpServersOnly": ON_IS_STRICTER,
    "enabledPlugins": _switches,
    "mcpAllowlist": lambda edit: edit.new is not None and grants(_allow_rule_covers)(edit),
}
_CODEX: Table = {
    # `never` approves every call when there is no sandbox, and refuses it otherwise.
    "approval_policy": scale(["untrusted"], ["on-request", "on-failure", None], ["never"]),
    "approvals_reviewer": scale(["user", None], ["auto_review", "guardian_subagent"]),
    "sandbox_mode": scale([None], ["danger-full-access"]),
    "default_permissions": scale([None], [":danger-full-access"]),
}
_GEMINI_CLI: Table = {
    "tools.allowed": grants(_gemini_covers),
    "tools.core": shortened(_gemini_covers),
    "tools.exclude": refusals(_gemini_covers),
    "tools.confirmationRequired": refusals(_gemini_covers, stricter="tools.exclude"),
    "mcp": _gemini_mcp,
    "general.defaultApprovalMode": scale(["default", "auto_edit", "plan", None], ["yolo"]),
    "security.disableYoloMode": ON_IS_STRICTER,
    "security.disableAlwaysAllow": ON_IS_STRICTER,
    "rule": _gemini_policy,
}
_OPENCODE: Table = dict.fromkeys(("permission", "agent.*", "mode.*"), _opencode_permissions)
_VS_CODE: Table = {
    "chat.tools.*autoApprove": OFF_IS_STRICTER,
    "chat.mcp.access": scale(["none"], ["registry"], ["all", None]),
}

OF_A_FILE: Table = {
    **_CLAUDE_CODE_AND_CURSOR,
    **_CODEX,
    **_GEMINI_CLI,
    **_OPENCODE,
    **_VS_CODE,
    "allowed": grants(_whole_server_covers),
    "denied": refusals(),
    LIMITS_TOOLS: ON_IS_STRICTER,
}

OF_A_SERVER: Table = {
    guarding.SETTING: lambda edit: guarding.is_no_weaker(edit.old, edit.new),
    "autoApprove": _approvals,
    "alwaysAllow": _approvals,
    "disabledTools": refusals(),
    "tools": _server_tools,
    "enabled_tools": only_these(),
    "disabled_tools": refusals(),
    _CODEX_DEFAULT: _codex_modes,
    "includeTools": only_these(),
    "excludeTools": refusals(),
    "allowed_tools": _litellm_allowed,
    "disallowed_tools": refusals(),
    "trust": OFF_IS_STRICTER,
    # Without a list, the agent asks for whatever scopes the server offers.
    "*scope*": lambda edit: (
        bool(edit.old and edit.new) and within(_scopes(edit.new), _scopes(edit.old))
    ),
}


def _scopes(value: Json) -> Json:
    return value.split() if isinstance(value, str) else value
