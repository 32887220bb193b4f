"""Reads Claude Code's skills, commands, sub-agents and jobs, and who may start each.

A skill's `allowed-tools` approves tools while the skill runs. A sub-agent's `tools` only hides the
tools that it does not name, and its `mcpServers` lists its own servers.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeAlias

from checker.access.names import after_prefix
from checker.access.rules import Level
from checker.access.setup import ActorKind
from checker.agents.claude_code.permissions import MODES, Permissions, mcp_rules, wider_mode
from checker.agents.claude_code.settings import read_hooks, read_servers, read_settings
from checker.agents.common.draft import ActorDraft, Draft, only_these
from checker.agents.common.jobs import Job, Option
from checker.agents.common.settings import Settings
from checker.core.jsonvalue import JsonPath

_ALLOWING = ("allowed-tools", "allowedTools", "allowed_tools")
_REFUSING = ("disallowed-tools", "disallowedTools")
_BUILT_IN = ("general-purpose", "Explore", "Plan")
_OVERRIDING = ("acceptEdits", "auto", "bypassPermissions")
"""The modes of a session that its sub-agents have too, whatever their own."""

Sources: TypeAlias = Sequence[tuple[str, Permissions]]
"""What each settings file says, with the word by which `--setting-sources` chooses it, if any."""


class Added(NamedTuple):
    actor: ActorDraft
    permissions: Permissions
    names: tuple[str, ...] = ()
    """The names by which a rule may know it. A job has none."""
    front_matter: Settings | None = None


def add_markdown(draft: Draft, file: Settings) -> Added:
    kind, names = _identity(file)
    actor, own = draft.add_actor(kind, names[0], file), Permissions()
    for key in (*_ALLOWING, *([] if kind == "sub-agent" else ["tools"])):
        own.add(file, Level.UNASKED, _unbracketed(file.tool_names((key,))))
    if kind == "sub-agent":
        _read_sub_agent(actor, file, own)
    else:
        for key in _REFUSING:
            own.add(file, Level.REFUSED, _unbracketed(file.tool_names((key,))))
    read_hooks(actor, file, own)
    own.starts += ((Level.UNASKED, "Skill", name) for _, name in file.tool_names(("skills",)))
    if isinstance(file.peek("agent"), str):
        own.agent = file.text(("agent",))
        own.starts.append((Level.UNASKED, "Agent", own.agent))
    _read_own_servers(actor, file)
    if not own.mode:
        actor.track(file, ("permissionMode",))
    actor.track(file, ("mcp-servers",))  # Other agents read these files too, and have this key.
    return Added(actor, own, names, file)


def give_rules(draft: Draft, added: Sequence[Added], sources: Sources) -> Permissions:
    """Give the main agent and these actors their rules. Return what the project's files say."""
    project = _together(sources, added)
    project.give_to(draft.main)
    for _, own, *_ in added:
        if project.mode in _OVERRIDING and own.mode:
            own.mode = wider_mode(own.mode, project.mode)
    for actor, own, *_ in added:
        for sub_agent in _sub_agents(added, own.agent):
            own.run_as(sub_agent, project.mode)
        below = replace(project, switched_off=[]) if actor.servers else project
        own.give_to(actor, draft.main, below)
    return project


def add_job(draft: Draft, job: Job, added: Sequence[Added], sources: Sources) -> Added:
    actor, own, flags = job.add_to(draft), Permissions(), job.part({})
    chosen = job.word("settingsources")
    if job.has("restricted"):
        chosen = ""
    if chosen is not None:
        actor.track(flags, (), name="--setting-sources", value=[chosen])
        sources = [source for source in sources if source[0] in ("", *chosen.split(","))]
    project = _together(sources, added)
    for settings in job.documents("settings", draft=draft):
        given = read_settings(actor, settings)
        own.mode = own.mode or (project.mode if given.may_be_ignored else None)
        own.extend(given)
    if job.has("mcpconfig"):
        project.switched_off, own.switched_off = [], []
    for servers in job.documents("mcpconfig"):
        read_servers(actor, servers)
    for level, flag in ((Level.UNASKED, "allowedtools"), (Level.REFUSED, "disallowedtools")):
        own.add(flags, level, _unbracketed(((), word) for word in job.tools(flag)))
    mode = job.choice(MODES, "permissionmode")
    if mode := "bypassPermissions" if job.take("dangerouslyskippermissions") else mode:
        own.mode, own.mode_place = mode, job.place
    if job.take("strictmcpconfig"):
        actor.track(flags, (), "closes", "--strict-mcp-config", True)
    _run_job_as(job, job.word("agent") or own.agent, added, own, project)
    own.give_to(actor, draft.main, project)
    job.track_the_rest(draft, actor)
    return Added(actor, own)


def _run_job_as(
    job: Job, name: str, added: Sequence[Added], own: Permissions, project: Permissions
) -> None:
    """The sub-agent's limits count only if its name is unique, and no flag defines another."""
    sub_agents = _sub_agents(added, name)
    for sub_agent in sub_agents:
        own.run_as(sub_agent, project.mode)
    if len(sub_agents) == 1 and not job.has("agents"):
        own.tools += sub_agents[0].tools
        own.refusals += sub_agents[0].refusals
    elif name:
        job.leave(Option("--agent", (name,)))


def _together(sources: Sources, added: Sequence[Added]) -> Permissions:
    project = Permissions()
    for _, permissions in sources:
        project.extend(permissions)
    for sub_agent in _sub_agents(added, project.agent):
        project.run_as(sub_agent, None)
    return project


def _sub_agents(added: Sequence[Added], name: str) -> list[Permissions]:
    return [own for actor, own, *_ in added if (actor.kind, actor.name) == ("sub-agent", name)]


def _unbracketed(texts: Iterable[tuple[JsonPath, str]]) -> list[tuple[JsonPath, str]]:
    """Outside a settings file, `NAME()` and `NAME(*)` are the same as `NAME`."""
    return [(at, re.sub(r"\(\*?\)$", "", text)) for at, text in texts]


def _read_sub_agent(actor: ActorDraft, file: Settings, own: Permissions) -> None:
    if actor.name in _BUILT_IN:
        actor.file = ""  # It is still there, with no limits, if its file goes.
    own.mode = file.choice(("permissionMode",), MODES)
    own.mode_place = file.place(("permissionMode",))
    own.add(file, Level.REFUSED, _tool_list(file, "disallowedTools") or ())
    if (tools := _tool_list(file, "tools")) is not None:
        listed = mcp_rules(file, Level.UNASKED, tools, approves=True)
        own.tools = only_these(listed, file.place(("tools",)))
    if file.take(("disallowed-tools",)):
        message = "Claude Code does not read `disallowed-tools` for a sub-agent"
        file.ignored(("disallowed-tools",), message, "Rename it to `disallowedTools`.")


def _tool_list(file: Settings, key: str) -> list[tuple[JsonPath, str]] | None:
    """Return one of a sub-agent's lists, or None if it has no effect, as with a lone `*` in it.

    Brackets do not count here, and a wildcard can only stand for a whole name.
    """
    written = file.tool_names((key,))
    if not written or "*" in (word for _, word in written):
        return None
    names = []
    for at, word in written:
        name = word.partition("(")[0]
        if "*" not in name or re.fullmatch(r"mcp__([^*]+__)?\*", name):
            names.append((at, name))
        elif after_prefix(name, "mcp__"):
            message = f"Claude Code does not support wildcards here, so `{word}` matches no tool"
            file.ignored(at, message, "List each tool by its full name.")
    return names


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
