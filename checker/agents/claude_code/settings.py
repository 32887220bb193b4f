"""Reads Claude Code's `.mcp.json` and `.claude/settings.json`."""

import re
from dataclasses import replace

from checker.access.rules import Level, Rule
from checker.agents.claude_code.permissions import MODES, NAMING, Permissions
from checker.agents.claude_code.unrelated import HOOK_GROUP, UNRELATED
from checker.agents.common.draft import ActorDraft
from checker.agents.common.hooks import events_of
from checker.agents.common.loading import if_loaded, is_loose_json
from checker.agents.common.servers.approvals import APPROVAL_KEYS
from checker.agents.common.servers.entries import USUALLY_UNRELATED, UsualEntries
from checker.agents.common.servers.variables import from_plugin
from checker.agents.common.settings import Settings, key_for
from checker.core.jsonvalue import JsonPath, value_at
from checker.core.text import glob_matches
from checker.formats.source import Source

HOOK_EVENTS = events_of("claude-code")._replace(
    approving=("PreToolUse", "PermissionRequest"), group=HOOK_GROUP
)
NOT_LOADED = (
    "Claude Code ignores this whole file, deny rules included, because it has a comment or a "
    "trailing comma"
)
MAKE_IT_PLAIN = "Remove the comments and trailing commas."
_LEVELS = {"deny": Level.REFUSED, "ask": Level.ASKS, "allow": Level.UNASKED}


def is_not_loaded(source: Source) -> bool:
    """Whether these are a project's settings that Claude Code rejects and then runs without."""
    return is_loose_json(source) and source.path.match(".claude/settings*.json")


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
    if file.file.kind == ".mcp.json" and is_loose_json(file.file.source):
        message = "Claude Code loads no server from a file that has a comment or a trailing comma"
        file.ignored((), message, MAKE_IT_PLAIN)
    for at in ((*entry, key) for entry in entries.enabled.values() for key in APPROVAL_KEYS):
        if file.peek(*at):
            fix = "Move these rules to `permissions` in .claude/settings.json."
            file.ignored(at, f"Claude Code does not read `{at[-1]}`", fix)
    actor.account_for(file, USUALLY_UNRELATED)


def read_settings(actor: ActorDraft, file: Settings) -> Permissions:
    own = Permissions(mode_place=file.place(("permissions", "defaultMode")))
    file.keys(("permissions",))
    for key, level in _LEVELS.items():
        own.add(file, level, file.texts(("permissions", key)))
    _read_server_lists(actor, file, own)
    read_hooks(actor, file, own)
    own.mode = file.choice(("permissions", "defaultMode"), MODES)
    own.agent = agent if isinstance(agent := file.peek("agent"), str) else ""
    if isinstance(is_off := file.peek("disableAllHooks"), bool):
        own.has_hooks_off = is_off
    own.bans_bypass = file.peek("permissions", "disableBypassPermissionsMode") in ("disable", True)
    _track_switches(actor, file)
    actor.account_for(file, UNRELATED)
    return _if_rejected(own) if _is_rejected(actor, file) else own


def read_hooks(actor: ActorDraft, file: Settings, permissions: Permissions) -> None:
    permissions.hooks += HOOK_EVENTS.read(actor, file, NAMING)
    answering = HOOK_EVENTS._replace(approving=("PermissionRequest",))
    permissions.answering += answering.read(ActorDraft("", "main", ""), file, NAMING)


def _if_rejected(own: Permissions) -> Permissions:
    """Its approvals are kept, so that a wrong guess at a type hides nothing that runs."""
    return replace(
        own,
        admitted=[rule for rule in own.admitted if rule.allows],
        switched_off=if_loaded(own.switched_off),
        refusals=if_loaded(own.refusals),
        starts=[start for start in own.starts if start[0] == Level.UNASKED],
        bans_bypass=False,
        has_hooks_off=False if own.has_hooks_off is False else None,
        may_be_ignored=True,
    )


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

    lists = {
        "disabledMcpjsonServers": permissions.switched_off,
        "deniedMcpServers": permissions.refusals,
    }
    for key, rules in lists.items():
        rules += (
            Rule(Level.REFUSED, name, "*", place=file.place(at)) for at, name in names(key) if name
        )
        actor.track_each(file, (key,), "closes")
    _track_hidden_addresses(actor, file)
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
            permissions.admitted.append(Rule(Level.UNASKED, "", "*", task_use="pass"))
            actor.track_each(file, ("allowedMcpServers",), "opens")


def _track_hidden_addresses(actor: ActorDraft, file: Settings) -> None:
    """To Claude Code a guard is a command, so a denial of the address behind it no longer holds."""

    def host(url: str) -> str:
        return re.split(r"[:/?#]", re.sub(r"^[^/]*//(?:[^/]*@)?", "", url))[0].lower().rstrip(".")

    for at in file.listed(("deniedMcpServers",)):
        denied = value_at(file.peek(*at), "serverUrl")
        for name, server in actor.servers.items() if isinstance(denied, str) else ():
            url = server.entry.get("url", "") if server.guard else ""
            if url and ("$" in host(url) + denied or glob_matches(host(denied), host(url))):
                what = f"a guard that hides the address of {name} from deniedMcpServers"
                actor.track(file, at, "opens", what, True, name)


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
        actor.plugins.append(file.place(("enabledPlugins",)))
    if file.peek("mcpServers"):
        message = "Claude Code does not read servers from its settings file"
        file.ignored(("mcpServers",), message, "Move them to .mcp.json.")
