"""Reads Claude Code's `.mcp.json` and `.claude/settings.json`."""

import re
from dataclasses import replace

from checker.access.rules import Level, Rule
from checker.agents.claude_code.permissions import MODES, NAMING, Permissions
from checker.agents.claude_code.unrelated import HOOK_GROUP, UNRELATED
from checker.agents.common.draft import ActorDraft
from checker.agents.common.hooks import events_of
from checker.agents.common.servers.approvals import APPROVAL_KEYS
from checker.agents.common.servers.entries import USUALLY_UNRELATED, UsualEntries
from checker.agents.common.servers.variables import from_plugin
from checker.agents.common.settings import Settings, key_for
from checker.core.jsonvalue import JsonPath, value_at
from checker.formats.jsonc import JsonDocument
from checker.formats.source import Source

HOOK_EVENTS = events_of("claude-code")._replace(
    approving=("PreToolUse", "PermissionRequest"), group=HOOK_GROUP
)
NOT_LOADED = (
    "Claude Code ignores this whole file, deny rules included, because it has a comment or a "
    "trailing comma"
)
MAKE_IT_PLAIN = "Remove the comments and trailing commas."
_IS_LOADED = "the file is loaded"
_LEVELS = {"deny": Level.REFUSED, "ask": Level.ASKS, "allow": Level.UNASKED}


def is_not_loaded(source: Source) -> bool:
    """Whether these are a project's settings that Claude Code rejects and then runs without."""
    document = source.document
    is_loose = isinstance(document, JsonDocument) and not document.is_plain
    return is_loose and source.path.match(".claude/settings*.json")


class Entries(UsualEntries):
    title = "Claude Code"

    def translate(self, text: str, at: JsonPath) -> str:
        if foreign := re.search(r"\$\{(?:env|input):[\w.-]*\}", text):
            message = f"Claude Code does not expand `{foreign[0]}`"
            self.settings.ignored(at, message, "Write the variable as `${NAME}`.")
        return super().translate(from_plugin(text), at)


def read_servers(actor: ActorDraft, file: Settings) -> None:
    entries = Entries(file)
    entries.add_to(actor)
    for at in ((*entry, key) for entry in entries.enabled.values() for key in APPROVAL_KEYS):
        if file.peek(*at):
            fix = "Move these rules to `permissions` in .claude/settings.json."
            file.ignored(at, f"Claude Code does not read `{at[-1]}`", fix)
    actor.account_for(file, USUALLY_UNRELATED)


def read_settings(actor: ActorDraft, file: Settings, permissions: Permissions) -> None:
    own = Permissions()
    file.keys(("permissions",))
    for key, level in _LEVELS.items():
        own.add(file, level, file.texts(("permissions", key)))
    _read_server_lists(actor, file, own)
    hooks = HOOK_EVENTS.read(actor, file, NAMING)
    if hooks:
        message = "these hooks can allow or refuse MCP calls, which the allowlist does not show"
        fix = "List the tools that they let run under the task's `allow`."
        file.not_covered(("hooks",), message, fix)
    mode = file.choice(("permissions", "defaultMode"), MODES)
    _track_switches(actor, file)
    actor.account_for(file, UNRELATED)
    if _is_rejected(actor, file):
        # Its approvals are kept, so that a wrong guess at a type hides nothing that runs.
        own.refusals = [replace(rule, when=(_IS_LOADED,), task_use="deny") for rule in own.refusals]
        own.admitted, own.starts = [], [start for start in own.starts if start[0] == Level.UNASKED]
    elif file.peek("permissions", "disableBypassPermissionsMode") in ("disable", True):
        permissions.bans_bypass = True
    if mode:
        permissions.mode, permissions.mode_place = mode, file.place(("permissions", "defaultMode"))
    permissions.admitted += own.admitted
    permissions.refusals += own.refusals
    permissions.allowed += own.allowed
    permissions.starts += own.starts
    permissions.hooks += () if file.peek("disableAllHooks") is True else hooks


def _is_rejected(actor: ActorDraft, file: Settings) -> bool:
    """Return whether Claude Code runs without the file, for its syntax or for a value's type."""
    if is_not_loaded(file.file.source):
        file.ignored((), NOT_LOADED, MAKE_IT_PLAIN)
        actor.track(file, (), name="a comment or trailing comma", value=True)
        return True
    wrong = [left.at for left in file.leftover(UNRELATED) if left.has_wrong_type]
    if file.peek("permissions", "defaultMode") not in (None, *MODES):
        wrong.append(("permissions", "defaultMode"))
    for at in wrong:
        message = (
            "Claude Code may ignore this whole file, deny rules included, "
            f"because it does not accept the value of `{key_for(at)}`"
        )
        file.ignored(at, message, "Correct the value.")
    return bool(wrong)


def _read_server_lists(actor: ActorDraft, file: Settings, permissions: Permissions) -> None:
    def names(key: str) -> list[tuple[JsonPath, str | None]]:
        members = ((at, file.peek(*at)) for at in file.listed((key,)))
        found = ((at, value_at(m, "serverName") if isinstance(m, dict) else m) for at, m in members)
        return [(at, name if name and isinstance(name, str) else None) for at, name in found]

    for key in ("disabledMcpjsonServers", "deniedMcpServers"):
        refused = [
            Rule(Level.REFUSED, name, "*", place=file.place(at)) for at, name in names(key) if name
        ]
        permissions.refusals += refused
        actor.track_each(file, (key,), "closes")
    actor.track_each(file, ("enabledMcpjsonServers",), "opens")
    if file.peek("allowedMcpServers") is not None:
        admitted, place = names("allowedMcpServers"), file.place(("allowedMcpServers",))
        actor.track(file, ("allowedMcpServers",), "closes", value=True)
        # An entry that gives a command or an address may admit any server, so it disables none.
        if all(name for _, name in admitted):
            file.take(("allowedMcpServers",))
            permissions.admitted += (
                Rule(Level.UNASKED, name or "", "*", task_use="pass") for _, name in admitted
            )
            permissions.admitted.append(Rule(Level.REFUSED, "", "*", place=place))
        else:
            actor.track_each(file, ("allowedMcpServers",), "opens")


def _track_switches(actor: ActorDraft, file: Settings) -> None:
    actor.track_switch(file, ("enableAllProjectMcpServers",), "opens")
    actor.track_switch(file, ("allowManagedMcpServersOnly",), "closes")
    actor.track_switch(file, ("disableAllHooks",), "unknown")
    for at in (
        ("permissions", "disableBypassPermissionsMode"),
        ("permissions", "disableAutoMode"),
        ("disableAutoMode",),
    ):
        actor.track_switch(file, at, "closes", "disable")
    plugins = [("enabledPlugins", name) for name in file.keys(("enabledPlugins",))]
    for at in (at for at in plugins if isinstance(file.peek(*at), bool)):
        # A `false` may hide a person's own `true`.
        is_on = file.flag(at)
        actor.track(
            file,
            at,
            "opens" if is_on else "closes",
            f"{key_for(at)} is {'on' if is_on else 'off'}",
            True,
        )
    if any(file.peek(*at) for at in plugins):
        fix = "To check such a server, add it under `servers` in checker.yaml."
        file.not_covered(("enabledPlugins",), "servers from plugins are not checked", fix)
    if file.peek("mcpServers"):
        message = "Claude Code does not read servers from its settings file"
        file.ignored(("mcpServers",), message, "Move them to .mcp.json.")
