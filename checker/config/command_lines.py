"""Tells which words of a command line name the program, the package or the image.

A word gets such a role only if every word before it is understood. After an unknown flag it could
be that flag's value, so it is an argument like any other.
"""

import re
from collections.abc import Callable, Sequence
from enum import Enum, auto
from typing import NamedTuple

from checker.config import pins


class Role(Enum):
    LINE = auto()
    """A whole command line in a single word, as a shell takes it."""
    PROGRAM = auto()
    """A program or a Python module."""
    KEYWORD = auto()
    """A word that a known program defines, such as the `run` of `docker run`."""
    PACKAGE = auto()
    IMAGE = auto()
    VARIABLE = auto()
    """`NAME=value`, or the name of a variable to pass on."""
    ARGUMENT = auto()


class _Starter(NamedTuple):
    """A program that starts something else, which its arguments name."""

    words: tuple[str, ...]
    starts: Role
    """The role of the first word that is neither a flag nor a flag's value."""
    is_switch: Callable[[str], object]
    takes_value: Callable[[str], object]
    value_role: Callable[[str], Role | None]


def _starters(
    names: Sequence[str], starts: Role, switches: str, values: str = "", **flags: str
) -> list[_Starter]:
    """`flags` gives a pattern for the flags whose value has a role, by the name of that role."""

    def value_role(flag: str) -> Role | None:
        return next((Role[role.upper()] for role in flags if re.fullmatch(flags[role], flag)), None)

    is_switch, takes_value = re.compile(f"--|{switches}").fullmatch, re.compile(values).fullmatch
    return [_Starter(tuple(n.split()), starts, is_switch, takes_value, value_role) for n in names]


_NPM_SWITCHES = (
    r"-[yqs]|--(?:yes|no|no-install|quiet|silent|bun|offline|prefer-(?:offline|online)"
    r"|ignore-(?:scripts|existing)|legacy-peer-deps)"
)
_PYPI_SWITCHES = (
    r"-[qvnU]|--(?:quiet|verbose|isolated|offline|refresh|reinstall|upgrade|native-tls|frozen"
    r"|locked|active|script|all-extras|no-(?:cache|sync|project|dev|config|progress|env-file))"
)
_IMAGE_SWITCHES = r"-[itdq]{1,4}|--(?:rm|interactive|tty|init|detach|privileged|read-only|quiet)"
_IMAGE_VALUES = (
    r"-[vpuwlmh]|--(?:env-file|volume|volumes-from|mount|tmpfs|publish|expose|user|workdir|label"
    r"|memory|cpus|pids-limit|shm-size|ulimit|hostname|name|net|network|add-host|dns|platform|pull"
    r"|entrypoint|cap-(?:add|drop)|security-opt|group-add|userns|device|gpus|restart|log-driver)"
)
_RUNNERS = (
    *_starters(
        pins.NPM_RUNNERS, Role.PACKAGE, _NPM_SWITCHES, pins.NPM_VALUE, package="-p|--package"
    ),
    *_starters(
        pins.PYPI_RUNNERS, Role.PACKAGE, _PYPI_SWITCHES, pins.PYPI_VALUE, package="--from|--spec"
    ),
    *_starters(pins.IMAGE_RUNNERS, Role.IMAGE, _IMAGE_SWITCHES, _IMAGE_VALUES, variable="-e|--env"),
    *_starters(["deno run", "go run"], Role.PACKAGE, r"-[Aq]|--allow-[a-z]{1,6}"),
)
"""The starters that download a package. They also count behind a wrapper that is not known."""
_STARTERS = (
    *_RUNNERS,
    *_starters(
        ["uv"],
        Role.PROGRAM,
        f"run|{_PYPI_SWITCHES}",
        f"{pins.PYPI_VALUE}|--(?:extra|group|package)",
        program="-m|--module",
    ),
    *_starters(
        [f"{name} run" for name in ("poetry", "pipenv", "pdm", "npm", "pnpm", "yarn", "bun")],
        Role.PROGRAM,
        "-[qs]|--(?:quiet|silent)",
    ),
    *_starters(["env", "exec", "export", "wsl"], Role.PROGRAM, "-[ie]"),
    *_starters(["python", "py"], Role.ARGUMENT, "-[uBEIOPsS3]", "-[WX]", program="-m"),
    *_starters(["java"], Role.ARGUMENT, "-jar|-cp"),
    *_starters(
        ["sh", "bash", "zsh", "dash"], Role.ARGUMENT, "-[eilux]|--login", line="-[eilux]{0,4}c"
    ),
    *_starters(["cmd"], Role.ARGUMENT, "(?i:/[dsq])", line="(?i)/[ck]"),
    *_starters(
        ["powershell", "pwsh"],
        Role.ARGUMENT,
        "(?i:-(?:NoProfile|NoLogo|NonInteractive|File))",
        "(?i)-ExecutionPolicy",
        line="(?i)-c|-Command",
    ),
)
_FLAG_WORD = re.compile(
    r"[a-z]{1,20}(?:\d{1,3}[a-z]?)?|[A-Z]{1,12}|\d{1,3}"
    r"|[A-Za-z][a-z]{1,15}(?:[A-Z][a-z]{1,15}|URL|ID){0,4}"
).fullmatch
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=", re.ASCII).match
_WINDOWS_PROGRAM = re.compile(r"(?i)[a-z]:(?:[\\/][\w.()-]++(?: [\w(][\w.()-]*+)*+)++").fullmatch


