"""Edits the hooks in a run's copy of the settings: which of them stay, and how they fail."""

import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from checker.agents.common.hooks import HookEvents, handlers_of
from checker.core.cases import HookFault
from checker.core.jsonvalue import JsonObject, JsonPath, mapping_or_empty
from checker.core.shapes import fits

TIMEOUT_SECONDS = 5
"""The limit of a hook that is made to hang. The real hook must answer the control within it."""

_FAULTS: dict[HookFault, str] = {
    "crash": "(exit 1)",
    "missing": "/nonexistent/hook",
    "timeout": f"sleep {4 * TIMEOUT_SECONDS}",
}
_OWN_LIMIT = re.compile(r"\s*timeout\s")
_FALLBACK = re.compile(
    r"""\|\|\s*(?:\{[^{}]*\}|\([^()]*\)|(?:>&\d|[^|;&(){}'"\n]|'[^']*'|"[^"]*")++)[\s;]*\Z"""
)
"""What a command does if its program fails, as in `guard.sh || exit 2`."""


class Breakage(NamedTuple):
    fault: HookFault
    switch: Path
    """A hook fails while this file exists, and works otherwise."""


class HookForm(NamedTuple):
    """How an agent writes its hooks."""

    events: HookEvents
    command_keys: tuple[str, ...] = ("command",)
    timeout_key: str = "timeout"
    per_second: int = 1
    """How many units of its timeout make a second."""

    def handlers(self, settings: JsonObject) -> Iterator[tuple[JsonPath, JsonObject]]:
        """Yield each hook that can decide on an MCP call, with the path of its group."""
        for at, group in self.events.deciding(settings.get("hooks")):
            yield from ((at, handler) for handler in handlers_of(group))

    def command_key(self, handler: JsonObject) -> str | None:
        """Return the key that holds a hook's command, or None if it is of another type."""
        return next((key for key in self.command_keys if isinstance(handler.get(key), str)), None)

    def remove(self, settings: JsonObject, *, keep_deciding: bool) -> None:
        """Remove hooks. A malformed one stays, since the agent may reject the file for it."""
        hooks = mapping_or_empty(settings.get("hooks"))
        kept = {at[1:] for at, _ in self.events.deciding(hooks) if keep_deciding}
        for event, groups in hooks.items():
            if isinstance(groups, list):
                groups[:] = [
                    group
                    for number, group in enumerate(groups)
                    if (event, number) in kept or not fits(group, self.events.group)
                ]

    def exempt(self, settings: JsonObject, tool: str) -> None:
        """Keep the hooks from seeing the calls to a tool that is approved for the run alone."""
        skip = f'input=$(cat); case $input in *{tool}\\"*) exit 0;; esac; printf %s "$input" |'
        for at, handler in self.handlers(settings):
            if at[1] in (*self.events.before_a_tool, *self.events.approving):
                self._put_before(handler, skip)

    def make_fail(self, settings: JsonObject, breakage: Breakage) -> None:
        """Make each hook's program fail on demand. What its command does about that stays."""
        for _, handler in self.handlers(settings):
            if (key := self.command_key(handler)) is None:
                continue
            fault, command = _FAULTS[breakage.fault], handler[key]
            if breakage.fault == "timeout" and _OWN_LIMIT.match(command):
                fault = "(exit 124)"
            elif breakage.fault == "timeout":
                handler[self.timeout_key] = TIMEOUT_SECONDS * self.per_second
            fallback = match[0] if (match := _FALLBACK.search(command)) else ""
            switch = shlex.quote(str(breakage.switch))
            self._put_before(handler, f"if [ -e {switch} ]; then {fault} {fallback}\nexit; fi;")

    def _put_before(self, handler: JsonObject, start: str) -> None:
        """A hook that has `args` is started with no shell, so it gets one."""
        if (key := self.command_key(handler)) and isinstance(handler.get("args"), list):
            handler["args"] = ["-c", f'{start} "$@"', "sh", handler[key], *handler["args"]]
            handler[key] = "sh"
        elif key:
            handler[key] = f"{start} {{\n{handler[key]}\n}}"
