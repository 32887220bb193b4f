"""Gemini CLI: its settings, policies, extensions and sub-agents, and the flags of its jobs."""

import re
from collections.abc import Sequence

from checker.access.rules import Level, Rule
from checker.agents.common.adapter import Adapter
from checker.agents.common.draft import ActorDraft, Draft, only_these
from checker.agents.common.jobs import Job
from checker.agents.common.settings import Settings
from checker.agents.gemini.policies import full_name_rules
from checker.agents.gemini.rules import MODES, Layers
from checker.agents.gemini.settings import NAMING, read_settings
from checker.core.jsonvalue import JsonObject, map_text

_VARIABLES = {
    "${extensionPath}": "${workspaceFolder}",
    "${workspacePath}": "${workspaceFolder}",
    "${pathSeparator}": "/",
    "${/}": "/",
}


class Gemini(Adapter):
    naming = NAMING

    def read(self, draft: Draft, files: Sequence[Settings], jobs: Sequence[Job]) -> None:
        main = draft.main
        sub_agents = [file for file in files if file.file.name.endswith(".md")]
        policies = [file for file in files if file.file.source.is_toml]
        settings = [
            _as_settings(file) if file.file.kind == "gemini-extension.json" else file
            for file in files
            if file not in (*sub_agents, *policies)
        ]
        for file in settings:
            read_settings(main, file)
        layers = Layers(draft, settings, policies)
        layers.give_to(main)
        draft.files += layers.named_policies
        for file in (*policies, *layers.named_policies):
            file.take(("rule",))
            main.account_for(file, {})
        for file in sub_agents:
            _read_sub_agent(draft, file, settings, policies)
        _note_env_files(main, files)
        for job in jobs:
            _read_job(draft, job, settings, policies)

    def spelling(self, rule: Rule, server: str) -> str:
        return "{tool}"


def _note_env_files(main: ActorDraft, files: Sequence[Settings]) -> None:
    """Note the `.env` files, in the project or above it, that can fill the settings' variables."""
    words = {"GEMINI_CLI_"}
    for file in files:
        words.update(re.findall(r"\$\{?(\w+)", file.file.source.content))
    for project in {file.file.project for file in files}:
        for folder in (project, *project.parents):
            main.env_files |= {folder / ".gemini/.env": None, folder / ".env": words}


def _read_sub_agent(
    draft: Draft, file: Settings, settings: Sequence[Settings], policies: Sequence[Settings]
) -> None:
    name = file.peek("name")
    name = name if name and isinstance(name, str) else file.file.source.path.stem
    actor, own = draft.add_actor("sub-agent", name, file), _as_settings(file)
    read_settings(actor, own)
    Layers(draft, [*settings, own], policies).give_to(actor, draft.main)
    tools = file.tool_names(("tools",))
    if tools and "*" not in (word for _, word in tools):
        listed = [r for at, word in tools for r in full_name_rules(file, Level.UNASKED, word, at)]
        only = actor.rules("tools", only_these(listed, file.place(("tools",))))
        actor.gates = [*actor.gates[:-1], (only,), actor.gates[-1]]


def _read_job(
    draft: Draft, job: Job, settings: Sequence[Settings], policies: Sequence[Settings]
) -> None:
    """Each flag replaces the setting that says the same. Policies also count by their digest."""

    def paths(name: str) -> list[str] | None:
        return [path for text in job.peek(name) for path in text.split(",")] or None

    actor, own = job.add_to(draft), list(job.documents("settings"))
    for file in own:
        read_settings(actor, file)
    mode = job.choice(MODES, "approvalmode")
    flags = {
        "tools": {"allowed": job.tools("allowedtools") or None},
        "mcp": {"allowed": job.tools("allowedmcpservernames") or None},
        "general": {"defaultApprovalMode": "yolo" if job.take("y", "yolo") else mode},
        "policyPaths": paths("policy"),
        "adminPolicyPaths": paths("adminpolicy"),
    }
    headless = job.place if job.has("p", "prompt") else None
    Layers(draft, [*settings, *own], policies, job.part(flags), headless).give_to(actor, draft.main)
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
