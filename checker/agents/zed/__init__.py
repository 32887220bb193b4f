"""Zed: the servers and tool permissions in `.zed/settings.json`."""

from collections.abc import Iterator, Sequence

from checker.access.rules import Level, Rule
from checker.agents.common.adapter import Adapter
from checker.agents.common.draft import ActorDraft, Draft, every_tool, named_tool
from checker.agents.common.jobs import Job
from checker.agents.common.servers.entries import ServerEntries
from checker.agents.common.settings import Settings
from checker.core.jsonvalue import JsonObject, mapping_or_empty

_LEVELS = {"allow": Level.UNASKED, "confirm": Level.ASKS, "deny": Level.REFUSED}
_PERMISSIONS = ("agent", "tool_permissions")


class _Entries(ServerEntries):
    title = "Zed"


class Zed(Adapter):
    def read(self, draft: Draft, files: Sequence[Settings], jobs: Sequence[Job]) -> None:
        main = draft.main
        rules = [rule for file in files for rule in _read(main, file)]
        main.gates = [
            (main.rules("permissions", rules), main.rules("default", [every_tool(Level.ASKS)]))
        ]


def _read(actor: ActorDraft, file: Settings) -> Iterator[Rule]:
    """The file serves the whole editor, so only its servers and its agent's tools can count."""
    at = ("context_servers",)
    servers = {
        name: _flat_command(mapping_or_empty(file.peek(*at, name))) for name in file.keys(at)
    }
    part = file.part({"mcpServers": servers}, {"mcpServers": at})
    _Entries(part).add_to(actor)
    actor.account_for(part, {})
    for name in file.keys(("agent", "profiles")):
        for key in ("context_servers", "enable_all_context_servers"):
            actor.track(file, ("agent", "profiles", name, key))
    default = _LEVELS.get(file.text((*_PERMISSIONS, "default")))
    if file.peek("agent", "always_allow_tool_actions"):
        default = Level.UNASKED
    for name in (name for name in file.keys((*_PERMISSIONS, "tools")) if name.startswith("mcp:")):
        place = (*_PERMISSIONS, "tools", name)
        server, _, tool = name.removeprefix("mcp:").partition(":")
        for key in file.keys(place):
            if key == "default" and (word := file.choice((*place, key), _LEVELS)):
                counts = word == "allow" or default == Level.UNASKED
                yield named_tool(
                    _LEVELS[word], server, tool, file.place(place), None if counts else "skip"
                )
            else:
                actor.track(file, (*place, key))
    if default is not None:
        yield every_tool(default, "mode", file.place(_PERMISSIONS))


def _flat_command(entry: JsonObject) -> JsonObject:
    """Older releases of Zed write `command: {path, args, env}`."""
    command = entry.get("command")
    if not isinstance(command, dict):
        return entry
    rest = {key: value for key, value in command.items() if key != "path"}
    return entry | rest | {"command": command.get("path")}


ADAPTER = Zed()
