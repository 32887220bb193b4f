"""The part of a reader that finds its file's servers, and gives them as `checker.yaml` would."""

import os
import re
from collections.abc import Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import ClassVar

from checker.agents import guarding
from checker.agents.common.accounting.settings_file import SettingsFile
from checker.agents.common.login import login_settings
from checker.agents.servers import Declared
from checker.core.jsonvalue import JsonObject, JsonPath, map_text
from checker.core.text import folded_name

ADDRESSES = ("httpUrl", "url", "serverUrl", "baseUrl")
_TRANSPORTS = {"http": "http", "streamablehttp": "http", "sse": "sse"}
_LOCAL = ("stdio", "local")
_TYPES = ("type", "transport", "transportType")
_OF_A_COMMAND = ("command", "args", "env", "environment", "cwd", "envFile")


class ServerFile(SettingsFile):
    host: ClassVar[str] = "the host"
    """The agent's name in messages."""
    containers: ClassVar[tuple[JsonPath, ...]] = (("mcpServers",),)
    """The paths at which the file may list servers."""
    switches: ClassVar[tuple[str, ...]] = ()
    """Which of `"disabled": true` and `"enabled": false` really turn a server off in this agent."""

    def translate(self, text: str, at: JsonPath) -> str:
        """Rewrite the variables in `text` from this agent's syntax to that of `checker.yaml`."""
        return text

    def is_off(self, at: JsonPath) -> bool:
        """Return whether the agent leaves this server out."""
        return any(self.source.at((*at, key)) is (key == "disabled") for key in self.switches)

    def address_key(self, at: JsonPath) -> str | None:
        """Return the key of the address that the agent uses, or None if it starts a command."""
        if self.source.at((*at, "command")) and self._type(at) in ("", *_LOCAL):
            return None
        return self.first_address(at)

    def first_address(self, at: JsonPath) -> str | None:
        return next((key for key in ADDRESSES if self.source.at((*at, key))), None)

    def has_connection(self, at: JsonPath) -> bool:
        """Return whether the entry has a command or an address."""
        return any(self.source.at((*at, key)) for key in ("command", *ADDRESSES))

    def defining_keys(self, at: JsonPath) -> list[str]:
        """Return the keys of an enabled entry that `entry` accounts for."""
        address = self.address_key(at)
        own = (address, "headers") if address else _OF_A_COMMAND
        return [*own, *_TYPES, "headersHelper", "enabled", "disabled"]

    @cached_property
    def entries(self) -> dict[str, JsonPath]:
        """Map each server's name to the path of its entry."""
        entries: dict[str, JsonPath] = {}
        for name, at in self.named_entries():
            self.source.mapping(at)
            if entries.setdefault(name, at) != at:
                fix = "Remove or rename one of the entries."
                raise self.source.error(at, f"server `{name}` is listed twice", fix)
        return entries

    def named_entries(self) -> Iterator[tuple[str, JsonPath]]:
        """Yield each server's name and path, whether they are held in an object or a list."""
        for container in self.containers:
            if isinstance(listed := self.source.at(container), list):
                for number, entry in enumerate(listed):
                    at = (*container, number)
                    if "name" in self.source.mapping(at) or len(entry or ()) != 1:
                        yield self.source.text((*at, "name")), at
                    else:
                        yield from ((name, (*at, name)) for name in entry)
            else:
                for name, entry in self.source.mapping(container).items():
                    is_comment = isinstance(entry, str) and re.match(r"[_$#]|//|comment", name)
                    if not is_comment:
                        yield name, (*container, name)

    @cached_property
    def enabled(self) -> dict[str, JsonPath]:
        """The entries that are switched on and that the checker can connect to."""
        return {
            name: at
            for name, at in self.entries.items()
            if self._is_switched_on(at) and not self._why_unread(at)
        }

    def servers(self) -> dict[str, Declared]:
        for name, at in self.entries.items():
            if name not in self.enabled:
                reason, fix = "it is disabled", ""
                if self._is_switched_on(at):
                    reason = self._why_unread(at)
                elif not self.is_off(at):
                    reason = f"it is marked as disabled, but {self.host} may load it all the same"
                    fix = "Remove the server, or remove the mark so that it is checked."
                self.not_covered(at, f"server {name} is not checked, because {reason}", fix)
                self.context.masked(self.source.at(at), f"server {name}", self.source.place(at))
        return {
            name: Declared(
                self._with_cwd(self.entry(at)),
                self.source.place(at),
                self.project,
                login_settings(self.source.at(at)),
            )
            for name, at in self.enabled.items()
        }

    def entry(self, at: JsonPath) -> JsonObject:
        """Return one server's entry in the format of `checker.yaml`."""
        source = self.source
        if address := self.address_key(at):
            entry = {"url": source.text((*at, address)), "headers": self.table((*at, "headers"))}
            transport = "http" if address == "httpUrl" else _TRANSPORTS.get(self._type(at), "")
        else:
            command, *args = guarding.unwrap(self._command_line(at))[1]
            entry = {
                "command": command,
                "args": args,
                "env": self.table((*at, "env")) | self.table((*at, "environment")),
                "cwd": source.text((*at, "cwd")),
                "envFile": source.text((*at, "envFile")),
            }
            transport = ""
        for key, value in entry.items():
            entry[key] = map_text(value, partial(self.translate, at=(*at, key)))
        if helper := source.text((*at, "headersHelper")):
            message = "the checker does not run a `headersHelper`, so its headers are not sent"
            fix = "Give the server `headers` in checker.yaml."
            self.not_covered((*at, "headersHelper"), message, fix)
        return {**entry, "transport": transport, "headersHelper": helper}

    def table(self, at: JsonPath) -> dict[str, str]:
        """Return an object of texts, such as `env`, without its null values."""
        given = self.source.mapping(at).items()
        return {key: self.source.text((*at, key)) for key, value in given if value is not None}

    def unread(self) -> JsonObject:
        """Return the entries that are switched on, but that the checker cannot connect to."""
        on = {name: at for name, at in self.entries.items() if self._is_switched_on(at)}
        return {name: self.source.at(at) for name, at in on.items() if self._why_unread(at)}

    @cached_property
    def guards(self) -> dict[str, guarding.Guard]:
        """The guard in front of each enabled server that has one."""
        local = {name: at for name, at in self.enabled.items() if not self.address_key(at)}
        found = {name: guarding.unwrap(self._command_line(at))[0] for name, at in local.items()}
        return {name: guard for name, guard in found.items() if guard}

    def _is_switched_on(self, at: JsonPath) -> bool:
        off = self.source.get((*at, "disabled"), bool)
        return not off and self.source.get((*at, "enabled"), bool) is not False

    def _type(self, at: JsonPath) -> str:
        named = (self.source.at((*at, key)) for key in _TYPES)
        return folded_name(next((one for one in named if isinstance(one, str)), ""))

    def _why_unread(self, at: JsonPath) -> str:
        if self._type(at) not in ("", "remote", *_LOCAL, *_TRANSPORTS):
            return f"its transport, {self._type(at)}, is not stdio, Streamable HTTP or SSE"
        if not self.has_connection(at):
            return "it has no command and no address"
        return ""

    def _command_line(self, at: JsonPath) -> list[str]:
        args = [text for _, text in self.source.texts((*at, "args"))]
        place = (*at, "command")
        if isinstance(self.source.at(place), list):
            command: str | list[str] = [text for _, text in self.source.texts(place)]
        else:
            command = self.source.text(place)
        words = guarding.command_line({"command": command, "args": args})
        if not words[0].strip():
            raise self.source.error(place, "the command is empty", "Name the program.")
        return words

    def _with_cwd(self, entry: JsonObject) -> JsonObject:
        """Make the entry's `cwd` relative to the config's folder, and drop its empty values."""
        cwd = re.sub(r"^\$\{workspaceFolder\}(?=/|$)", ".", entry.get("cwd", ""))
        if "command" in entry and not cwd.startswith("$"):
            cwd = os.path.normpath(Path(self.context.relative(self.project), cwd))
        entry = {**entry, "cwd": "" if cwd == "." else cwd}
        return {key: value for key, value in entry.items() if value}
