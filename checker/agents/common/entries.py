"""Finds the servers in a settings file, and gives them as `checker.yaml` would.

An agent's adapter overrides what its agent does differently.
"""

import os
import re
from collections.abc import Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import ClassVar

from checker.access.rules import Level, Rule, TaskUse
from checker.agents import guarding
from checker.agents.common.declared import Declared
from checker.agents.common.draft import ActorDraft, named_tool
from checker.agents.common.guarded import track_guard
from checker.agents.common.login import login_settings
from checker.agents.common.settings import Settings, key_for
from checker.agents.common.variables import from_editor
from checker.agents.recognising import mcp_places
from checker.core.errors import Place
from checker.core.jsonvalue import JsonObject, JsonPath, map_text, mapping_or_empty
from checker.core.shapes import Shapes, each, fits
from checker.core.text import folded_name, glob_matches

ADDRESSES = ("httpUrl", "url", "serverUrl", "baseUrl")
_TRANSPORTS = {"http": "http", "streamablehttp": "http", "sse": "sse"}
_LOCAL = ("stdio", "local")
_TYPES = ("type", "transport", "transportType")
_SCOPES = [(*holder, key) for holder in ((), ("oauth",), ("auth",)) for key in ("scope", "scopes")]
_ALSO_WRITTEN_AS = {
    "env": ("environment",),
    "url": ADDRESSES,
    "headers": ("http_headers", "static_headers"),
}


