"""The hooks and plugins of a preset that can decide on an MCP call."""

import shlex
from collections.abc import Iterator
from typing import NamedTuple

from checker.agents.table import CODE_ENDINGS
from checker.boundary.hosts.presets.settings import TeamSettings
from checker.core.errors import Place
from checker.system.files import place_of


class DecidingHook(NamedTuple):
    kind: str
    """Its event, or `plugin`."""
    place: Place
    command: str = ""
    """Empty if it is no command, and so cannot be made to fail."""


def deciding_hooks(settings: TeamSettings) -> Iterator[DecidingHook]:
    launcher, form = settings.launcher, settings.launcher.hook_form
    for source in (*settings.sources.values(), *settings.hook_sources.values(), *settings.in_args):
        for at, handler in form.handlers(source.value) if form else ():
            command = handler.get(form.command_key(handler) or "", "") if form else ""
            if command and isinstance(args := handler.get("args"), list):
                command = shlex.join(map(str, (command, *args)))
            yield DecidingHook(str(at[1]), source.place(at), command)
        if launcher.plugins_in(source.value):
            yield DecidingHook("plugin", source.place(launcher.plugin_keys[:1]))
    for folder in launcher.plugin_folders:
        paths = sorted((settings.project / folder).rglob("*"))
        code = (path for path in paths if path.suffix in CODE_ENDINGS)
        own = (path for path in code if "node_modules" not in path.parts)
        yield from (DecidingHook("plugin", place_of(path)) for path in own)
