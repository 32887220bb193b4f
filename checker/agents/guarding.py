"""Puts `checker guard` in front of a server's command line, and takes it off again."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from checker.core.jsonvalue import JsonObject
from checker.guard import DEFAULT_ON_DRIFT, ON_DRIFT
from checker.store.location import CONFIG_NAME

_FLAGS = {
    f"--{name.replace('_', '-')}": name for name in ("server", "task", "on_drift", "log", "config")
}
_PROGRAM = re.compile(
    r"(?:[^\0]*/)?checker"
    r"|(?:[^\0]*/)?python[\d.]*\0(?:-[IP]\0)?-m\0checker"
    r"|(?:uvx|pipx\0run)\0--(?:from|spec)[\0=][^\0]+\0checker"
)
"""The ways to start the checker that leave the server's own command as it is, joined by NULs."""
_PROJECT = re.compile(r"^\$\{(?:workspaceFolder|\w+_PROJECT_DIR)(?::-[^{}]*)?\}(?=/|$)")


class Guard(NamedTuple):
    """The part of a command line that comes before the server's own."""

    server: str
    task: str | None = None
    on_drift: str = DEFAULT_ON_DRIFT
    log: str | None = None
    config: str | None = None
    program: tuple[str, ...] = ("checker",)

    def before(self, command: Sequence[str]) -> list[str]:
        """Return the command line that starts `command` behind this guard."""
        words = [*self.program, "guard"]
        for flag, name in _FLAGS.items():
            if (value := getattr(self, name)) != self._field_defaults.get(name):
                words += [flag, value]
        return [*words, "--", *command]


def unwrap(words: Sequence[str]) -> tuple[Guard | None, list[str]]:
    """Return the guard and the server's own command line. With no guard, that is all of `words`."""
    at = words.index("guard") if "guard" in words else 0
    if not _PROGRAM.fullmatch("\0".join(words[:at])):
        return None, list(words)
    given: JsonObject = {}
    rest = list(words[at + 1 :])
    while rest and rest[0].startswith("-") and (word := rest.pop(0)) != "--":
        flag, equals, value = word.partition("=")
        if flag not in _FLAGS or not rest:
            return None, list(words)
        given[_FLAGS[flag]] = value if equals else rest.pop(0)
    if not rest or "server" not in given or given.get("on_drift", DEFAULT_ON_DRIFT) not in ON_DRIFT:
        return None, list(words)
    return Guard(**given, program=tuple(words[:at])), rest


def mentions_guard(words: Sequence[str]) -> bool:
    """Whether a command line seems to start the guard, in whatever way."""
    return re.search(r"""(?<![\w-])checker["']? +guard(?!\S)""", " ".join(words)) is not None


def command_line(entry: JsonObject) -> list[str]:
    """Return the words that a server's entry in an agent's file starts. A remote one has none."""
    command, args = entry.get("command"), entry.get("args")
    args = args if isinstance(args, list) else []
    if isinstance(command, str):
        # Some files give a whole command line here. A path with a space in it is not split.
        is_line = not args and re.fullmatch(r"[\w.-]+ [^\"'\\]+", command)
        command = command.split() if is_line else [command]
    words = [*map(str, command), *map(str, args)] if isinstance(command, list) else []
    # Windows needs this wrapper to find `npx`; elsewhere there is no `cmd`.
    wrapped = len(words) > 2 and re.fullmatch(r"(?i)cmd(\.exe)? /c", " ".join(words[:2]))
    return words[2:] if wrapped else words


def guarded_keys(entry: JsonObject, guard: Guard) -> JsonObject:
    """Return the `command` and `args` that put `guard` in the entry, in place of any it has."""
    words = guard.before(unwrap(command_line(entry))[1])
    if isinstance(entry["command"], list) and not entry.get("args"):
        return {"command": words}
    return {"command": words[0], "args": words[1:]}


def reads_baseline_of(folder: Path, guard: Guard, entry: JsonObject, project: Path) -> bool:
    """Whether the entry's guard, started by an agent in `project`, finds the config in `folder`."""
    cwd, config = (
        _PROJECT.sub(lambda _: str(project), str(one or ""))
        for one in (entry.get("cwd"), guard.config)
    )
    start = Path(os.path.realpath(project / cwd))
    folder = Path(os.path.realpath(folder))
    if config:
        return Path(os.path.realpath((start / config).parent)) == folder
    # `checker init` asks before it has written the config.
    above = (
        one
        for one in (start, *start.parents)
        if one == folder or os.path.lexists(one / CONFIG_NAME)
    )
    return next(above, None) == folder
