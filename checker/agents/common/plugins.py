"""Reads plugins: their manifests, and the code that an agent loads because of its folder."""

from collections.abc import Iterator
from dataclasses import replace

from checker.access.names import Naming
from checker.access.rules import Rule
from checker.agents.common.draft import ActorDraft
from checker.agents.common.hooks import HookEvents
from checker.agents.common.servers.entries import ServerEntries
from checker.agents.common.settings import Settings
from checker.core.jsonvalue import JsonPath


def read_manifest(
    actor: ActorDraft,
    manifest: Settings,
    entries: type[ServerEntries],
    events: HookEvents,
    naming: Naming,
) -> list[Rule]:
    """Read a plugin's manifest, a marketplace or a file of hooks. Return the hooks' rules.

    `mcpServers` and `hooks` hold the settings themselves, or the paths of files that are found in
    their own right. A marketplace's entry may hold all that a plugin's manifest does.
    """
    rules = []
    for at in ((), *manifest.listed(("plugins",))):
        label = f"{manifest.text((*at, 'name'))} " if at else ""
        for key in ("mcpServers", "hooks"):
            for place in _values(manifest, (*at, key), str):
                actor.track(manifest, place, name=f"{label}{key} in {manifest.peek(*place)}")
            for place in _values(manifest, (*at, key), dict):
                value = manifest.peek(*place)
                part = manifest.part({key: value.get(key, value)}, {key: place})
                if key == "hooks":
                    rules += events.read(actor, part, naming)
                    continue
                if isinstance(folder := manifest.peek(*at, "source"), str):
                    part.file = replace(part.file, project=part.file.project / folder)
                _add_servers(actor, entries(part), label.strip())
                actor.account_for(part, {})
    return rules


def read_code(actor: ActorDraft, code: Settings) -> None:
    message = "this plugin can add servers or decide on MCP calls, and only its digest is known"
    code.not_covered((), message)
    actor.plugins.append(code.place())
    actor.track(code, (), name="content")


def _add_servers(actor: ActorDraft, entries: ServerEntries, plugin: str) -> None:
    """Where two plugins give one name to different servers, the later is `NAME@PLUGIN`."""
    earlier = dict(actor.servers)
    entries.add_to(actor)
    for name in entries.enabled.keys() & earlier.keys():
        if earlier[name].entry != actor.servers[name].entry:
            later, actor.servers[name] = actor.servers[name], earlier[name]
            actor.servers[f"{name}@{plugin or entries.settings.file.name}"] = later


def _values(manifest: Settings, at: JsonPath, kind: type) -> Iterator[JsonPath]:
    """Yield the places of that kind, where `at` holds one value or a list."""
    places = manifest.listed(at) if isinstance(manifest.peek(*at), list) else [at]
    return (place for place in places if isinstance(manifest.peek(*place), kind))
