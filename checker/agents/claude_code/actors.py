"""Reads Claude Code's skills, commands, sub-agents and jobs, and who may start each.

A skill's `allowed-tools` approves tools while the skill runs. A sub-agent's `tools` only hides the
tools that it does not name, and its `mcpServers` lists its own servers.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from checker.access.rules import Level
from checker.access.setup import ActorKind
from checker.agents.claude_code.permissions import MODES, NAMING, Permissions, mcp_rules
from checker.agents.claude_code.settings import HOOK_EVENTS, read_servers, read_settings
from checker.agents.common.draft import ActorDraft, Draft, only_these
from checker.agents.common.jobs import Job
from checker.agents.common.settings import Settings

_ALLOWING = ("allowed-tools", "allowedTools", "allowed_tools")
_REFUSING = ("disallowed-tools", "disallowedTools")
_BUILT_IN = ("general-purpose", "Explore", "Plan")


class Added(NamedTuple):
    actor: ActorDraft
    permissions: Permissions
    names: tuple[str, ...] = ()
    """The names by which a rule may know it. A job has none."""
    front_matter: Settings | None = None


def add_markdown(draft: Draft, file: Settings, project: Permissions) -> Added:
    kind, names = _identity(file)
    actor, own = draft.add_actor(kind, names[0], file), Permissions()
    if kind == "sub-agent" and actor.name in _BUILT_IN:
        actor.file = ""  # It is still there, with no limits, if its file goes.
    for key in (*_ALLOWING, *([] if kind == "sub-agent" else ["tools"])):
        own.add(file, Level.UNASKED, file.tool_names((key,)))
    for key in _REFUSING:
        own.add(file, Level.REFUSED, file.tool_names((key,)))
    tools = file.tool_names(("tools",))
    if kind == "sub-agent" and tools and "*" not in (word for _, word in tools):
        listed = mcp_rules(file, Level.UNASKED, tools, approves=False)
        own.tools = only_these(listed, file.place(("tools",)))
    own.mode, own.mode_place = (
        file.choice(("permissionMode",), MODES),
        file.place(("permissionMode",)),
    )
    own.hooks = HOOK_EVENTS.read(actor, file, NAMING)
    own.starts += ((Level.UNASKED, "Skill", name) for _, name in file.tool_names(("skills",)))
    if isinstance(file.peek("agent"), str):
        own.starts.append((Level.UNASKED, "Agent", file.text(("agent",))))
    _read_own_servers(actor, file)
    if not own.mode:
        actor.track(file, ("permissionMode",))
    actor.track(file, ("mcp-servers",))  # Other agents read these files too, and have this key.
    own.give_to(actor, draft.main, project)
    return Added(actor, own, names, file)


def add_job(draft: Draft, job: Job, project: Permissions) -> Added:
    actor, own, flags = job.add_to(draft), Permissions(), job.part({})
    for settings in job.documents("settings"):
        read_settings(actor, settings, own)
    for servers in job.documents("mcpconfig"):
        read_servers(actor, servers)
    own.add(flags, Level.UNASKED, (((), word) for word in job.tools("allowedtools")))
    own.add(flags, Level.REFUSED, (((), word) for word in job.tools("disallowedtools")))
    mode = job.choice(MODES, "permissionmode")
    if mode := "bypassPermissions" if job.take("dangerouslyskippermissions") else mode:
        own.mode, own.mode_place = mode, job.place
    if job.take("strictmcpconfig"):
        actor.track(flags, (), "closes", "--strict-mcp-config", True)
    own.give_to(actor, draft.main, project)
    job.track_the_rest(draft, actor)
    return Added(actor, own)


def note_starters(added: Sequence[Added], project: Permissions) -> None:
    """Work out how freely the main agent, the other actors and a person can start each one."""
    others = Permissions(
        starts=[s for _, own, *_ in added for s in own.starts if s[0] == Level.UNASKED]
    )
    by_mode = MODES[project.mode or "default"]
    for actor, _, names, file in added:
        if file is None:
            continue
        tool, default = (
            ("Agent", Level.UNASKED) if actor.kind == "sub-agent" else ("Skill", by_mode)
        )
        level = project.to_start(tool, names)
        is_open = (
            level in (None, Level.UNASKED) and file.peek("disable-model-invocation") is not True
        )
        level = default if level is None else level
        starters = {
            "the main agent": Level.REFUSED
            if file.peek("disable-model-invocation") is True
            else level,
            "another actor": is_open and others.to_start(tool, names),
            "a person": Level.REFUSED if file.peek("user-invocable") is False else Level.UNASKED,
        }
        actor.started_by = {who: Level(level) for who, level in starters.items() if level}


def _identity(file: Settings) -> tuple[ActorKind, tuple[str, ...]]:
    """Return what a file defines, and its names: the one in its path, and the one it states."""
    path, stated = file.file.source.path, file.peek("name")
    names = [stated] if stated and isinstance(stated, str) else []
    if file.file.kind.startswith("agents/"):
        return "sub-agent", (*names, path.stem)[:1]
    if file.file.kind.startswith("commands/"):
        nested = re.sub(r"^(?:.*/)?commands/", "", file.file.name).removesuffix(".md")
        return "command", (nested.replace("/", ":"),)
    return "skill", (path.parent.name if path.name == "SKILL.md" else path.stem, *names)


def _read_own_servers(actor: ActorDraft, file: Settings) -> None:
    """A list may also name the project's servers, which the actor has anyway."""
    servers = file.peek("mcpServers")
    if isinstance(servers, list):
        for name in (member for member in servers if isinstance(member, str)):
            actor.track(file, ("mcpServers",), "opens", f"mcpServers has {name}", True)
        servers = [member for member in servers if not isinstance(member, str)]
    if servers:
        read_servers(actor, file.part({"mcpServers": servers}))
