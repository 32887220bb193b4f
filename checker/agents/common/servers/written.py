"""A server's entry where it is written, even if the checker cannot start the server."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from checker.agents import guarding
from checker.agents.common.servers import remote
from checker.agents.common.servers.declared import Declared
from checker.agents.common.servers.definitions import ADDRESSES, ENV_KEYS
from checker.agents.common.settings import Settings
from checker.agents.recognising import mcp_places
from checker.agents.table import MANAGED
from checker.core.errors import Place
from checker.core.jsonvalue import Json, JsonObject, JsonPath, mapping_or_empty, value_at

_OTHER_ADDRESS = re.compile(r"(?i)(?:(?:server|base|http|sse|mcp)[-_]?)?(?:ur[il]|endpoint)")


class WrittenServer(NamedTuple):
    name: str
    settings: Settings
    at: JsonPath
    declared: Declared | None = None
    """None if the checker does not start it."""
    is_off: bool = False
    """Whether its agent is known to leave it out."""

    @property
    def place(self) -> Place:
        return self.settings.place(self.at)

    @property
    def value(self) -> Json:
        return self.settings.peek(*self.at)

    @property
    def guard(self) -> guarding.Guard | None:
        if self.declared and self.declared.guard:
            return self.declared.guard
        value = mapping_or_empty(self.value)
        guard = guarding.unwrap(_command_line(value))[0]
        return guard and remote.with_variables(guard, _environment(value))

    @property
    def entry(self) -> JsonObject:
        """Its command and its address, as `checker.yaml` has them. An entry may give both."""
        value = self.value if isinstance(self.value, dict) else {"url": self.value}
        keys = (*ADDRESSES, *filter(_OTHER_ADDRESS.fullmatch, value))
        address = next(
            (text for key in keys if (text := value.get(key)) and isinstance(text, str)), ""
        )
        guard, words = guarding.unwrap(line := _command_line(value))
        env = _environment(value)
        if guard and guard.url and address:  # Either may be used, so both must show.
            words = line
        elif guard and guard.url:
            address, env = guard.url, {} if self.declared else env
        command, *args = words or [""]
        entry = {"url": address, "command": command, "args": args, "env": env}
        given = {key: part for key, part in entry.items() if part}
        return given | self.declared.entry if self.declared else given


def servers_in_unknown_form(settings: Settings) -> Iterator[WrittenServer]:
    """Yield whatever has a command or an address, in a file that no adapter understands."""
    value, is_named_so = settings.peek(), "mcp" in settings.file.source.path.stem.lower()
    for at in [*mcp_places(value)] or mcp_places(value, (), is_named_so):
        member = settings.peek(*at)
        is_entry = isinstance(member, dict) or str(member).startswith("http")
        # Managed settings name servers, but define none.
        if is_entry and {MANAGED.allowed, MANAGED.denied}.isdisjoint(at):
            key = next((step for step in reversed(at) if isinstance(step, str)), "")
            yield WrittenServer(str(value_at(member, "name") or key), settings, at)


def _environment(entry: JsonObject) -> dict[str, str]:
    pairs = (pair for key in ENV_KEYS for pair in mapping_or_empty(entry.get(key)).items())
    return {name: str(text) for name, text in pairs}


def _command_line(entry: JsonObject) -> list[str]:
    if isinstance(image := entry.get("container"), str):
        return ["docker", "run", *["--entrypoint=..."] * ("entrypoint" in entry), image]
    return guarding.command_line({"command": entry.get("cmd"), **entry})
