"""Loads the entries under `hosts`: checks their keys together, and expands their variables."""

import json
import re
from collections.abc import Collection, Sequence
from itertools import pairwise
from pathlib import Path, PurePosixPath

from checker.agents.common.agent import Preset
from checker.agents.guarding import unwrap
from checker.agents.table import PRESETS
from checker.config.concealment import hidden_literals
from checker.config.context import Context
from checker.config.model import Host
from checker.config.schema import HostEntry, HostTool
from checker.core.jsonvalue import JsonObject, JsonPath
from checker.formats.variables import Expander

_EXPANDED = ("command", "gateway", "setup", "args", "env", "url", "headers", "version_command")
_NEEDS = {"args": "preset", "hooks": "preset", "url": "gateway", "headers": "url"}
_HOST_TOOLS = {"dispatcher": [["{tool}", "{name}"], ["{arguments}"]], "delegate": [["{prompt}"]]}
"""The placeholders without which a call to one of the host's own tools would carry nothing."""
_RENDERED = re.compile(r"\{render:([^{}]+)\}")


def build_host(context: Context, name: str, entry: HostEntry, tasks: Collection[str]) -> Host:
    written = entry.as_written()
    _check_keys(context, name, written)
    for number, task in enumerate(entry.tasks):
        context.require_known(("hosts", name, "tasks", number), "task", task, tasks)
    place = context.document.place(("hosts", name))
    expander = Expander()
    started = written | _without_real_server(written)
    expanded = expander.expand({key: started[key] for key in _EXPANDED if key in started})
    context.note_variables(expander.used, expanded)
    preset = PRESETS.get(entry.preset or "")
    implied = preset.host_keys if preset else {}
    is_gateway = entry.gateway or (preset and preset.is_gateway)
    host = Host.from_checked(
        implied | written | expanded,
        name=name,
        kind="gateway" if is_gateway else "preset" if preset else "command",
        env=implied.get("env", {}) | expanded.get("env", {}),
        settings_file=_settings_file(context, name, expanded.get("args", ()), preset),
        place=place,
        definition=context.concealed(written, f"host {name}", place),
        literals=hidden_literals(written, context.is_repo_path),
        command=expanded.get("gateway") or expanded.get("command", ()),
        tasks=tuple(dict.fromkeys(entry.tasks or tasks)),
        home=_home(context, name, entry.home),
        fails_closed=(closed,) if isinstance(closed := entry.fails_closed, str) else closed,
        dispatcher=_as_list(entry.dispatcher),
        delegate=_as_list(entry.delegate),
        unset=tuple(expander.unset),
    )
    _note_sources(context, host)
    return host


def _without_real_server(host: JsonObject) -> JsonObject:
    """A run gives a guard the fixture's address, so it needs no variable of the real one."""
    guard = unwrap(host.get("gateway", ()))[0]
    if not (guard and guard.url):
        return {}
    return {"gateway": guard._replace(url="fixture", headers=()).before()}


def _as_list(tools: HostTool | tuple[HostTool, ...]) -> tuple[HostTool, ...]:
    return (tools,) if isinstance(tools, HostTool) else tools


def _settings_file(
    context: Context, name: str, args: Sequence[str], preset: Preset | None
) -> Path | None:
    if not (preset and preset.file_flags):
        return None
    words = [part for word in args for part in (word.split("=", 1) if word[:1] == "-" else [word])]
    named = [file for flag, file in pairwise(words) if flag in preset.file_flags]
    if not named:
        message = f"host `{name}` does not name the config file of `{preset.program}`"
        fix = f"Add `args: [{preset.file_flags[0]}, FILE]`."
        raise context.error(("hosts", name), message, fix)
    return context.existing_file(("hosts", name, "args"), named[-1])


def _note_sources(context: Context, host: Host) -> None:
    """Note the files that decide how the host behaves."""
    for text in (*host.command, *host.setup, *host.args, *host.env.values()):
        for template in _RENDERED.findall(text):
            context.source(context.path(template))
    if host.preset:
        preset = PRESETS[host.preset]
        for file in (*preset.servers, *preset.permissions):
            context.note_source(context.path(file))


def _check_keys(context: Context, name: str, entry: JsonObject) -> None:
    at = ("hosts", name)
    if ("gateway" in entry) == ("command" in entry or "preset" in entry):
        message = f"host `{name}` needs exactly one of `command`, `gateway` and `preset`"
        fix = "Give it only one of them. As an exception, a `preset` may also have a `command`."
        raise context.error(at, message, fix)
    for key, needed in _NEEDS.items():
        if key in entry and needed not in entry:
            message = f"host `{name}` has `{key}` but no `{needed}`"
            raise context.error((*at, key), message, f"Add `{needed}`, or remove `{key}`.")
    if "{tool}" not in entry.get("tool_name", "{tool}"):
        message = f"the `tool_name` of host `{name}` must contain {{tool}}"
        raise context.error((*at, "tool_name"), message, 'Write one such as "{server}_{tool}".')
    for key in _HOST_TOOLS:
        if isinstance(tools := entry.get(key, []), dict):
            _check_host_tool(context, (*at, key), tools)
        for number, tool in enumerate(tools if isinstance(tools, list) else ()):
            _check_host_tool(context, (*at, key, number), tool)


def _check_host_tool(context: Context, at: JsonPath, tool: JsonObject) -> None:
    _, name, key, *_ = at
    for choices in _HOST_TOOLS[str(key)]:
        if not any(choice in json.dumps(tool["arguments"]) for choice in choices):
            message = f"the `{key}` of host `{name}` must pass on {' or '.join(choices)}"
            fix = f'Add an entry such as `NAME: "{choices[0]}"` to its `arguments`.'
            raise context.error((*at, "arguments"), message, fix)


def _home(context: Context, name: str, files: JsonObject) -> dict[str, Path]:
    home = {}
    for target, written in files.items():
        at = ("hosts", name, "home", target)
        there = PurePosixPath(target.removeprefix("~/"))
        if there.is_absolute() or ".." in there.parts or not there.parts:
            fix = "Write a path below HOME, such as .config/agent/policy.toml."
            raise context.error(at, f"`{target}` is not inside the host's HOME", fix)
        home[str(there)] = context.existing_file(at, written)
    return home
