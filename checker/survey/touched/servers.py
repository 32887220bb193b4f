"""Finds the changed items and files that bear on a server."""

import json
from collections.abc import Iterator
from pathlib import Path

from checker.access.names import cleaned
from checker.access.rules import ANY_SERVER
from checker.agents.reading import defaults_of
from checker.config.model import Config, Server
from checker.config.origins import server_paths
from checker.core.changes import Change
from checker.formats.variables import REFERENCE
from checker.store.access_items import DamagedError, reading_stored, rule_in
from checker.survey.touched.files import Cause, ChangedFiles


def files_behind(server: Server, files: ChangedFiles) -> Iterator[Cause]:
    """Yield each changed file that can change what the server lists."""
    origin = files.origins.of(server)
    if origin.package:
        yield from (Cause(name, "can set its version") for name in files.pinning(origin))
    references = REFERENCE.finditer(json.dumps(server.written))
    variables = {match["name"] for match in references if match["name"]}
    # Many packages load a `.env` from the folder in which they start.
    env_files = filter(None, (server.env_file, server.command and server.cwd / ".env"))
    for name in (*files.mentioning(variables), *files.among(map(Path, env_files))):
        yield Cause(name, "sets one of its variables")
    if not origin.keeps_clear:
        paths = (p for p in server_paths(server) if origin.kind == "project" or p != server.cwd)
        yield from (Cause(name, "is named by its definition") for name in files.among(paths))
        yield from (Cause(name, files.why_it_counts) for name in files.code)


def is_about(change: Change, server: str, config: Config) -> bool:
    """Whether a change is to a server's own items, to how an agent starts it, or to a rule on it.

    A rule for every server counts only if it allows more.
    """
    key, item = change.key, change.after or change.before
    if key.server or item is None or key.kind not in ("rule", "allowlist", "agent_server"):
        return key.server == server
    if not key.name:  # An earlier release stored a whole allowlist as one item.
        return True
    setup = config.agents.get(key.agent)
    defined = [pair for a in setup.actors.values() for pair in a.servers.items()] if setup else []
    names = {n for name, s in defined if s.in_config == server for n in (name, s.alias) if n}
    if key.kind == "agent_server":
        return key.name in names
    try:
        with reading_stored():
            rule = rule_in(item)
    except DamagedError:
        return True
    if rule.tool.startswith("*") if rule.match == "full-name" else rule.server == ANY_SERVER:
        return bool(change.widens)
    if key.task:
        return rule.server == server
    # An agent may have a rule on a server that only another file defines.
    names = names or {server} - {name for name, _ in defined}
    naming = defaults_of(key.agent).main.rules.naming
    return any(rule.tools_of(name, naming) for name in {*names, *map(cleaned, names)})
