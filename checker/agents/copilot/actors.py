"""Reads Copilot's custom agents, and the flags of its CLI's jobs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from checker.access.names import Naming, cleaned
from checker.access.rules import ANY_SERVER, Level, Rule, TaskUse
from checker.agents.common.draft import ActorDraft, Draft, every_tool, only_these
from checker.agents.common.jobs import Job, Option
from checker.agents.common.servers.variables import from_actions
from checker.agents.common.settings import Settings
from checker.agents.copilot.servers import own_servers
from checker.core.errors import Place
from checker.core.jsonvalue import map_text

NAMING = Naming(filler="-")
_LONGEST_NAME = 64
"""Where it cuts `SERVER-TOOL`, the name that the model is shown."""
_BUILT_IN_SETS = ("agent", "browser", "edit", "execute", "read", "search", "vscode", "web")
_BUILT_IN_TOOLS = ("shell", "write", "read", "url", "memory")


class CustomAgent(NamedTuple):
    actor: ActorDraft
    names: tuple[object, ...]
    """Those by which `--agent` can choose it."""
    tools: list[Rule]


def shown_name(server: str, tool: str) -> str:
    """Return the name by which `--allow-tool` and `--deny-tool` know one of a server's tools."""
    return cleaned(tool, NAMING.filler)[: _LONGEST_NAME - len(server) - 1]


def add_custom_agent(draft: Draft, file: Settings) -> CustomAgent:
    name = file.file.source.path.name.partition(".")[0]
    actor = draft.add_actor(
        "command" if file.file.name.endswith(".prompt.md") else "sub-agent", name, file
    )
    servers = map_text(file.peek("mcp-servers"), from_actions)
    part = file.part({"mcpServers": servers}, {"mcpServers": ("mcp-servers",)})
    filters, approvals = draft.main.gates
    own_filters = own_servers(actor, part)
    # The cloud agent asks nobody about such servers.
    unasked = [
        Rule(Level.UNASKED, server, "*", origin="mode", place=declared.place, task_use="skip")
        for server, declared in actor.servers.items()
    ]
    tools, known = file.tool_names(("tools",)), [*(draft.main.servers | actor.servers)]
    listed = [rule for at, word in tools for rule in _listed(word, known, file.place(at))]
    if (tools or file.peek("tools") == []) and "*" not in (word for _, word in tools):
        listed = only_these(listed, file.place(("tools",)))
    actor.gates = [
        (actor.rules("its servers' tools", own_filters), *filters),
        (actor.rules("tools", listed),),
        (actor.rules("its servers", unasked), *approvals),
    ]
    return CustomAgent(actor, (name, file.peek("name")), listed)


def add_job(draft: Draft, job: Job, custom_agents: Sequence[CustomAgent]) -> None:
    actor, (filters, approvals) = job.add_to(draft), draft.main.gates
    name = job.word("agent")
    chosen = [agent for agent in custom_agents if name is not None and name in agent.names]
    for agent in chosen:
        servers = agent.actor.servers.items()
        actor.servers |= {name: own for name, own in servers if name not in draft.main.servers}
    if name is not None and len(chosen) != 1:
        job.leave(Option("--agent", (name,)))
    parts = list(job.documents("additionalmcpconfig", "mcpconfig", draft=draft))
    own_filters = [rule for part in reversed(parts) for rule in own_servers(actor, part)]
    allowed = list(_flag_rules(job, Level.UNASKED, "allowtool"))
    if job.take("yolo", "allowall", "allowalltools"):
        allowed.append(every_tool(Level.UNASKED, "mode", job.place))
    denied = list(_flag_rules(job, Level.REFUSED, "denytool"))
    if any(rule.origin == "hook" for rules in approvals for rule in rules.rules):
        # A hook's approval outranks the flag.
        denied = [replace(rule, level=Level.UNKNOWN, task_use="deny") for rule in denied]
    off = [Rule(Level.REFUSED, s, "*", place=job.place) for s in job.tools("disablemcpserver")]
    actor.gates = [
        (actor.rules("deny", [*off, *denied]),),
        (actor.rules("tools", own_filters), *filters),
        (actor.rules("agent's tools", chosen[0].tools if len(chosen) == 1 else ()),),
        (actor.rules("allow", allowed), *approvals),
    ]
    job.track_the_rest(draft, actor)


def _listed(word: str, servers: Sequence[str], place: Place) -> Iterator[Rule]:
    """A custom agent names `SERVER/TOOL` or `SERVER-TOOL` in any case, or a whole server."""
    written, slash, tool = word.rpartition("/") if "/" in word else (word, "", "*")
    named = [server for server in servers if server.lower() == written.lower()]
    use: TaskUse | None = None if slash else "skip"
    for server in () if written in _BUILT_IN_SETS else named or [written] * bool(slash):
        rule = Rule(Level.UNASKED, server.strip("*"), tool, place=place, task_use=use)
        yield rule if tool == "*" else replace(rule, match="glob-any-case")
    for server in servers:
        start = f"{cleaned(server, NAMING.filler)}-".lower()
        if not slash and word.lower().startswith(start) and "*" not in word:
            shown = word[len(start) :].replace("-", "?") + "*" * (len(word) == _LONGEST_NAME)
            yield Rule(Level.UNASKED, server, shown, None, "glob-any-case", place=place)


def _flag_rules(job: Job, level: Level, flag: str) -> Iterator[Rule]:
    """A flag's value is `SERVER`, or `SERVER(TOOL)` with the name that the model is shown."""
    for word in job.tools(flag):
        server, _, tool = word.removesuffix(")").partition("(")
        if not server or server in _BUILT_IN_TOOLS:
            continue
        is_cut = len(f"{server}-{tool}") == _LONGEST_NAME
        if "*" in word or tool != shown_name(server, tool):
            spelled = f"Write it as `{server}({shown_name(server, tool)})`."
            fix = "Name the server alone, or each tool in full." if "*" in word else spelled
            job.part({}).ignored((), f"Copilot CLI ignores the rule `{word}`", fix)
        elif "-" in tool or is_cut:
            name = NAMING.full_name(server, tool) + "*" * is_cut
            yield Rule(level, ANY_SERVER, name, match="full-name", place=job.place)
        else:
            yield Rule(level, server, tool or "*", place=job.place)
