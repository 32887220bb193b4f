"""Puts `checker guard` in front of a server's command line or address, and takes it off again."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from checker.core.jsonvalue import JsonObject
from checker.guard import DEFAULT_ON_DRIFT, ON_DRIFT
from checker.store.location import CONFIG_NAME

_FLAGS = {
    f"--{name.replace('_', '-')}": name
    for name in ("server", "task", "on_drift", "log", "config", "url")
}
_PROGRAM = re.compile(
    r"(?:[^\0]*[/\\])?(?:(?i:checker(?:\.exe)?)"
    r"|(?i:(?:python[\d.]*|py)(?:\.exe)?)\0(?:-3[\d.-]*\0)?(?:-[IP]\0)?-m\0checker"
    r"|(?:(?i:uvx(?:\.exe)?)|(?i:pipx(?:\.exe)?)\0run)\0--(?:from|spec)[\0=][^\0]+\0checker)"
)
"""The ways to start the checker that leave the server's own command as it is, joined by NULs."""
_CMD = re.compile(r"(?i)cmd(?:\.exe)? /c")
_READ_BY_CMD = re.compile(r"[&|<>^]|%[A-Za-z_]\w*%")
_HEADER_NAME = re.compile(r"\s*([\w!#%&'*+.^`|~-]+)\s*:", re.ASCII)
_PROJECT = re.compile(r"^\$\{(?:workspaceFolder|\w+_PROJECT_DIR)(?::-[^{}]*)?\}(?=/|$)")


class Guard(NamedTuple):
    """The part of a command line that comes before the server's own. With a `url`, it is all."""

    server: str
    task: str | None = None
    on_drift: str = DEFAULT_ON_DRIFT
    log: str | None = None
    config: str | None = None
    url: str | None = None
    headers: tuple[str, ...] = ()
    """Each is `NAME: VALUE`."""
    program: tuple[str, ...] = ("checker",)
    variables: tuple[tuple[str, str], ...] = ()
    """With a `url`: what its entry sets that may change what it runs or where it connects."""

    def before(self, command: Sequence[str] = ()) -> list[str]:
        """Return the command line that starts `command`, or reaches `url`, behind this guard."""
        words = [*self.program, "guard"]
        for flag, name in _FLAGS.items():
            if (value := getattr(self, name)) != self._field_defaults.get(name):
                words += [flag, value]
        words += (word for header in self.headers for word in ("--header", header))
        return words if self.url else [*words, "--", *command]


def unwrap(words: Sequence[str]) -> tuple[Guard | None, list[str]]:
    """Return the guard and the server's own command line, which a remote server lacks.

    With no guard, or one that cannot be read, that line is all of `words`. It has no `cmd /c`.
    """
    _, guard, command = _parts(words)
    return guard, _split_cmd(command)[1]


def _split_cmd(words: Sequence[str]) -> tuple[list[str], list[str]]:
    """Windows needs `cmd /c` in front to find `npx`; elsewhere there is no `cmd`."""
    at = 2 if len(words) > 2 and _CMD.fullmatch(" ".join(words[:2])) else 0
    return list(words[:at]), list(words[at:])


def _parts(line: Sequence[str]) -> tuple[list[str], Guard | None, list[str]]:
    """Return the `cmd /c` in front of the guard, the guard, and what it starts, as written."""
    cmd, words = _split_cmd(line)
    unguarded: tuple[list[str], None, list[str]] = [], None, list(line)
    at = words.index("guard") if "guard" in words else 0
    if not _PROGRAM.fullmatch("\0".join(words[:at])):
        return unguarded
    given: JsonObject = {}
    headers, rest = [], words[at + 1 :]
    while rest and rest[0].startswith("-") and (word := rest.pop(0)) != "--":
        flag, equals, value = word.partition("=")
        if flag not in (*_FLAGS, "--header") or not (equals or rest):
            return unguarded
        value = value if equals else rest.pop(0)
        if flag == "--header":
            headers.append(value)
        else:
            given[_FLAGS[flag]] = value
    if "server" not in given or (
        cmd and any(map(_READ_BY_CMD.search, words[: -len(rest) or None]))
    ):
        return unguarded
    guard = Guard(**given, headers=tuple(headers), program=tuple(words[:at]))
    return (cmd, guard, rest) if _would_start(guard, rest) else unguarded


def _would_start(guard: Guard, command: Sequence[str]) -> bool:
    names = {name[1].lower() for name in map(_HEADER_NAME.match, guard.headers) if name}
    if guard.on_drift not in ON_DRIFT or len(names) < len(guard.headers):
        return False
    return bool(command and not names) if guard.url is None else bool(guard.url and not command)


def mentions_guard(words: Sequence[str]) -> bool:
    """Whether a command line seems to start the guard, in whatever way."""
    program = r"(?<![\w-])(?i:checker(?:\.(?:exe|cmd|bat))?)"
    return re.search(rf"""{program}["']? +guard(?!\S)""", " ".join(words)) is not None


def command_line(entry: JsonObject) -> list[str]:
    """Return the words that a server's entry in an agent's file starts. A remote one has none."""
    command, args = entry.get("command"), entry.get("args")
    args = args if isinstance(args, list) else []
    if isinstance(command, str):
        # Some files give a whole command line here. A path with a space in it is not split.
        is_line = not args and re.fullmatch(r"[\w.-]+ [^\"'\\]+", command)
        command = command.split() if is_line else [command]
    return [*map(str, command), *map(str, args)] if isinstance(command, list) else []


def guarded_keys(entry: JsonObject, guard: Guard) -> JsonObject:
    """Return the `command` and `args` that put `guard` in the entry, in place of any it has."""
    cmd, _, command = _parts(command_line(entry))
    words = [*cmd, *guard.before(command)]
    if isinstance(entry.get("command"), list) and not entry.get("args"):
        return {"command": words}
    return {"command": words[0], "args": words[1:]}


def reads_baseline_of(folder: Path, guard: Guard, entry: JsonObject, project: Path) -> bool:
    """Whether the entry's guard, started by an agent in `project`, finds the config in `folder`."""
    cwd, config = (
        _PROJECT.sub(lambda _: str(project), str(one or "").replace("\\", "/"))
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
