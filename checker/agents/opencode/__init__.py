"""opencode: `opencode.json`, its agents in Markdown, its plugins, and the flags of its jobs.

Every tool runs unless a permission says otherwise. A permission is a pattern for `SERVER_TOOL`, and
the last match wins. An agent's own permissions follow the top-level ones, and those its defaults.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from checker.access.names import Naming, cleaned
from checker.access.rules import Level, Rule, RuleList
from checker.agents.common.adapter import Adapter
from checker.agents.common.draft import ActorDraft, Draft, every_tool
from checker.agents.common.home import is_from_home
from checker.agents.common.jobs import Job, Option
from checker.agents.common.plugins import read_code
from checker.agents.common.servers.entries import ServerEntries
from checker.agents.common.settings import Settings, merged, misfits
from checker.agents.opencode.permissions import Permissions
from checker.agents.opencode.unrelated import OF_AN_AGENT, UNDER_AGENTS, UNRELATED
from checker.core.jsonvalue import JsonPath, mapping_or_empty
from checker.formats.variables import literal

_HIDDEN = ("title", "summary", "compaction")
"""The built-in agents that it uses for its own ends. `task` and `--agent` can start them too."""
_BUILT_IN = {
    **dict.fromkeys(("build", "plan"), "primary"),
    **dict.fromkeys(("general", "explore"), "subagent"),
    **dict.fromkeys(_HIDDEN, "primary"),
}
"""The agents that it comes with, each with its mode."""
START_CLOSED = ("explore", *_HIDDEN)
"""The built-in agents whose defaults refuse every MCP tool."""
_SECTIONS = ("agent", "mode")
_TABLES = ("tools", "permission")
_UNRELATED = {
    **UNRELATED,
    **{f"{part}.*.{key}": shape for part in _SECTIONS for key, shape in OF_AN_AGENT.items()},
    **{f"agents.*.{key}": shape for key, shape in UNDER_AGENTS.items()},
}


def joined_name(server: str, tool: str) -> str:
    """Return the name by which opencode knows a server's tool."""
    return f"{cleaned(server)}_{cleaned(tool)}"


class _Entries(ServerEntries):
    title = "opencode"
    containers = (("mcp",),)
    http_transport = ""

    def named_entries(self) -> Iterator[tuple[str, JsonPath]]:
        """Servers may also stand under `mcp.servers`. One of the same name under `mcp` wins."""
        direct = {name: at for name, at in super().named_entries() if not self._is_section(at)}
        yield from direct.items()
        if self._is_section(("mcp", "timeout")):
            self.settings.take(("mcp", "timeout"))
        if self._is_section(("mcp", "servers")):
            names = self.settings.keys(("mcp", "servers"))
            yield from ((name, ("mcp", "servers", name)) for name in names if name not in direct)

    def is_off(self, at: JsonPath) -> bool:
        """`enabled` wins. Beside a number for `timeout`, opencode ignores `disabled`."""
        entry = self.settings.peek(*at) or {}
        if "enabled" in entry:
            return entry["enabled"] is False
        return entry.get("disabled") is True and isinstance(entry.get("timeout", {}), dict)

    def translate(self, text: str, at: JsonPath) -> str:
        # NUL marks opencode's own variables while every other `${` is escaped.
        text = re.sub(r"\$?\{env:(\w+)\}", lambda match: f"\0{match[1]}}}", text)
        return literal(text).replace("\0", "${").replace("{file:", "${file:")

    def _is_section(self, at: JsonPath) -> bool:
        """Tell `mcp.servers` and `mcp.timeout` from servers that have those names."""
        value = self.settings.peek(*at)
        if at[-1] not in ("servers", "timeout") or not isinstance(value, dict):
            return False
        return all(isinstance(value.get(key, {}), dict) for key in ("type", "enabled"))


class _Definition(NamedTuple):
    """A place at which an agent is defined or changed."""

    file: Settings
    at: JsonPath


