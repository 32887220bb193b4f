"""Finds the servers in a settings file, and gives them as `checker.yaml` would."""

import re
from collections.abc import Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import ClassVar

from checker.agents import guarding
from checker.agents.common.servers import remote
from checker.agents.common.servers.declared import Declared
from checker.agents.common.servers.login import login_settings
from checker.agents.common.servers.variables import from_editor
from checker.agents.common.settings import Settings
from checker.agents.recognising import is_link_beside_servers, mcp_places
from checker.agents.table import AGENTS
from checker.core.errors import Place
from checker.core.jsonvalue import Json, JsonObject, JsonPath, map_text, mapping_or_empty
from checker.core.text import folded_name
from checker.formats.variables import REFERENCE
from checker.system.paths import normal_path


def _spellings(key: str) -> tuple[str, ...]:
    """People copy entries between agents, so every agent's spelling is read in every file."""
    return tuple(spelling for agent in AGENTS for spelling in agent.spellings.get(key, ()))


_HTTP_KEYS = tuple(key for agent in AGENTS for key in agent.http_keys)
ADDRESSES = (*_HTTP_KEYS, "url", *_spellings("url"))
ENV_KEYS = ("env", *_spellings("env"))
_TRANSPORTS = {"http": "http", "streamablehttp": "http", "sse": "sse"}
_LOCAL = ("stdio", "local")
TYPE_KEYS = ("type", "transport", "transportType")
ALSO_WRITTEN_AS = {"env": _spellings("env"), "url": ADDRESSES, "headers": _spellings("headers")}
"""For a key of `checker.yaml`, the keys under which agents' files hold the same."""


