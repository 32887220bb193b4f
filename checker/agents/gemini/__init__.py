"""Gemini CLI: its settings, policies, extensions and sub-agents, and the flags of its jobs."""

from collections.abc import Sequence

from checker.access.names import Naming
from checker.access.rules import Level, Rule
from checker.agents.common.adapter import Adapter
from checker.agents.common.draft import Draft, every_tool, only_these
from checker.agents.common.jobs import Job
from checker.agents.common.settings import Settings
from checker.agents.gemini.policies import full_name_rules, policy_rules
from checker.agents.gemini.settings import Lists, policy_paths, read_settings
from checker.core.jsonvalue import JsonObject, map_text

_VARIABLES = {
    "${extensionPath}": "${workspaceFolder}",
    "${workspacePath}": "${workspaceFolder}",
    "${pathSeparator}": "/",
    "${/}": "/",
}


class Gemini(Adapter):
    naming = Naming("mcp_", "_")

    def read(self, draft: Draft, files: Sequence[Settings], jobs: Sequence[Job]) -> None:
        main, lists = draft.main, Lists()
        sub_agents = [file for file in files if file.file.name.endswith(".md")]
        policies = [file for file in files if file.file.source.is_toml]
        for file in (file for file in files if file not in (*sub_agents, *policies)):
            is_extension = file.file.kind == "gemini-extension.json"
            settings = _as_settings(file) if is_extension else file
            read_settings(main, settings, lists, self.naming)
            named = [found for path in policy_paths(settings) for found in draft.find(path)]
            policies += named
            draft.files += named
        lists.policies += policy_rules(main, policies)
        lists.give_to(main)
        for file in sub_agents:
            self._read_sub_agent(draft, file)
        for job in jobs:
            self._read_job(draft, job)

    def spelling(self, rule: Rule, server: str) -> str:
        return "{tool}"

    def _read_sub_agent(self, draft: Draft, file: Settings) -> None:
        actor, lists = draft.add_actor("sub-agent", file.file.source.path.stem, file), Lists()
        read_settings(actor, _as_settings(file), lists, self.naming)
        lists.give_to(actor, draft.main)
        tools = file.tool_names(("tools",))
        if tools and "*" not in (word for _, word in tools):
            listed = [
                r for at, word in tools for r in full_name_rules(file, Level.UNASKED, word, at)
            ]
            own = actor.rules("tools", only_these(listed, file.place(("tools",))))
            actor.gates = [*actor.gates[:-1], (own,), actor.gates[-1]]

    def _read_job(self, draft: Draft, job: Job) -> None:
        actor, lists = job.add_to(draft), Lists()
        allowed = job.part({"tools": {"allowed": job.tools("allowedtools")}})
        for settings in (*job.documents("settings"), allowed):
            read_settings(actor, settings, lists, self.naming)
        mode = job.choice(("default", "auto_edit", "plan", "yolo"), "approvalmode")
        if job.take("y", "yolo") or mode == "yolo":
            lists.approvals.append(every_tool(Level.UNASKED, "mode", job.place))
        lists.give_to(actor, draft.main)
        job.track_the_rest(draft, actor)


def _as_settings(file: Settings) -> Settings:
    """Return the settings that would say the same as an extension or a sub-agent's front matter."""
    excluded = [word for _, word in file.tool_names(("excludeTools",)) if word.startswith("mcp_")]
    key = "mcp_servers" if "mcp_servers" in file.peek() else "mcpServers"
    settings: JsonObject = {
        "mcpServers": map_text(file.peek(key), _translate),
        "tools": {"exclude": excluded},
    }
    return file.part(settings, {"mcpServers": (key,)})


def _translate(text: str) -> str:
    for theirs, ours in _VARIABLES.items():
        text = text.replace(theirs, ours)
    return text


ADAPTER = Gemini()
