"""Claude Code: its servers, settings, plugins, skills, commands and sub-agents, and its jobs."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from checker.agents.claude_code.actors import add_job, add_markdown, give_rules, note_starters
from checker.agents.claude_code.permissions import NAMING, Permissions
from checker.agents.claude_code.personal import (
    keep_own_servers_on,
    read_choices,
    servers_at,
    without_shadowed,
)
from checker.agents.claude_code.settings import HOOK_EVENTS, Entries, read_servers, read_settings
from checker.agents.common.adapter import Adapter, by_kind
from checker.agents.common.draft import Draft
from checker.agents.common.home import is_from_home, of_project
from checker.agents.common.jobs import Job
from checker.agents.common.plugins import read_manifest
from checker.agents.common.settings import Settings
from checker.core.errors import UsageError
from checker.formats.source import Source


class ClaudeCode(Adapter):
    naming = NAMING

    def read(self, draft: Draft, files: Sequence[Settings], jobs: Sequence[Job]) -> None:
        main, plugins = draft.main, Permissions()
        markdown = [file for file in files if file.file.name.lower().endswith(".md")]
        others = [file for file in files if not file.file.name.lower().endswith(".md")]
        states = by_kind(others, ".claude.json")
        for file in (
            *(servers_at(state, ()) for state in states),
            *by_kind(others, ".mcp.json"),
            *(servers_at(state, at) for state in states for at in of_project(state, "projects")),
        ):
            read_servers(main, file)
        for file in by_kind(others, ".claude-plugin/*.json", "hooks/hooks.json"):
            plugins.hooks += read_manifest(main, file, Entries, HOOK_EVENTS, NAMING)
            plugins.answering += plugins.hooks if "PermissionRequest" in str(file.peek()) else ()
        kinds = ".claude/settings.json", ".claude/settings.local.json", "", "mcp.json"
        sources = [(_source(file), read_settings(main, file)) for file in by_kind(others, *kinds)]
        sources += (("", plugins), *(("local", read_choices(state)) for state in states))
        keep_own_servers_on(states, (permissions for _, permissions in sources))
        for name, declared in main.servers.items():
            if plugin := _plugin_name(declared.project):
                main.servers[name] = replace(
                    declared, alias=f"plugin_{plugin}_{name.partition('@')[0]}"
                )
        actors = [add_markdown(draft, file) for file in markdown]
        actors = without_shadowed(draft, actors)
        project = give_rules(draft, actors, sources)
        note_starters([*actors, *(add_job(draft, job, actors, sources) for job in jobs)], project)

    def recognises(self, file: Settings) -> bool:
        return file.file.name.endswith(".md") or Entries.fit(file, ("permissions", "allow"))


def _source(file: Settings) -> str:
    """Return the word by which `--setting-sources` chooses a file."""
    if is_from_home(file.file):
        return "user"
    return "local" if file.file.kind.endswith(".local.json") else "project"


def _plugin_name(folder: Path) -> str | None:
    """Return the name of the plugin in that folder, if there is one."""
    with contextlib.suppress(UsageError):
        return Source(folder / ".claude-plugin/plugin.json").text(("name",)) or folder.name
    return folder.name if folder.parent.name == "plugins" else None


ADAPTER = ClaudeCode()