class _Agents:
    """The built-in agents, with those that the merged config adds or changes."""

    def __init__(
        self, draft: Draft, layers: Sequence[Settings], files: dict[str, Settings]
    ) -> None:
        """An agent's `tools` count with the rest of its file, and the top-level ones before all."""
        config = merged(layers) if layers else None
        self._draft, self._config, self._files = draft, config, files
        self._top = Permissions((file, (key,)) for key in _TABLES for file in layers)
        self._definitions: dict[str, list[_Definition]] = {name: [] for name in _BUILT_IN}
        for name, definition in _definitions(layers):
            self._definitions.setdefault(name, []).append(definition)
        self._own = {
            name: Permissions((file, (*at, key)) for file, at in entries for key in _TABLES)
            for name, entries in self._definitions.items()
        }
        self._default = self._default_agent()
        main = draft.main
        self._servers = main.rules("servers", _Entries(config).add_to(main) if config else [])
        self._shared = main.rules("permission", self._top.rules())
        self._defaults = {
            is_closed: main.rules(name, [every_tool(Level.REFUSED if is_closed else Level.UNASKED)])
            for is_closed, name in ((False, "default"), (True, "default of explore"))
        }

    def add_all(self) -> None:
        """A hidden agent is left out while it cannot do more than the main agent."""
        main = self._draft.main
        self._give_rules(main, self._default)
        for name in (name for name in self._definitions if name != self._default):
            if name in _HIDDEN and not (
                self._definitions[name] or self._own[self._default].rules()
            ):
                continue
            file = None if name in _BUILT_IN else self._files.get(name, self._config)
            actor = self._draft.add_actor(
                "sub-agent", name, file, () if name in self._files else ("agent", name)
            )
            if self._value(name, "disable") is True:
                actor.gates = [
                    (actor.rules("disabled", [every_tool(Level.REFUSED, "rule")]),),
                    main.gates[-1],
                ]
                continue
            self._give_rules(actor, name)
            actor.started_by = self._starters(name)
            levels = {rule.level for rule in self._own[name].rules()}
            repeats_defaults = name in START_CLOSED and levels == {Level.REFUSED}
            if levels and not repeats_defaults:
                message = f"no task takes the rules of agent {name}, as it is not the default one"
                fix = "Add a task for that agent, and list its tools under `allow`."
                first = self._definitions[name][0]
                first.file.not_covered(first.at, message, fix)

    def add_job(self, job: Job) -> None:
        """A job runs as the default agent, unless `--agent` names one that a person can choose."""
        actor, name = job.add_to(self._draft), job.word("agent")
        name = next(filter(None, self._agents_of_commands(job)), name)
        if (
            name in self._definitions
            and self._mode(name) != "subagent"
            and not self._value(name, "disable")
        ):
            self._give_rules(actor, name)
        elif name is not None:
            job.leave(Option("--agent", (name,)))
        if job.take("auto", "yolo", "dangerouslyskippermissions"):
            actor.track(job.part({}), (), "opens", "--auto", True)
            actor.gates = [tuple(_approved(actor, rules) for rules in gate) for gate in actor.gates]
        job.track_the_rest(self._draft, actor)

    def _agents_of_commands(self, job: Job) -> Iterator[str]:
        """Yield the agent that the job's `--command` names, in its Markdown or in the config."""
        for name in job.peek("command")[:1]:
            for folder in ("commands", "command"):
                path = job.settings.file.project / ".opencode" / folder / f"{name}.md"
                yield from (str(file.peek("agent") or "") for file in self._draft.find(path))
            if self._config:
                yield str(self._config.peek("command", name, "agent") or "")

    def _give_rules(self, actor: ActorDraft, name: str) -> None:
        own = actor.rules("own permission", self._own[name].rules())
        actor.gates = [(self._servers,), (own, self._shared, self._defaults[name in START_CLOSED])]

    def _default_agent(self) -> str:
        """Return `default_agent`, or else the first agent that a person can choose."""
        named = self._config.text(("default_agent",)) if self._config else ""
        usable = [
            name
            for name in self._definitions
            if self._mode(name) != "subagent"
            and name not in _HIDDEN
            and not (self._value(name, "disable") or self._value(name, "hidden"))
        ]
        return named if named in self._definitions else next(iter(usable), "build")

    def _starters(self, name: str) -> dict[str, Level]:
        """A person can choose any but a sub-agent. The tool `task` can start one of any mode."""
        usual = self._top.to_start(name, Level.UNASKED)
        starters = {
            "a person": Level.REFUSED if self._mode(name) == "subagent" else Level.UNASKED,
            "*": usual,
        }
        for other, own in self._own.items():
            if other != name and (level := own.to_start(name, usual)) != usual:
                starters["the main agent" if other == self._default else f"agent {other}"] = level
        return starters

    def _mode(self, name: str) -> str:
        is_mode = any(one.at[0] == "mode" for one in self._definitions[name])
        return str(
            self._value(name, "mode") or ("primary" if is_mode else _BUILT_IN.get(name, "all"))
        )

    def _value(self, name: str, key: str) -> object:
        values = [
            file.take((*at, "disabled" if (at[0], key) == ("agents", "disable") else key))
            for file, at in self._definitions[name]
        ]
        return next((value for value in reversed(values) if value is not None), None)


