"""GitHub Copilot: its servers, custom agents and hooks, and its CLI's flags.

A server's `tools` list chooses what is shown. A tool then asks, unless it says that it is read-only
or a flag approves it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from checker.access.hints import READ_ONLY
from checker.access.rules import Level, Rule, TaskUse
from checker.agents.common.adapter import Adapter
from checker.agents.common.draft import ActorDraft, Draft, every_tool, only_these
from checker.agents.common.hooks import events_of
from checker.agents.common.jobs import Job
from checker.agents.common.plugins import read_code
from checker.agents.common.servers.approvals import listed_tools
from checker.agents.common.servers.entries import USUALLY_UNRELATED, UsualEntries
from checker.agents.common.servers.variables import from_actions, from_shell
from checker.agents.common.settings import Settings
from checker.core.jsonvalue import JsonPath, map_text
from checker.core.shapes import each

HOOK_EVENTS = events_of("copilot")
_UNRELATED = {"version": float, "companyAnnouncements": [str], **each("model theme banner", str)}
"""The keys beside `hooks` that have no bearing on MCP."""
_BUILT_IN_SETS = ("agent", "browser", "edit", "execute", "read", "search", "vscode", "web")
_BUILT_IN_TOOLS = ("shell", "write", "read", "url", "memory")


class _Entries(UsualEntries):
    title = "Copilot CLI"

    def translate(self, text: str, at: JsonPath) -> str:
        return from_shell(text, at[-1])

    def filters(self) -> Iterator[Rule]:
        for name, at in self.with_rules.items():
            yield from self.named_tools(Level.REFUSED, name, (*at, "excludeTools"), "skip")
            if (tools := listed_tools(self, at)) is not None:
                rules = (
                    r for p, tool in tools for r in self.one_or_all(Level.UNASKED, name, tool, p)
                )
                yield from only_these(rules, self.settings.place((*at, "tools")), name)


class Copilot(Adapter):
    def read(self, draft: Draft, files: Sequence[Settings], jobs: Sequence[Job]) -> None:
        main, hooks = draft.main, []
        filters: dict[str, list[Rule]] = {}
        custom_agents = [file for file in files if file.file.name.endswith(".md")]
        for file in (file for file in files if file not in custom_agents):
            if file.file.kind.startswith(".github/extensions"):
                read_code(main, file)
            elif file.file.kind.startswith((".github/hooks", ".github/copilot")):
                main.track_switch(file, ("disableAllHooks",), "unknown")
                main.account_for(file, _UNRELATED)
                hooks += HOOK_EVENTS.read(main, file, self.naming)
            else:
                filters |= _read_servers(draft, file)
        default = [every_tool(Level.UNASKED, when=(READ_ONLY,)), every_tool(Level.ASKS)]
        hooks = [rule for hook in hooks for rule in (default[0], hook)]
        main.gates = [
            (main.rules("tools", (rule for rules in filters.values() for rule in rules)),),
            (main.rules("hooks", hooks), main.rules("default", default)),
        ]
        for file in custom_agents:
            _read_custom_agent(draft, file)
        for job in jobs:
            _read_job(draft, job)


def _read_servers(draft: Draft, file: Settings) -> dict[str, list[Rule]]:
    """Return each server's filter. A later file's entry takes the place of an earlier one."""
    main, entries = draft.main, _Entries(file)
    if file.file.agent == draft.agent.name:
        entries.add_to(main)
        main.account_for(file, USUALLY_UNRELATED)
    elif draft.is_in_use:
        usual = UsualEntries(file)
        for name, at in usual.enabled.items():
            main.servers[name] = replace(usual.declared(at), is_borrowed=True)
    filters: dict[str, list[Rule]] = {name: [] for name in entries.with_rules}
    for rule in entries.filters():
        filters[rule.server].append(rule)
    return filters


def _read_custom_agent(draft: Draft, file: Settings) -> None:
    """Its `tools` names an MCP tool as `SERVER/TOOL`, or all of a server by the server's name."""
    name = file.file.source.path.name.partition(".")[0]
    actor = draft.add_actor(
        "command" if file.file.name.endswith(".prompt.md") else "sub-agent", name, file
    )
    servers = map_text(file.peek("mcp-servers"), from_actions)
    part = file.part({"mcpServers": servers}, {"mcpServers": ("mcp-servers",)})
    filters, approvals = draft.main.gates
    own_filters = _own_servers(actor, part)
    # The cloud agent, which alone loads such servers, asks nobody.
    unasked = [
        Rule(Level.UNASKED, server, "*", origin="mode", place=declared.place, task_use="skip")
        for server, declared in actor.servers.items()
    ]
    listed = []
    tools = file.tool_names(("tools",))
    for at, word in tools:
        server, slash, tool = word.rpartition("/") if "/" in word else (word, "", "*")
        is_known = slash or server in (*draft.main.servers, *actor.servers)
        if server not in _BUILT_IN_SETS and is_known:
            use: TaskUse | None = None if slash else "skip"
            listed.append(
                Rule(Level.UNASKED, server.strip("*"), tool, place=file.place(at), task_use=use)
            )
    if tools and "*" not in (word for _, word in tools):
        listed = only_these(listed, file.place(("tools",)))
    actor.gates = [
        (actor.rules("its servers' tools", own_filters), *filters),
        (actor.rules("tools", listed),),
        (actor.rules("its servers", unasked), *approvals),
    ]


def _own_servers(actor: ActorDraft, part: Settings) -> list[Rule]:
    """Return their filters. One with no list is let through, whatever the project's entry says."""
    entries = _Entries(part)
    entries.add_to(actor)
    actor.account_for(part, {})
    unlisted = (name for name, at in entries.enabled.items() if part.peek(*at, "tools") is None)
    passed = [Rule(Level.UNASKED, name, "*", origin="mode", task_use="skip") for name in unlisted]
    return [*entries.filters(), *passed]


def _read_job(draft: Draft, job: Job) -> None:
    actor, (filters, approvals) = job.add_to(draft), draft.main.gates
    parts = list(job.documents("additionalmcpconfig", "mcpconfig"))
    own_filters = [rule for part in parts for rule in _own_servers(actor, part)]
    allowed = list(_flag_rules(job, Level.UNASKED, "allowtool"))
    if job.take("yolo", "allowall", "allowalltools"):
        allowed.append(every_tool(Level.UNASKED, "mode", job.place))
    actor.gates = [
        (actor.rules("deny", _flag_rules(job, Level.REFUSED, "denytool")),),
        (actor.rules("tools", own_filters), *filters),
        (actor.rules("allow", allowed), *approvals),
    ]
    job.track_the_rest(draft, actor)


def _flag_rules(job: Job, level: Level, flag: str) -> Iterator[Rule]:
    """A flag's value is `SERVER` or `SERVER(TOOL)`."""
    for word in job.tools(flag):
        server, _, tool = word.partition("(")
        if server and server not in _BUILT_IN_TOOLS:
            yield Rule(level, server, tool.rstrip(")") or "*", place=job.place)


ADAPTER = Copilot()