class ServerEntries:
    title: ClassVar[str] = "the host"
    """The agent's name in messages."""
    containers: ClassVar[tuple[JsonPath, ...]] = (("mcpServers",),)
    """The paths at which the file may list servers."""
    allows_bare: ClassVar[bool] = False
    """Whether servers may also stand at the top of the file."""
    switches: ClassVar[tuple[str, ...]] = ()
    """Which of `"disabled": true` and `"enabled": false` really turn a server off in this agent."""
    unrelated: ClassVar[Shapes] = {
        **each("description name title version note* homepage", str),
        **each("icon* gallery", object),
        "*timeout*": (float, {"*": float}),
        "*Timeout*": float,
    }
    """The keys of an entry that have no bearing on what the server may do."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    @classmethod
    def fit(cls, settings: Settings, *more: JsonPath) -> bool:
        """Return whether a file's MCP content is in these entries, or at one of the other paths."""
        entries, value = cls(settings), settings.peek()
        if places := set(mcp_places(value)):
            return bool(entries.enabled) or not places.isdisjoint(
                {*entries.entries.values(), *more}
            )
        return bool(entries.entries or more) or not value or "mcpServers" in value

    def translate(self, text: str, at: JsonPath) -> str:
        """Rewrite the variables in `text` from this agent's syntax to that of `checker.yaml`."""
        return from_editor(text)

    def is_off(self, at: JsonPath) -> bool:
        """Return whether the agent leaves this server out."""
        return any(self.settings.peek(*at, key) is (key == "disabled") for key in self.switches)

    def address_key(self, at: JsonPath) -> str | None:
        """Return the key of the address that the agent uses, or None if it starts a command."""
        if self.settings.peek(*at, "command") and self._type(at) in ("", *_LOCAL):
            return None
        return self.first_address(at)

    def first_address(self, at: JsonPath) -> str | None:
        return next((key for key in ADDRESSES if self.settings.peek(*at, key)), None)

    def named_entries(self) -> Iterator[tuple[str, JsonPath]]:
        """Yield each server's name and path, whether they are held in an object or a list."""
        settings = self.settings
        for container in self.containers:
            if isinstance(settings.peek(*container), list):
                for at in settings.listed(container):
                    if "name" in (keys := settings.keys(at)) or len(keys) != 1:
                        yield settings.text((*at, "name")), at
                    else:
                        yield keys[0], (*at, keys[0])
                continue
            for name in settings.keys(container):
                is_text = isinstance(settings.peek(*container, name), str)
                if is_text and re.match(r"[_$#]|//|comment", name):
                    settings.take((*container, name))
                else:
                    yield name, (*container, name)
        for name in settings.keys() if self.allows_bare else ():
            values = mapping_or_empty(settings.peek(name))
            if any(isinstance(values.get(key), str | list) for key in ("command", *ADDRESSES)):
                yield name, (name,)

    @cached_property
    def entries(self) -> dict[str, JsonPath]:
        """Map each server's name to the path of its entry."""
        entries: dict[str, JsonPath] = {}
        error = self.settings.file.source.error
        for name, at in self.named_entries():
            self.settings.keys(at)
            if not name:
                raise error(at, "a server's name must be 1 to 200 printable characters", "Name it.")
            if entries.setdefault(name, at) != at:
                raise error(at, f"server `{name}` is listed twice", "Remove or rename one of them.")
        return entries

    @cached_property
    def enabled(self) -> dict[str, JsonPath]:
        """The entries that are switched on and that the checker can connect to."""
        entries = self.entries.items()
        return {
            name: at for name, at in entries if self.is_marked_on(at) and not self.why_unread(at)
        }

    @cached_property
    def with_rules(self) -> dict[str, JsonPath]:
        """Those, and the entries that only limit a server from a person's own settings."""
        entries = self.entries.items()
        return {n: at for n, at in entries if n in self.enabled or not self._has_connection(at)}

    def add_to(self, actor: ActorDraft) -> list[Rule]:
        """Give the actor these servers. Return a refusal for each other one that is off."""
        refusals = []
        for name, at in self.entries.items():
            if name in self.enabled:
                actor.servers[name] = self.declared(at)
                self._track_entry(actor, name, at)
                continue
            self._report_unchecked(name, at)
            if self._has_connection(at):
                actor.track(self.settings, at, "none" if self.is_off(at) else "opens")
            elif self.is_off(at):
                self._take_unrelated(at)
                place = self.settings.place(at)
                refusals.append(Rule(Level.REFUSED, name, "*", place=place, task_use="skip"))
            else:
                actor.track(self.settings, at, "none", value=True)
        return refusals

    def declared(self, at: JsonPath) -> Declared:
        settings, is_local = self.settings, not self.address_key(at)
        return Declared(
            self._with_cwd(self.entry(at)),
            settings.place(at),
            settings.file.project,
            partial(self._locate, at),
            login_settings(settings.peek(*at)),
            guarding.unwrap(self._command_line(at))[0] if is_local else None,
        )

    def entry(self, at: JsonPath) -> JsonObject:
        """Take one server's entry, and return it in the format of `checker.yaml`."""
        settings = self.settings
        if address := self.address_key(at):
            entry = {
                "url": settings.text((*at, address)),
                "headers": settings.table((*at, "headers")),
            }
            transport = "http" if address == "httpUrl" else _TRANSPORTS.get(self._type(at), "")
        else:
            command, *args = guarding.unwrap(self._command_line(at))[1]
            entry = {
                "command": command,
                "args": args,
                "env": settings.table((*at, "env")) | settings.table((*at, "environment")),
                "cwd": settings.text((*at, "cwd")),
                "envFile": settings.text((*at, "envFile")),
            }
            transport = ""
        for key, value in entry.items():
            entry[key] = map_text(value, partial(self.translate, at=(*at, key)))
        if helper := settings.text((*at, "headersHelper")):
            message = "the checker does not run a `headersHelper`, so its headers are not sent"
            fix = "Give the server `headers` in checker.yaml."
            settings.not_covered((*at, "headersHelper"), message, fix)
        return {**entry, "transport": transport, "headersHelper": helper}

    def named_tools(
        self, level: Level, server: str, at: JsonPath, task_use: TaskUse | None = None
    ) -> Iterator[Rule]:
        """Take a list in which the agent does not support wildcards, and yield a rule for each."""
        for place, tool in self.settings.texts(at):
            yield from self.exact(level, server, tool, place, task_use)

    def exact(
        self, level: Level, server: str, tool: str, at: JsonPath, task_use: TaskUse | None = None
    ) -> Iterator[Rule]:
        if "*" in tool:
            message = f"{self.title} does not support wildcards here, so `{tool}` matches no tool"
            self.settings.ignored(at, message, "List each tool by its full name.")
            task_use = "skip"
        yield named_tool(level, server, tool, self.settings.place(at), task_use)

    def one_or_all(self, level: Level, server: str, tool: str, at: JsonPath) -> Iterator[Rule]:
        """Yield a rule for a setting in which the only wildcard is a lone `*`."""
        if tool == "*":
            yield Rule(level, server, tool, place=self.settings.place(at))
        else:
            yield from self.exact(level, server, tool, at)

    def is_marked_on(self, at: JsonPath) -> bool:
        source = self.settings.file.source
        off = source.get((*at, "disabled"), bool)
        return not off and source.get((*at, "enabled"), bool) is not False

    def why_unread(self, at: JsonPath) -> str:
        if self._type(at) not in ("", "remote", *_LOCAL, *_TRANSPORTS):
            return f"its transport, {self._type(at)}, is not stdio, Streamable HTTP or SSE"
        is_reachable = self.settings.peek(*at, "command") or self.first_address(at)
        return "" if is_reachable else "it has no command and no address"

    def _has_connection(self, at: JsonPath) -> bool:
        return any(self.settings.peek(*at, key) for key in ("command", "container", *ADDRESSES))

    def _report_unchecked(self, name: str, at: JsonPath) -> None:
        reason, fix = "it is disabled", ""
        if self.is_marked_on(at):
            reason = self.why_unread(at)
        elif not self.is_off(at):
            reason = f"it is marked as disabled, but {self.title} may load it all the same"
            fix = "Remove the server, or remove the mark so that it is checked."
        self.settings.not_covered(at, f"server {name} is not checked, because {reason}", fix)
        self.settings.context.masked(
            self.settings.peek(*at), f"server {name}", self.settings.place(at)
        )

    def _take_unrelated(self, at: JsonPath) -> None:
        for key in self.settings.keys(at):
            shapes = (shape for glob, shape in self.unrelated.items() if glob_matches(glob, key))
            is_unrelated = any(fits(self.settings.peek(*at, key), shape) for shape in shapes)
            if is_unrelated or key in (*_TYPES, "enabled", "disabled"):
                self.settings.take((*at, key))

    def _track_entry(self, actor: ActorDraft, name: str, at: JsonPath) -> None:
        settings = self.settings
        self._take_unrelated(at)
        actor.runs(settings, (*at, "headersHelper"))
        if isinstance(settings.peek(*at, "oauth", "callbackPort"), int):
            settings.take((*at, "oauth", "callbackPort"))
        for place in ((*at, *path) for path in _SCOPES):
            scopes = settings.peek(*place)
            if scopes and fits(scopes, (str, [str])):
                # Without a list, the agent asks for whatever scopes the server offers.
                settings.take(place)
                actor.track(settings, place, "closes", value=True, server=name)
                for scope in scopes.split() if isinstance(scopes, str) else scopes:
                    actor.track(
                        settings, place, "opens", f"{key_for(place)} has {scope}", True, name
                    )
        if guard := actor.servers[name].guard:
            track_guard(actor, settings, name, at, guard)

    def _type(self, at: JsonPath) -> str:
        named = (self.settings.peek(*at, key) for key in _TYPES)
        return folded_name(next((text for text in named if isinstance(text, str)), ""))

    def _command_line(self, at: JsonPath) -> list[str]:
        settings, place = self.settings, (*at, "command")
        args = [text for _, text in settings.texts((*at, "args"))]
        if isinstance(settings.peek(*place), list):
            command: str | list[str] = [text for _, text in settings.texts(place)]
        else:
            command = settings.text(place)
        words = guarding.command_line({"command": command, "args": args})
        if not words[0].strip():
            raise settings.file.source.error(place, "the command is empty", "Name the program.")
        return words

    def _locate(self, at: JsonPath, path: JsonPath) -> Place:
        """Return the line of a part of the entry, which `path` names as `checker.yaml` would."""
        settings = self.settings
        key, rest = (str(path[0]), path[1:]) if path else ("", ())
        if key == "args" and rest and isinstance(rest[0], int):
            key = "args" if settings.peek(*at, "args") else "command"
            # A guard or the program itself may stand in front of the server's own arguments.
            own = guarding.unwrap(self._command_line(at))[1][1:]
            rest = (rest[0] + len(settings.peek(*at, key)) - len(own),)
        keys = (key, *_ALSO_WRITTEN_AS.get(key, ()))
        key = next((k for k in keys if settings.peek(*at, k) is not None), key)
        return settings.place((*at, key, *rest))

    def _with_cwd(self, entry: JsonObject) -> JsonObject:
        """Make the entry's `cwd` relative to the config's folder, and drop its empty values."""
        cwd = re.sub(r"^\$\{workspaceFolder\}(?=/|$)", ".", entry.get("cwd", ""))
        if "command" in entry and not cwd.startswith("$"):
            project = self.settings.context.relative(self.settings.file.project)
            cwd = os.path.normpath(Path(project, cwd))
        entry = {**entry, "cwd": "" if cwd == "." else cwd}
        return {key: value for key, value in entry.items() if value}


class UsualEntries(ServerEntries):
    """The form that most agents share."""

    containers: ClassVar[tuple[JsonPath, ...]] = (("mcpServers",), ("servers",))
    allows_bare = True


USUALLY_UNRELATED: Shapes = each("name description version globalShortcut", (str, float))
"""The keys at the top of such a file that have no bearing on MCP."""