class Opencode(Adapter):
    naming = Naming(separator="_", filler="_")
    merges_allowlists = True

    def read(self, draft: Draft, files: Sequence[Settings], jobs: Sequence[Job]) -> None:
        """It loads the project's top, then `.opencode/`, then the agents. The later one wins."""
        main, configs, agent_files = draft.main, [], dict[str, Settings]()
        overridden: list[Settings] = []
        for file in files:
            if file.file.kind.startswith(".opencode/plugin"):
                read_code(main, file)
            elif file.file.name.endswith(".md"):
                earlier = agent_files.get(name := _agent_name(file))
                # A person's own file for an agent is merged with the project's.
                if earlier and (is_from_home(earlier.file) or is_from_home(file.file)):
                    overridden.append(_as_config(name, earlier))
                agent_files[name] = file
            else:
                configs.append(file)
                main.runs(file, ("plugin",))
                main.runs(file, ("plugins",))
                main.account_for(file, _UNRELATED)
        latest = (_as_config(name, file) for name, file in agent_files.items())
        agents = _Agents(draft, [*configs, *overridden, *latest], agent_files)
        agents.add_all()
        for job in jobs:
            agents.add_job(job)

    def recognises(self, file: Settings) -> bool:
        return _Entries.fit(file, *[("permission",)] * ("permission" in file.peek()))

    def servers_of_rule(
        self, rule: Rule, own: Sequence[str], every: Sequence[str]
    ) -> Sequence[str]:
        """A pattern that names no server is about those that the file itself defines, if any."""
        return own if own and rule.tool[0] in "*?" else every


def _definitions(layers: Sequence[Settings]) -> Iterator[tuple[str, _Definition]]:
    """Yield each agent's definitions, the weakest first.

    One under `agents` counts if it is valid, and its file has none for that name under `agent`.
    """
    for file in layers:
        yield from ((name, _Definition(file, ("agent", name))) for name in file.keys(("agent",)))
        for name, entry in mapping_or_empty(file.peek("agents")).items():
            is_valid = isinstance(entry, dict) and not any(misfits(entry, UNDER_AGENTS))
            if is_valid and file.peek("agent", name) is None and entry.keys().isdisjoint(_TABLES):
                yield name, _Definition(file, ("agents", name))
    for file in layers:
        yield from ((name, _Definition(file, ("mode", name))) for name in file.keys(("mode",)))


def _approved(actor: ActorDraft, rules: RuleList) -> RuleList:
    """Return the list as it is under `--auto`, which approves whatever asks."""
    approved = (
        replace(rule, level=Level.UNASKED) if rule.level == Level.ASKS else rule
        for rule in rules.rules
    )
    return actor.rules(f"{rules.name.rpartition(': ')[2]} with --auto", approved, rules)


def _agent_name(file: Settings) -> str:
    """A file's `name` counts over its path, so any file can redefine a built-in agent."""
    inside = re.sub(r".*\.opencode/[^/]+/", "", file.file.name).removesuffix(".md")
    return file.text(("name",)) or inside


def _as_config(name: str, file: Settings) -> Settings:
    keys = ("permission", "tools", "mode", "disable", "hidden")
    section = "mode" if "/mode" in file.file.kind else "agent"
    entry = {key: value for key, value in file.peek().items() if key in keys}
    return file.derived({section: {name: entry}}, lambda at: file.place(at[2:]))


ADAPTER = Opencode()
