"""Codex: `.codex/config.toml`, its agents, plugins and hooks, and the flags of its jobs.

A job's flags are laid over the project's config. A sub-agent has the servers, the approvals and the
sandbox of the agent that starts it, whatever its own file says.
"""

import contextlib
import json
import tomllib
from collections.abc import Sequence
from functools import reduce

from checker.agents.codex.config import (
    HOOK_EVENTS,
    POLICIES,
    PluginEntries,
    read_config,
    track_settings,
)
from checker.agents.common.adapter import Adapter, by_kind
from checker.agents.common.draft import Draft
from checker.agents.common.home import is_from_home, of_project
from checker.agents.common.jobs import Job
from checker.agents.common.plugins import read_manifest
from checker.agents.common.servers.written import WrittenServer
from checker.agents.common.settings import Settings, merge_values
from checker.core.jsonvalue import JsonObject, mapping_or_empty

_SANDBOXES = ("read-only", "workspace-write", "danger-full-access")


class Codex(Adapter):
    def read(self, draft: Draft, files: Sequence[Settings], jobs: Sequence[Job]) -> None:
        main, files = draft.main, _trusted(files)
        configs = by_kind(files, ".codex/config.toml", "")
        hooks = [rule for file in configs for rule in HOOK_EVENTS.read(main, file, self.naming)]
        for file in by_kind(files, ".codex-plugin/plugin.json", ".codex/hooks.json"):
            hooks += read_manifest(main, file, PluginEntries, HOOK_EVENTS, self.naming)
        read_config(main, configs, hooks)
        for config in configs:
            track_settings(main, config)
        for file in by_kind(files, ".codex/agents/*.toml"):
            self._read_sub_agent(draft, file)
        for job in jobs:
            actor, flags = job.add_to(draft), job.part(_as_config(job))
            own_hooks = HOOK_EVENTS.read(actor, flags, self.naming)
            read_config(actor, [*configs, flags], [*hooks, *own_hooks], main)
            track_settings(actor, flags)
            job.track_the_rest(draft, actor)

    def _read_sub_agent(self, draft: Draft, file: Settings) -> None:
        """What its file says on access is residue, since another release may apply it."""
        name = file.peek("name")
        name = name if name and isinstance(name, str) else file.file.source.path.stem
        actor = draft.add_actor("sub-agent", name, file)
        if servers := file.peek("mcp_servers"):
            message = "Codex gives a sub-agent the servers and approvals of the main agent"
            file.ignored(("mcp_servers",), message, "Move this to .codex/config.toml.")
            file.context.masked(servers, f"sub-agent {name}", file.place(("mcp_servers",)))
            paths = (("mcp_servers", server) for server in mapping_or_empty(servers))
            actor.written_servers += (WrittenServer(at[1], file, at) for at in paths)
        HOOK_EVENTS.read(actor, file, self.naming)
        track_settings(actor, file)


def _trusted(files: Sequence[Settings]) -> Sequence[Settings]:
    """Leave out the project's files if a person's own config says that it is not trusted."""
    own = [file for file in files if is_from_home(file.file)]
    levels = []
    for config in by_kind(own, ".codex/config.toml"):
        config.take(("projects",))
        levels += [config.peek(*at, "trust_level") for at in of_project(config, "projects")]
    return own if levels[-1:] == ["untrusted"] else files


def _as_config(job: Job) -> JsonObject:
    """Return the config that would say the same as the job's flags."""
    overrides = []
    for option in job.take("c", "config"):
        if override := _override(option.values[0] if option.values else ""):
            overrides.append(override)
        else:
            job.leave(option)
    for option in job.take("p"):  # For other agents, -p is the prompt.
        job.leave(option._replace(flag="--profile", values=option.values[:1]))
    if job.take("fullauto"):
        overrides.append({"sandbox_mode": "workspace-write"})
    if job.take("approveforme"):
        overrides.append({"approvals_reviewer": "auto_review"})
    if sandbox := job.choice(_SANDBOXES, "s", "sandbox"):
        overrides.append({"sandbox_mode": sandbox})
    if policy := job.choice(POLICIES, "a", "askforapproval"):
        overrides.append({"approval_policy": policy})
    if job.take("yolo", "dangerouslybypassapprovalsandsandbox"):
        overrides.append({"sandbox_mode": "danger-full-access", "approval_policy": "never"})
    config: JsonObject = reduce(merge_values, overrides, {})
    return config


def _override(text: str) -> JsonObject | None:
    """Codex takes `KEY=VALUE`, and a value that is not TOML as text."""
    key, _, value = text.partition("=")
    for line in (text, f"{key}={json.dumps(value)}"):
        with contextlib.suppress(ValueError):
            return dict(json.loads(json.dumps(tomllib.loads(line), default=str)))
    return None


ADAPTER = Codex()
