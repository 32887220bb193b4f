"""What `init` says before it starts anything: the files that it found, and what it will run."""

import os
import shlex
from collections.abc import Iterator
from pathlib import Path

from checker.agents.common.commands import Command, NamedFiles
from checker.boundary.hosts.presets.hooks import DecidingHook
from checker.config.concealment import concealed
from checker.config.model import Config, Server
from checker.core.text import count, first_few
from checker.setup.draft import ConfigDraft
from checker.setup.github.started import hooks_of
from checker.setup.layout import Layout
from checker.system.files import place_of


def files_found(layout: Layout) -> Iterator[str]:
    if layout.imported:
        yield f"Found {count(len(layout.imported), 'MCP file')}: {first_few(layout.imported)}."
    if layout.excluded:
        yield (
            f"Excluded {count(len(layout.excluded), 'file')} as test data or examples: "
            f"{first_few(layout.draft.exclude)}."
        )
    if layout.outside:
        yield f"Not covered, since they are outside this folder: {first_few(layout.outside)}."
    for name in layout.ignored:
        yield (
            f"{name} is left out: git ignores it, so CI would not have it. "
            "To check it, commit it and add it to `import`."
        )


def to_be_started(draft: ConfigDraft, runs_cases: bool) -> Iterator[str]:
    """List all that will be started, with where it is written, for the user to agree to."""
    config = draft.config()
    by_start: dict[str, list[Server]] = {}
    for server in (one for one in config.servers.values() if one.discover != "never"):
        entry = server.definition
        env = [f"{key}={value}" for key, value in entry.get("env", {}).items()]
        how = entry.get("url") or shlex.join([*env, entry["command"], *entry.get("args", ())])
        headers = "".join(f"  [{key}: {value}]" for key, value in entry.get("headers", {}).items())
        by_start.setdefault(how + headers, []).append(server)
    if by_start:
        yield "These servers will be started or contacted to list tools. No tool will be called."
    for how, servers in by_start.items():
        places = ", ".join(dict.fromkeys(str(server.place) for server in servers))
        yield f"  {', '.join(server.name for server in servers)}: {how}  ({places})"
    yield from _hooks(config)
    if draft.hosts:
        agents = ", ".join(dict.fromkeys(draft.hosts.values()))
        now = " The cases will run now, on fixtures." if runs_cases and draft.tested_hosts else ""
        yield f"The config will say that {draft.owner} authorizes testing {agents}.{now}"


def _hooks(config: Config) -> Iterator[str]:
    projects: dict[DecidingHook, Path] = {}
    for host in config.hosts.values():
        projects |= hooks_of(config, host)
    if projects:
        yield "These hooks can decide on an MCP call, so the cases run them, as you and unconfined."
    for (kind, place, command), project in projects.items():
        shown = concealed({"command": ["sh", "-c", command]}, lambda _: False)["command"][-1]
        yield f"  {kind}: {shown}  ({place})" if command else f"  {kind}  ({place})"
        named = NamedFiles(lambda _: None)
        named.follow(Command(command, (project,), place))
        scripts = (place_of(path).file for path in sorted(named.paths) if os.path.isfile(path))  # noqa: PTH113  (the name may be too long)
        if hidden := first_few(name for name in scripts if name not in shown):
            yield f"    It names {hidden}."
