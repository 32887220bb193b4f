"""Claude Code: its servers, settings, plugins, skills, commands and sub-agents, and its jobs."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from checker.agents.claude_code.actors import add_job, add_markdown, note_starters
from checker.agents.claude_code.permissions import NAMING, Permissions
from checker.agents.claude_code.settings import HOOK_EVENTS, Entries, read_servers, read_settings
from checker.agents.common.adapter import Adapter, by_kind
from checker.agents.common.draft import Draft
from checker.agents.common.jobs import Job
from checker.agents.common.plugins import read_manifest
from checker.agents.common.settings import Settings
from checker.core.errors import UsageError
from checker.formats.source import Source


class ClaudeCode(Adapter):
    naming = NAMING

    def read(self, draft: Draft, files: Sequence[Settings], jobs: Sequence[Job]) -> None:
        main, permissions = draft.main, Permissions()
        markdown = [file for file in files if file.file.name.lower().endswith(".md")]
        others = [file for file in files if not file.file.name.lower().endswith(".md")]
        for file in by_kind(others, ".mcp.json"):
            read_servers(main, file)
        for file in by_kind(others, ".claude-plugin/*.json", "hooks/hooks.json"):
            permissions.hooks += read_manifest(main, file, Entries, HOOK_EVENTS, NAMING)
        for file in by_kind(
            others, ".claude/settings.json", ".claude/settings.local.json", "", "mcp.json"
        ):
            read_settings(main, file, permissions)
        for name, declared in main.servers.items():
            if plugin := _plugin_name(declared.project):
                main.servers[name] = replace(
                    declared, alias=f"plugin_{plugin}_{name.partition('@')[0]}"
                )
        permissions.give_to(main)
        actors = [add_markdown(draft, file, permissions) for file in markdown]
        actors += (add_job(draft, job, permissions) for job in jobs)
        note_starters(actors, permissions)

    def recognises(self, file: Settings) -> bool:
        return file.file.name.endswith(".md") or Entries.fit(file, ("permissions", "allow"))


def _plugin_name(folder: Path) -> str | None:
    """Return the name of the plugin in that folder, if there is one."""
    with contextlib.suppress(UsageError):
        return Source(folder / ".claude-plugin/plugin.json").text(("name",)) or folder.name
    return folder.name if folder.parent.name == "plugins" else None


ADAPTER = ClaudeCode()