class ServerDefinitions:
    containers: ClassVar[tuple[JsonPath, ...]] = (("mcpServers",),)
    """The paths at which the file may list servers."""
    allows_bare: ClassVar[bool] = False
    """Whether servers may also stand at the top of the file."""
    switches: ClassVar[tuple[str, ...]] = ()
    """Which of `"disabled": true` and `"enabled": false` really turn a server off in this agent."""
    http_transport: ClassVar[str] = "http"
    """The `transport` that is read from this agent's usual entry for Streamable HTTP."""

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
            if any(isinstance(values.get(key), str | list) for key in ("command", *ADDRESSES)) and (
                settings.file.kind or not is_link_beside_servers(settings.peek(), name)
            ):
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
        return {n: at for n, at in entries if n in self.enabled or not self.has_connection(at)}

    def declared(self, at: JsonPath) -> Declared:
        settings, guard = self.settings, self._guard(at)
        return Declared(
            self._with_cwd(self._behind(guard, at) if guard and guard.url else self.entry(at)),
            settings.place(at),
            settings.file.project,
            partial(self._locate, at),
            login_settings(self.sign_in_keys(at)),
            guard,
        )

    def entry(self, at: JsonPath) -> JsonObject:
        """Take one server's entry, and return it in the format of `checker.yaml`."""
        settings = self.settings
        if address := self.address_key(at):
            entry = {
                "url": settings.text((*at, address)),
                "headers": settings.table((*at, "headers")),
            }
            transport = "http" if address in _HTTP_KEYS else _TRANSPORTS.get(self._type(at), "")
        else:
            command, *args = guarding.unwrap(self._command_line(at))[1]
            entry = {
                "command": command,
                "args": args,
                "cwd": settings.text((*at, "cwd")),
                "envFile": settings.text((*at, "envFile")),
            }
            transport = ""
        for key, value in entry.items():
            entry[key] = map_text(value, partial(self.translate, at=(*at, key)))
        if not address:
            entry["env"] = self.environment(at)
        if helper := settings.text((*at, "headersHelper")):
            message = "the checker does not run a `headersHelper`, so its headers are not sent"
            fix = "Give the server `headers` in checker.yaml."
            settings.not_covered((*at, "headersHelper"), message, fix)
        return {**entry, "transport": transport, "headersHelper": helper}

    def environment(self, at: JsonPath) -> dict[str, str]:
        """Take the variables that the entry gives to its command."""
        pairs = (pair for key in ENV_KEYS for pair in self.settings.table((*at, key)).items())
        return {name: self.translate(text, (*at, "env")) for name, text in pairs}

    def sign_in_keys(self, at: JsonPath) -> Json:
        """Return the part of the entry that says how to sign in."""
        return self.settings.peek(*at)

    def is_marked_on(self, at: JsonPath) -> bool:
        source = self.settings.file.source
        off = source.get((*at, "disabled"), bool)
        return not off and source.get((*at, "enabled"), bool) is not False

    def why_unread(self, at: JsonPath) -> str:
        if self._type(at) not in ("", "remote", *_LOCAL, *_TRANSPORTS):
            return f"its transport, {self._type(at)}, is not stdio, Streamable HTTP or SSE"
        is_reachable = self.settings.peek(*at, "command") or self.first_address(at)
        return "" if is_reachable else "it has no command and no address"

    def has_connection(self, at: JsonPath) -> bool:
        return any(self.settings.peek(*at, key) for key in ("command", "container", *ADDRESSES))

    def _type(self, at: JsonPath) -> str:
        named = (self.settings.peek(*at, key) for key in TYPE_KEYS)
        return folded_name(next((text for text in named if isinstance(text, str)), ""))

    def _command_line(self, at: JsonPath) -> list[str]:
        settings, place = self.settings, (*at, "command")
        args = [text for _, text in settings.texts((*at, "args"))]
        if isinstance(settings.peek(*place), list):
            command: str | list[str] = [text for _, text in settings.texts(place)]
        else:
            command = settings.text(place)
        words = guarding.command_line({"command": command, "args": args})
        if not all(word.strip() for word in (words[0], *guarding.unwrap(words)[1][:1])):
            raise settings.file.source.error(place, "the command is empty", "Name the program.")
        return words

    def _guard(self, at: JsonPath) -> guarding.Guard | None:
        guard = None if self.address_key(at) else guarding.unwrap(self._command_line(at))[0]
        return guard and remote.with_variables(guard, self.environment(at))

    def _behind(self, guard: guarding.Guard, at: JsonPath) -> JsonObject:
        """Return the entry of the remote server that the guard stands in front of."""
        settings, error = self.settings, self.settings.file.source.error
        if key := self.first_address(at):
            message = f"this server has both `{key}` and a guard with --url"
            raise error((*at, key), message, f"Remove `{key}`.")
        fix = "Write its value in the guard's arguments, or take it out of the entry's variables."
        try:
            translate = partial(self.translate, at=(*at, "args"))
            entry = remote.server_behind(guard, self.environment(at), translate)
        except remote.UnclearVariableError as name:
            message = (
                f"the entry sets {name}, but the agent may fill that variable before the guard"
            )
            raise error(at, message, fix) from None
        if settings.peek(*at, "envFile") and REFERENCE.search(entry["url"]):
            message = "the guard's --url has a variable that this file may set"
            raise error((*at, "envFile"), message, "Write the address out, or remove `envFile`.")
        if not re.match(r"(?i)https?://[^/]|\$\{", entry["url"]):
            message = "the guard's --url is not an HTTP address"
            raise error(at, message, "Start it with https:// or http://.")
        return {**entry, "transport": self.http_transport}

    def _locate(self, at: JsonPath, path: JsonPath) -> Place:
        """Return the line of a part of the entry, which `path` names as `checker.yaml` would."""
        settings = self.settings
        key, rest = (str(path[0]), path[1:]) if path else ("", ())
        if key in ("url", "headers") and not self.address_key(at):
            key, rest = "args" if settings.peek(*at, "args") else "command", ()
        elif key == "args" and rest and isinstance(rest[0], int):
            key = "args" if settings.peek(*at, "args") else "command"
            # A guard or the program itself may stand in front of the server's own arguments.
            own = guarding.unwrap(self._command_line(at))[1][1:]
            rest = (rest[0] + len(settings.peek(*at, key)) - len(own),)
        keys = (key, *ALSO_WRITTEN_AS.get(key, ()))
        key = next((k for k in keys if settings.peek(*at, k) is not None), key)
        return settings.place((*at, key, *rest))

    def _with_cwd(self, entry: JsonObject) -> JsonObject:
        """Make the entry's `cwd` relative to the config's folder, and drop its empty values."""
        cwd = re.sub(r"^\$\{workspaceFolder\}(?=/|$)", ".", entry.get("cwd", ""))
        if "command" in entry and not cwd.startswith("$"):
            project = self.settings.context.relative(self.settings.file.project)
            cwd = normal_path(Path(project, cwd))
        entry = {**entry, "cwd": "" if cwd == "." else cwd}
        return {key: value for key, value in entry.items() if value}