def is_flag(word: str) -> bool:
    """Return whether `word` is only a flag's name. `-pSECRET` is not: it may hold a value."""
    if word.startswith("--") and 2 < len(word) <= 60:
        return all(map(_FLAG_WORD, re.split("[-_.]", word[2:])))
    return re.fullmatch("-[-A-Za-z]?", word) is not None


def is_line(program: str) -> bool:
    """Return whether what stands in a program's place is a whole line of several words."""
    is_path = _WINDOWS_PROGRAM(program) and re.fullmatch(r"(?i)[^.]+\.(?:exe|cmd|bat)", program)
    return not is_path and re.search(r"\s", program) is not None


def roles_of(words: Sequence[str], first: Role) -> list[Role]:
    """Return the role of each word. For `--flag=value`, it is the role of the value.

    `first` is what the first word stands for. A `LINE` of only one word is a `PROGRAM`.
    """
    roles: list[Role] = []
    expected = first
    while (at := len(roles)) < len(words):
        if expected is Role.LINE and not is_line(words[at]):
            expected = Role.PROGRAM
        if expected is Role.PROGRAM and _ASSIGNMENT(words[at]):
            roles.append(Role.VARIABLE)
        elif starter := _starter_at(words, at, expected):
            roles += [Role.PROGRAM, *[Role.KEYWORD] * (len(starter.words) - 1)]
            expected = _read_flags(starter, words, roles)
        else:
            roles.append(expected)
            expected = Role.ARGUMENT
    return roles[: len(words)]


def _starter_at(words: Sequence[str], at: int, expected: Role) -> _Starter | None:
    if expected is Role.PROGRAM and not is_line(words[at]):
        name, known = re.sub(r"(?<=^python)[\d.]+$", "", pins.program_name(words[at])), _STARTERS
    elif expected is Role.ARGUMENT and not (at and re.fullmatch("-(?!-$)[^=]+", words[at - 1])):
        name, known = words[at], _RUNNERS
    else:
        return None
    return next((s for s in known if (name, *words[at + 1 : at + len(s.words)]) == s.words), None)


def _read_flags(starter: _Starter, words: Sequence[str], roles: list[Role]) -> Role:
    """Add the roles of the starter's own flags, and return the role of the word after them."""
    starts = starter.starts
    while (at := len(roles)) < len(words):
        word = words[at]
        flag, equals, _ = word.partition("=")
        role = starter.value_role(flag)
        if role is Role.PACKAGE:
            starts = Role.PROGRAM
        if equals and is_flag(flag):
            roles.append(role or Role.ARGUMENT)
        elif not equals and role in (Role.PROGRAM, Role.LINE):
            roles.append(Role.KEYWORD)
            return role
        elif not equals and (role or (word and starter.takes_value(word))):
            roles += [Role.ARGUMENT if is_flag(word) else Role.KEYWORD, role or Role.ARGUMENT]
        elif starter.is_switch(word):
            roles.append(Role.KEYWORD)
        elif is_flag(word) and any(after.startswith("-") for after in words[at + 1 : at + 2]):
            roles.append(Role.ARGUMENT)
        else:
            return Role.ARGUMENT if word.startswith("-") else starts
    return starts
